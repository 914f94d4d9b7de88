#include "client/table.h"

#include <gtest/gtest.h>

namespace weir::client {
namespace {

TEST(Table, AlignsByWhatATerminalShows) {
  Table table({{"city", false}, {"n", true}});
  table.add_row({"東京都", "7"});
  table.add_row({"Malmö", "120"});
  EXPECT_EQ(table.finish(),
            " city   |   n\n"
            "--------+-----\n"
            " 東京都 |   7\n"
            " Malmö  | 120\n"
            "(2 rows)\n");
}

TEST(Table, RepeatsItsHeaderOnlyWhenAColumnHasWidened) {
  Table table({{"ab", false}});
  table.add_row({"x"});
  EXPECT_EQ(table.take_text(), " ab\n----\n x\n");
  table.add_row({"yy"});
  EXPECT_EQ(table.take_text(), " yy\n");
  table.add_row({"zzz"});
  EXPECT_EQ(table.finish(), " ab\n-----\n zzz\n(3 rows)\n");
}

}  // namespace
}  // namespace weir::client

#include "client/terminal/table.h"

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

TEST(Table, CutsTheWidestColumnsAndThenLeavesOutTheLast) {
  const auto shown_in = [](size_t columns) {
    Table table({{"a", false}, {"n", true}, {"b", false}}, {columns, 24, false});
    table.add_row({std::string(50, 'a'), "12345", std::string(40, 'b')});
    const std::string text = table.finish();
    return text.substr(text.find("-\n") + 2);
  };
  EXPECT_EQ(shown_in(83), ' ' + std::string(34, 'a') + "… | 12345 | " + std::string(34, 'b') + "…\n(1 row)\n");
  EXPECT_EQ(shown_in(30), ' ' + std::string(15, 'a') + "… | 12345 | …\n(1 row; 2 of 3 columns)\n");
}

TEST(Table, ShowsNullAndControlCharactersAsText) {
  Table table({{"\a", false}});
  table.add_row({std::nullopt});
  table.add_row({"\x1b[2J\n\u009b"});
  EXPECT_EQ(table.take_text(), " \\x07\n---------------\n NULL\n \\x1b[2J\\n\\x9b\n");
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

#include "client/terminal/statements.h"

#include <gmock/gmock.h>

namespace weir::client {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Statements, EndAtSemicolonsOutsideQuotesAndComments) {
  const Statements script("select 'é;', `;` /* ; */;; -- ;\n  Set; -- end");
  EXPECT_THAT(script.all,
              ElementsAre(FieldsAre("select 'é;', `;` /* ; */", "SELECT", 0, 0), FieldsAre("Set", "SET", 1, 2)));
  EXPECT_EQ(script.all.back().in_place(), "\n  Set");
  EXPECT_TRUE(script.is_whole);
}

TEST(Statements, GoOnPastAQuoteThatABackslashEscapes) {
  EXPECT_THAT(Statements(R"(SELECT E'\';'; SELECT like'\'; END)").all, testing::SizeIs(3));
}

TEST(Statements, GoOnPastTextBetweenDollarSigns) {
  EXPECT_THAT(Statements("SELECT $$';$$, $q$;$$;$q$; SELECT $1, a$$b; END").all, testing::SizeIs(3));
}

TEST(Statements, TellWhatIsStillOpen) {
  for (const auto& [text, sign] : {std::pair{"SELECT 1", '\0'}, {"SELECT ';", '\''}, {"; /* ;", '/'}}) {
    EXPECT_FALSE(Statements(text).is_whole) << text;
    EXPECT_EQ(Statements(text).open_sign, sign) << text;
  }
}

}  // namespace
}  // namespace weir::client

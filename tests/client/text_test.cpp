#include <gmock/gmock.h>

#include "client/json_reader.h"
#include "client/terminal/statements.h"

namespace weir::client {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(JsonReader, KeepsSpellingAndOrderHoweverTheTextIsCut) {
  const std::string text = R"({"z":12345678901234567890.10,"a":[-1e-7,true,null,"é\n\"",{}],"z":{"":[]}})";
  for (size_t size = 1; size <= text.size(); ++size) {
    JsonReader reader;
    for (size_t at = 0; at < text.size(); at += size) reader.read(text.substr(at, size));
    ASSERT_EQ(reader.finish().dump(), text) << size;
  }
}

TEST(JsonReader, RefusesWhatIsNotJson) {
  for (const char* text : {"", "<html>", R"({"a":1)", "{} x"})
    EXPECT_THROW(Json::parse(text), std::invalid_argument) << text;
}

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

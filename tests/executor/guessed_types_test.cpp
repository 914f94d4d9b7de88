// A SELECT guesses a file's types from its first rows. Its answer must be that of a view, which surveys the whole file.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The last row of a file whose other rows are usual, and what the query reads.
struct LateRow {
  const char* row;
  const char* query;
};

class GuessedTypes : public testing::TestWithParam<LateRow> {
 protected:
  /// The first file is all the sample.
  void write(std::string_view late) {
    const bool is_json = late.starts_with('{');
    const std::string header = is_json ? "" : "n,f,s,t,e\n";
    std::string text = header;
    for (int row = 0; row < 10'000; ++row) {
      text +=
          fmt::format(
              fmt::runtime(is_json ? R"({{"n":{},"f":1.5,"s":"a","t":"2025-01-01 00:00:00","e":null,"r":{{"x":1}}}})"
                                   : "{},1.5,a,2025-01-01 00:00:00,"),
              row % 3) +
          '\n';
    }
    weir.folder().write("in/a", text);
    weir.folder().write("in/b", fmt::format("{}{}\n", header, late));
  }

  TestEngine weir;
};

TEST_P(GuessedTypes, GiveTheAnswerOfTypesThatFitTheWholeFile) {
  write(GetParam().row);
  const std::string query = fmt::format("SELECT DISTINCT {} FROM 'in'", GetParam().query);
  const Answer guessed = weir.run(query);
  ASSERT_FALSE(guessed.error) << guessed.error->describe();
  EXPECT_EQ(sorted(guessed.rows), sorted(weir.query(fmt::format("CREATE VIEW v AS {}; SELECT * FROM v", query))));
  EXPECT_GT(guessed.rows.size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(
    Widening, GuessedTypes,
    testing::Values(LateRow{R"({"n":7})", "n"}, LateRow{R"({"n":2.0})", "n, f"}, LateRow{R"({"n":"7"})", "n"},
                    LateRow{R"({"n":12345678901234567890})", "n"}, LateRow{R"({"f":12345678901234567.25})", "f"},
                    LateRow{R"({"s":7})", "s"}, LateRow{R"({"t":1700000000})", "t"},
                    LateRow{R"({"t":"2025-01-01 00:00:00.123456"})", "t"}, LateRow{R"({"e":2.50})", "e"},
                    LateRow{R"({"late":1})", "late"}, LateRow{R"({"late":1})", "*"}, LateRow{R"({"N":7})", "n"},
                    LateRow{R"({"r":{"x":1,"y":2}})", "r"}, LateRow{R"({"r":{"x":0.5}})", "r.x"},
                    LateRow{"007,1.5,a,,", "n"}, LateRow{"2.0,1.5,a,,", "n"}, LateRow{"1,2.50x,a,,", "f"},
                    LateRow{"1,1.5,a,1700000000,", "t"}, LateRow{"1,1.5,a,,2.50", "e"}, LateRow{"1,\"2,5\",a,,", "f"}));

TEST_F(GuessedTypes, AQueryThatStopsEarlyStillHasTheTypesOfTheWholeFile) {
  write("0.5,1.5,a,,");
  EXPECT_THAT(weir.query("SELECT n FROM 'in' LIMIT 2"), ElementsAre("0.0", "1.0"));
}

TEST_F(GuessedTypes, RowsAreGivenOnceWhenTheQueryStartsAgain) {
  write("0.5,1.5,a,,");
  const Lines rows = weir.query("SELECT n FROM 'in'");
  EXPECT_EQ(rows.size(), 10'001U);
  EXPECT_EQ(std::ranges::count(rows, "1.0"), 3333);
}

TEST_F(GuessedTypes, TheLinesOfAQuotedFieldAreNotSurveyedAsRows) {
  std::string text = "id,note\n";
  for (int id = 1; id < 300; ++id)
    text += fmt::format("{},{}\n", id, id % 50 == 0 ? "\"Hello\nthanks, and bye\nAl\"" : "x");
  weir.folder().write("notes.csv", text);
  EXPECT_THAT(weir.query("SELECT MAX(id), COUNT(note) FROM 'notes.csv'"), ElementsAre("299,299"));
}

TEST_F(GuessedTypes, ErrorsAndNoticesAreThoseOfTheWholeFile) {
  write("many,1.5,a,,");
  EXPECT_THAT(weir.run("SELECT MAX(n) FROM 'in'").notices, ElementsAre(HasSubstr("is STRING, because \"many\"")));
  EXPECT_THAT(weir.error_of("SELECT SUM(n) FROM 'in'"), HasSubstr("STRING"));
  EXPECT_THAT(weir.error_of("SELECT missing FROM 'in'"), HasSubstr("missing"));
}

}  // namespace
}  // namespace weir::test

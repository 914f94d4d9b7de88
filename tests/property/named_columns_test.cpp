// A file's rows and types must not depend on which of its columns a query names.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "parser/value/text.h"
#include "tests/property/seeds.h"
#include "tests/support/packing.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

class NamedColumns : public testing::TestWithParam<uint64_t> {
 protected:
  NamedColumns() {
    static const std::vector<Lines> kinds{{"1", "20", "-3", "NA"},
                                          {"900", "1.200.000"},
                                          {"1.234", "52.520", "7"},
                                          {"1,234", "8"},
                                          {"9,25", "1,50", "1.200,5"},
                                          {"2,5", "1.234"},
                                          {"1.5", "0.25", "1.234"},
                                          {"1,200.50", "3"},
                                          {"9,00 €", "1,50 €"},
                                          {"$9.00", "($1.50)"},
                                          {"1.200 €", "5 €"},
                                          {"true", "false"},
                                          {"2025-01-01", "2025-01-02 10:00:00"},
                                          {"x", "Smith, Al", "10.0.0.1"},
                                          {"y", "z"}};
    for (size_t left = 2 + below(3); left > 0; --left) {
      names.push_back(fmt::format("c{}", names.size()));
      values.push_back(kinds[below(kinds.size())]);
      if (below(8) == 0) values.back().push_back(kinds[below(kinds.size())][0]);
    }
  }

  size_t below(size_t limit) { return random() % limit; }

  std::string line_of(Lines cells, bool is_quoted) const {
    for (std::string& cell : cells) {
      if (is_quoted || cell.find(delimiter) != std::string::npos) cell = quoted_with('"', cell);
    }
    return joined(cells, delimiter) + '\n';
  }

  /// A tidy row has only the first value of each column.
  std::string row(bool is_tidy) {
    Lines cells(names.size());
    if (!is_tidy && below(16) == 0) return line_of(cells, below(4) > 0);
    if (!is_tidy && below(30) == 0) return (below(2) == 0 ? "\uFEFF" : "") + line_of(names, below(2) == 0);
    for (size_t i = 0; i < cells.size(); ++i) {
      if (is_tidy || below(10) > 0) cells[i] = values[i][is_tidy ? 0 : below(values[i].size())];
    }
    return line_of(std::move(cells), quotes_all);
  }

  std::mt19937_64 random{GetParam()};
  std::string delimiter{",;\t"[below(3)]};
  bool quotes_all = below(5) == 0;
  Lines names;
  std::vector<Lines> values;
};

TEST_P(NamedColumns, DoNotChangeTheRowsOrTypesOfAFile) {
  TestEngine weir;
  const std::string start = line_of(names, quotes_all) + row(true);
  // A SELECT then guesses the types from this file alone.
  if (below(6) == 0) weir.folder().write("in/a.csv", start + repeated(row(true), 10'000));
  std::string text = start;
  for (size_t left = 1 + below(12); left > 0; --left) text += row(false);
  weir.folder().write("in/b.csv", text);
  SCOPED_TRACE(text);

  const Answer whole = weir.run("CREATE MATERIALIZED VIEW whole AS SELECT * FROM 'in'");
  const auto compare = [&](const std::string& columns, const std::string& rest) {
    const Answer named = weir.run(fmt::format("SELECT {} FROM 'in' {}", columns, rest));
    ASSERT_EQ(named.error.has_value(), whole.error.has_value()) << columns;
    if (whole.error) return;
    EXPECT_EQ(sorted(named.rows), sorted(weir.query(fmt::format("SELECT {} FROM whole {}", columns, rest)))) << columns;
  };
  compare("COUNT(*)", "");
  for (const std::string& name : names) {
    compare(fmt::format("JSON_ARRAY({0}), COUNT(*)", name), "GROUP BY " + name);
    compare(fmt::format("MAX({}), MIN({})", name, names[below(names.size())]), "");
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, NamedColumns, seeds(300));

}  // namespace
}  // namespace weir::test

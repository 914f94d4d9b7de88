// Each file in golden/ has a query, a line of dashes, and its plan as a view. WEIR_REWRITE=1 writes the plans afresh.
#include <gmock/gmock.h>

#include <fstream>

#include "parser/value/text.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

Lines golden_names() {
  Lines names;
  for (const auto& entry : std::filesystem::directory_iterator("golden")) names.push_back(entry.path().stem());
  return sorted(std::move(names));
}

class GoldenPlan : public testing::TestWithParam<std::string> {};

TEST_P(GoldenPlan, IsAsItsFileSays) {
  constexpr std::string_view dashes = "\n----\n";
  const std::string path = "golden/" + GetParam() + ".txt";
  const std::string text = read_file(path);
  const std::string query = text.substr(0, text.find(dashes));

  TestEngine weir;
  weir.query(
      "CREATE STREAM views (page STRING, visitor BIGINT, ms INT, agent STRING, ts TIMESTAMP(3), pt AS PROCTIME(), "
      "WATERMARK FOR ts AS ts);"
      "CREATE STREAM buys (visitor BIGINT, price INT, note STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);"
      "CREATE TABLE pages (page STRING PRIMARY KEY, title STRING, owner STRING);"
      "CREATE MATERIALIZED VIEW v AS " +
      query);
  Lines plan = weir.query("EXPLAIN v");
  for (std::string& line : plan) line = line.starts_with('"') ? line.substr(1, line.size() - 2) : line;
  const std::string whole = query + std::string(dashes) + joined(plan, "\n") + '\n';
  if (std::getenv("WEIR_REWRITE") != nullptr) std::ofstream(path) << whole;
  EXPECT_EQ(whole, text);
}

INSTANTIATE_TEST_SUITE_P(All, GoldenPlan, testing::ValuesIn(golden_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace weir::test

#include "planner/plan/match_step.h"

#include <fmt/format.h>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"

namespace weir {

std::string skip_text(const Match& match) {
  static constexpr std::array targets{"TO NEXT ROW", "PAST LAST ROW", "TO FIRST ", "TO LAST "};
  return fmt::format(
      "AFTER MATCH SKIP {}{}", targets.at(static_cast<size_t>(match.skip)),
      match.skip >= ast::MatchSkip::to_first ? quoted_with('`', match.variables[match.skip_variable].name) : "");
}

std::string ending_of(const Match& match) {
  return (match.within ? "within " + to_string(*match.within) + "; " : "") + skip_text(match);
}

std::vector<std::string> definitions_of(const Match& match) {
  std::vector<std::string> lines;
  for (const auto& [name, row_test, match_test] : match.variables) {
    std::vector<Expr> tests;
    if (row_test) tests.push_back(*row_test);
    if (match_test) tests.push_back(*match_test);
    if (!tests.empty()) lines.push_back(name + ": " + to_string(conjunction_of(std::move(tests)), match.tested.leaves));
  }
  return lines;
}

}  // namespace weir

#include "planner/plan/comparisons.h"

#include <map>

namespace weir {
namespace {

struct RelatedComparisons {
  std::string swapped;
  std::string negated;
};

const std::map<std::string_view, RelatedComparisons>& related_comparisons() {
  static const std::map<std::string_view, RelatedComparisons> all{{"=", {"=", "<>"}}, {"<>", {"<>", "="}},
                                                                  {"<", {">", ">="}}, {"<=", {">=", ">"}},
                                                                  {">", {"<", "<="}}, {">=", {"<=", "<"}}};
  return all;
}

}  // namespace

bool is_comparison(std::string_view function) { return related_comparisons().contains(function); }

bool is_order_comparison(std::string_view function) {
  return is_comparison(function) && function != "=" && function != "<>";
}

std::string swapped_comparison(std::string_view comparison) { return related_comparisons().at(comparison).swapped; }

std::string negated_comparison(std::string_view comparison) { return related_comparisons().at(comparison).negated; }

}  // namespace weir

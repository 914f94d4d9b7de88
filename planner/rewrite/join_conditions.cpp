#include "planner/rewrite/join_conditions.h"

#include <algorithm>

namespace weir {
namespace {

bool is_same_equality(const Expr& a, const Expr& b) {
  return a.function == "=" && b.function == "=" && std::ranges::is_permutation(a.arguments, b.arguments);
}

void add_factored(const Expr& disjunction, std::vector<Expr>& conjuncts) {
  std::vector<std::vector<Expr>> branches(disjunction.arguments.size());
  std::ranges::transform(disjunction.arguments, branches.begin(), conjuncts_of);
  const size_t before = conjuncts.size();
  for (const Expr& test : conjuncts_of(disjunction.arguments[0])) {
    const auto is_it = [&test](const Expr& other) { return is_same_equality(test, other); };
    const auto has_it = [&](const std::vector<Expr>& branch) { return std::ranges::any_of(branch, is_it); };
    if (!std::ranges::all_of(branches, has_it)) continue;
    conjuncts.push_back(test);
    for (std::vector<Expr>& branch : branches) std::erase_if(branch, is_it);
  }
  if (conjuncts.size() == before) return conjuncts.push_back(disjunction);
  if (std::ranges::any_of(branches, [](const std::vector<Expr>& branch) { return branch.empty(); })) return;
  std::vector<Expr> rest(branches.size());
  std::ranges::transform(branches, rest.begin(), conjunction_of);
  conjuncts.push_back(predicate("OR", std::move(rest)));
}

}  // namespace

std::vector<Expr> with_keys_exposed(std::vector<Expr> conditions) {
  std::vector<Expr> conjuncts;
  for (Expr& condition : conditions) {
    if (condition.function == "OR") {
      add_factored(condition, conjuncts);
    } else if (condition.function == "NOT" && condition.arguments[0].function == "IS DISTINCT FROM") {
      conjuncts.push_back(predicate("IS NOT DISTINCT FROM", std::move(condition.arguments[0].arguments)));
    } else {
      conjuncts.push_back(std::move(condition));
    }
  }
  return conjuncts;
}

}  // namespace weir

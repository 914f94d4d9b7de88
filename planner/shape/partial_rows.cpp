#include "planner/shape/partial_rows.h"

#include <algorithm>

#include "parser/value/overloaded.h"
#include "planner/shape/succession.h"

namespace weir {
namespace {

/// How far the values of a step's rows depend on other input rows.
enum class Dependence : uint8_t { none, own_window, any_time };

/// The latest row of each key is the same without the earlier rows.
bool keeps_latest_row(const TopN& top, const Schema& input) {
  const SortKey& first = top.order.at(0);
  const Field& leaf = input[first.leaf];
  return top.limit == 1 && first.descending && (leaf.type.is(TypeKind::timestamp) || leaf.name == row_number_leaf);
}

Dependence dependence_of(const PhysicalPlan& plan, const Step& step) {
  using enum Dependence;
  return std::visit(
      Overloaded{[](const Aggregate& aggregate) { return aggregate.window.has_bounds() ? own_window : any_time; },
                 [&](const TopN& top) {
                   return keeps_latest_row(top, plan.leaves_of(step.sources[0])) ? none
                          : top.input.expiry                                     ? own_window
                                                                                 : any_time;
                 },
                 [](const Join& join) {
                   return !join.preserves[0] && !join.preserves[1] ? none
                          : join.kind == Join::Kind::window        ? own_window
                                                                   : any_time;
                 },
                 [](const StoredOver& over) { return over.input.expiry ? own_window : any_time; },
                 [](const Threshold&) { return any_time; }, [](const Over&) { return any_time; },
                 [](const Numbering&) { return any_time; }, [](const AsOfJoin&) { return any_time; },
                 [](const Match&) { return any_time; }, [](const AssignSessions&) { return any_time; },
                 [](const auto&) { return none; }},
      step.operation);
}

}  // namespace

Instant partial_until(const PhysicalPlan& plan, Instant missing_until) {
  Dependence widest = Dependence::none;
  for (const Step& step : plan.steps) widest = std::max(widest, dependence_of(plan, step));
  if (widest == Dependence::none || missing_until == start_of_time) return start_of_time;
  if (widest == Dependence::any_time || !plan.output.window || missing_until == end_of_time) return end_of_time;
  return missing_until + reach_of(plan);
}

}  // namespace weir

#include "planner/rewrite/lifetimes.h"

#include "parser/user_error.h"
#include "parser/value/overloaded.h"

namespace weir {
namespace {

bool can_forget(const Operation& operation) {
  return std::visit(Overloaded{[](const Aggregate& aggregate) { return aggregate.window.kind == WindowKind::global; },
                               [](const Join& join) { return join.kind == Join::Kind::regular; },
                               [](const TopN& top) { return !top.input.expiry; }, [](const Numbering&) { return true; },
                               [](const auto&) { return false; }},
                    operation);
}

/// Whether it has state for good that a lifetime leaves alone.
bool keeps_keys_anyway(const Operation& operation) {
  return std::visit(Overloaded{[](const Over& over) { return !over.range || !over.lags.empty(); },
                               [](const StoredOver& over) { return !over.input.expiry; },
                               [](const AsOfJoin& join) { return !join.inputs[0].expiry; },
                               [](const Threshold&) { return true; }, [](const auto&) { return false; }},
                    operation);
}

bool takes_retractions(const Operation& operation) {
  const auto* aggregate = std::get_if<Aggregate>(&operation);
  return aggregate != nullptr ? aggregate->input_retracts
                              : std::ranges::any_of(stored_inputs(operation), &StoredInput::retracts);
}

UserError cannot_forget(const std::string& why, std::optional<Span> span) {
  return {ErrorCode::invalid, "this query's state cannot have a lifetime, because " + why, span,
          "give it WITH ('state.ttl' = 'off'), or SET 'table.exec.state.ttl' = '0' before it"};
}

}  // namespace

void give_lifetime(PhysicalPlan& plan, Duration lifetime, std::optional<Span> span) {
  // Such a step can give a row again without retracting it first, which only a result can take.
  std::vector<bool> follows_forgetting(plan.inputs.size());
  bool keeps_keys = false;
  for (Step& step : plan.steps) {
    const bool follows =
        std::ranges::any_of(step.sources, [&](size_t source) -> bool { return follows_forgetting[source]; });
    const bool forgets = can_forget(step.operation);
    if (follows && std::holds_alternative<ClockFilter>(step.operation) && takes_retractions(step.operation))
      throw cannot_forget("a condition on NOW() holds the rows of keys that could be forgotten", span);
    if (follows && std::holds_alternative<Unnest>(step.operation) && plan.output.retracts)
      throw cannot_forget("UNNEST could not take back the elements of a row that has been forgotten", span);
    if (follows && std::holds_alternative<Series>(step.operation) && plan.output.retracts)
      throw cannot_forget("generate_series could not take back the values of a row that has been forgotten", span);
    if ((follows || forgets) && takes_retractions(step.operation))
      throw cannot_forget(
          "it aggregates, joins or ranks rows that can change, and a forgotten row could not be taken back", span);
    if (const auto* aggregate = std::get_if<Aggregate>(&step.operation);
        forgets && aggregate != nullptr && !aggregate->retracts)
      throw cannot_forget("a key could be forgotten before its row is emitted", span);
    if (forgets) step.lifetime = lifetime;
    follows_forgetting.push_back(follows || forgets);
    keeps_keys = keeps_keys || keeps_keys_anyway(step.operation);
  }
  if (plan.forgets_keys())
    std::erase_if(plan.notices,
                  [](const std::string& notice) { return notice.starts_with("this join keeps all rows"); });
  if (keeps_keys)
    plan.notices.emplace_back(
        "the lifetime of state does not apply to OVER or to an as-of join, which keep their keys for good");
}

}  // namespace weir

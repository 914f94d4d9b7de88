#include "planner/view_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"

namespace weir {
namespace {

const PhysicalPlan* upstream_of(const PhysicalPlan& plan, const Catalog& catalog) {
  return plan.scan.source == Scan::Source::view ? catalog.get({plan.scan.name, {}})->plan() : nullptr;
}

bool aggregates(const PhysicalPlan& plan) {
  return std::ranges::any_of(plan.steps,
                             [](const Step& step) { return std::holds_alternative<Aggregate>(step.operation); });
}

void start_from_now(PhysicalPlan& plan, std::optional<Span> span) {
  if (plan.input_retracts) {
    throw UserError(
        ErrorCode::invalid,
        fmt::format("a query over {} cannot start from now, since the rows that it would skip can still change",
                    shown(plan.scan.name)),
        span);
  }
  plan.options.from_now = true;
}

}  // namespace

std::vector<std::string> view_option_names() {
  return {"from", "retention", "state-limit", std::string(discard_history_option)};
}

void bind_view_options(const Options& options, PhysicalPlan& plan) {
  if (options.choice("from", std::array<std::string, 2>{"earliest", "now"}) == 1)
    start_from_now(plan, options.find("from")->value.span);
  plan.options.retention = options.duration("retention");
  if (plan.options.retention && !plan.output.age_leaf())
    throw options.error("retention", "'retention' needs rows that have a time",
                        "group by a time window, or select the event time");
  plan.options.state_limit = options.size("state-limit");
  plan.options.discards_history = options.flag(discard_history_option);
}

void bind_subscription_options(bool from_now, const Catalog& catalog, PhysicalPlan& plan) {
  if (from_now) start_from_now(plan, std::nullopt);
  if (aggregates(plan)) return;
  if (const PhysicalPlan* upstream = upstream_of(plan, catalog)) {
    if (plan.output.age_leaf()) plan.options.retention = upstream->options.retention;
  } else {
    plan.options.trimmed_with_stream = plan.scan.source != Scan::Source::one_row;
  }
}

}  // namespace weir

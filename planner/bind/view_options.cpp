#include "planner/bind/view_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "planner/rewrite/lifetimes.h"

namespace weir {
namespace {

bool only_passes_rows_on(const PhysicalPlan& plan) {
  return std::ranges::all_of(plan.steps, [](const Step& step) {
    return std::holds_alternative<Filter>(step.operation) || std::holds_alternative<Project>(step.operation) ||
           std::holds_alternative<AssignWindows>(step.operation) || std::holds_alternative<Lookup>(step.operation);
  });
}

void start_from_now(PhysicalPlan& plan, std::optional<Span> span) {
  for (const PlanInput& input : plan.inputs) {
    if (!input.retracts) continue;
    throw UserError(
        ErrorCode::invalid,
        fmt::format("a query over {} cannot start from now, since the rows that it would skip can still change",
                    shown(input.scan.name)),
        span);
  }
  if (std::ranges::any_of(plan.steps, [](const Step& step) { return std::holds_alternative<Upsert>(step.operation); }))
    throw UserError(ErrorCode::invalid,
                    "a query over a table with a PRIMARY KEY cannot start from now, since its rows can still change",
                    span);
  plan.options.from_now = true;
}

/// By how much, at least, its windows keep the watermark of its output behind that of its input.
Duration delay_of_windows(const PhysicalPlan& plan) {
  Duration longest{};
  for (const Step& step : plan.steps) {
    const auto* windows = std::get_if<Aggregate>(&step.operation);
    if (windows == nullptr || !windows->time || windows->lateness == forever || plan.inputs.size() != 1) continue;
    const bool has_sessions = windows->window.kind == WindowKind::session && !windows->assigned;
    longest = std::max(longest, (windows->retracts ? Duration{} : windows->lateness) +
                                    std::chrono::milliseconds{has_sessions ? 1 : 0});
  }
  return longest;
}

}  // namespace

std::vector<std::string> view_option_names() {
  return {"from", "retention", "state-limit", "state.ttl", std::string(discard_history_option)};
}

void bind_view_options(const Options& options, const Settings& settings, PhysicalPlan& plan) {
  if (options.choice("from", std::array<std::string, 2>{"earliest", "now"}) == 1)
    start_from_now(plan, options.find("from")->value.span);
  plan.options.retention = options.duration("retention");
  if (plan.options.retention && !plan.output.age_leaf())
    throw options.error("retention", "'retention' needs rows that have a time",
                        "group by a time window, or select the event time; a ranking, a plain join and a condition on "
                        "NOW() pass none on");
  plan.options.state_limit = options.size("state-limit");
  if (const Duration lifetime = options.duration("state.ttl", settings.state_lifetime).value_or(Duration{});
      lifetime != Duration{})
    give_lifetime(plan, lifetime, options.has("state.ttl") ? options.find("state.ttl")->value.span : options.owner());
  // Only a replacement reads it, but a bad value is refused now.
  options.flag(discard_history_option);
}

void bind_subscription_options(bool from_now, const Catalog& catalog, const Settings& settings, PhysicalPlan& plan) {
  if (settings.state_lifetime != Duration{}) give_lifetime(plan, settings.state_lifetime, std::nullopt);
  if (from_now) start_from_now(plan, std::nullopt);
  if (!only_passes_rows_on(plan)) return;
  const Scan& scan = plan.inputs[0].scan;
  if (scan.source != Scan::Source::view) {
    plan.options.trimmed_with_stream = scan.source != Scan::Source::one_row && plan.output.in_arrival_order;
  } else if (plan.output.age_leaf()) {
    const PhysicalPlan& view = *catalog.get({scan.name, {}})->plan();
    // The view's rows age by the watermark that it gets, and the query's by the one that it passes on.
    if (const std::optional<Duration>& retention = view.options.retention)
      plan.options.retention = *retention - std::min(*retention, delay_of_windows(view));
  }
}

}  // namespace weir

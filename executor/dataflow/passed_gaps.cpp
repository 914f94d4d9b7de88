#include "executor/dataflow/passed_gaps.h"

#include "executor/expression/evaluator.h"

namespace weir {
namespace {

/// Follows rows whose event time is at most `latest` through a plan.
struct OldRows {
  const PhysicalPlan& plan;
  Instant latest;
  Instant clock;

  /// `times` says which leaves hold the event time.
  static bool is_event_time(const Expr& value, const std::vector<bool>& times) {
    const bool widens = value.function == "CAST" && value.type.is(TypeKind::timestamp) &&
                        value.type.precision >= value.arguments[0].type.precision;
    return widens ? is_event_time(value.arguments[0], times) : value.is_column() && times[value.column];
  }

  bool fail(const ClockFilter& filter, const std::vector<bool>& times) const {
    if (!filter.lets_rows_go() || !is_event_time(filter.value, times)) return false;
    const auto now = [this](const Expr& call) { return Expr::constant(micros_of(truncated(clock, 3)), call.type); };
    ValueErrors errors;
    const Value bound = evaluate_constant(with_calls(filter.bound, ClockFilter::clock_function, now), errors);
    return !is_null(bound) && instant_at(std::get<int64_t>(bound)) > latest;
  }

  bool are_dropped_from(size_t reader, std::vector<bool> times) const {
    const Step& step = plan.steps[reader];
    const auto* filter = std::get_if<ClockFilter>(&step.operation);
    if (filter != nullptr && fail(*filter, times)) return true;
    if (const auto* project = std::get_if<Project>(&step.operation)) {
      const std::vector<bool> before = std::exchange(times, {});
      for (const std::optional<Expr>& column : project->columns)
        times.push_back(column && is_event_time(*column, before));
    } else if (filter == nullptr && !std::holds_alternative<Filter>(step.operation) &&
               !std::holds_alternative<Unnest>(step.operation)) {
      return false;
    }
    times.resize(step.leaves.size());
    return are_dropped_after(plan.inputs.size() + reader, times);
  }

  /// Whether they are dropped on every way from `source` to the result.
  bool are_dropped_after(size_t source, const std::vector<bool>& times) const {
    bool is_read = false;
    for (size_t reader = 0; reader < plan.steps.size(); ++reader) {
      if (std::ranges::count(plan.steps[reader].sources, source) == 0) continue;
      if (!are_dropped_from(reader, times)) return false;
      is_read = true;
    }
    return is_read;
  }
};

}  // namespace

bool has_clock_passed_gap(const PhysicalPlan& plan, size_t input, const StreamDefinition& stream, const InputGap& gap,
                          Instant clock) {
  if (!stream.event_time || !stream.key.empty() || !is_finite(gap.event_time) || !is_finite(clock)) return false;
  std::vector<bool> times(plan.inputs[input].leaves.size());
  if (stream.event_time->leaf >= times.size()) return false;
  times[stream.event_time->leaf] = true;
  return OldRows{plan, gap.event_time, clock}.are_dropped_after(input, times);
}

}  // namespace weir

#include "planner/bind/session_rows.h"

#include "planner/bind/emission.h"
#include "planner/bind/window_binder.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/clock_filters.h"
#include "planner/rewrite/decorrelation.h"
#include "planner/rewrite/subquery_joins.h"

namespace weir {
namespace {

/// `sessions` is the aggregate that would have the same sessions.
LogicalNode with_sessions(LogicalNode input, const Aggregate& sessions, Shape shape) {
  const size_t time = sessions.time.value();
  const bool has_clock = sessions.basis != TimeBasis::none;
  AssignSessions assign{{sessions.keys, Expiry{time}, input.shape.retracts},
                        sessions.window,
                        sessions.basis,
                        sessions.lateness,
                        input.shape.merges_streams,
                        sessions.retracts || input.shape.retracts};
  // The rows wait for their sessions, so only those follow the watermark.
  for (LeafTraits& traits : shape.traits)
    traits = {has_clock && traits.role == WindowRole::time ? TimeBasis::event : TimeBasis::none, traits.role,
              traits.was_event_time};
  shape.window = {sessions.window, shape.window.value().start, shape.window.value().end, time, has_clock, true};
  shape.in_arrival_order = shape.merges_streams = false;
  shape.retracts = assign.retracts;
  return stacked(std::move(input), std::move(assign), std::move(shape));
}

}  // namespace

LogicalNode session_rows(LogicalNode input, const AssignWindows& assign, Shape shape, Timing timing,
                         QueryContext& context) {
  Aggregate sessions;
  sessions.keys = assign.partition_by;
  sessions.window = assign.window;
  sessions.time = assign.time;
  sessions.basis = input.shape.traits[assign.time].basis;
  sessions.input_retracts = input.shape.retracts;
  decide_emission(sessions, shape, timing, context);
  check_windows_close(sessions, input, context.mode, assign.span);
  // With no watermark, sessions that wait would never be shown.
  if (input.shape.traits[assign.time].was_event_time && context.mode == QueryMode::continuous) sessions.retracts = true;
  return with_sessions(std::move(input), sessions, std::move(shape));
}

std::optional<Expr> filter_before_sessions(LogicalNode& rows, Expr where) {
  if (!std::holds_alternative<AssignSessions>(rows.operation)) return where;
  std::vector<Expr> tests = conjuncts_of(std::move(where));
  const auto later = std::stable_partition(tests.begin(), tests.end(), [&rows](const Expr& test) {
    return !reads_leaves_from(test, rows.inputs[0].shape.leaves.size()) && !follows_clock(test) &&
           !reads_parameters(test) && !calls(test, SubqueryJoins::stand_in_function);
  });
  if (later != tests.begin())
    rows.inputs[0] = with_filter(std::move(rows.inputs[0]), conjunction_of({tests.begin(), later}));
  return later == tests.end() ? std::nullopt : std::optional{conjunction_of({later, tests.end()})};
}

void store_session_rows(LogicalNode& input, Aggregate& aggregate) {
  Shape shape = input.shape;
  add_window_columns(shape, aggregate.window, shape.leaves[aggregate.time.value()].type, TimeBasis::none);
  aggregate.assigned = {shape.window.value().start, shape.window.value().end};
  input = with_sessions(std::move(input), aggregate, std::move(shape));
  if (aggregate.basis != TimeBasis::none) aggregate.basis = TimeBasis::event;
  aggregate.lateness = {};
  aggregate.merges_streams = false;
}

}  // namespace weir

#include "planner/bind/emission.h"

#include "planner/bind/literals.h"

namespace weir {

Duration lateness_of(Timing timing) {
  if (timing.lateness == nullptr) return {};
  const ast::Lateness& clause = *timing.lateness;
  if (!clause.interval) return forever;
  const Duration lateness = duration_argument(*clause.interval, "ALLOWED LATENESS");
  if (lateness < Duration{})
    throw UserError(ErrorCode::invalid, "ALLOWED LATENESS must be zero or positive", clause.span);
  return lateness;
}

bool are_past_clock_test(const LogicalNode& rows) { return any_node(rows, &LogicalNode::has_passed_clock_test); }

Duration lateness_for(const LogicalNode& rows, Timing timing) {
  return are_past_clock_test(rows) ? forever : lateness_of(timing);
}

void decide_emission(Aggregate& aggregate, Shape& output, Timing timing, QueryContext& context) {
  const bool global = aggregate.window.kind == WindowKind::global;
  const Duration lateness = lateness_of(timing);
  // By the clock no row is late, and without a time there is nothing to be late for.
  if (aggregate.time && aggregate.basis != TimeBasis::processing) aggregate.lateness = lateness;

  aggregate.emit = timing.emit != nullptr ? timing.emit->mode : global ? EmitMode::changes : EmitMode::on_close;
  if (timing.emit != nullptr && timing.emit->every) {
    context.publish_every = duration_argument(*timing.emit->every, "EVERY");
    if (context.publish_every <= Duration{})
      throw UserError(ErrorCode::invalid, "EVERY must be positive", timing.emit->every->span);
  }
  const bool final_at_close = global || (aggregate.lateness == Duration{} && !aggregate.input_retracts);
  output.changes_when_live =
      aggregate.emit == EmitMode::changes || (aggregate.emit == EmitMode::on_close && !final_at_close);
  if (context.mode == QueryMode::one_off) aggregate.emit = EmitMode::final;
  output.retracts = aggregate.retracts = output.changes_when_live && context.mode != QueryMode::one_off;
  if (context.mode == QueryMode::continuous && !aggregate.retracts && (global || aggregate.lateness == forever)) {
    context.notices.emplace_back("this query emits nothing until its input ends; EMIT CHANGES shows rows sooner");
  }
}

}  // namespace weir

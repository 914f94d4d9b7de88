#include "planner/plan/step_expressions.h"

namespace weir {
namespace {

struct ExpressionsOfStep {
  const ExprEditor& edit;

  void all(std::vector<Expr>& exprs) const { std::ranges::for_each(exprs, edit); }
  void any(std::optional<Expr>& expr) const {
    if (expr) edit(*expr);
  }
  template <class Call>
  void each(std::vector<Call>& calls) const {
    for (Call& call : calls) for_each_expr(call, edit);
  }

  void operator()(Scan& /*scan*/) const {}
  void operator()(Values& values) const {
    for (std::vector<Expr>& row : values.rows) all(row);
  }
  void operator()(Filter& filter) const { edit(filter.condition); }
  void operator()(Project& project) const {
    for (std::optional<Expr>& column : project.columns) any(column);
  }
  void operator()(AssignWindows& assign) const { all(assign.partition_by); }
  void operator()(Unnest& unnest) const { edit(unnest.value); }
  void operator()(Aggregate& aggregate) const {
    all(aggregate.keys);
    each(aggregate.calls);
  }
  void operator()(Fill& /*fill*/) const {}
  void operator()(Upsert& upsert) const { all(upsert.input.keys); }
  void operator()(TopN& top) const { all(top.input.keys); }
  void operator()(Over& over) const {
    all(over.input.keys);
    each(over.calls);
    for (Lag& lag : over.lags) {
      edit(lag.value);
      edit(lag.fallback);
    }
  }
  void operator()(Join& join) const { all(join.conditions); }
  void operator()(StoredOver& over) const {
    all(over.input.keys);
    for_each_expr(over.frame, edit);
    each(over.calls);
    each(over.positions);
  }
  void operator()(Threshold& threshold) const {
    for (StoredInput& input : threshold.inputs) all(input.keys);
    for (Expr* expr : {&threshold.value, &threshold.bound, &threshold.missing_bound}) edit(*expr);
  }
  void operator()(Series& series) const {
    for (Expr* expr : {&series.start, &series.stop, &series.step}) edit(*expr);
  }
  void operator()(Lookup& lookup) const {
    all(lookup.keys);
    all(lookup.table.keys);
    any(lookup.residue);
  }
  void operator()(AsOfJoin& join) const {
    for (StoredInput& input : join.inputs) all(input.keys);
    std::ranges::for_each(join.times, edit);
  }
  void operator()(ClockFilter& filter) const { edit(filter.value); }
  void operator()(AssignSessions& sessions) const { all(sessions.input.keys); }
  /// The others read the rows of a match.
  void operator()(Match& match) const { all(match.input.keys); }
  void operator()(Numbering& numbering) const { all(numbering.keys); }
  void operator()(Union& /*all*/) const {}
  void operator()(Sort& /*sort*/) const {}
};

}  // namespace

void for_each_expr(AggregateCall& call, const ExprEditor& edit) {
  std::ranges::for_each(call.arguments, edit);
  if (call.filter) edit(*call.filter);
  std::ranges::for_each(call.order, edit, &Ranking::key);
}

void for_each_expr(PositionCall& call, const ExprEditor& edit) {
  edit(call.value);
  edit(call.fallback);
}

void for_each_expr(Frame& frame, const ExprEditor& edit) {
  for (std::optional<Expr>* expr : {&frame.key, &frame.start.limit, &frame.end.limit}) {
    if (*expr) edit(**expr);
  }
}

void for_each_expr(Operation& operation, const ExprEditor& edit) { std::visit(ExpressionsOfStep{edit}, operation); }

}  // namespace weir

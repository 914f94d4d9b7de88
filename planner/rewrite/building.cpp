#include "planner/rewrite/building.h"

#include "planner/bind/join_binder.h"
#include "planner/plan/call_text.h"
#include "planner/shape/row_order.h"

namespace weir {

std::vector<Expr> leaves_from(const Shape& rows, size_t first, size_t count) {
  std::vector<Expr> leaves;
  leaves.reserve(count);
  for (size_t leaf = first; leaf < first + count; ++leaf) leaves.push_back(rows.leaf(leaf));
  return leaves;
}

Expr shifted(Expr expr, size_t first) {
  return with_columns(std::move(expr),
                      [first](const Expr& leaf) { return Expr::column_at(first + leaf.column, leaf.type, leaf.span); });
}

LogicalNode projected(LogicalNode input, std::vector<Expr> columns, Shape shape) {
  return stacked(std::move(input),
                 Project{{std::make_move_iterator(columns.begin()), std::make_move_iterator(columns.end())}},
                 std::move(shape));
}

LogicalNode with_filter(LogicalNode input, Expr condition) {
  Shape shape = input.shape;
  return stacked(std::move(input), Filter{std::move(condition)}, std::move(shape));
}

size_t leaf_for(const Expr& expr, LogicalNode& rows) {
  if (expr.is_column()) return expr.column;
  Shape shape = rows.shape;
  std::vector<Expr> columns = all_leaves(shape);
  columns.push_back(expr);
  const size_t leaf = shape.add_hidden({to_string(expr, shape.leaves), expr.type},
                                       {expr.function == "PROCTIME" ? TimeBasis::processing : TimeBasis::none});
  rows = projected(std::move(rows), std::move(columns), std::move(shape));
  return leaf;
}

LogicalNode grouped(LogicalNode input, std::vector<Expr> keys, std::vector<AggregateCall> calls, QueryMode mode) {
  Shape shape;
  for (const Expr& key : keys) {
    const size_t leaf = shape.add_hidden({to_string(key, input.shape.leaves), key.type});
    if (!key.is_constant()) shape.key.push_back(leaf);
  }
  for (const AggregateCall& call : calls) shape.add_hidden({to_string(call, input.shape.leaves), call.type});
  Aggregate aggregate;
  aggregate.keys = std::move(keys);
  aggregate.calls = std::move(calls);
  aggregate.input_retracts = input.shape.retracts;
  aggregate.emit = mode == QueryMode::one_off ? EmitMode::final : EmitMode::changes;
  shape.retracts = aggregate.retracts = mode != QueryMode::one_off;
  shape.changes_when_live = true;
  return stacked(std::move(input), std::move(aggregate), std::move(shape));
}

LogicalNode distinct_values(LogicalNode input, std::vector<Expr> keys, QueryMode mode) {
  const bool are_distinct = equates_all(keys, input.shape.full_key());
  Shape shape;
  for (const Expr& key : keys) shape.key.push_back(shape.add_hidden({to_string(key, input.shape.leaves), key.type}));
  shape.add_hidden({"found", {TypeKind::boolean}});
  if (!are_distinct) {
    // With no key, an aggregate would have a row even if its input has none.
    input = grouped(std::move(input), keys.empty() ? std::vector{boolean_constant(true)} : keys, {}, mode);
    keys = leaves_from(input.shape, 0, keys.size());
  }
  keys.push_back(boolean_constant(true));
  shape.retracts = input.shape.retracts;
  shape.changes_when_live = input.shape.changes_when_live;
  return projected(std::move(input), std::move(keys), std::move(shape));
}

AggregateCall count_of_rows(std::optional<Expr> filter) {
  return {"COUNT", {}, std::move(filter), false, {TypeKind::bigint}, {}, nullptr, true};
}

AggregateCall extreme(std::string function, Expr value) {
  const SqlType type = value.type;
  return {std::move(function), {std::move(value)}, std::nullopt, false, type};
}

Expr result_or_empty(const AggregateCall& call, Expr has_rows, Expr result) {
  if (!call.user && !call.counts) return result;
  Expr empty = call.counts
                   ? bigint_constant(0)
                   : with_columns(call.user->result, [&](const Expr& field) { return call.user->init[field.column]; });
  return Expr::call("CASE", {std::move(has_rows), std::move(result), std::move(empty)}, call.type);
}

LogicalNode regular_join(LogicalNode left, LogicalNode right, std::vector<Expr> conditions, bool preserves_left,
                         bool is_one_off) {
  return joined_rows(std::move(left), std::move(right),
                     {{preserves_left, false}, std::move(conditions), {}, is_one_off, true});
}

Expr same_value(Expr a, Expr b) { return predicate("IS NOT DISTINCT FROM", {std::move(a), std::move(b)}); }

void settle_unnest(LogicalNode& node) {
  const Shape& input = node.inputs[0].shape;
  Shape& shape = node.shape;
  std::ranges::copy(input.traits, shape.traits.begin());
  // A stream's rows keep their number last.
  shape.key = input.key;
  shape.key.insert(shape.key.end() - (shape_without_clock(node.inputs[0]).in_arrival_order ? 1 : 0),
                   shape.leaves.size() - 1);
  shape.window = input.window;
  shape.retracts = input.retracts;
  shape.changes_when_live = input.changes_when_live;
}

LogicalNode with_series(LogicalNode input, Series series) {
  Shape shape = input.shape;
  shape.lose_watermark();
  shape.add_hidden({"generate_series", series.start.type});
  shape.key.push_back(shape.add_hidden({std::string(row_number_leaf), {TypeKind::bigint}}));
  return stacked(std::move(input), std::move(series), std::move(shape));
}

}  // namespace weir

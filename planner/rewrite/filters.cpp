#include "planner/rewrite/filters.h"

#include "planner/bind/join_binder.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/clock_filters.h"
#include "planner/rewrite/decorrelation.h"
#include "planner/rewrite/top_n_limit.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

void put_above(LogicalNode& node, Expr conjunct) {
  if (auto* filter = std::get_if<Filter>(&node.operation); filter != nullptr && !filter->is_barrier) {
    if (filter->condition.function != "AND")
      filter->condition = Expr::call("AND", {std::move(filter->condition)}, {TypeKind::boolean});
    filter->condition.arguments.push_back(std::move(conjunct));
    return;
  }
  node = with_filter(std::move(node), std::move(conjunct));
}

/// A join that is not the query's own has been built upon, so its kind and shape must stay.
void place(LogicalNode& node, Expr conjunct, bool is_own);

bool sink_into_join(LogicalNode& node, const Expr& conjunct, bool is_own) {
  Join& join = std::get<Join>(node.operation);
  if (const std::optional<size_t> side = side_of(conjunct, node); side && !join.preserves.at(1 - *side)) {
    place(node.inputs[*side], over_side(conjunct, node, *side), is_own);
  } else if (is_own && !join.preserves[0] && !join.preserves[1]) {
    join.conditions.push_back(conjunct);
  } else {
    return false;
  }
  if (is_own) settle_join(node);
  return true;
}

bool sink_into_unnest(LogicalNode& node, const Expr& conjunct, bool is_own) {
  if (reads_leaves_from(conjunct, node.inputs[0].shape.leaves.size())) return false;
  place(node.inputs[0], conjunct, is_own);
  if (is_own) settle_unnest(node);
  return true;
}

/// Returns false, having changed nothing but a limit, if the conjunct is best tested above `node`.
bool sink(LogicalNode& node, const Expr& conjunct, bool is_own) {
  if (std::holds_alternative<Join>(node.operation)) return sink_into_join(node, conjunct, is_own);
  if (std::holds_alternative<Unnest>(node.operation)) return sink_into_unnest(node, conjunct, is_own);
  if (auto* top = std::get_if<TopN>(&node.operation))
    return take_as_limit(*top, node.shape.leaves.size() - 1, conjunct);
  if ((std::holds_alternative<Lookup>(node.operation) && side_of(conjunct, node) == 0) ||
      (std::holds_alternative<Series>(node.operation) &&
       !reads_leaves_from(conjunct, node.inputs[0].shape.leaves.size()))) {
    place(node.inputs[0], conjunct, false);
    return true;
  }
  if (std::holds_alternative<Union>(node.operation)) {
    for (LogicalNode& branch : node.inputs) place(branch, conjunct, false);
    return true;
  }
  if (const auto* filter = std::get_if<Filter>(&node.operation)) {
    if (filter->is_barrier || !sink(node.inputs[0], conjunct, is_own)) return false;
    if (is_own && (node.inputs[0].inputs.size() == 2 || std::holds_alternative<Unnest>(node.inputs[0].operation)))
      node.shape = node.inputs[0].shape;
    return true;
  }
  const auto* project = std::get_if<Project>(&node.operation);
  if (project == nullptr) return false;
  bool computes = false;
  Expr below = with_columns(conjunct, [&](const Expr& leaf) {
    const Expr& source = project->columns[leaf.column].value();
    computes = computes || source.kind == Expr::Kind::call;
    return computes ? leaf : source;
  });
  if (!computes) place(node.inputs[0], std::move(below), false);
  return !computes;
}

void place(LogicalNode& node, Expr conjunct, bool is_own) {
  if (!sink(node, conjunct, is_own)) put_above(node, std::move(conjunct));
}

/// The input of the query's own regular join that can take this filter, so that the join forgets the rows that leave.
std::optional<size_t> side_for(const ClockFilter& filter, const LogicalNode& node) {
  if (const auto* other = std::get_if<Filter>(&node.operation))
    return other->is_barrier ? std::nullopt : side_for(filter, node.inputs[0]);
  const auto* join = std::get_if<Join>(&node.operation);
  const std::optional<size_t> side =
      join != nullptr && join->kind == Join::Kind::regular ? side_of(filter.value, node) : std::nullopt;
  return side && !join->preserves.at(1 - *side) ? side : std::nullopt;
}

void place(LogicalNode& node, ClockFilter filter) {
  const std::optional<size_t> side = side_for(filter, node);
  if (!side) {
    node = with_clock_filter(std::move(node), std::move(filter));
  } else if (std::holds_alternative<Filter>(node.operation)) {
    place(node.inputs[0], std::move(filter));
    node.shape = node.inputs[0].shape;
  } else {
    filter.value = over_side(std::move(filter.value), node, *side);
    place(node.inputs[*side], std::move(filter));
    settle_join(node);
  }
}

/// The other tests come first, since the rows that pass them must be stored.
LogicalNode filtered_by_clock(LogicalNode input, Expr condition) {
  std::vector<Expr> others = conjuncts_of(with_clock_ranges_split(std::move(condition)));
  Expr tests = take_conjuncts(others, follows_clock).value();
  // Those that read the query around this one stay on top.
  std::optional<Expr> outer = take_conjuncts(others, reads_parameters);
  if (!others.empty()) input = filtered(std::move(input), conjunction_of(std::move(others)));
  keep_arrival(input, tests);
  for (ClockFilter& filter : clock_filters_for(tests)) place(input, std::move(filter));
  return outer ? with_filter(std::move(input), std::move(*outer)) : std::move(input);
}

void add_clock_condition(LogicalNode& join, const Expr& tests) {
  const std::array<bool, 2> preserves = std::get<Join>(join.operation).preserves;
  for (ClockFilter& filter : clock_filters_for(tests)) {
    const std::optional<size_t> side = preserves[0] || preserves[1] ? side_of(filter.value, join) : std::nullopt;
    if (!preserves[0] && !preserves[1]) {
      place(join, std::move(filter));
    } else if (side && !preserves.at(*side)) {
      filter.value = over_side(std::move(filter.value), join, *side);
      place(join.inputs[*side], std::move(filter));
      settle_join(join);
    } else {
      throw cannot_follow_clock("in the ON of this join, it reads rows that are kept even if they fail it",
                                filter.bound.span, "move it to WHERE, or to a subquery");
    }
  }
}

/// A later conjunct may count on an earlier one, as in `n <> 0 AND 1 / n > 2`, so a plain chain gets them together.
bool is_worth_splitting(const LogicalNode& input) {
  return any_node(input, [](const LogicalNode& node) {
    return node.inputs.size() > 1 || std::holds_alternative<TopN>(node.operation);
  });
}

}  // namespace

LogicalNode filtered(LogicalNode input, Expr condition) {
  if (follows_clock(condition)) return filtered_by_clock(std::move(input), std::move(condition));
  if (reads_parameters(condition)) {
    // The tests that read the query around this one stay on top, so that all below them is computed once.
    std::vector<Expr> own = conjuncts_of(std::move(condition));
    Expr outer = take_conjuncts(own, reads_parameters).value();
    if (!own.empty()) input = filtered(std::move(input), conjunction_of(std::move(own)));
    return with_filter(std::move(input), std::move(outer));
  }
  if (reads_arrival(condition)) {
    put_above(input, std::move(condition));
  } else if (is_worth_splitting(input)) {
    for (Expr& conjunct : conjuncts_of(std::move(condition))) place(input, std::move(conjunct), true);
  } else {
    place(input, std::move(condition), true);
  }
  return input;
}

void add_join_condition(LogicalNode& join, Expr condition) {
  std::vector<Expr> conjuncts = conjuncts_of(with_clock_ranges_split(std::move(condition)));
  const std::optional<Expr> clock_tests = take_conjuncts(conjuncts, follows_clock);
  for (Expr& conjunct : conjuncts) {
    Join& operation = std::get<Join>(join.operation);
    if (const std::optional<size_t> side = side_of(conjunct, join); side && !operation.preserves.at(*side)) {
      place(join.inputs[*side], over_side(std::move(conjunct), join, *side), true);
    } else {
      operation.conditions.push_back(std::move(conjunct));
    }
  }
  settle_join(join);
  if (clock_tests) add_clock_condition(join, *clock_tests);
}

}  // namespace weir

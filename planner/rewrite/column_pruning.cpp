#include "planner/rewrite/column_pruning.h"

#include "planner/plan/step_expressions.h"

namespace weir {
namespace {

using Needed = std::vector<bool>;

void mark(const Expr& expr, Needed& leaves) {
  for_each_column(expr, [&](size_t leaf) { leaves[leaf] = true; });
}

void mark(const std::vector<SortKey>& order, Needed& leaves) {
  for (const SortKey& key : order) leaves[key.leaf] = true;
}

void mark(const AggregateCall& call, Needed& leaves) {
  for (const Expr& argument : call.arguments) mark(argument, leaves);
  if (call.filter) mark(*call.filter, leaves);
  for (const Ranking& ranking : call.order) mark(ranking.key, leaves);
}

/// Marks the leaves of the input that the `read` ones of `terms` come from.
void mark(const MatchTerms& terms, const Needed& read, Needed& leaves) {
  for (const RowPick& pick : terms.picks) {
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) leaves[leaf] = leaves[leaf] || read[pick.leaf + leaf];
  }
  for (const MatchCall& each : terms.calls) mark(each.call, leaves);
}

/// What is marked so far is stored. The keys and the time are read only on the way in.
void keep_marked(StoredInput& input, Needed& leaves) {
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (leaves[leaf]) input.kept.push_back(leaf);
  }
  for (const Expr& key : input.keys) mark(key, leaves);
  if (input.expiry) leaves[input.expiry->time] = true;
}

/// Given which outputs of an operation are read, marks the leaves that it reads of each input.
struct ColumnPruner {
  const Needed& outputs;
  std::vector<Needed>& inputs;

  Needed& pass_through(size_t port = 0) const {
    std::copy_n(outputs.begin(), inputs[port].size(), inputs[port].begin());
    return inputs[port];
  }

  void operator()(Scan& /*scan*/) const {}
  void operator()(Values& /*values*/) const {}
  void operator()(Filter& filter) const { mark(filter.condition, pass_through()); }
  void operator()(Sort& sort) const { mark(sort.keys, pass_through()); }

  void operator()(Project& project) const {
    for (size_t i = 0; i < project.columns.size(); ++i) {
      auto& column = project.columns[i];
      if (!outputs[i]) column.reset();
      if (column) mark(*column, inputs[0]);
    }
  }

  void operator()(AssignWindows& assign) const { pass_through()[assign.time] = true; }

  void operator()(Aggregate& aggregate) const {
    Needed& input = inputs[0];
    for (const Expr& key : aggregate.keys) mark(key, input);
    for (const AggregateCall& call : aggregate.calls) mark(call, input);
    if (aggregate.time) input[*aggregate.time] = true;
    if (aggregate.assigned) input[aggregate.assigned->first] = input[aggregate.assigned->second] = true;
  }

  void operator()(Fill& fill) const {
    inputs[0].assign(inputs[0].size(), true);
    inputs[1][fill.input_time] = true;
  }

  void operator()(Upsert& upsert) const {
    keep_marked(upsert.input, pass_through());
    inputs[0][upsert.op] = true;
  }

  void operator()(TopN& top) const {
    top.shows_number = outputs.back();
    keep_marked(top.input, pass_through());
    mark(top.order, inputs[0]);
  }

  void operator()(Over& over) const {
    Needed& input = pass_through();
    mark(over.order, input);
    if (over.range) input[over.range_time] = true;
    for (const AggregateCall& call : over.calls) mark(call, input);
    for (const Lag& lag : over.lags) {
      mark(lag.value, input);
      mark(lag.fallback, input);
    }
    keep_marked(over.input, input);
  }

  /// It computes the inputs of its calls on the way in, and stores those beside the kept leaves.
  void operator()(StoredOver& over) const {
    Needed& input = pass_through();
    keep_marked(over.input, input);
    const auto mark_read = [&input](Expr& expr) { mark(expr, input); };
    mark(over.order, input);
    for_each_expr(over.frame, mark_read);
    for (AggregateCall& call : over.calls) for_each_expr(call, mark_read);
    for (PositionCall& call : over.positions) for_each_expr(call, mark_read);
  }

  void operator()(Threshold& threshold) const {
    keep_marked(threshold.inputs[0], pass_through());
    keep_marked(threshold.inputs[1], inputs[1]);
    mark(threshold.value, inputs[0]);
    mark(threshold.bound, inputs[1]);
  }

  void operator()(Unnest& unnest) const {
    unnest.given = outputs;
    mark(unnest.value, pass_through());
  }

  void operator()(Series& series) const {
    pass_through();
    for (const Expr* expr : {&series.start, &series.stop, &series.step}) mark(*expr, inputs[0]);
  }

  void operator()(Join& join) const {
    Needed joined = outputs;
    if (join.residue) mark(*join.residue, joined);
    auto first = joined.begin();
    for (size_t port = 0; port < 2; first += std::ssize(inputs[port++])) {
      std::copy_n(first, inputs[port].size(), inputs[port].begin());
      keep_marked(join.inputs.at(port), inputs[port]);
    }
  }

  void operator()(Lookup& lookup) const {
    Needed joined = outputs;
    if (lookup.residue) mark(*lookup.residue, joined);
    std::copy_n(joined.begin(), inputs[0].size(), inputs[0].begin());
    std::copy(joined.begin() + std::ssize(inputs[0]), joined.end(), inputs[1].begin());
    for (const Expr& key : lookup.keys) mark(key, inputs[0]);
    keep_marked(lookup.table, inputs[1]);
    for (const size_t leaf : lookup.identity) inputs[1][leaf] = true;
    if (lookup.op) inputs[1][*lookup.op] = true;
  }

  void operator()(AsOfJoin& join) const {
    auto first = outputs.begin();
    for (size_t port = 0; port < 2; first += std::ssize(inputs[port++])) {
      std::copy_n(first, inputs[port].size(), inputs[port].begin());
      keep_marked(join.inputs.at(port), inputs[port]);
      mark(join.times.at(port), inputs[port]);
    }
    mark(join.ties, inputs[1]);
    if (join.op) inputs[1][*join.op] = true;
  }

  void operator()(ClockFilter& filter) const {
    keep_marked(filter.input, pass_through());
    mark(filter.value, inputs[0]);
  }

  void operator()(AssignSessions& sessions) const { keep_marked(sessions.input, pass_through()); }

  void operator()(Match& match) const {
    Needed measured(match.measured.leaves.size());
    for (size_t i = 0; i < match.columns.size(); ++i) {
      std::optional<Expr>& column = match.columns[i];
      if (!outputs[i]) column.reset();
      if (column) mark(*column, measured);
    }
    Needed tested(match.tested.leaves.size());
    for (const PatternVariable& variable : match.variables) {
      if (variable.match_test) mark(*variable.match_test, tested);
    }
    mark(match.measured, measured, inputs[0]);
    mark(match.tested, tested, inputs[0]);
    keep_marked(match.input, inputs[0]);
    mark(match.order, inputs[0]);
    for (const PatternVariable& variable : match.variables) {
      if (variable.row_test) mark(*variable.row_test, inputs[0]);
    }
  }

  void operator()(Numbering& numbering) const {
    pass_through();
    for (const Expr& key : numbering.keys) mark(key, inputs[0]);
  }

  void operator()(Union& /*all*/) const {
    for (size_t port = 0; port < inputs.size(); ++port) pass_through(port);
  }
};

}  // namespace

void prune_columns(PhysicalPlan& plan, bool keep_key) {
  std::vector<Needed> needed(plan.inputs.size() + plan.steps.size());
  for (size_t source = 0; source < needed.size(); ++source) needed[source].resize(plan.leaves_of(source).size());
  std::fill_n(needed.back().begin(), keep_key ? needed.back().size() : leaf_count(plan.output.schema), true);

  for (size_t index = plan.steps.size(); index-- > 0;) {
    Step& step = plan.steps[index];
    std::vector<Needed> inputs;
    inputs.reserve(step.sources.size());
    for (const size_t source : step.sources) inputs.emplace_back(needed[source].size());
    std::visit(ColumnPruner{needed[plan.inputs.size() + index], inputs}, step.operation);
    for (size_t port = 0; port < inputs.size(); ++port) {
      const bool is_kept_if_late = plan.late && plan.late->find(step.id, port) != nullptr;
      Needed& all = needed[step.sources[port]];
      for (size_t leaf = 0; leaf < all.size(); ++leaf) all[leaf] = all[leaf] || inputs[port][leaf] || is_kept_if_late;
    }
  }
  for (size_t input = 0; input < plan.inputs.size(); ++input) plan.inputs[input].scanned = std::move(needed[input]);
}

}  // namespace weir

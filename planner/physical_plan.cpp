#include "planner/physical_plan.h"

#include <algorithm>

namespace weir {
namespace {

using Needed = std::vector<bool>;

/// Given which outputs of an operation are read, marks the inputs that it reads.
struct ColumnPruner {
  const Needed& outputs;
  Needed& inputs;

  void mark(const Expr& expr) const {
    for_each_column(expr, [this](size_t leaf) { inputs[leaf] = true; });
  }

  void pass_through() const { std::copy_n(outputs.begin(), inputs.size(), inputs.begin()); }

  void operator()(Scan& /*scan*/) const {}

  void operator()(Filter& filter) const {
    pass_through();
    mark(filter.condition);
  }

  void operator()(Project& project) const {
    for (size_t i = 0; i < project.columns.size(); ++i) {
      auto& column = project.columns[i];
      if (!outputs[i]) column.reset();
      if (column) mark(*column);
    }
  }

  void operator()(AssignWindows& assign) const {
    if (assign.window.kind == WindowKind::session) {
      throw unsupported("reading the rows or bounds of a SESSION before they are aggregated", assign.span,
                        "GROUP BY window_start, window_end and the PARTITION BY columns in the same query, and test "
                        "the bounds in HAVING");
    }
    pass_through();
    inputs[assign.time] = true;
  }

  void operator()(Aggregate& aggregate) const {
    for (const Expr& key : aggregate.keys) mark(key);
    for (const AggregateCall& call : aggregate.calls) {
      for (const Expr& argument : call.arguments) mark(argument);
      if (call.filter) mark(*call.filter);
    }
    if (aggregate.time) inputs[*aggregate.time] = true;
    if (aggregate.assigned) inputs[aggregate.assigned->first] = inputs[aggregate.assigned->second] = true;
  }

  void operator()(Sort& sort) const {
    pass_through();
    for (const SortKey& key : sort.keys) inputs[key.leaf] = true;
  }
};

LateOutput late_output(OperatorId step, const Aggregate& aggregate, const Shape& labelled) {
  const Shape input = labelled.unshadowed();
  LateOutput late{step, {}, {}};
  for (size_t i = 0; i < input.schema.size(); ++i) {
    const bool is_label = aggregate.assigned && input.traits[input.offsets[i]].role != WindowRole::none;
    if (is_label || input.schema[i].name == "late_watermark") continue;
    late.shape.add(input.schema[i]);
    for (size_t leaf = 0; leaf < leaf_count(input.schema[i].type); ++leaf)
      late.sources.emplace_back(input.offsets[i] + leaf);
  }
  late.watermark = late.shape.add({"late_watermark", SqlType::timestamp(6)});
  late.sources.emplace_back();
  for (const size_t leaf : input.key) {
    late.shape.key.push_back(late.shape.add_hidden(input.leaves[leaf]));
    late.sources.emplace_back(leaf);
  }
  late.time = static_cast<size_t>(std::ranges::find(late.sources, aggregate.time) - late.sources.begin());
  if (late.time == late.sources.size()) {
    late.shape.add_hidden(input.leaves[aggregate.time.value()]);
    late.sources.push_back(aggregate.time);
  }
  late.shape.in_arrival_order = true;
  return late;
}

/// Only a window on a stream's own event time judges rows; further up, nothing is late.
bool can_drop_rows(const Operation& operation, const Shape& input) {
  const auto* aggregate = std::get_if<Aggregate>(&operation);
  return aggregate != nullptr && aggregate->basis == TimeBasis::event && input.in_arrival_order;
}

}  // namespace

PhysicalPlan make_physical(LogicalNode root, bool keep_key, bool keep_late_rows) {
  PhysicalPlan plan;
  plan.output = root.shape;
  Needed needed(plan.output.leaves.size(), keep_key);
  std::fill_n(needed.begin(), leaf_count(plan.output.schema), true);

  std::vector<LogicalNode*> chain;
  LogicalNode* scan = &root;
  for (; !scan->inputs.empty(); scan = scan->inputs.data()) chain.push_back(scan);

  for (size_t i = 0; i < chain.size(); ++i) {
    Operation& operation = chain[i]->operation;
    const Shape& input = chain[i]->inputs[0].shape;
    const auto id = static_cast<OperatorId>(chain.size() - i);
    Needed inputs(input.leaves.size());
    std::visit(ColumnPruner{needed, inputs}, operation);
    if (keep_late_rows && can_drop_rows(operation, input)) {
      plan.late = late_output(id, std::get<Aggregate>(operation), input);
      inputs.assign(inputs.size(), true);
    }
    needed = std::move(inputs);
    plan.steps.insert(plan.steps.begin(), {id, std::move(operation), input.leaves});
  }
  plan.scan = std::get<Scan>(scan->operation);
  plan.scanned = std::move(needed);
  plan.scan_leaves = scan->shape.leaves;
  plan.input_retracts = scan->shape.retracts;
  return plan;
}

}  // namespace weir

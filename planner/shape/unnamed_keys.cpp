#include "planner/shape/unnamed_keys.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir {
namespace {

/// Whether that leaf of `source` is the position in a series, or tells which sides of a join gave the row.
bool is_unnamed_key(const PhysicalPlan& plan, size_t source, size_t leaf) {
  if (source < plan.inputs.size()) return false;
  const Step& step = plan.steps[source - plan.inputs.size()];
  const Operation& operation = step.operation;
  if (const auto* project = std::get_if<Project>(&operation)) {
    const std::optional<Expr>& column = project->columns[leaf];
    return column && column->is_column() && is_unnamed_key(plan, step.sources[0], column->column);
  }
  if (std::holds_alternative<Aggregate>(operation) || std::holds_alternative<Match>(operation) ||
      std::holds_alternative<Union>(operation))
    return false;
  for (const size_t input : step.sources) {
    const size_t width = plan.leaves_of(input).size();
    if (leaf < width) return is_unnamed_key(plan, input, leaf);
    leaf -= width;
  }
  return std::holds_alternative<Join>(operation) || (std::holds_alternative<Series>(operation) && leaf == 1);
}

}  // namespace

Shape with_unnamed_key_shown(const PhysicalPlan& plan) {
  if (!plan.output.retracts) return plan.output;
  Shape shape = plan.output;
  const size_t result = plan.inputs.size() + plan.steps.size() - 1;
  const size_t first = leaf_count(shape.schema);
  // The leaves of columns follow one another, so the hidden part of the key must come right after them.
  for (size_t leaf = first; std::ranges::count(shape.key, leaf) > 0; ++leaf) {
    std::string name = fmt::format("_key{}", leaf - first + 1);
    if (!is_unnamed_key(plan, result, leaf) || find_field(shape.schema, name)) return plan.output;
    shape.leaves[leaf].name = std::move(name);
    shape.schema.push_back(shape.leaves[leaf]);
    shape.offsets.push_back(leaf);
  }
  return shape;
}

}  // namespace weir

#include "planner/shape/row_order.h"

#include "planner/rewrite/clock_marks.h"

namespace weir {
namespace {

template <class... Kinds>
bool is_step_of(const LogicalNode& node) {
  return (std::holds_alternative<Kinds>(node.operation) || ...);
}

/// Null for any other step, and for a join that stands for a subquery.
const Join* written_join(const LogicalNode& node) {
  const auto* join = std::get_if<Join>(&node.operation);
  return join != nullptr && !join->stays_regular ? join : nullptr;
}

/// Whether the rows of `node` change only if those of its inputs do.
bool adds_no_changes(const LogicalNode& node) {
  const Join* join = written_join(node);
  return join != nullptr ? !join->preserves[0] && !join->preserves[1]
                         : is_step_of<Filter, Project, Unnest, AssignWindows, Union>(node);
}

/// Each input of a union is a projection that has the whole union's shape. This returns the rows below that.
const LogicalNode& rows_of_branch(const LogicalNode& branch) {
  return is_step_of<Filter>(branch) ? rows_of_branch(branch.inputs[0]) : branch.inputs[0];
}

/// Gives `shape`, which is that of `node`, what the clock has taken from the one input of `node`.
void restore_order(const LogicalNode& node, const Shape& unclocked_input, Shape& shape) {
  const Shape& input = node.inputs[0].shape;
  const auto* project = std::get_if<Project>(&node.operation);
  const auto restore = [&](size_t leaf, size_t source) {
    if (unclocked_input.traits[source].basis != input.traits[source].basis)
      shape.traits[leaf] = unclocked_input.traits[source];
  };
  for (size_t leaf = 0; leaf < shape.leaves.size(); ++leaf) {
    if (project == nullptr && leaf < input.leaves.size()) restore(leaf, leaf);
    if (project == nullptr) continue;
    if (const Expr& column = project->columns[leaf].value(); column.is_column()) restore(leaf, column.column);
  }
  if (unclocked_input.in_arrival_order && !input.in_arrival_order) shape.in_arrival_order = true;
}

/// A step that puts leaves after those of its input forbids that input to add any, with `may_add_leaf`.
std::optional<size_t> find_event_time(LogicalNode& rows, bool may_add_leaf) {
  if (const std::optional<size_t> own = rows.shape.event_time_leaf(); own || rows.shape.window) return own;
  if (const Join* join = written_join(rows)) {
    for (const size_t side : {0U, 1U}) {
      if (join->preserves.at(1 - side)) continue;
      if (const std::optional<size_t> time = find_event_time(rows.inputs[side], false))
        return side * rows.inputs[0].shape.leaves.size() + *time;
    }
  }
  if (!is_step_of<Filter, ClockFilter, Project, Unnest>(rows)) return std::nullopt;
  const std::optional<size_t> time = find_event_time(rows.inputs[0], may_add_leaf && !is_step_of<Unnest>(rows));
  if (!time) return std::nullopt;
  const Shape& input = rows.inputs[0].shape;
  auto* project = std::get_if<Project>(&rows.operation);
  if (project == nullptr) return *time < rows.shape.leaves.size() ? *time : rows.shape.add_hidden(input.leaves[*time]);
  const auto kept = std::ranges::find(project->columns, std::optional{input.leaf(*time)});
  if (kept != project->columns.end()) return static_cast<size_t>(kept - project->columns.begin());
  if (!may_add_leaf) return std::nullopt;
  project->columns.emplace_back(input.leaf(*time));
  return rows.shape.add_hidden(input.leaves[*time]);
}

}  // namespace

Shape shape_without_clock(const LogicalNode& rows) {
  Shape shape = rows.shape;
  if (find_step<ClockFilter>(rows) == nullptr) return shape;
  if (const LogicalNode* tested = is_step_of<ClockFilter>(rows) ? rows.inputs.data() : rows_under_mark(rows)) {
    const Shape before = shape_without_clock(*tested);
    std::ranges::copy(before.traits, shape.traits.begin());
    shape.in_arrival_order = before.in_arrival_order;
    shape.retracts = before.retracts;
    shape.changes_when_live = before.changes_when_live;
    return shape;
  }
  if (!adds_no_changes(rows)) return shape;
  bool changes_with_clock = false;
  bool changes_without_clock = false;
  for (const LogicalNode& below : rows.inputs) {
    const LogicalNode& input = is_step_of<Union>(rows) ? rows_of_branch(below) : below;
    const Shape before = shape_without_clock(input);
    changes_with_clock = changes_with_clock || input.shape.can_change();
    changes_without_clock = changes_without_clock || before.can_change();
    if (rows.inputs.size() == 1) restore_order(rows, before, shape);
  }
  if (changes_with_clock && !changes_without_clock) shape.retracts = shape.changes_when_live = false;
  return shape;
}

std::optional<size_t> reveal_event_time(LogicalNode& rows) { return find_event_time(rows, true); }

}  // namespace weir

#include "planner/shape/result_layout.h"

#include "planner/plan/logical_plan.h"

namespace weir {
namespace {

std::optional<std::string> column_named_by(const Shape& rows, size_t leaf) {
  const auto found = std::ranges::find(rows.offsets, leaf);
  return found != rows.offsets.end()
             ? std::optional{rows.schema[static_cast<size_t>(found - rows.offsets.begin())].name}
             : std::nullopt;
}

std::vector<std::string> key_columns(const Shape& rows) {
  std::vector<size_t> leaves;
  bool tells_window = false;
  for (const size_t leaf : rows.window ? std::span(rows.offsets) : std::span<const size_t>{}) {
    if (rows.traits[leaf].role != WindowRole::none) leaves.push_back(leaf);
    tells_window = tells_window || rows.window->is_told_by(rows.traits[leaf].role);
  }
  if (rows.window && !tells_window) return {};
  leaves.insert(leaves.end(), rows.key.begin(), rows.key.end());
  std::vector<std::string> names;
  for (const size_t leaf : leaves) {
    const std::optional<std::string> name = column_named_by(rows, leaf);
    if (!name) return {};
    if (std::ranges::count(names, *name) == 0) names.push_back(*name);
  }
  return names;
}

bool has_time_traits(const LeafTraits& traits) { return traits.basis != TimeBasis::none || traits.was_event_time; }

/// Sorting and ranking take a leaf out of step with its watermark, but leave its meaning.
bool holds_time_of_row(const LogicalNode& node, size_t leaf) {
  if (has_time_traits(node.shape.traits[leaf])) return true;
  if (const auto* project = std::get_if<Project>(&node.operation)) {
    const std::optional<Expr>& source = project->columns[leaf];
    return source && source->is_column() && holds_time_of_row(node.inputs[0], source->column);
  }
  const bool keeps_leaves = std::holds_alternative<Sort>(node.operation) ||
                            std::holds_alternative<TopN>(node.operation) ||
                            std::holds_alternative<Filter>(node.operation);
  return keeps_leaves && leaf < node.inputs[0].shape.leaves.size() && holds_time_of_row(node.inputs[0], leaf);
}

/// The start of a window (or its end, where windows share their start), another of its bounds, the rows' own time, or
/// else a time that they are grouped by.
std::optional<std::string> time_column_of(const Shape& rows, const std::function<bool(size_t)>& is_own_time) {
  const bool share_start = rows.window && rows.window->spec.kind == WindowKind::cumulate;
  const std::array<std::function<bool(size_t)>, 4> choices{
      [&](size_t leaf) { return rows.traits[leaf].role == (share_start ? WindowRole::end : WindowRole::start); },
      [&](size_t leaf) { return rows.traits[leaf].role != WindowRole::none; }, is_own_time,
      [&](size_t leaf) { return std::ranges::count(rows.key, leaf) > 0; }};
  for (const auto& fits : choices) {
    for (const size_t leaf : rows.offsets) {
      if (rows.leaves[leaf].type.is_temporal() && fits(leaf)) return column_named_by(rows, leaf);
    }
  }
  return std::nullopt;
}

}  // namespace

ResultLayout layout_of(const Shape& rows) {
  return {key_columns(rows), time_column_of(rows, [&rows](size_t leaf) { return has_time_traits(rows.traits[leaf]); })};
}

ResultLayout layout_of(const LogicalNode& result, std::span<const SortKey> order) {
  ResultLayout layout{key_columns(result.shape),
                      time_column_of(result.shape, [&result](size_t leaf) { return holds_time_of_row(result, leaf); })};
  std::ranges::transform(order, std::back_inserter(layout.order), [&result](const SortKey& key) {
    return ResultLayout::Order{column_named_by(result.shape, key.leaf), key};
  });
  return layout;
}

}  // namespace weir

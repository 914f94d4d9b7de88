#include "planner/shape/succession.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"

namespace weir {
namespace {

UserError obstacle(const std::string& reason) { return {ErrorCode::invalid, reason}; }

/// Those of its aggregates, from the input up.
std::vector<WindowSpec> windows_of(const PhysicalPlan& plan) {
  std::vector<WindowSpec> windows;
  for (const Step& step : plan.steps) {
    if (const auto* aggregate = std::get_if<Aggregate>(&step.operation)) windows.push_back(aggregate->window);
  }
  return windows;
}

bool mixes_windows(const Step& step) {
  return (step.sources.size() > 1 && !std::holds_alternative<Lookup>(step.operation)) ||
         std::holds_alternative<Over>(step.operation) || std::holds_alternative<StoredOver>(step.operation) ||
         std::holds_alternative<Numbering>(step.operation) || std::holds_alternative<Match>(step.operation) ||
         std::holds_alternative<AssignSessions>(step.operation);
}

void check_windows(const PhysicalPlan& old, const PhysicalPlan& plan) {
  const Shape& before = old.output;
  const Shape& after = plan.output;
  if (!after.window && !after.in_arrival_order) throw obstacle("its rows are not in time windows");
  if (before.in_arrival_order != after.in_arrival_order || before.window.has_value() != after.window.has_value() ||
      (before.window && after.window && before.window->spec != after.window->spec))
    throw obstacle("its windows are not the same");
  const std::vector<WindowSpec> windows = windows_of(plan);
  for (size_t i = 0; i + 1 < windows.size(); ++i) {
    if (windows[i].kind == WindowKind::session) throw obstacle("it windows sessions, which can be of any length");
  }
}

std::optional<size_t> leaf_in_role(const Shape& shape, WindowRole role) {
  const auto found = std::ranges::find(shape.traits, role, &LeafTraits::role);
  return found == shape.traits.end() ? std::nullopt : std::optional{static_cast<size_t>(found - shape.traits.begin())};
}

std::optional<size_t> source_of(size_t leaf, const Shape& before, const Shape& after) {
  if (const WindowRole role = after.traits[leaf].role; role != WindowRole::none && after.window)
    return leaf_in_role(before, role);
  const Field& field = after.leaves[leaf];
  const std::optional<size_t> source = find_field(before.leaves, field.name);
  if (!source) return std::nullopt;
  // More digits before the point change no stored value.
  const SqlType& old_type = before.leaves[*source].type;
  const bool is_wider = field.type.storage() == old_type.storage() && field.type.scale == old_type.scale &&
                        (field.type.kind == old_type.kind ? field.type.precision >= old_type.precision
                                                          : field.type.is(TypeKind::bigint) && old_type.is_integer());
  if (is_wider) return source;
  throw obstacle(fmt::format("its column {} would change from {} to {}", shown(field.name), to_string(old_type),
                             to_string(field.type)));
}

}  // namespace

Succession plan_succession(const PhysicalPlan& old, const PhysicalPlan& plan) {
  for (const PhysicalPlan* either : {&old, &plan}) {
    if (std::ranges::any_of(either->steps, mixes_windows))
      throw obstacle(
          "it has a join, a union, OVER, FILL, a pattern or stored sessions, which carry rows from one window to "
          "another");
    if (either->has<ClockFilter>())
      throw obstacle(
          "its rows follow the clock, and some may need that input. Weir can rule that out only if the old and the new "
          "query both compare the column of the stream's WATERMARK with NOW(), and reach back less far than its rows");
  }
  if (old.inputs[0].scan != plan.inputs[0].scan) throw obstacle("it would read other input");
  check_windows(old, plan);
  Succession succession;
  for (size_t leaf = 0; leaf < plan.output.leaves.size(); ++leaf)
    succession.sources.push_back(source_of(leaf, old.output, plan.output));

  for (size_t leaf = 0; old.late && plan.late && leaf < plan.late->shape.leaves.size(); ++leaf) {
    const Field& field = plan.late->shape.leaves[leaf];
    const std::optional<size_t> source = find_field(old.late->shape.leaves, field.name);
    succession.late_sources.push_back(source && old.late->shape.leaves[*source].type == field.type ? source
                                                                                                   : std::nullopt);
  }
  for (size_t column = 0; column < old.output.schema.size(); ++column) {
    if (std::ranges::count(succession.sources, std::optional{old.output.offsets[column]}) == 0)
      succession.dropped_columns.push_back(shown(old.output.schema[column].name));
  }

  std::vector<std::optional<size_t>> key;
  key.reserve(plan.output.key.size());
  for (const size_t leaf : plan.output.key) key.push_back(succession.sources[leaf]);
  if (!std::is_permutation(key.begin(), key.end(), old.output.key.begin(), old.output.key.end()))
    throw obstacle("its keys are not the same");
  return succession;
}

size_t succession_leaf(const Shape& shape) {
  return shape.window && !shape.in_arrival_order ? shape.window->start : shape.key.back();
}

Duration longest_window(const WindowSpec& window) {
  // A zone can skip or repeat a whole day.
  return window.size + std::chrono::days{31 * window.months +
                                         (window.follows_local_clock() || window.shifts_within_period(1970) ? 1 : 0)};
}

Duration reach_of(const PhysicalPlan& plan) {
  const std::vector<WindowSpec> windows = windows_of(plan);
  Duration reach{};
  for (size_t i = 0; i < windows.size(); ++i) {
    if (i + 1 < windows.size() || windows[i].kind == WindowKind::session) reach += longest_window(windows[i]);
  }
  return reach;
}

}  // namespace weir

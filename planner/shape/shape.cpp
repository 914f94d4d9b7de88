#include "planner/shape/shape.h"

#include <algorithm>

namespace weir {

size_t Shape::add(const Field& field) {
  schema.push_back(field);
  offsets.push_back(leaves.size());
  for (Field& leaf : leaves_of({field})) add_hidden(std::move(leaf));
  return offsets.back();
}

size_t Shape::add_hidden(Field leaf, LeafTraits leaf_traits) {
  leaves.push_back(std::move(leaf));
  traits.push_back(leaf_traits);
  return leaves.size() - 1;
}

bool Shape::is_visible(size_t leaf) const {
  for (size_t i = 0; i < schema.size(); ++i) {
    if (leaf >= offsets[i] && leaf < offsets[i] + leaf_count(schema[i].type)) return true;
  }
  return false;
}

Shape Shape::unshadowed() const {
  Shape shape = *this;
  for (const auto& [field, offset] : shadowed) {
    const size_t index = find_field(schema, field.name).value();
    shape.schema[index] = field;
    shape.offsets[index] = offset;
  }
  return shape;
}

std::optional<size_t> Shape::age_leaf() const {
  if (window) return window->end;
  for (const TimeBasis basis : {TimeBasis::event, TimeBasis::processing}) {
    const auto found = std::ranges::find(traits, basis, &LeafTraits::basis);
    if (found != traits.end()) return static_cast<size_t>(found - traits.begin());
  }
  return std::nullopt;
}

std::vector<size_t> Shape::full_key() const {
  std::vector<size_t> all = key;
  if (window) all.insert(all.begin(), {window->start, window->end});
  return all;
}

std::vector<size_t> Shape::input_order() const {
  if (in_arrival_order) return {key.back()};
  std::vector<size_t> order = full_key();
  if (const auto time = age_leaf(); time && !window) order.insert(order.begin(), *time);
  return order;
}

void Shape::forget_time() {
  key = full_key();
  window.reset();
  std::ranges::fill(traits, LeafTraits{});
  in_arrival_order = merges_streams = false;
}

void Shape::lose_watermark() {
  const std::vector<LeafTraits> before = traits;
  forget_time();
  for (size_t leaf = 0; leaf < traits.size(); ++leaf)
    traits[leaf].was_event_time = before[leaf].was_event_time || before[leaf].basis == TimeBasis::event;
}

void Shape::leave_watermark_behind() {
  for (LeafTraits& leaf : traits)
    leaf = {TimeBasis::none, leaf.role, leaf.was_event_time || leaf.basis == TimeBasis::event};
  if (window) window->follows_watermark = false;
  in_arrival_order = merges_streams = false;
}

std::optional<size_t> Shape::event_time_leaf() const {
  if (window && window->event_time) return window->event_time;
  const auto found = std::ranges::find_if(
      traits, [](const LeafTraits& leaf) { return leaf.was_event_time || leaf.basis == TimeBasis::event; });
  return found != traits.end() ? std::optional{static_cast<size_t>(found - traits.begin())} : std::nullopt;
}

Shape numbered_rows(const Schema& schema) {
  Shape shape;
  for (const Field& field : schema) shape.add(field);
  shape.key = {shape.add_hidden({std::string(row_number_leaf), {TypeKind::bigint}})};
  shape.in_arrival_order = true;
  return shape;
}

void add_window_columns(Shape& shape, const WindowSpec& spec, const SqlType& time_type, TimeBasis basis) {
  if (shape.window) shape.key = shape.full_key();
  for (LeafTraits& traits : shape.traits) traits.role = WindowRole::none;
  // A session is as precise as its rows; the other windows are whole milliseconds.
  const SqlType type = SqlType::timestamp(spec.kind == WindowKind::session ? std::max(3, time_type.precision) : 3);
  const size_t start = shape.add({"window_start", type});
  const size_t end = shape.add({"window_end", type});
  const size_t time = shape.add({"window_time", type});
  shape.traits[start].role = WindowRole::start;
  shape.traits[end].role = WindowRole::end;
  shape.traits[time] = {basis, WindowRole::time};
  shape.window = {spec, start, end, std::nullopt, basis == TimeBasis::event};
}

}  // namespace weir

#include "executor/storage/shape_codec.h"

#include <algorithm>

#include "parser/limits.h"
#include "parser/value/decimal.h"

namespace weir {
namespace {

Schema read_fields(ByteReader& in, size_t depth) {
  Schema schema(in.count());
  for (auto& [name, type] : schema) {
    name = in.string();
    type = {in.fixed<TypeKind>(), in.fixed<uint8_t>(), in.fixed<uint8_t>()};
    if (type.kind > TypeKind::json || type.precision > max_decimal_precision || type.scale > type.precision ||
        depth > Limits::most_nesting)
      throw DamagedRecord();
    Schema parts = read_fields(in, depth + 1);
    if (type.is_collection() && parts.size() != (type.is(TypeKind::map) ? 2U : 1U)) throw DamagedRecord();
    if (type.is(TypeKind::row))
      type.fields = std::move(parts);
    else if (type.is(TypeKind::array))
      type = SqlType::array(parts[0].type);
    else if (type.is(TypeKind::map))
      type = SqlType::map(parts[0].type, parts[1].type);
  }
  return schema;
}

void write_window(ByteWriter& out, const RowWindow& window) {
  const WindowSpec& spec = window.spec;
  out.fixed(spec.kind, spec.size, spec.slide, spec.offset, spec.months);
  out.text(spec.zone.name());
  out.fixed(static_cast<uint32_t>(window.start), static_cast<uint32_t>(window.end));
  out.flag(window.follows_watermark);
}

RowWindow read_window(ByteReader& in) {
  RowWindow window;
  WindowSpec& spec = window.spec;
  in.fixed_into(spec.kind, spec.size, spec.slide, spec.offset, spec.months);
  spec.zone = TimeZone::find(in.text()).value_or(TimeZone{});
  window.start = in.fixed<uint32_t>();
  window.end = in.fixed<uint32_t>();
  window.follows_watermark = in.flag();
  return window;
}

void write_shape(ByteWriter& out, const Shape& shape) {
  write(out, shape.schema);
  write(out, shape.leaves);
  for (const LeafTraits& traits : shape.traits) out.fixed(traits.basis, traits.role);
  out.count(shape.key.size());
  for (const size_t leaf : shape.key) out.count(leaf);
  out.flag(shape.window.has_value());
  if (shape.window) write_window(out, *shape.window);
  for (const bool flag : {shape.retracts, shape.in_arrival_order, shape.merges_streams}) out.flag(flag);
}

/// The visible columns' leaves come first, and every index must be that of a leaf of the right kind.
bool is_consistent(const Shape& shape, const Schema& visible_leaves) {
  const auto is_leaf = [&](size_t leaf) { return leaf < shape.leaves.size(); };
  const auto is_number = [&](size_t leaf) {
    return is_leaf(leaf) && shape.leaves[leaf].type.storage() == Storage::int64;
  };
  return visible_leaves.size() <= shape.leaves.size() &&
         std::ranges::equal(visible_leaves, std::span(shape.leaves).first(visible_leaves.size()), {}, &Field::type,
                            &Field::type) &&
         std::ranges::all_of(shape.key, is_leaf) &&
         (!shape.window || (is_number(shape.window->start) && is_number(shape.window->end))) &&
         (!shape.in_arrival_order || (!shape.key.empty() && is_number(shape.key.back())));
}

Shape read_shape(ByteReader& in) {
  Shape shape;
  for (const Field& column : read_schema(in)) shape.add(column);
  const Schema visible_leaves = std::exchange(shape.leaves, read_schema(in));
  shape.traits.resize(shape.leaves.size());
  for (LeafTraits& traits : shape.traits) in.fixed_into(traits.basis, traits.role);
  shape.key.resize(in.count());
  for (size_t& leaf : shape.key) leaf = in.fixed<uint32_t>();
  if (in.flag()) shape.window = read_window(in);
  for (bool* flag : {&shape.retracts, &shape.in_arrival_order, &shape.merges_streams}) *flag = in.flag();
  if (!is_consistent(shape, visible_leaves)) throw DamagedRecord();
  return shape;
}

}  // namespace

void write(ByteWriter& out, const Schema& schema) {
  out.count(schema.size());
  for (const auto& [name, type] : schema) {
    out.text(name);
    out.fixed(type.kind, static_cast<uint8_t>(type.precision), static_cast<uint8_t>(type.scale));
    write(out, type.is(TypeKind::array) ? Schema{{"", *type.element}}
               : type.is(TypeKind::map) ? type.element->fields
                                        : type.fields);
  }
}

Schema read_schema(ByteReader& in) { return read_fields(in, 0); }

void write(ByteWriter& out, const PlanOutline& outline) {
  out.count(outline.inputs.size());
  for (const Scan& scan : outline.inputs) {
    out.fixed(scan.source);
    out.text(scan.name);
    out.flag(scan.is_looked_up);
  }
  write_shape(out, outline.output);
  out.flag(outline.late.has_value());
  if (outline.late) write_shape(out, *outline.late);
  out.flag(outline.retention.has_value());
  if (outline.retention) out.fixed(*outline.retention);
}

PlanOutline read_outline(ByteReader& in) {
  PlanOutline outline;
  outline.inputs.resize(in.count());
  for (Scan& scan : outline.inputs) {
    scan = {in.fixed<Scan::Source>(), in.string(), in.flag()};
    if (scan.source > Scan::Source::late) throw DamagedRecord();
  }
  outline.output = read_shape(in);
  if (in.flag()) outline.late = read_shape(in);
  if (in.flag()) outline.retention = in.fixed<Duration>();
  return outline;
}

}  // namespace weir

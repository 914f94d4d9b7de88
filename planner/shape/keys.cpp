#include "planner/shape/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"

namespace weir {
namespace {

/// The visible leaves that hold the window's bounds, and the name of one more that is needed, if any.
std::pair<std::vector<size_t>, std::string> selected_bounds(const Shape& shape, const WindowSpec& spec) {
  const auto selected = [&](WindowRole role) {
    const auto leaf =
        static_cast<size_t>(std::ranges::find(shape.traits, role, &LeafTraits::role) - shape.traits.begin());
    return shape.is_visible(leaf) ? std::optional{leaf} : std::nullopt;
  };
  const auto start = selected(WindowRole::start);
  const auto end = selected(WindowRole::end) ? selected(WindowRole::end) : selected(WindowRole::time);
  std::vector<size_t> bounds;
  for (const auto& bound : {start, end}) {
    if (bound) bounds.push_back(*bound);
  }
  // Where clocks go forward, two sliding windows can share either bound.
  const bool needs_both =
      spec.kind == WindowKind::hop && spec.follows_local_clock() && spec.slide <= std::chrono::hours{1};
  const bool needs_end = needs_both || spec.kind == WindowKind::session || spec.kind == WindowKind::cumulate;
  if (needs_end && !end) return {bounds, "window_end"};
  return {bounds, bounds.empty() || (needs_both && !start) ? "window_start" : ""};
}

UserError incomplete_key(const Shape& shape, const std::string& missing, Span span) {
  // A branch of a union has a key of its own, whatever is selected.
  if (missing == row_number_leaf || missing == "joined_sides" || find_field(shape.schema, missing)) {
    return {
        ErrorCode::invalid,
        "the sink's rows can change, but no columns tell them apart, as with the rows of a stream that has no key or "
        "those of a UNION ALL",
        span,
        "use CREATE SINK with a query that selects what it is ordered by, which adds columns for the key; or INSERT "
        "INTO a table that has a PRIMARY KEY"};
  }
  return {ErrorCode::invalid,
          fmt::format("the sink's rows can change, but {} of their key is not selected", shown(missing)), span,
          missing == "ordinality" ? "write WITH ORDINALITY after UNNEST, and select that column"
                                  : fmt::format("add {} to the view's SELECT", missing)};
}

}  // namespace

ShownKey shown_key(const Shape& shape) {
  ShownKey key;
  if (shape.window) std::tie(key.leaves, key.missing) = selected_bounds(shape, shape.window->spec);
  for (const size_t leaf : shape.key) {
    key.leaves.push_back(leaf);
    if (!shape.is_visible(leaf)) key.missing = shape.leaves[leaf].name;
  }
  return key;
}

std::vector<size_t> key_columns(const Shape& shape, const ast::Name& owner) {
  const auto [leaves, missing] = shown_key(shape);
  if (!missing.empty() && shape.retracts) throw incomplete_key(shape, missing, owner.span);
  if (!missing.empty()) return {};
  std::vector<size_t> columns;
  for (const size_t leaf : leaves) {
    const auto column = static_cast<size_t>(std::ranges::upper_bound(shape.offsets, leaf) - shape.offsets.begin() - 1);
    if (std::ranges::count(columns, column) > 0) continue;
    columns.push_back(column);
    // The first leaf of a ROW says only that it is there.
    for (size_t part = 1; part < leaf_count(shape.schema[column].type); ++part) {
      if (std::ranges::count(leaves, shape.offsets[column] + part) > 0) continue;
      throw UserError(ErrorCode::invalid,
                      fmt::format("part of the key is inside the ROW {}; select it as a column of its own",
                                  shown(shape.schema[column].name)));
    }
  }
  return columns;
}

std::optional<size_t> visible_time(const Shape& shape) {
  if (!shape.window) return shape.age_leaf();
  const auto [bounds, needed] = selected_bounds(shape, shape.window->spec);
  if (!needed.empty() || (shape.in_arrival_order && shape.traits[bounds.back()].role == WindowRole::start))
    return std::nullopt;
  return bounds.back();
}

std::vector<size_t> input_key(const StreamDefinition& table) {
  std::vector<size_t> leaves;
  for (const size_t leaf : table.key) {
    const Expr& source = table.columns[leaf].value();
    if (!source.is_column()) return {};
    leaves.push_back(source.column);
  }
  return leaves;
}

std::vector<size_t> key_fields(const StreamDefinition& table) {
  const std::vector<size_t> offsets = offsets_of(table.input);
  std::vector<size_t> fields;
  for (const size_t leaf : table.key) {
    for_each_column(table.columns[leaf].value(), [&](size_t source) {
      fields.push_back(static_cast<size_t>(std::ranges::upper_bound(offsets, source) - offsets.begin() - 1));
    });
  }
  std::ranges::sort(fields);
  fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
  return fields;
}

bool tells_rows_apart(const Shape& rows, const std::vector<size_t>& leaves) {
  const auto is_among_them = [&](size_t leaf) { return std::ranges::count(leaves, leaf) > 0; };
  const auto tells_window = [&](size_t leaf) { return rows.window->is_told_by(rows.traits[leaf].role); };
  return std::ranges::all_of(rows.key, is_among_them) && (!rows.window || std::ranges::any_of(leaves, tells_window));
}

}  // namespace weir

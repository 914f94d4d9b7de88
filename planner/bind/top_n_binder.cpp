#include "planner/bind/top_n_binder.h"

#include "planner/bind/select_list.h"
#include "planner/rewrite/building.h"
#include "planner/shape/keys.h"
#include "planner/shape/row_order.h"

namespace weir {

void break_ties(std::vector<SortKey>& order, const Shape& rows) {
  // Rows that arrive together have one arrival time, and the last of them is the latest.
  const bool is_latest_first =
      !order.empty() && order.back().descending && rows.traits[order.back().leaf].basis == TimeBasis::processing;
  const auto add = [&](size_t leaf) {
    if (std::ranges::find(order, leaf, &SortKey::leaf) == order.end()) order.push_back({leaf, is_latest_first, true});
  };
  for (size_t column = 0; !rows.in_arrival_order && column < rows.schema.size(); ++column) {
    for (size_t leaf = 0; leaf < leaf_count(rows.schema[column].type); ++leaf) add(rows.offsets[column] + leaf);
  }
  if (rows.in_arrival_order) add(rows.key.back());
  for (const size_t leaf : rows.full_key()) add(leaf);
}

void keep_only_window_time(Shape& shape) {
  shape.in_arrival_order = shape.merges_streams = false;
  if (shape.window) shape.window->event_time.reset();
  for (LeafTraits& traits : shape.traits)
    traits = traits.role == WindowRole::time ? traits : LeafTraits{TimeBasis::none, traits.role};
}

LogicalNode ranked(LogicalNode input, const std::vector<size_t>& partition, std::vector<SortKey> order, Timing timing,
                   QueryMode mode) {
  Shape shape = input.shape;
  break_ties(order, shape_without_clock(input));
  TopN top{.input = {.keys = {}, .retracts = shape.retracts}, .order = std::move(order)};
  const bool is_by_window = shape.window && std::ranges::any_of(partition, [&](size_t leaf) {
                              return shape.window->is_told_by(shape.traits[leaf].role);
                            });
  for (const size_t leaf : partition) {
    top.input.keys.push_back(shape.leaf(leaf));
    if (!is_by_window || shape.traits[leaf].role == WindowRole::none) top.partition.push_back(leaf);
  }
  if (shape.can_be_late()) top.lateness = lateness_for(input, timing);
  if (is_by_window && shape.window->follows_watermark) top.input.expiry = expiry_with(*shape.window);

  const EmitMode emit = timing.emit != nullptr ? timing.emit->mode : EmitMode::on_close;
  const bool waits =
      top.input.expiry && (emit == EmitMode::final || (emit == EmitMode::on_close && top.lateness == Duration{}));
  top.retracts = mode != QueryMode::one_off && (shape.retracts || !waits);
  shape.retracts = top.retracts;
  shape.changes_when_live = shape.changes_when_live || !waits;
  if (is_by_window) {
    keep_only_window_time(shape);
  } else {
    shape.lose_watermark();
  }
  shape.add_hidden({"ROW_NUMBER()", {TypeKind::bigint}});
  return stacked(std::move(input), std::move(top), std::move(shape));
}

LogicalNode latest_rows(LogicalNode input, const std::vector<size_t>& key, QueryMode mode) {
  const Shape& rows = input.shape;
  const auto is_of_own_key = [&](size_t leaf) {
    return std::ranges::count(rows.key, leaf) > 0 || (rows.window && rows.traits[leaf].role != WindowRole::none);
  };
  if (tells_rows_apart(rows, key) && std::ranges::all_of(key, is_of_own_key)) return input;

  std::vector<SortKey> order;
  for (const size_t leaf : rows.input_order()) order.push_back({leaf, true, false});
  // No row is late for this.
  if (input.shape.can_be_late()) input.shape.forget_time();
  return all_columns(first_row_of_each(std::move(input), key, std::move(order), {}, mode));
}

LogicalNode first_row_of_each(LogicalNode input, const std::vector<size_t>& partition, std::vector<SortKey> order,
                              Timing timing, QueryMode mode) {
  LogicalNode top = ranked(std::move(input), partition, std::move(order), timing, mode);
  std::get<TopN>(top.operation).limit = 1;
  top.shape.key = std::get<TopN>(top.operation).partition;
  return top;
}

LogicalNode first_rows(LogicalNode input, const std::vector<size_t>& partition, const Sort& sort, QueryMode mode) {
  LogicalNode top = ranked(std::move(input), partition, sort.keys, {}, mode);
  if (sort.limit) std::get<TopN>(top.operation).limit = sort.offset + *sort.limit;
  if (sort.offset == 0) return top;
  Expr is_past_offset =
      predicate(">", {top.shape.leaf(top.shape.leaves.size() - 1), bigint_constant(static_cast<int64_t>(sort.offset))});
  return with_filter(std::move(top), std::move(is_past_offset));
}

LogicalNode all_columns(LogicalNode input) {
  std::vector<SortKey> none;
  return all_columns(std::move(input), none);
}

LogicalNode all_columns(LogicalNode input, std::vector<SortKey>& order) {
  SelectList all{input.shape.schema, {}, {}};
  for (size_t leaf = 0; leaf < leaf_count(all.schema); ++leaf) all.leaves.push_back(input.shape.leaf(leaf));
  for (SortKey& key : order) {
    if (key.leaf < leaf_count(all.schema)) continue;
    all.leaves.push_back(input.shape.leaf(key.leaf));
    key.leaf = all.leaves.size() - 1;
  }
  return project(std::move(input), all);
}

void prefer_visible_key(LogicalNode& root) {
  Shape& shape = root.shape;
  if (std::ranges::all_of(shape.key, [&](size_t leaf) { return shape.is_visible(leaf); })) return;
  // For each visible leaf, the one of `node` that it shows.
  std::vector<std::optional<size_t>> origins;
  for (size_t leaf = 0; leaf < leaf_count(shape.schema); ++leaf) origins.emplace_back(leaf);
  const LogicalNode* node = &root;
  for (; std::holds_alternative<Project>(node->operation) || std::holds_alternative<Filter>(node->operation) ||
         std::holds_alternative<ClockFilter>(node->operation);
       node = node->inputs.data()) {
    const auto* project = std::get_if<Project>(&node->operation);
    for (std::optional<size_t>& origin : origins) {
      if (project == nullptr || !origin) continue;
      const Expr& source = project->columns[*origin].value();
      origin = source.is_column() ? std::optional{source.column} : std::nullopt;
    }
  }
  const auto* top = std::get_if<TopN>(&node->operation);
  if (top == nullptr) return;
  std::vector<size_t> key = top->partition;
  if (top->limit > 1) key.push_back(node->shape.leaves.size() - 1);
  for (size_t& leaf : key) {
    leaf = static_cast<size_t>(std::ranges::find(origins, std::optional{leaf}) - origins.begin());
    if (leaf == origins.size()) return;
  }
  shape.key = std::move(key);
}

}  // namespace weir

#include "executor/operator/over_segment.h"

#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

using PositionKind = PositionCall::Kind;

Expr record_for(const StoredOver& over, const Schema& leaves) {
  const std::vector<Ranking> order = rankings_of(over.order);
  std::vector<Expr> values{packed(kept_columns(over.input, leaves)),
                           ranked_record({order.begin(), order.begin() + static_cast<ptrdiff_t>(over.peer_keys)}, {})};
  for (const std::optional<Expr>& key : {over.frame.key, over.frame.start.limit, over.frame.end.limit})
    values.push_back(key ? ranked_record({{*key, order[0].descending, order[0].nulls_first}}, {})
                         : Expr::constant({}, {TypeKind::string}));
  for (const AggregateCall& call : over.calls) values.push_back(input_of(call).value_or(boolean_constant(true)));
  for (const PositionCall& call : over.positions) values.insert(values.end(), {call.value, call.fallback});
  return ranked_record(order, std::move(values));
}

bool has_position(const StoredOver& over, PositionKind first, PositionKind last) {
  return std::ranges::any_of(over.positions,
                             [=](const PositionCall& call) { return call.kind >= first && call.kind <= last; });
}

bool uses_frame(const StoredOver& over) {
  return !over.calls.empty() || has_position(over, PositionKind::first_value, PositionKind::nth_value);
}

bool starts_at_first_row(const Frame& frame) { return frame.start.kind == ast::BoundKind::unbounded_preceding; }
bool ends_at_last_row(const Frame& frame) { return frame.end.kind == ast::BoundKind::unbounded_following; }

/// `place` moved by `count` in the direction of `kind`, within 0 to `most`.
size_t moved_place(size_t place, ast::BoundKind kind, int64_t count, size_t most) {
  const auto distance = static_cast<size_t>(count);
  return kind == ast::BoundKind::preceding ? place - std::min(place, distance) : std::min(place + distance, most);
}

/// As in PostgreSQL, the first tiles take the rows that are left over.
int64_t tile_of(size_t row, size_t rows, size_t tiles) {
  const size_t small = rows / tiles;
  const size_t in_large_tiles = rows % tiles * (small + 1);
  return static_cast<int64_t>(
      1 + (row < in_large_tiles ? row / (small + 1) : rows % tiles + (row - in_large_tiles) / small));
}

}  // namespace

StoredOverLayout::StoredOverLayout(const StoredOver& over, const Schema& leaves)
    : plan(over),
      record(record_for(over, leaves)),
      keeps_totals(over.retracts && !over.calls.empty() && starts_at_first_row(over.frame) &&
                   !ends_at_last_row(over.frame)),
      has_ranks(has_position(over, PositionKind::row_number, PositionKind::dense_rank)),
      needs_all_rows(has_position(over, PositionKind::percent_rank, PositionKind::ntile) ||
                     (uses_frame(over) && ends_at_last_row(over.frame))),
      accumulators(over.calls, keeps_totals || (!starts_at_first_row(over.frame) && !ends_at_last_row(over.frame))) {
  for (const Expr& value : std::span(record.arguments).subspan(1 + over.order.size()))
    storages.push_back(value.type.storage());
  for (const AggregateCall& call : over.calls) results.push_back(call.type.storage());
  for (const PositionCall& call : over.positions) results.push_back(call.type.storage());
}

std::vector<ColumnPtr> StoredOverLayout::decode(std::span<const std::string_view> records) const {
  return decoded_columns(storages, records.size(), [records](Row row) { return values_of_record(records[row]); });
}

void StoredOverLayout::accumulate(std::span<const ColumnPtr> columns, size_t first, size_t end, StateRef group,
                                  int32_t sign) const {
  std::vector<Update> updates;
  while (first < end) {
    for (updates.clear(); first < end && updates.size() < StateTable::chunk_entries; ++first)
      updates.push_back({group, static_cast<Row>(first), sign});
    accumulators.add(columns.subspan(first_input), updates);
  }
}

OverSegment::OverSegment(const StoredOverLayout& layout, std::span<const std::string_view> records, Ranks first)
    : layout_(layout), size_(records.size()), first_(first), columns_(layout.decode(records)) {
  groups_.reserve(size_);
  for (size_t row = 0; row < size_; ++row) {
    if (row == 0 || text(StoredOverLayout::peers, row) != text(StoredOverLayout::peers, row - 1))
      group_starts_.push_back(row);
    groups_.push_back(group_starts_.size() - 1);
  }
  group_starts_.push_back(size_);
  for (size_t position = 0; const PositionCall& call : layout.plan.positions) {
    const Column& values = *columns_[layout.value_of(position++)];
    std::vector<size_t>& valued = valued_rows_.emplace_back();
    for (Row row = 0; call.ignores_nulls && row < size_; ++row) {
      if (!values.is_null(row)) valued.push_back(row);
    }
  }
}

/// The first row of the frame, or with `is_end` the row after its last.
size_t OverSegment::edge_of(const FrameEdge& edge, size_t row, bool is_end) const {
  if (edge.kind == ast::BoundKind::unbounded_preceding) return 0;
  if (edge.kind == ast::BoundKind::unbounded_following) return size_;
  const size_t past = is_end ? 1 : 0;
  if (layout_.plan.frame.unit == ast::FrameUnit::rows) return moved_place(row + past, edge.kind, edge.count, size_);
  if (!edge.limit)
    return group_starts_[moved_place(groups_[row] + past, edge.kind, edge.count, group_starts_.size() - 1)];
  const std::span keys(columns_[StoredOverLayout::range_key]->values<std::string_view>(), size_);
  const auto found = is_end ? std::ranges::upper_bound(keys, text(StoredOverLayout::end_limit, row))
                            : std::ranges::lower_bound(keys, text(StoredOverLayout::start_limit, row));
  return static_cast<size_t>(found - keys.begin());
}

OverSegment::Extent OverSegment::frame_of(size_t row) const {
  const size_t end = edge_of(layout_.plan.frame.end, row, true);
  return {std::min(edge_of(layout_.plan.frame.start, row, false), end), end};
}

std::optional<size_t> OverSegment::picked_row(size_t position, size_t row) const {
  const PositionCall& call = layout_.plan.positions[position];
  const auto count = static_cast<size_t>(call.count);
  if (count == 0) return row;
  const Extent among = call.kind == PositionKind::lag    ? Extent{0, row}
                       : call.kind == PositionKind::lead ? Extent{row + 1, size_}
                                                         : frame_of(row);
  // With IGNORE NULLS, places count only the rows that have a value.
  const std::vector<size_t>& valued = valued_rows_[position];
  const auto place_of = [&](size_t at) {
    return call.ignores_nulls ? static_cast<size_t>(std::ranges::lower_bound(valued, at) - valued.begin()) : at;
  };
  if (place_of(among.end) - place_of(among.start) < count) return std::nullopt;
  const bool counts_back = call.kind == PositionKind::lag || call.kind == PositionKind::last_value;
  const size_t place = counts_back ? place_of(among.end) - count : place_of(among.start) + count - 1;
  return call.ignores_nulls ? valued[place] : place;
}

OverSegment::Reach OverSegment::reach(size_t row) const {
  const StoredOver& plan = layout_.plan;
  Reach reach{row, row};
  const auto include = [&](size_t other) {
    reach = {std::min(reach.first, other), std::max(reach.last, std::min(other, size_ - 1))};
  };
  if (uses_frame(plan)) {
    const size_t end = edge_of(plan.frame.end, row, true);
    include(end - std::min<size_t>(end, 1));
    if (!layout_.keeps_totals || has_position(plan, PositionKind::first_value, PositionKind::nth_value))
      include(edge_of(plan.frame.start, row, false));
  }
  for (size_t position = 0; position < plan.positions.size(); ++position) {
    const PositionKind kind = plan.positions[position].kind;
    if (kind == PositionKind::lag || kind == PositionKind::lead)
      include(picked_row(position, row).value_or(kind == PositionKind::lag ? 0 : size_));
  }
  return reach;
}

Ranks OverSegment::ranks(size_t row) const {
  const size_t group = groups_[row];
  return {first_.number + static_cast<int64_t>(row),
          group == 0 ? first_.rank : first_.number + static_cast<int64_t>(group_starts_[group]),
          first_.dense_rank + static_cast<int64_t>(group)};
}

/// One set of aggregates slides along the rows. Frames that end at the last row are taken backwards, so that they only
/// grow.
void OverSegment::add_aggregates(size_t first, StateRef group, std::span<std::string> results, Output& out) const {
  const bool goes_backwards = ends_at_last_row(layout_.plan.frame);
  const auto change = [&](size_t from, size_t to, int32_t sign) {
    layout_.accumulate(columns_, from, to, group, sign);
  };
  if (layout_.keeps_totals) change(0, size_, -1);
  std::vector<Column> columns;
  for (const Storage storage : std::span(layout_.results).first(layout_.plan.calls.size()))
    columns.emplace_back(storage, results.size());
  // Rows with one frame share the place of its values.
  std::vector<Row> places(results.size());
  Extent held = goes_backwards ? Extent{size_, size_} : Extent{0, 0};
  for (Row step = 0, place = 0; step < results.size(); ++step) {
    const size_t index = goes_backwards ? results.size() - 1 - step : step;
    const Extent frame = frame_of(first + index);
    if (step == 0 || frame != held) {
      change(held.start, std::min(held.end, frame.start), -1);
      change(frame.start, std::min(held.start, frame.end), 1);
      change(std::max(held.end, frame.start), frame.end, 1);
      held = frame;
      layout_.accumulators.finish({&group, 1}, columns, place = step, out.errors);
    }
    places[index] = place;
    if (step % 256 == 255) out.yield();
  }
  if (layout_.keeps_totals) change(held.end, size_, 1);
  std::vector<const Column*> pointers(columns.size());
  std::ranges::transform(columns, pointers.begin(), [](const Column& column) { return &column; });
  const EncodedRows encoded(pointers, places, Encoding::exact);
  for (size_t i = 0; i < results.size(); ++i) results[i] += encoded[i];
}

void OverSegment::add_position(size_t position, size_t first, std::span<std::string> results) const {
  const PositionCall& call = layout_.plan.positions[position];
  Column column(call.type.storage(), results.size());
  std::vector<Row> places(results.size());
  for (Row i = 0; i < results.size(); ++i) {
    const size_t row = first + (places[i] = i);
    const auto [number, rank, dense_rank] = ranks(row);
    if (call.picks_row()) {
      const std::optional<size_t> picked = picked_row(position, row);
      const Column& source = *columns_[layout_.value_of(position) + (picked ? 0 : 1)];
      const auto from = static_cast<Row>(picked.value_or(row));
      source.is_null(from) ? column.set_null(i) : column.gather_from(source, {&from, 1}, i);
    } else if (call.kind == PositionKind::percent_rank) {
      column.set(i, size_ == 1 ? 0 : static_cast<double>(rank - 1) / static_cast<double>(size_ - 1));
    } else if (call.kind == PositionKind::cume_dist) {
      column.set(i, static_cast<double>(group_starts_[groups_[row] + 1]) / static_cast<double>(size_));
    } else {
      column.set(i, call.kind == PositionKind::ntile        ? tile_of(row, size_, static_cast<size_t>(call.count))
                    : call.kind == PositionKind::rank       ? rank
                    : call.kind == PositionKind::dense_rank ? dense_rank
                                                            : number);
    }
  }
  const EncodedRows encoded(std::array<const Column*, 1>{&column}, places, Encoding::exact);
  for (size_t i = 0; i < results.size(); ++i) results[i] += encoded[i];
}

std::vector<std::string> OverSegment::results(size_t first, size_t end, StateRef group, Output& out) const {
  std::vector<std::string> all(end - first);
  if (!layout_.plan.calls.empty()) add_aggregates(first, group, all, out);
  for (size_t position = 0; position < layout_.plan.positions.size(); ++position) add_position(position, first, all);
  return all;
}

}  // namespace weir

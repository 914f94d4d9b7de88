#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/operator.h"

namespace weir {

/// What the key groups of one `StoredOver` share. It never changes.
///
/// A row is stored as a record that sorts in the window's order. Its values are the columns that this lists, which are
/// computed once, on the way in.
struct StoredOverLayout {
  StoredOverLayout(const StoredOver& over, const Schema& leaves);

  /// The row's kept leaves, packed.
  static constexpr size_t kept = 0;
  /// Bytes that are equal for peers.
  static constexpr size_t peers = 1;
  /// For a `RANGE` with a distance: bytes that sort as the row's key and its two limits do.
  static constexpr size_t range_key = 2;
  static constexpr size_t start_limit = 3;
  static constexpr size_t end_limit = 4;
  /// Then come the input of each aggregate, and the value and the fallback of each position call.
  static constexpr size_t first_input = 5;
  size_t value_of(size_t position) const { return first_input + plan.calls.size() + 2 * position; }

  /// Decodes the columns of some records.
  std::vector<ColumnPtr> decode(std::span<const std::string_view> records) const;
  /// Adds the rows from `first` to `end` of such columns to the aggregates of `group`, or takes them out.
  void accumulate(std::span<const ColumnPtr> columns, size_t first, size_t end, StateRef group, int32_t sign) const;

  const StoredOver& plan;
  Expr record;
  std::vector<Storage> storages;
  /// Of the aggregates, and then of the position calls.
  std::vector<Storage> results;
  /// Whether frames start at the first row and rows can change. Each key then keeps the aggregates of all its rows,
  /// from which those of the rows before a change follow without reading them.
  bool keeps_totals;
  bool has_ranks;
  /// Whether any change can alter every row of its key.
  bool needs_all_rows;
  Accumulators accumulators;
};

/// What a row's rank is computed from.
struct Ranks {
  int64_t number = 1;
  int64_t rank = 1;
  int64_t dense_rank = 1;

  bool operator==(const Ranks&) const = default;
};

/// Consecutive rows of one key, in order, and what is computed from them. It takes them for all rows of the key, so a
/// row's results are right only if `reach` stays clear of any end that was cut off.
class OverSegment {
 public:
  /// The first and the last row that something depends on.
  struct Reach {
    size_t first;
    size_t last;
  };

  /// `first` are the ranks of the first record.
  OverSegment(const StoredOverLayout& layout, std::span<const std::string_view> records, Ranks first);

  /// Neither end ever falls from one row to the next. Rows that the totals or the ranks stand for are left out.
  Reach reach(size_t row) const;
  Ranks ranks(size_t row) const;

  /// Returns the encoded results of the rows from `first` to `end`. `group` is the key's totals if the layout keeps
  /// them, which stay as they are, and otherwise an empty entry to work in.
  std::vector<std::string> results(size_t first, size_t end, StateRef group, Output& out) const;

 private:
  struct Extent {
    size_t start;
    size_t end;

    bool operator==(const Extent&) const = default;
  };

  std::string_view text(size_t column, size_t row) const { return columns_[column]->values<std::string_view>()[row]; }
  size_t edge_of(const FrameEdge& edge, size_t row, bool is_end) const;
  /// Its start is never after its end.
  Extent frame_of(size_t row) const;
  std::optional<size_t> picked_row(size_t position, size_t row) const;
  void add_aggregates(size_t first, StateRef group, std::span<std::string> results, Output& out) const;
  void add_position(size_t position, size_t first, std::span<std::string> results) const;

  const StoredOverLayout& layout_;
  size_t size_;
  Ranks first_;
  std::vector<ColumnPtr> columns_;
  /// The number of each row's group of peers, and where each group starts. The last start is `size_`.
  std::vector<size_t> groups_;
  std::vector<size_t> group_starts_;
  /// For each position call that ignores NULLs, the rows that have a value.
  std::vector<std::vector<size_t>> valued_rows_;
};

}  // namespace weir

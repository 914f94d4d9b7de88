#pragma once

#include "executor/aggregate/accumulators.h"
#include "executor/operator/operator.h"

namespace weir {

/// Describes how a `StoredOver` stores its rows. All key groups share one layout, which never changes.
///
/// A row is stored as a record that sorts in the window's order. The constants below are the indexes of the record's
/// values, which are computed once, when the row arrives.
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
  /// Adds the rows from `first` to `end` of decoded `columns` to the aggregates of `group`. A `sign` of -1 takes them
  /// out.
  void accumulate(std::span<const ColumnPtr> columns, size_t first, size_t end, StateRef group, int32_t sign) const;

  const StoredOver& plan;
  Expr record;
  std::vector<Storage> storages;
  /// How the results are stored: first those of the aggregates, and then those of the position calls.
  std::vector<Storage> results;
  /// Whether each key keeps the aggregates of all its rows. It does if frames start at the first row and rows can
  /// change. Subtracting the later rows then gives the aggregates before a change, so the earlier rows need not be
  /// read.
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

/// Computes the results for some consecutive rows of one key. It treats them as if they were all the key's rows. So a
/// row's results are right only if its `reach` does not touch an end at which rows were left out.
class OverSegment {
 public:
  /// The first and the last row that a row's results depend on.
  struct Reach {
    size_t first;
    size_t last;
  };

  /// `first` are the ranks of the first record.
  OverSegment(const StoredOverLayout& layout, std::span<const std::string_view> records, Ranks first);

  /// From one row to the next, neither end of the reach moves back. The reach leaves out the earlier rows that the
  /// key's totals or the first row's ranks already account for.
  Reach reach(size_t row) const;
  Ranks ranks(size_t row) const;

  /// Returns the encoded results of the rows from `first` to `end`. If the layout keeps totals, `group` must hold them,
  /// and is the same afterwards. Otherwise `group` is an empty entry to work in.
  std::vector<std::string> results(size_t first, size_t end, StateRef group, Output& out) const;

 private:
  struct Extent {
    size_t start;
    size_t end;

    bool operator==(const Extent&) const = default;
  };

  std::string_view text(size_t column, size_t row) const { return columns_[column]->values<std::string_view>()[row]; }
  size_t edge_of(const FrameEdge& edge, size_t row, bool is_end) const;
  /// A frame's start is never after its end.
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

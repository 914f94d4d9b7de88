#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "parser/ast_expression.h"
#include "planner/plan/step_parts.h"

// The steps that compute window functions, which are the calls with `OVER`.
namespace weir {

struct Lag {
  Expr value;
  int64_t rows = 1;
  Expr fallback;

  bool operator==(const Lag&) const = default;
};

/// Computes `OVER` for rows in order of time. It emits each key's rows in order once their time has passed, with one
/// column appended for each call and then for each lag.
struct Over {
  StoredInput input;
  /// This is a total order. Rows that agree in its first `peer_keys` keys are in each other's frames.
  std::vector<SortKey> order;
  size_t peer_keys = 0;
  TimeBasis basis = TimeBasis::none;
  Duration lateness{};

  /// How far a frame reaches back, in rows or in time. If neither is set, it reaches back to the first row.
  std::optional<int64_t> rows{};
  std::optional<Duration> range{};
  /// The leaf that `range` is measured on.
  size_t range_time = 0;

  std::vector<AggregateCall> calls{};
  std::vector<Lag> lags{};

  bool operator==(const Over&) const = default;
};

/// One end of the frame of a `StoredOver`.
struct FrameEdge {
  ast::BoundKind kind = ast::BoundKind::current_row;
  /// How many rows, or groups of peers, the edge is from the current row.
  int64_t count = 0;
  /// For a `RANGE` with a distance: the row's key, moved by that distance. It has the type of `Frame::key`.
  std::optional<Expr> limit{};

  bool operator==(const FrameEdge&) const = default;
};

struct Frame {
  ast::FrameUnit unit = ast::FrameUnit::range;
  FrameEdge start{ast::BoundKind::unbounded_preceding};
  FrameEdge end{};
  /// Set if either edge has a `limit`: the one key that the rows are ordered by.
  std::optional<Expr> key{};

  bool operator==(const Frame&) const = default;
};

/// A window function that is not an aggregate.
struct PositionCall {
  enum class Kind : uint8_t {
    row_number,
    rank,
    dense_rank,
    percent_rank,
    cume_dist,
    ntile,
    lag,
    lead,
    first_value,
    last_value,
    nth_value
  };
  static constexpr std::array<std::string_view, 11> names{"ROW_NUMBER",  "RANK",       "DENSE_RANK", "PERCENT_RANK",
                                                          "CUME_DIST",   "NTILE",      "LAG",        "LEAD",
                                                          "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE"};

  Kind kind = Kind::row_number;
  SqlType type{TypeKind::bigint};
  /// The number of tiles for `NTILE`, or the offset or position for `LAG`, `LEAD` and `NTH_VALUE`.
  int64_t count = 1;
  /// For a function that picks a row, `value` is computed on that row. `fallback` is the result if there is no such
  /// row.
  Expr value{};
  Expr fallback{};
  bool ignores_nulls = false;

  std::string_view name() const { return names.at(static_cast<size_t>(kind)); }
  bool picks_row() const { return kind >= Kind::lag; }
  bool operator==(const PositionCall&) const = default;
};

/// An `OVER` for any order and any input. It keeps each key's rows in order, and updates them as they change. It
/// appends a column for each aggregate call, and then for each position call.
struct StoredOver {
  StoredInput input;
  /// This is a total order. Rows that agree in its first `peer_keys` keys are peers.
  std::vector<SortKey> order;
  size_t peer_keys = 0;
  Frame frame{};
  std::vector<AggregateCall> calls{};
  std::vector<PositionCall> positions{};
  /// Whether each change is emitted at once. If false, a key's rows are emitted when they expire or the input ends.
  bool retracts = false;

  bool operator==(const StoredOver&) const = default;
};

}  // namespace weir

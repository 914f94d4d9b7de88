#pragma once

#include <optional>
#include <vector>

#include "planner/plan/expr.h"
#include "planner/plan/window_spec.h"

namespace weir {

enum class WindowRole : uint8_t { none, start, end, time };

struct LeafTraits {
  TimeBasis basis = TimeBasis::none;
  WindowRole role = WindowRole::none;
  /// Whether it is the rows' event time, although they no longer come in step with its watermark.
  bool was_event_time = false;
};

/// The window that each row belongs to.
struct RowWindow {
  WindowSpec spec;
  size_t start = 0;
  size_t end = 0;
  /// Set while the rows are single events that a window function has labelled: the leaf of their own time.
  std::optional<size_t> event_time;
  /// Whether the frontier of these rows tells when a window is complete.
  bool follows_watermark = false;
  /// Whether the rows are events that have been given their sessions, and no aggregate's results.
  bool is_of_session_rows = false;

  /// Whether a leaf in this role tells the window.
  bool is_told_by(WindowRole role) const {
    return role == WindowRole::start ? spec.kind == WindowKind::tumble || spec.kind == WindowKind::hop
                                     : role != WindowRole::none;
  }
};

/// What the planner knows about the rows at one point of a plan. All indexes are into `leaves`.
struct Shape {
  /// The columns that SQL sees, and the first leaf of each.
  Schema schema;
  std::vector<size_t> offsets;
  /// After a join, the table of each.
  std::vector<std::string> tables;
  /// Those of them that `USING` has merged with another, so that only `table.name` finds them.
  std::vector<size_t> merged;

  /// Every column of a batch. Those outside `schema` are hidden, and carry a key that the query left out.
  Schema leaves;
  std::vector<LeafTraits> traits;

  /// Columns of a window function's input that have the names of its own, each with its first leaf.
  std::vector<std::pair<Field, size_t>> shadowed;

  /// Together with the bounds of `window`, these tell rows apart.
  std::vector<size_t> key;
  std::optional<RowWindow> window;

  /// Whether a row can be withdrawn or replaced. If not, every row is final.
  bool retracts = false;
  /// Whether these are a stream's rows, in their order and keyed by their number.
  bool in_arrival_order = false;
  /// Whether some are a stream's rows after a `UNION ALL`. Each has its own stream's watermark, which may be ahead.
  bool merges_streams = false;

  /// Whether `retracts` would hold in a continuous query. A query that ends then orders its rows as that one does.
  bool changes_when_live = false;

  /// Set once a stream's rows have left their order for a `ClockFilter`: two leaves that say when each arrived. The
  /// second stands for `NOW()`.
  std::optional<size_t> arrival;

  bool can_change() const { return retracts || changes_when_live; }
  bool can_be_late() const { return in_arrival_order || merges_streams; }

  /// Each returns the first leaf that it added.
  size_t add(const Field& field);
  size_t add_hidden(Field leaf, LeafTraits leaf_traits = {});

  Expr leaf(size_t index, Span span = {}) const { return Expr::column_at(index, leaves[index].type, span); }
  bool is_visible(size_t leaf) const;

  /// As `WHERE` and the arguments of aggregates see it: with the shadowed columns in place of the window's.
  Shape unshadowed() const;

  /// The time by which a row ages: its window's end, or else its own event or arrival time.
  std::optional<size_t> age_leaf() const;

  /// The window's bounds, then `key`.
  std::vector<size_t> full_key() const;

  /// The leaves that put the rows in order, the same however they came: a stream's by arrival, others by time and key.
  std::vector<size_t> input_order() const;

  /// For rows that no longer come in step with the watermark, or with their windows.
  void forget_time();
  /// The same, but it remembers which leaf was the event time.
  void lose_watermark();
  /// The same, but the rows stay in their windows.
  void leave_watermark_behind();
  /// The leaf that is or was the rows' own event time.
  std::optional<size_t> event_time_leaf() const;
};

inline constexpr std::string_view row_number_leaf = "row_number";

/// Append-only rows of `schema`, with their number as a hidden last leaf.
Shape numbered_rows(const Schema& schema);

/// Adds `window_start`, `window_end` and `window_time`.
void add_window_columns(Shape& shape, const WindowSpec& spec, const SqlType& time_type, TimeBasis basis);

}  // namespace weir

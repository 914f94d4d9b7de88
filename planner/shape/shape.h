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
  /// Whether the leaf is the rows' event time, although no watermark tracks it any more.
  bool was_event_time = false;
};

/// The window that each row belongs to.
struct RowWindow {
  WindowSpec spec;
  size_t start = 0;
  size_t end = 0;
  /// The leaf of the rows' own time. It is set while the rows are single events that a window function has labelled.
  std::optional<size_t> event_time;
  /// Whether the watermark of these rows shows when a window is complete.
  bool follows_watermark = false;
  /// Whether the rows are events that have been assigned to sessions, rather than an aggregate's results.
  bool is_of_session_rows = false;

  /// Whether a leaf with `role` is enough to identify the window. The start is enough only for `TUMBLE` and `HOP`.
  bool is_told_by(WindowRole role) const {
    return role == WindowRole::start ? spec.kind == WindowKind::tumble || spec.kind == WindowKind::hop
                                     : role != WindowRole::none;
  }
};

/// What the planner knows about the rows at one point of a plan. Indexes are into `leaves`, unless a comment says
/// otherwise.
struct Shape {
  /// The columns that SQL sees, and the first leaf of each.
  Schema schema;
  std::vector<size_t> offsets;
  /// After a join, the name of the table that each column of `schema` comes from.
  std::vector<std::string> tables;
  /// The indexes in `schema` of the columns that `USING` has merged with another. Only `table.name` finds these.
  std::vector<size_t> merged;

  /// Every column of a batch. Those outside `schema` are hidden, and carry a key that the query left out.
  Schema leaves;
  std::vector<LeafTraits> traits;

  /// The input columns that a window function's own columns hide by having the same name, each with its first leaf.
  std::vector<std::pair<Field, size_t>> shadowed;

  /// Together with the bounds of `window`, these tell rows apart.
  std::vector<size_t> key;
  std::optional<RowWindow> window;

  /// Whether a row can be withdrawn or replaced. If not, every row is final.
  bool retracts = false;
  /// Whether these are a stream's rows, in their order and keyed by their number.
  bool in_arrival_order = false;
  /// Whether the rows come from streams through a `UNION ALL`. Each row carries its own stream's watermark, which may
  /// be ahead of the others.
  bool merges_streams = false;

  /// Whether `retracts` would be true if the query were continuous. A one-off query uses this to order its rows as the
  /// continuous query would.
  bool changes_when_live = false;

  /// The first of two leaves that hold each row's arrival time. It is set once a `ClockFilter` takes a stream's rows
  /// out of arrival order. The first leaf stands for `PROCTIME()`, and the second for `NOW()`.
  std::optional<size_t> arrival;

  bool can_change() const { return retracts || changes_when_live; }
  bool can_be_late() const { return in_arrival_order || merges_streams; }

  /// `add` and `add_hidden` return the index of the first leaf that they add.
  size_t add(const Field& field);
  size_t add_hidden(Field leaf, LeafTraits leaf_traits = {});

  Expr leaf(size_t index, Span span = {}) const { return Expr::column_at(index, leaves[index].type, span); }
  bool is_visible(size_t leaf) const;

  /// Returns the shape that `WHERE` and the arguments of aggregates see, with the shadowed columns in place of the
  /// window's.
  Shape unshadowed() const;

  /// The time by which a row ages: its window's end, or else its own event or arrival time.
  std::optional<size_t> age_leaf() const;

  /// The window's bounds, then `key`.
  std::vector<size_t> full_key() const;

  /// Returns the leaves that give the rows a repeatable order. A stream's rows go by arrival, and others by time and
  /// key.
  std::vector<size_t> input_order() const;

  /// Marks the rows as having no watermark, window or arrival order. The window's bounds become part of the key.
  void forget_time();
  /// Like `forget_time`, but it remembers which leaf was the event time.
  void lose_watermark();
  /// Like `lose_watermark`, but the rows stay in their windows.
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

#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <variant>

#include "parser/ast.h"
#include "planner/plan/match_step.h"
#include "planner/plan/step_parts.h"
#include "planner/shape/shape.h"

namespace weir {

using ast::EmitMode;

struct Scan {
  enum class Source : uint8_t { one_row, stream, view, late, system };

  Source source = Source::one_row;
  /// As declared.
  std::string name;
  /// Whether it is the table of a `Lookup`. That is read before all else, from its start, and holds no time back.
  bool is_looked_up = false;
  /// Whether it is a keyed table whose versions an `AsOfJoin` reads.
  bool reads_versions = false;
  /// Whether its rows come to an end, as those of a file do.
  bool ends = false;

  bool needs_history() const { return is_looked_up || reads_versions; }
  bool is_result() const { return source == Source::view || source == Source::late; }
  bool operator==(const Scan&) const = default;
};

/// Gives these rows, and then their number, for the one row of its input.
struct Values {
  std::vector<std::vector<Expr>> rows;

  bool operator==(const Values&) const = default;
};

struct Filter {
  Expr condition;
  /// Whether it is a scope's. Nothing is moved below it or merged with it, since an error could tell of the rows that
  /// it hides.
  bool is_barrier = false;

  bool operator==(const Filter&) const = default;
};

struct Project {
  /// One a leaf. The physical plan leaves out those that nothing reads.
  std::vector<std::optional<Expr>> columns;

  bool operator==(const Project&) const = default;
};

/// Repeats each row once for each of its windows, with the window's columns appended. For sessions it only stands in
/// for an `AssignSessions`, until an aggregate takes its place.
struct AssignWindows {
  WindowSpec window;
  size_t time = 0;
  std::vector<Expr> partition_by;
  Span span;

  bool operator==(const AssignWindows& other) const { return window == other.window && time == other.time; }
};

/// Gives the keys, the window's columns (three bounds, a `window_number`, or none), then one column a call.
struct Aggregate {
  std::vector<Expr> keys;
  std::vector<AggregateCall> calls;

  WindowSpec window;
  /// The leaf that places a row in time, and the clock that it follows.
  std::optional<size_t> time;
  TimeBasis basis = TimeBasis::none;
  /// Set where each row's window has already been chosen: the leaves of its bounds.
  std::optional<std::pair<size_t, size_t>> assigned;

  Duration lateness{};
  EmitMode emit = EmitMode::on_close;
  bool input_retracts = false;
  /// Whether a row's watermark says nothing of the rows after it. See `Shape::merges_streams`.
  bool merges_streams = false;
  /// Whether rows that are not yet final can be emitted.
  bool retracts = false;
  /// Of the aggregates for several grouping sets, only the first does.
  bool reports_late_rows = true;

  bool operator==(const Aggregate&) const = default;
};

/// Adds the empty windows to the rows of an `Aggregate`. Its second input, the rows before `WHERE`, tells how far.
struct Fill {
  size_t keys = 0;
  WindowSpec window;
  /// How long after a key's latest row, whose time is the aggregate's last column.
  std::optional<Duration> reach;
  /// For each call, whether it is 0 in an empty window.
  std::vector<bool> counts;
  /// A leaf of the second input.
  size_t input_time = 0;
  bool retracts = false;

  bool operator==(const Fill&) const = default;
};

/// Keeps the last row of each key, unless that says `delete` in the leaf `op`.
struct Upsert {
  StoredInput input;
  size_t op = 0;
  /// If not, it gives its rows when the input ends.
  bool retracts = false;

  bool operator==(const Upsert&) const = default;
};

/// The first rows of each key, with their number appended.
struct TopN {
  StoredInput input;
  /// No two rows tie.
  std::vector<SortKey> order;
  size_t limit = SIZE_MAX;
  Duration lateness{};
  /// If not, it gives a key's rows when they expire.
  bool retracts = false;
  bool shows_number = true;
  /// The leaves of `input.keys` but for the window's, for a result that leaves out its input's key.
  std::vector<size_t> partition{};

  bool operator==(const TopN&) const = default;
};

struct Lag {
  Expr value;
  int64_t rows = 1;
  Expr fallback;

  bool operator==(const Lag&) const = default;
};

/// Gives each key's rows in order as they expire, with a column appended for each call and then for each lag.
struct Over {
  StoredInput input;
  /// No two rows tie. Rows that agree in the first `peer_keys` are in each other's frames.
  std::vector<SortKey> order;
  size_t peer_keys = 0;
  TimeBasis basis = TimeBasis::none;
  Duration lateness{};

  /// How far a frame reaches back. With neither, to the first row.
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
  /// How many rows or groups of peers away it is.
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
  /// The number of tiles, or of the row that is picked.
  int64_t count = 1;
  /// For those that pick a row: what they give of it, and what they give if there is none.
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
  /// No two rows tie. Rows that agree in the first `peer_keys` are peers.
  std::vector<SortKey> order;
  size_t peer_keys = 0;
  Frame frame{};
  std::vector<AggregateCall> calls{};
  std::vector<PositionCall> positions{};
  /// If not, it gives a key's rows when they expire, or when the input ends.
  bool retracts = false;

  bool operator==(const StoredOver&) const = default;
};

/// Appends to each row of its first input whether `value comparison bound` holds. The bound comes from the row of the
/// second input that has the same keys, of which there is at most one. When a bound moves, only the rows that lie
/// between its two places are looked at.
struct Threshold {
  std::array<StoredInput, 2> inputs;
  Expr value;
  std::string comparison;
  /// Over the second input.
  Expr bound;
  /// The bound of a key that has no row there. It reads no column.
  Expr missing_bound;
  /// Whether it leaves out the rows for which the comparison is not true.
  bool filters = false;

  bool operator==(const Threshold&) const = default;
};

/// Repeats each row for each value from `start` to `stop`. It appends that value, and its number.
struct Series {
  Expr start;
  Expr stop;
  Expr step;
  TimeZone zone{};

  bool operator==(const Series&) const = default;
};

/// Repeats each row for each element of an array or a map. It appends the element's leaves, and its number from 1.
struct Unnest {
  Expr value;
  /// Whether a row with no element is given once, with NULLs.
  bool preserves = false;
  /// Which leaves of its output are read. Empty until the plan is pruned.
  std::vector<bool> given{};

  bool operator==(const Unnest&) const = default;
};

/// Gives the leaves of both inputs, and then a hidden one: 0 for a pair, or 1 or 2 for a row of that input alone.
struct Join {
  enum class Kind : uint8_t { regular, window, interval };

  /// Whether that input's rows are given even if they match none.
  std::array<bool, 2> preserves{};
  /// All of them, over the joined leaves. The rest follows from these.
  std::vector<Expr> conditions;
  Duration lateness{};
  /// Whether only final rows are asked for.
  bool is_one_off = false;
  /// Set once later steps count on its shape, so that further conditions cannot make it a window or interval join.
  bool stays_regular = false;

  Kind kind = Kind::regular;
  std::array<StoredInput, 2> inputs{};
  /// What the keys leave to be tested.
  std::optional<Expr> residue{};
  /// By how much its rows can be older than the watermark.
  Duration delay{};
  /// If not, a row that matches none is given when it expires.
  bool retracts = false;

  bool operator==(const Join&) const = default;
};

/// Joins each row of a stream, in order, to what a table held before it. Its second input is that table's changes.
struct Lookup {
  std::vector<Expr> keys;
  StoredInput table;
  std::optional<Expr> residue;
  /// Whether a row is given even if it matches none.
  bool preserves = false;
  /// The leaves by which a row of the table replaces another or, with `op`, deletes it.
  std::vector<size_t> identity{};
  std::optional<size_t> op{};
  /// Whether the table has only one version, which every row sees.
  bool is_fixed = false;

  bool operator==(const Lookup&) const = default;
};

/// Joins each row of its first input to the latest row of the second that has its keys and is not later. It gives the
/// leaves of both. If its inputs have no expiry, no row is late, and both are kept until they end.
struct AsOfJoin {
  std::array<StoredInput, 2> inputs;
  /// Of one type that is stored as an `int64`.
  std::array<Expr, 2> times;
  /// Orders the second input's rows of one time. The last one wins.
  std::vector<SortKey> ties{};
  /// Whether the partner must be earlier.
  bool is_strict = false;
  /// Whether a row is given even if it has no partner.
  bool preserves = false;
  /// Set if the second input is a table's changes. A delete is then a partner like any other, but can get another time.
  std::optional<size_t> op{};
  Duration lateness{};
  /// Whether only final rows are asked for.
  bool is_one_off = false;
  /// If not, a row is given once its partner can no longer change.
  bool retracts = false;

  bool operator==(const AsOfJoin&) const = default;
};

/// Keeps the rows for which `value comparison bound` holds now. The bound reads no column, and rises with the clock.
struct ClockFilter {
  /// What stands for the clock in `bound`.
  static constexpr std::string_view clock_function = "NOW";

  StoredInput input;
  /// A timestamp or a date.
  Expr value;
  std::string comparison;
  Expr bound;

  /// If not, rows wait and then enter.
  bool lets_rows_go() const { return comparison.starts_with('>'); }
  bool operator==(const ClockFilter&) const = default;
};

/// Appends to each row the columns of its session.
struct AssignSessions {
  StoredInput input;
  WindowSpec window;
  TimeBasis basis = TimeBasis::none;
  Duration lateness{};
  /// See `Shape::merges_streams`.
  bool merges_streams = false;
  /// If not, a session's rows are given when it is final.
  bool retracts = false;

  bool operator==(const AssignSessions&) const = default;
};

/// Appends to each row of a stream how many rows of its key have come so far. The rows keep their order.
struct Numbering {
  std::vector<Expr> keys;

  bool operator==(const Numbering&) const = default;
};

/// Its inputs have the same leaves.
struct Union {
  bool operator==(const Union&) const = default;
};

/// With no keys, the first rows in input order.
struct Sort {
  std::vector<SortKey> keys;
  std::optional<size_t> limit;
  /// How many rows it skips before the limit counts.
  size_t offset = 0;

  bool operator==(const Sort&) const = default;
};

using Operation = std::variant<Scan, Values, Filter, Project, AssignWindows, Aggregate, Fill, Upsert, TopN, Over, Join,
                               StoredOver, Threshold, Series, Unnest, Lookup, AsOfJoin, ClockFilter, AssignSessions,
                               Match, Numbering, Union, Sort>;

/// One for each input of a step that stores rows, and else none.
inline std::span<const StoredInput> stored_inputs(const Operation& operation) {
  return std::visit(
      []<class Step>(const Step& step) -> std::span<const StoredInput> {
        if constexpr (requires { step.input; }) return {&step.input, 1};
        if constexpr (requires { step.inputs; }) return step.inputs;
        return {};
      },
      operation);
}

/// The clock that a step follows, if it says. Any other that lets rows expire follows the watermark.
inline std::optional<TimeBasis> basis_of(const Operation& operation) {
  return std::visit(
      []<class Step>(const Step& step) -> std::optional<TimeBasis> {
        if constexpr (requires { step.basis; }) return step.basis;
        return std::nullopt;
      },
      operation);
}

inline std::span<const AggregateCall> calls_of(const Operation& operation) {
  return std::visit(
      []<class Step>(const Step& step) -> std::span<const AggregateCall> {
        if constexpr (requires { step.calls; }) return step.calls;
        return {};
      },
      operation);
}

struct LogicalNode;

/// The passes over a plan recurse, so this throws a UserError before a plan is too tall for the stack.
size_t height_above(std::span<const LogicalNode> inputs);

struct LogicalNode {
  Operation operation;
  Shape shape;
  std::vector<LogicalNode> inputs;
  /// As it was when the node was made.
  size_t height = height_above(inputs);

  void add_input(LogicalNode input) {
    height = std::max(height, height_above({&input, 1}));
    inputs.push_back(std::move(input));
  }
};

inline LogicalNode stacked(LogicalNode input, Operation operation, Shape shape) {
  LogicalNode node{std::move(operation), std::move(shape), {}};
  node.add_input(std::move(input));
  return node;
}

inline size_t count_steps(const LogicalNode& node) {
  size_t count = 1;
  for (const LogicalNode& input : node.inputs) count += count_steps(input);
  return count;
}

/// Whether `test` holds for `node` or one below it.
inline bool any_node(const LogicalNode& node, const std::function<bool(const LogicalNode&)>& test) {
  return test(node) ||
         std::ranges::any_of(node.inputs, [&](const LogicalNode& input) { return any_node(input, test); });
}

/// The first step of that kind, from `node` down.
template <class Kind>
const Kind* find_step(const LogicalNode& node) {
  const Kind* found = nullptr;
  any_node(node, [&found](const LogicalNode& each) { return (found = std::get_if<Kind>(&each.operation)) != nullptr; });
  return found;
}

}  // namespace weir

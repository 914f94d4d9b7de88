#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <variant>

#include "parser/ast.h"
#include "planner/plan/join_steps.h"
#include "planner/plan/match_step.h"
#include "planner/plan/over_steps.h"
#include "planner/plan/step_parts.h"
#include "planner/shape/shape.h"

namespace weir {

using ast::EmitMode;

struct Scan {
  enum class Source : uint8_t { one_row, stream, view, late, system };

  Source source = Source::one_row;
  /// The name of the stream, view or system table, spelt as it was declared.
  std::string name;
  /// Whether this is the table of a `Lookup`. It is read first and from its start, and does not hold back the
  /// watermark.
  bool is_looked_up = false;
  /// Whether it is a keyed table whose versions an `AsOfJoin` reads.
  bool reads_versions = false;
  /// Whether its rows come to an end, as those of a file do.
  bool ends = false;

  bool needs_history() const { return is_looked_up || reads_versions; }
  bool is_result() const { return source == Source::view || source == Source::late; }
  bool operator==(const Scan&) const = default;
};

/// Gives `rows`, each with its number appended. Its input is a single empty row.
struct Values {
  std::vector<std::vector<Expr>> rows;

  bool operator==(const Values&) const = default;
};

struct Filter {
  Expr condition;
  /// Whether this filter enforces a token's scope. No other condition may move below it or merge with it, because an
  /// error could reveal the rows that it hides.
  bool is_barrier = false;

  bool operator==(const Filter&) const = default;
};

struct Project {
  /// One expression for each output leaf. Column pruning unsets those that nothing reads.
  std::vector<std::optional<Expr>> columns;

  bool operator==(const Project&) const = default;
};

/// Repeats each row once for each of its windows, with the window's columns appended. For sessions it is only a
/// placeholder, which an aggregate or an `AssignSessions` must replace.
struct AssignWindows {
  WindowSpec window;
  size_t time = 0;
  std::vector<Expr> partition_by;
  Span span;

  bool operator==(const AssignWindows& other) const { return window == other.window && time == other.time; }
};

/// Its output has the keys, then the window's columns, then one column for each call. A time window has three columns,
/// a count window has `window_number`, and the global window has none.
struct Aggregate {
  std::vector<Expr> keys;
  std::vector<AggregateCall> calls;

  WindowSpec window;
  /// The leaf that places a row in time, and the clock that it follows.
  std::optional<size_t> time;
  TimeBasis basis = TimeBasis::none;
  /// The leaves of the window's start and end, if the input rows already have their windows.
  std::optional<std::pair<size_t, size_t>> assigned;

  Duration lateness{};
  EmitMode emit = EmitMode::on_close;
  bool input_retracts = false;
  /// Whether the input merges several streams, so that one row's watermark says nothing about later rows. See
  /// `Shape::merges_streams`.
  bool merges_streams = false;
  /// Whether rows that are not yet final can be emitted.
  bool retracts = false;
  /// With several grouping sets, only the first aggregate reports late rows, so that each is reported once.
  bool reports_late_rows = true;

  bool operator==(const Aggregate&) const = default;
};

/// Adds the empty windows to the output of an `Aggregate`. Its second input, the rows before `WHERE`, gives the range
/// of time to fill.
struct Fill {
  size_t keys = 0;
  WindowSpec window;
  /// How long to go on filling after a key's latest row. The aggregate's last column has the time of that row.
  std::optional<Duration> reach;
  /// For each call, whether it is 0 in an empty window.
  std::vector<bool> counts;
  /// The leaf of the second input that holds a row's time.
  size_t input_time = 0;
  bool retracts = false;

  bool operator==(const Fill&) const = default;
};

/// Keeps the last row of each key. A row with `delete` in the leaf `op` removes its key.
struct Upsert {
  StoredInput input;
  size_t op = 0;
  /// Whether each change is emitted at once. If false, the rows are emitted when the input ends.
  bool retracts = false;

  bool operator==(const Upsert&) const = default;
};

/// The first rows of each key, with their number appended.
struct TopN {
  StoredInput input;
  /// This is a total order: no two rows tie.
  std::vector<SortKey> order;
  size_t limit = SIZE_MAX;
  Duration lateness{};
  /// Whether each change is emitted at once. If false, a key's rows are emitted when they expire.
  bool retracts = false;
  bool shows_number = true;
  /// The leaves of `input.keys` without the window's bounds. They can serve as the key of a result that hides its
  /// input's key.
  std::vector<size_t> partition{};

  bool operator==(const TopN&) const = default;
};

/// Appends to each row of its first input whether `value comparison bound` holds. The bound comes from the row of the
/// second input that has the same keys, of which there is at most one. When a bound moves, only the rows that lie
/// between its two places are looked at.
struct Threshold {
  std::array<StoredInput, 2> inputs;
  Expr value;
  std::string comparison;
  /// An expression over the second input.
  Expr bound;
  /// The bound for a key that has no row in the second input. It reads no column.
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
  /// Which leaves of the output are read. Empty until the plan is pruned.
  std::vector<bool> given{};

  bool operator==(const Unnest&) const = default;
};

/// Keeps the rows for which `value comparison bound` holds now. The bound reads no column, and rises with the clock.
struct ClockFilter {
  /// The function that stands for the clock in `bound`.
  static constexpr std::string_view clock_function = "NOW";

  StoredInput input;
  /// A timestamp or a date.
  Expr value;
  std::string comparison;
  Expr bound;

  /// Whether rows pass at first and leave later. If false, rows wait and enter later.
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
  /// Whether each change is emitted at once. If false, a session's rows are emitted when the session is final.
  bool retracts = false;

  bool operator==(const AssignSessions&) const = default;
};

/// Appends to each row of a stream how many rows of its key have come so far. The rows keep their order.
struct Numbering {
  std::vector<Expr> keys;

  bool operator==(const Numbering&) const = default;
};

/// Gives the rows of all its inputs, which have the same leaves.
struct Union {
  bool operator==(const Union&) const = default;
};

/// Sorts the rows, and applies the limit and the offset. With no keys, the rows stay in input order.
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

/// Returns a `StoredInput` for each input of a step that stores rows. The result is empty for other steps, and for a
/// `Lookup`.
inline std::span<const StoredInput> stored_inputs(const Operation& operation) {
  return std::visit(
      []<class Step>(const Step& step) -> std::span<const StoredInput> {
        if constexpr (requires { step.input; }) return {&step.input, 1};
        if constexpr (requires { step.inputs; }) return step.inputs;
        return {};
      },
      operation);
}

/// Returns the step's `basis`, if it has that member. Any other step whose rows expire follows the watermark.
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

/// Returns the height of a node over `inputs`. Throws a UserError if the plan is too tall for the recursive passes over
/// it.
size_t height_above(std::span<const LogicalNode> inputs);

struct LogicalNode {
  Operation operation;
  Shape shape;
  std::vector<LogicalNode> inputs;
  /// The height when the node was built. Rewrites below the node do not update it.
  size_t height = height_above(inputs);
  /// Whether these rows have just passed a condition on `NOW()`, in a query that ends. The condition is an ordinary
  /// filter there, but a view would have a `ClockFilter` for it.
  bool has_passed_clock_test = false;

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

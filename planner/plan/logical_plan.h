#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <variant>

#include "parser/ast.h"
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

  bool operator==(const Filter&) const = default;
};

struct Project {
  /// One a leaf. The physical plan leaves out those that nothing reads.
  std::vector<std::optional<Expr>> columns;

  bool operator==(const Project&) const = default;
};

/// Repeats each row once for each of its windows, with the window's columns appended.
struct AssignWindows {
  WindowSpec window;
  size_t time = 0;
  std::vector<Expr> partition_by;
  Span span;

  bool operator==(const AssignWindows& other) const { return window == other.window && time == other.time; }
};

struct SortKey {
  size_t leaf = 0;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};

/// What `CREATE AGGREGATE` defines. `add` reads the state and then the parameters; `merge` reads two states.
struct UserAggregate {
  Schema parameters;
  Schema state;
  std::vector<Expr> init;
  std::vector<Expr> add;
  std::vector<Expr> merge;
  Expr result;
};

struct AggregateCall {
  std::string function;
  std::vector<Expr> arguments;
  std::optional<Expr> filter;
  bool distinct = false;
  SqlType type;
  /// For one that depends on the order of its rows. No two rows tie.
  std::vector<SortKey> order{};
  std::shared_ptr<const UserAggregate> user{};

  bool operator==(const AggregateCall&) const = default;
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

/// When a step is done with a row. It is late if its own watermark, less the lateness, is `late_after` past its `time`
/// leaf; and it is let go once the seal is `kept_for` past that.
struct Expiry {
  size_t time = 0;
  Duration late_after{};
  Duration kept_for{};

  bool operator==(const Expiry&) const = default;
};

/// For rows that are let go with their window. The frontier after a session is in terms of `window_time`.
inline Expiry expiry_with(const RowWindow& window) {
  return {window.end,
          {},
          window.spec.kind == WindowKind::session ? Duration{1} - std::chrono::milliseconds{1} : Duration{}};
}

/// One input of a step that stores rows.
struct StoredInput {
  std::vector<Expr> keys;
  /// With none, rows are kept until the input ends.
  std::optional<Expiry> expiry{};
  bool retracts = false;
  /// The leaves that are read again. The physical plan finds them.
  std::vector<size_t> kept{};

  bool operator==(const StoredInput&) const = default;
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

  bool operator==(const Sort&) const = default;
};

using Operation = std::variant<Scan, Values, Filter, Project, AssignWindows, Aggregate, Fill, Upsert, TopN, Over, Join,
                               Lookup, Numbering, Union, Sort>;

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

inline std::span<const AggregateCall> calls_of(const Operation& operation) {
  return std::visit(
      []<class Step>(const Step& step) -> std::span<const AggregateCall> {
        if constexpr (requires { step.calls; }) return step.calls;
        return {};
      },
      operation);
}

struct LogicalNode {
  Operation operation;
  Shape shape;
  std::vector<LogicalNode> inputs;
};

inline LogicalNode stacked(LogicalNode input, Operation operation, Shape shape) {
  LogicalNode node{std::move(operation), std::move(shape), {}};
  node.inputs.push_back(std::move(input));
  return node;
}

/// Whether `test` holds for `node` or one below it.
inline bool any_node(const LogicalNode& node, const std::function<bool(const LogicalNode&)>& test) {
  return test(node) ||
         std::ranges::any_of(node.inputs, [&](const LogicalNode& input) { return any_node(input, test); });
}

}  // namespace weir

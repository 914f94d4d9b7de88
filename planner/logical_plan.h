#pragma once

#include <variant>

#include "parser/ast.h"
#include "planner/shape.h"

namespace weir {

using ast::EmitMode;

struct Scan {
  enum class Source : uint8_t { one_row, stream, view, late, system };

  Source source = Source::one_row;
  /// As declared.
  std::string name;
};

struct Filter {
  Expr condition;
};

struct Project {
  /// One a leaf. The physical plan leaves out those that nothing reads.
  std::vector<std::optional<Expr>> columns;
};

/// Repeats each row once for each of its windows, with the window's columns appended.
struct AssignWindows {
  WindowSpec window;
  size_t time = 0;
  std::vector<Expr> partition_by;
  Span span;
};

struct AggregateCall {
  std::string function;
  std::vector<Expr> arguments;
  std::optional<Expr> filter;
  bool distinct = false;
  SqlType type;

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
  /// Set where `AssignWindows` has already chosen each row's window: the leaves of its bounds.
  std::optional<std::pair<size_t, size_t>> assigned;

  Duration lateness{};
  EmitMode emit = EmitMode::on_close;
  bool input_retracts = false;
  /// Whether rows that are not yet final can be emitted.
  bool retracts = false;
};

struct SortKey {
  size_t leaf = 0;
  bool descending = false;
  bool nulls_first = false;
};

/// With no keys, the first rows in input order.
struct Sort {
  std::vector<SortKey> keys;
  std::optional<size_t> limit;
};

using Operation = std::variant<Scan, Filter, Project, AssignWindows, Aggregate, Sort>;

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

}  // namespace weir

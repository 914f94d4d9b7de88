#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "parser/ast_expression.h"

/// The syntax tree of queries: what `FROM` can read, and the clauses of a `SELECT`.
namespace weir::ast {

struct Match;

/// A stream or view, or `LATE(view)`. A system table's name includes `sys.`.
struct TableName {
  Name name;
  bool late = false;
  /// Whether a `/*+ OPTIONS(…) */` hint follows the name.
  bool has_hint = false;
};

struct Option {
  Name key;
  Name value;
};

/// `'events.csv'`, with the options of its hint.
struct FileName {
  Name path;
  std::vector<Option> options;
};

/// A join in brackets. Only the `from` and the `joins` of its query are set.
struct JoinedTables {
  QueryPtr tables;
};

/// `UNNEST(value)`, which can read the tables before it.
struct Unnest {
  Expr value;
  bool has_ordinality = false;
};

/// What a statement reads from. A `Call` is `generate_series(…)`. `Call`, `Unnest` and `JoinedTables` occur only in a
/// `FROM` clause.
using TableSource = std::variant<TableName, FileName, QueryPtr, JoinedTables, Call, Unnest>;

/// A windowing table function, such as `TUMBLE(TABLE s, DESCRIPTOR(ts), …)`.
struct WindowFunction {
  Name name;
  std::vector<Expr> partition_by;
  Expr time;
  std::vector<Expr> arguments;
};

struct From {
  TableSource source;
  std::optional<WindowFunction> window;
  std::optional<Name> alias;
  /// New names for the source's columns, as in `AS t (a, b)`.
  std::vector<Name> columns{};
  /// The `MATCH_RECOGNIZE` clause. `alias` and `columns` then name its result.
  std::shared_ptr<const Match> match{};
};

enum class JoinKind : uint8_t { inner, left, right, full };

/// A comma or a `CROSS JOIN` is an inner join with no condition.
struct Join {
  JoinKind kind = JoinKind::inner;
  From from;
  std::optional<Expr> on;
  std::vector<Name> using_columns;
  /// The time after `FOR SYSTEM_TIME AS OF`.
  std::optional<Expr> as_of;
  Span span;
  bool is_natural = false;
  bool is_asof = false;
};

/// One item of a `SELECT` list. With `star`, it stands for all columns of the table or `ROW` that `expr` names. A bare
/// `*` has no `expr`.
struct SelectItem {
  std::optional<Expr> expr;
  std::optional<Name> alias;
  bool star = false;
  Span span;
  /// The columns that a star leaves out.
  std::vector<Name> excluded{};
};

struct NamedWindow {
  Name name;
  Over over;
};

/// A part of a `MATCH_RECOGNIZE` pattern: one variable, a sequence of `parts`, or a choice among them. The part repeats
/// from `least` to `most` times.
struct Pattern {
  std::optional<Name> variable{};
  std::vector<Pattern> parts{};
  bool is_choice = false;
  size_t least = 1;
  std::optional<size_t> most = 1;
  bool is_reluctant = false;
  Span span{};
};

enum class MatchSkip : uint8_t { to_next_row, past_last_row, to_first, to_last };

/// A `MATCH_RECOGNIZE` clause. In `definitions`, the alias of each item is the variable that it defines.
struct Match {
  std::vector<Expr> partition_by;
  std::vector<OrderItem> order_by;
  std::vector<SelectItem> measures;
  MatchSkip skip = MatchSkip::to_next_row;
  std::optional<Name> skip_variable;
  Pattern pattern;
  std::optional<Expr> within;
  std::vector<SelectItem> definitions;
  Span span;
};

struct Fill {
  std::optional<Expr> interval;
  Span span;
};

struct ValuesRow {
  std::vector<Expr> values;
  Span span;
};

struct Lateness {
  /// Unset for `UNBOUNDED`.
  std::optional<Expr> interval;
  Span span;
};

enum class EmitMode : uint8_t { on_close, final, changes };

struct Emit {
  EmitMode mode = EmitMode::on_close;
  std::optional<Expr> every;
  Span span;
};

struct NamedQuery {
  Name name;
  QueryPtr query;
};

enum class SetOperator : uint8_t { union_all, intersect, intersect_all, except, except_all };

/// A set operation or a `VALUES` is a `SELECT *` with `branches` or `values` in place of `from`.
struct Query {
  std::vector<NamedQuery> with;
  std::optional<Span> distinct;
  std::vector<Expr> distinct_on;
  std::vector<SelectItem> items;
  std::optional<From> from;
  std::vector<Join> joins;
  std::vector<QueryPtr> branches;
  /// How `branches` are combined. A union can have any number of branches, and the other operators have two.
  SetOperator set_operator = SetOperator::union_all;
  std::vector<ValuesRow> values;
  std::optional<Expr> where;
  /// `ROLLUP`, `CUBE` and `GROUPING SETS` are calls here, and `ALL` is a reference.
  std::vector<Expr> group_by;
  std::optional<Fill> fill;
  std::optional<Expr> having;
  std::vector<NamedWindow> windows;
  std::optional<Expr> qualify;
  std::optional<Lateness> lateness;
  std::optional<Emit> emit;
  std::vector<OrderItem> order_by;
  std::optional<Expr> limit;
  std::optional<Expr> offset;
  Span span;
  /// Levels from here to the deepest leaf of its expressions and queries.
  size_t height = 1;

  /// Whether the query is `SELECT … FROM one WHERE …`, with no other clause.
  bool only_filters_one_table() const {
    return where && from && !from->window && !from->match && from->columns.empty() && with.empty() && !distinct &&
           distinct_on.empty() && joins.empty() && branches.empty() && values.empty() && group_by.empty() && !fill &&
           !having && windows.empty() && !qualify && !lateness && !emit && order_by.empty() && !limit && !offset;
  }
};

}  // namespace weir::ast

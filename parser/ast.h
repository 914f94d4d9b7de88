#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "parser/user_error.h"
#include "parser/value/sql_type.h"

/// Statements as they were written. No name in here has been looked up.
namespace weir::ast {

struct Name {
  std::string text;
  Span span;
};

struct Expr;
struct Over;
struct CallOrder;
struct Match;
struct Query;
using QueryPtr = std::shared_ptr<const Query>;

/// A column, perhaps with its table before it and `ROW` fields after it.
struct Reference {
  std::vector<Name> path;
};

struct Parameter;

struct Literal {
  enum class Kind : uint8_t { null, boolean, number, string, date, timestamp, interval, parameter };
  Kind kind = Kind::null;
  /// Without quotes. An interval's is its amount and unit.
  std::string text;
  std::shared_ptr<Parameter> parameter{};
};

/// What `$1` stands for. All its uses share it, and it is filled in each time that its statement runs.
struct Parameter {
  /// Its value as text, or NULL.
  Literal value{};
  /// If the client names none, binding sets the one that its first use calls for.
  std::optional<SqlType> type{};
  /// False while a statement is only being described.
  bool is_given = true;

  static Parameter of(std::string text, std::optional<SqlType> type = {}) {
    return {{Literal::Kind::string, std::move(text)}, std::move(type)};
  }
};

/// A function, an aggregate, or an operator under its own spelling (`+`, `AND`, `IS NULL`).
/// `CASE` takes pairs of condition and result, then the `ELSE` value; `CASE OF` takes its operand first.
struct Call {
  Name name;
  std::vector<Expr> arguments;
  bool distinct = false;
  bool star = false;
  std::shared_ptr<const Expr> filter{};
  std::shared_ptr<const Over> over{};
  std::shared_ptr<const CallOrder> order{};
  /// True for `IGNORE NULLS`, and false for `RESPECT NULLS`.
  std::optional<bool> ignores_nulls{};
};

struct Cast {
  std::shared_ptr<const Expr> operand;
  SqlType type;
  bool is_try = false;
};

/// A query inside an expression. `x IN (query)` is `x = ANY (query)`.
struct Subquery {
  enum class Kind : uint8_t { scalar, exists, any, all };

  Kind kind = Kind::scalar;
  QueryPtr query;
  /// As written, which tells whether two subqueries are the same.
  std::string text;
  /// For `ANY` and `ALL`: the comparison, and the value on its left.
  Name comparison{};
  std::shared_ptr<const Expr> tested{};
};

struct Expr {
  std::variant<Literal, Reference, Call, Cast, Subquery> node;
  Span span;
  /// Levels from here to the deepest leaf. The parser bounds it, so recursion over the tree is safe.
  size_t height = 1;
};

/// A stream or view, or `LATE(view)`. A system table's name includes `sys.`.
struct TableName {
  Name name;
  bool late = false;
  /// Whether `/*+ OPTIONS(…) */` follows it.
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

/// A `Call` is `generate_series(…)`. Only a `FROM` can have that, `UNNEST` or joined tables.
using TableSource = std::variant<TableName, FileName, QueryPtr, JoinedTables, Call, Unnest>;

/// `TUMBLE(TABLE s, DESCRIPTOR(ts), …)` and its kin.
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
  /// New names for its columns.
  std::vector<Name> columns{};
  /// It is applied before the alias.
  std::shared_ptr<const Match> match{};
};

enum class JoinKind : uint8_t { inner, left, right, full };

/// A comma or a `CROSS JOIN` is an inner one with no condition.
struct Join {
  JoinKind kind = JoinKind::inner;
  From from;
  std::optional<Expr> on;
  std::vector<Name> using_columns;
  /// Of `FOR SYSTEM_TIME AS OF`.
  std::optional<Expr> as_of;
  Span span;
  bool is_natural = false;
  bool is_asof = false;
};

/// An expression, or with `star`, all columns of the table or `ROW` that `expr` refers to (of the input, if none).
struct SelectItem {
  std::optional<Expr> expr;
  std::optional<Name> alias;
  bool star = false;
  Span span;
  /// The columns that a star leaves out.
  std::vector<Name> excluded{};
};

struct OrderItem {
  Expr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
};

/// `agg(x ORDER BY …)`, or `agg(…) WITHIN GROUP (ORDER BY …)`.
struct CallOrder {
  std::vector<OrderItem> items;
  bool is_within_group = false;
};

/// In the order of the rows.
enum class BoundKind : uint8_t { unbounded_preceding, preceding, current_row, following, unbounded_following };
enum class FrameUnit : uint8_t { rows, range, groups };

struct FrameBound {
  BoundKind kind = BoundKind::current_row;
  /// For `PRECEDING` and `FOLLOWING`.
  std::optional<Expr> distance{};
};

/// The rows around each row that the aggregates of an `OVER` take.
struct Frame {
  FrameUnit unit = FrameUnit::range;
  FrameBound start;
  FrameBound end;
  Span span;
};

struct Over {
  /// The window of the `WINDOW` clause that it builds on.
  std::optional<Name> base;
  std::vector<Expr> partition_by;
  std::vector<OrderItem> order_by;
  std::optional<Frame> frame;
  Span span;
};

struct NamedWindow {
  Name name;
  Over over;
};

/// A variable, or else its `parts` in a row or as alternatives. It is repeated from `least` to `most` times.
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

/// `MATCH_RECOGNIZE`. Each of its `definitions` has its variable as its alias.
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
  /// None is `UNBOUNDED`.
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
  /// All but a union have two branches.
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

  /// Whether it is `SELECT … FROM one WHERE …`, with no other clause.
  bool only_filters_one_table() const {
    return where && from && !from->window && !from->match && from->columns.empty() && with.empty() && !distinct &&
           distinct_on.empty() && joins.empty() && branches.empty() && values.empty() && group_by.empty() && !fill &&
           !having && windows.empty() && !qualify && !lateness && !emit && order_by.empty() && !limit && !offset;
  }
};

struct ColumnDefinition {
  Name name;
  /// The declared type, or the expression that computes the column.
  std::variant<SqlType, Expr> definition;
  bool not_null = false;
  /// Whether it was declared with more digits of a second than a timestamp keeps.
  bool loses_digits = false;
  /// For a `METADATA` column: what its source is asked for.
  std::optional<Name> metadata{};
};

struct Watermark {
  Name column;
  Expr expr;
};

/// `PARTITIONED BY (a, b)` is this option, with the value `a;b`.
inline constexpr std::string_view partition_option = "partition.fields";

/// What every `CREATE` has.
struct Creation {
  Name name;
  bool if_not_exists = false;
  bool or_replace = false;
  std::vector<Option> options;
};

struct CreateStream : Creation {
  std::vector<ColumnDefinition> columns;
  std::optional<Watermark> watermark;
  std::vector<Name> primary_key{};
  /// Whether it says `TABLE`, and not `STREAM`.
  bool says_table = false;
};

/// It runs as a `CREATE TABLE` with the query's columns, and then an `InsertQuery`.
struct CreateTableAs {
  CreateStream table;
  QueryPtr query;
};

struct CreateView : Creation {
  bool materialized = false;
  QueryPtr query;
};

/// The option of a sink that says what happens to the rows which are already in its target.
inline constexpr std::string_view existing_rows_option = "existing-rows";

/// `INSERT INTO table query` is a sink that keeps existing rows, and `INSERT OVERWRITE` is one that deletes them.
struct CreateSink : Creation {
  TableSource source;
  /// For `INSERT INTO table query`: the table whose options and columns it takes.
  std::optional<Name> table{};
  /// Those that the query gives, if not all in their order.
  std::vector<Name> columns{};
};

struct CreateAggregate : Creation {
  std::vector<ColumnDefinition> parameters;
  std::vector<ColumnDefinition> state;
  ValuesRow init;
  ValuesRow add;
  ValuesRow merge;
  Expr result;
};

struct CreateFunction : Creation {
  std::vector<ColumnDefinition> parameters;
  SqlType result;
  Expr body;
};

/// Adds columns or sets options.
struct AlterStream {
  Name name;
  std::vector<ColumnDefinition> columns;
  std::vector<Option> options;
};

struct AlterSink {
  Name name;
  std::vector<Option> options;
};

struct Insert {
  Name stream;
  std::vector<Name> columns;
  std::vector<ValuesRow> rows;
};

/// `INSERT INTO s query`, where `s` is a stream of Weir's own. The parser gives a `CreateSink` for that text, since
/// only the catalog tells the two apart. It gives this for `VALUES` with a subquery.
struct InsertQuery {
  Name stream;
  std::vector<Name> columns;
  QueryPtr query;
};

struct Assignment {
  Name column;
  Expr value;
};

/// An `UPDATE`, or with no assignments, a `DELETE`.
struct Update {
  Name table;
  std::optional<Name> alias;
  std::vector<Assignment> assignments;
  std::optional<Expr> where;
};

struct CopyTo {
  TableSource source;
  FileName file;
};

struct CopyFrom {
  Name stream;
  FileName file;
};

/// `COPY … FROM STDIN`. Its options have PostgreSQL's names, and so have those of `CopyOut`.
struct CopyIn {
  Name stream;
  std::vector<Name> columns;
  std::vector<Option> options;
};

/// `COPY … TO STDOUT`.
struct CopyOut {
  TableSource source;
  std::vector<Option> options;
  /// For `COPY (SUBSCRIBE …)`: where that statement stands in the script.
  std::optional<Span> subscription{};
};

struct Summarize {
  TableSource source;
};

struct Select {
  QueryPtr query;
};

struct Explain {
  TableSource source;
  bool analyzes = false;
};

struct Subscribe {
  TableSource source;
};

struct AdvanceWatermark {
  Name stream;
  Expr to;
};

/// Checkpoints store these numbers.
enum class ObjectKind : uint8_t { stream, view, sink, aggregate, function };

struct Show {
  ObjectKind kind = ObjectKind::stream;
};

struct ShowFunctions {};

struct ShowCreate {
  Name name;
};

struct Describe {
  TableSource source;
};

struct Drop {
  ObjectKind kind = ObjectKind::stream;
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

struct Set {
  /// None lists the settings.
  std::optional<Option> setting;
};

/// One of PostgreSQL's settings is set, or with no value reset. With no name, all are reset.
struct SetForClient {
  Name name;
  std::optional<std::string> value;
  /// Whether it lasts only to the end of the transaction.
  bool is_local = false;
};

struct ShowSetting {
  Name name;
};

struct Transaction {
  /// `end` is a `commit` that says nothing outside a transaction, since it also closes a statement set.
  enum class Act : uint8_t { begin, commit, end, roll_back, save, release, roll_back_to, set_mode, set_default_mode };

  Act act = Act::begin;
  Name savepoint{};
  std::optional<bool> is_read_only{};
  /// Whether it asks for `REPEATABLE READ` or `SERIALIZABLE`.
  bool wants_snapshot = false;
};

/// `DEALLOCATE`, whose name is empty for `ALL`, or `DISCARD ALL`, which also resets the settings.
struct Deallocate {
  Name name;
  bool resets = false;
};

struct Checkpoint {};

struct Cancel {
  Name id;
};

struct Savepoint {
  Name path;
};

/// What must be found out about files before a statement can be bound.
struct FileUse {
  std::vector<FileName> files;
  /// Every name in the statement, in lower case, if it reads no column but by name.
  std::optional<std::set<std::string>> names;
  /// What stands before each `FOR SYSTEM_TIME AS OF`.
  std::vector<TableSource> looked_up;
};

struct Statement {
  std::variant<Select, CreateStream, CreateView, CreateSink, CreateAggregate, AlterStream, AlterSink, Insert, Explain,
               AdvanceWatermark, Show, ShowFunctions, ShowCreate, Describe, Drop, Set, Checkpoint, Cancel, Savepoint,
               Subscribe, CreateFunction, CreateTableAs, InsertQuery, Update, Summarize, CopyTo, CopyFrom, CopyIn,
               CopyOut, SetForClient, ShowSetting, Transaction, Deallocate>
      node;
  Span span;
  FileUse file_use{};
  /// From `$1` to the highest that it has.
  std::vector<std::shared_ptr<Parameter>> parameters{};
};

}  // namespace weir::ast

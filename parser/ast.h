#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "parser/ast_definition.h"
#include "parser/ast_query.h"

/// The abstract syntax tree: SQL as it was written, before any name is looked up. This file has `Statement`, which is
/// the root, and the statements that do not define an object.
namespace weir::ast {

struct Insert {
  Name stream;
  std::vector<Name> columns;
  std::vector<ValuesRow> rows;
};

/// `INSERT INTO s query`, where Weir itself stores `s`. The parser gives this only for `VALUES` with a subquery. For
/// any other query it gives a `CreateSink`, because only the catalog knows whether `s` is an outside table.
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

/// `COPY … FROM STDIN`. The options here and in `CopyOut` have PostgreSQL's names.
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
  /// Unset for a bare `SET`, which lists the settings.
  std::optional<Option> setting;
};

/// Sets one of PostgreSQL's settings. With no value, it resets the setting. With an empty name, it resets all of them.
struct SetForClient {
  Name name;
  std::optional<std::string> value;
  /// Whether the value lasts only until the transaction ends.
  bool is_local = false;
};

struct ShowSetting {
  Name name;
};

struct Transaction {
  /// `end` commits like `commit`, but gives no warning outside a transaction, because `END` also closes a statement
  /// set.
  enum class Act : uint8_t { begin, commit, end, roll_back, save, release, roll_back_to, set_mode, set_default_mode };

  Act act = Act::begin;
  Name savepoint{};
  std::optional<bool> is_read_only{};
  /// Whether the statement asks for `REPEATABLE READ` or `SERIALIZABLE`.
  bool wants_snapshot = false;
};

/// `DEALLOCATE` or `DISCARD ALL`. An empty name means all prepared statements. `DISCARD ALL` also resets the settings.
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

/// The files and tables that the engine must inspect before it can bind a statement.
struct FileUse {
  std::vector<FileName> files;
  /// Every name in the statement, in lower case. Unset if the statement can read columns that it does not name, as `*`
  /// does, or if it names no file.
  std::optional<std::set<std::string>> names;
  /// The table of each `FOR SYSTEM_TIME AS OF`.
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
  /// One entry for each number from `$1` to the highest that the statement uses.
  std::vector<std::shared_ptr<Parameter>> parameters{};
  /// The line of the script on which `span` begins.
  size_t line = 1;
};

}  // namespace weir::ast

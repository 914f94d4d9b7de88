#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "parser/ast_query.h"

/// The syntax tree of the `CREATE` and `ALTER` statements.
namespace weir::ast {

struct ColumnDefinition {
  Name name;
  /// The declared type, or the expression that computes the column.
  std::variant<SqlType, Expr> definition;
  bool not_null = false;
  /// Whether the column's type has a `TIMESTAMP` with more fraction digits than Weir keeps.
  bool loses_digits = false;
  /// For a `METADATA` column, the name of the metadata that it reads from the connector.
  std::optional<Name> metadata{};
};

struct Watermark {
  Name column;
  Expr expr;
};

/// The parser turns `PARTITIONED BY (a, b)` into this option, with the value `a;b`.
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
  /// Whether the statement says `TABLE` rather than `STREAM`.
  bool says_table = false;
};

/// `CREATE TABLE … AS` runs as a `CREATE TABLE` with the query's columns, followed by an `InsertQuery`.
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

/// The parser also gives this for `INSERT INTO table query`, which keeps the target's existing rows, and for
/// `INSERT OVERWRITE`, which deletes them.
struct CreateSink : Creation {
  TableSource source;
  /// For `INSERT INTO table query`, the table that supplies the sink's options and columns.
  std::optional<Name> table{};
  /// The column list of such an `INSERT`. Empty means all of the table's columns, in order.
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

}  // namespace weir::ast

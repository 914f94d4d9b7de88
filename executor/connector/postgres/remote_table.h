#pragma once

#include "executor/connector/postgres/connection.h"
#include "planner/postgres/types.h"

namespace weir::postgres {

/// A table's name as a user gives it.
struct TableName {
  /// Reads `'schema-name'` and `'table-name'`. The latter may start with a schema and a dot.
  TableName(const Options& options, const std::string& fallback);

  /// `sql` gives the name as SQL spells it. `sql_beside` does so for another table in the same schema.
  std::string sql() const { return sql_beside(name); }
  std::string sql_beside(const std::string& other) const {
    return (schema.empty() ? "" : quoted_name(schema) + '.') + quoted_name(other);
  }

  std::string schema;
  std::string name;
};

struct RemoteColumn {
  std::string name;
  int64_t number = 0;
  /// For a domain, the type and the modifier are those of its base type.
  Oid type = 0;
  int32_t modifier = -1;
  /// `spelling` is the type with its modifier, for messages. `bare_type` has no modifier, for casts.
  std::string spelling;
  std::string bare_type;
  bool is_not_null = false;
  bool has_default = false;
  bool is_generated = false;
};

/// What the catalogs say of a table.
struct RemoteTable {
  /// Returns nothing if there is no such table. If the exact name is not found, it is tried in lower case.
  static std::optional<RemoteTable> find(Connection& connection, const TableName& name);
  /// Like `find`, but throws an `Obstacle` if there is no such table.
  static RemoteTable get(Connection& connection, const TableName& name);

  const RemoteColumn* column(std::string_view name) const;
  /// Returns the column for each of the stream's `own_fields`. Throws an `Obstacle` if one is missing.
  std::vector<const RemoteColumn*> columns_for(const StreamDefinition& stream) const;
  /// Returns a `COPY` statement for these columns. With `only`, it leaves out the rows of tables that inherit from this
  /// one.
  std::string copy_sql(std::span<const RemoteColumn* const> wanted, bool only) const;

  int64_t oid = 0;
  /// The name with its schema, as SQL spells it.
  std::string sql;
  /// The value of `pg_class.relkind`.
  char kind = 'r';
  std::vector<RemoteColumn> columns{};
};

/// The fields of a stream that come from its table.
std::span<const Field> own_fields(const StreamDefinition& stream);

}  // namespace weir::postgres

#pragma once

#include "executor/connector/postgres/connection.h"
#include "planner/postgres/types.h"

namespace weir::postgres {

/// A table's name as a user gives it.
struct TableName {
  /// From `'table-name'`, which may start with a schema and a dot, and from `'schema-name'`.
  TableName(const Options& options, const std::string& fallback);

  /// As SQL spells it, or another table of its schema.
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
  /// Of a domain, these are of its base.
  Oid type = 0;
  int32_t modifier = -1;
  /// With its modifier, for people; and with none, for a cast.
  std::string spelling;
  std::string bare_type;
  bool is_not_null = false;
  bool has_default = false;
  bool is_generated = false;
};

/// What the catalogs say of a table.
struct RemoteTable {
  /// Nothing if there is none. As in SQL, a name also stands for that in lower case.
  static std::optional<RemoteTable> find(Connection& connection, const TableName& name);
  /// The same, but it throws an `Obstacle`.
  static RemoteTable get(Connection& connection, const TableName& name);

  const RemoteColumn* column(std::string_view name) const;
  /// Those for the first fields of a stream. Throws an `Obstacle` if one is missing.
  std::vector<const RemoteColumn*> columns_for(const StreamDefinition& stream) const;
  /// A `COPY` of those. With `only`, it leaves out the rows of tables that inherit from this one.
  std::string copy_sql(std::span<const RemoteColumn* const> wanted, bool only) const;

  int64_t oid = 0;
  /// With its schema, as SQL spells it.
  std::string sql;
  /// As in `pg_class`.
  char kind = 'r';
  std::vector<RemoteColumn> columns{};
};

/// The fields of a stream that come from its table.
std::span<const Field> own_fields(const StreamDefinition& stream);

}  // namespace weir::postgres

#pragma once

#include <array>

#include "executor/connector/clickhouse/session.h"
#include "executor/connector/sink.h"

namespace weir::clickhouse {

struct TableColumn {
  std::string name;
  std::string type;
  /// Whether the server works its values out, so that an insert cannot give them.
  bool is_computed = false;

  /// The type without spaces, `Nullable`, `LowCardinality` and a time zone.
  std::string bare_type() const;
  bool is_nullable() const { return type.find("Nullable(") != std::string::npos; }
};

/// The columns that a sink's table has beside the view's.
inline constexpr std::array<std::pair<const char*, const char*>, 3> own_columns{
    {{"_key", "String"}, {"_version", "UInt64"}, {"_deleted", "UInt8"}}};

/// A table as it is on the server, or as a sink would create it. That is a `ReplacingMergeTree` with the view's
/// columns, and then `_key`, `_version` and `_deleted`.
class TableLayout {
 public:
  /// `session` and `sink` must outlive the layout.
  TableLayout(Session& session, std::string name, const SinkDefinition& sink);

  const std::string& name() const { return name_; }
  bool exists() const;
  /// Reads an existing table's layout. Throws an `Obstacle` that names what does not fit. With `must_fit_every_row`,
  /// that includes a column which takes no NULL where the view may have one.
  void inspect(bool must_fit_every_row);
  /// Creates the table, or adds the columns that it lacks.
  void prepare();

  /// Returns null if the table lacks the column.
  const TableColumn* find(std::string_view column) const;
  /// The columns that are neither the view's nor the sink's own, and whose values an insert can give.
  std::vector<TableColumn> users_columns() const;
  /// Whether the sorting key has this column itself, and not just an expression of it.
  bool is_sorted_by(std::string_view column) const;

  Obstacle misfit(const std::string& reason,
                  std::string hint = "change the table, or choose another 'table-name'") const;
  Obstacle misfit_for_null(const std::string& column) const;

 private:
  std::string type_for(size_t column, bool is_current) const;
  std::vector<TableColumn> wanted_columns() const;
  bool can_hold(const TableColumn& stored, size_t column) const;
  void check_columns(bool must_fit_every_row) const;
  void check_key(const std::string& what, const std::string& expression) const;
  void create() const;

  Session& session_;
  std::string name_;
  const SinkDefinition& sink_;
  std::vector<TableColumn> columns_;
  std::vector<std::string> sorting_key_;
};

}  // namespace weir::clickhouse

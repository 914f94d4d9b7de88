#pragma once

#include "executor/connector/sqlite/database.h"
#include "executor/format/row_writer.h"
#include "planner/definitions.h"

namespace weir::sqlite {

/// A result as a SQLite table: its columns, its key and how values are stored.
class Table {
 public:
  Table(std::string name, const SinkDefinition& sink);

  const std::string& name() const { return name_; }

  /// Creates the table, or checks that it fits and adds the columns that it lacks. Returns whether it was whole.
  bool prepare(Database& database) const;

  void clear(Database& database) const;
  void apply(Database& database, const ChangeSource& changes) const;

 private:
  std::string definition_of(size_t column) const;
  std::vector<std::string> key_names() const;
  bool check_existing(Database& database) const;
  void check_key(Database& database, const std::vector<std::string>& primary_key) const;
  UserError misfit(const std::string& reason) const;
  void run(Statement& statement, const Batch& batch, Row row) const;

  std::string name_;
  const Shape& shape_;
  /// Columns of the schema.
  std::vector<size_t> key_;
  RowWriter writer_;
};

}  // namespace weir::sqlite

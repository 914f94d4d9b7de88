#pragma once

#include "executor/connector/sink.h"
#include "executor/connector/sqlite/database.h"
#include "executor/format/row_writer.h"
#include "planner/definitions.h"

namespace weir::sqlite {

bool has_table(Database& database, std::string_view name);

/// A result as a SQLite table: its columns, its key and how values are stored.
class Table {
 public:
  Table(std::string name, const SinkDefinition& sink);

  const std::string& name() const { return name_; }

  /// Creates the table, or checks that it fits and adds the columns that it lacks. Returns whether it was whole.
  /// One that does not fit is refused, unless it `may_be_remade`.
  bool prepare(Database& database, bool may_be_remade) const;

  /// Deletes the rows that are not spared. Returns the time until which rows are not to be written again, if any.
  std::optional<Instant> clear(Database& database, const Rebuild& rebuild) const;
  /// Leaves out the rows whose time is not after `spared_until`.
  void apply(Database& database, const ChangeSource& changes, std::optional<Instant> spared_until) const;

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
  /// A leaf that is a column of its own.
  std::optional<size_t> time_;
  RowWriter writer_;
};

}  // namespace weir::sqlite

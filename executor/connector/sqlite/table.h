#pragma once

#include "executor/connector/sqlite/stored_values.h"
#include "executor/connector/sqlite/table_fit.h"

namespace weir::sqlite {

/// A view as a SQLite table. It never drops the table, and never touches a column that the view lacks.
class Table {
 public:
  /// `sink` must outlive it.
  Table(std::string name, const SinkDefinition& sink);

  const std::string& name() const { return name_; }

  /// Looks at an existing table, and returns the view's columns that it lacks. See `check_fit`.
  const std::vector<size_t>& inspect(Database& database, bool must_fit_every_row);
  /// Creates the table, or adds the columns that it lacks.
  void prepare(Database& database);
  bool is_empty(Database& database) const;

  /// With `deletes`, it deletes the rows that the visit picks.
  void visit_rows(Database& database, const RowVisit& rows, bool deletes);
  void apply(Database& database, const ChangeSource& changes);

  /// A view with just one row has no key, so that row is identified by its row id. The id is 0 while the row is not in
  /// the table. If the id is unset, the table's first row is taken to be the view's.
  std::optional<int64_t> only_row_id;

 private:
  bool has_one_row() const { return sink_.shape.full_key().empty(); }
  std::string definition_of(size_t column) const;
  std::string key_condition() const;
  void find_only_row(Database& database);
  bool run(Statement& statement, const Batch& batch, Row row, bool stores);

  std::string name_;
  const SinkDefinition& sink_;
  const Schema& schema_;
  StoredValues values_;
  TableFit fit_;
};

}  // namespace weir::sqlite

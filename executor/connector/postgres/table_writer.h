#pragma once

#include "executor/connector/postgres/remote_table.h"
#include "executor/format/postgres/copy_text.h"
#include "executor/format/postgres/value_writer.h"

namespace weir::postgres {

/// Spells a view's rows as they are read back from its table. Threads can share it.
class SpeltRows {
 public:
  explicit SpeltRows(const SinkDefinition& sink) : sink_(sink), values_(sink.shape.schema, {}) {}

  void operator()(const Batch& batch, Row row, StoredRow& spelt) const;

 private:
  const SinkDefinition& sink_;
  ValueWriter values_;
};

/// Reads the rows of a sink's table. With `deletes`, it deletes those that the visit picks.
void visit_rows(Connection& connection, const RemoteTable& table, const SinkDefinition& sink, const RowVisit& rows,
                bool deletes);

/// Applies changes to a table that has all of the sink's columns, inside the caller's transaction. It sends many rows
/// at once, as an array for each column.
class TableWriter {
 public:
  /// For a view with just one row, `only_row` identifies that row in the table by its values. The writer keeps it up to
  /// date.
  TableWriter(Connection& connection, const RemoteTable& table, const SinkDefinition& sink, std::string& only_row);

  /// Throws an `Obstacle` if a trigger or a rule keeps a change from taking effect.
  void apply(const ChangeSource& changes);

 private:
  using Values = std::vector<std::optional<std::string>>;

  void add(const Batch& batch, Row row, bool is_erased);
  void flush();
  std::vector<std::string> arrays_of(std::span<const Values* const> rows) const;
  std::string matching(std::span<const size_t> columns, bool has_nulls) const;
  /// Counts the changes in the arrays, called `c`, for which the table has a row `t` that meets the condition.
  size_t count_found(const std::string& condition, const std::vector<std::string>& parameters);
  void append(const std::vector<std::string>& arrays, size_t rows);
  void write_keyed(bool erases, bool has_nulls);
  std::string matching_only_row(size_t parameter) const;
  bool has_only_row();
  void erase_only_row();
  void write_only_row(const Values& values);

  Connection& connection_;
  const RemoteTable& table_;
  const SinkDefinition& sink_;
  std::string& only_row_;
  SpeltRows speller_;
  bool has_triggers_;
  /// For each column: its name in the table, and its value in `changes_sql_`.
  std::vector<std::string> names_;
  std::vector<std::string> casts_;
  std::string changes_sql_;
  std::string settings_sql_;
  std::string same_values_sql_;
  std::string insert_sql_;

  struct Change {
    Values values;
    bool is_erased = false;
  };
  /// The last change of each key, in the order in which the keys first came.
  std::vector<Change> changes_;
  std::unordered_map<std::string, size_t> by_key_;
  size_t bytes_ = 0;
};

}  // namespace weir::postgres

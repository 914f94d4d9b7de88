#pragma once

#include "executor/connector/clickhouse/session.h"
#include "executor/connector/row_key.h"

namespace weir::clickhouse {

/// A result as a `ReplacingMergeTree`: the result's columns, and then `_key`, `_version` and `_deleted`.
class Table {
 public:
  /// Both must outlive it.
  Table(Session& session, std::string name, const SinkDefinition& sink);

  const std::string& name() const { return name_; }
  bool exists() const;

  /// Creates it, or checks that it fits and adds the columns that it lacks. `before_change` is called before anything
  /// is changed. One that does not fit is refused, unless it `may_be_remade`.
  void prepare(bool may_be_remade, const std::function<void()>& before_change);
  uint64_t greatest_version() const;

  /// The start of an `INSERT`, to which rows are appended.
  std::string insertion() const;
  void append_row(std::string& out, const Batch& batch, Row row, uint64_t version, bool is_deleted) const;

  /// Marks the rows that are older than `first_kept` and not spared as deleted, under `version`.
  void delete_older(uint64_t first_kept, uint64_t version, const Rebuild& rebuild) const;

 private:
  struct Column {
    std::string name;
    std::string type;
  };

  std::string type_for(size_t column, bool is_current) const;
  std::vector<Column> wanted_columns() const;
  std::vector<Column> present_columns() const;
  std::optional<std::string> misfit() const;
  std::optional<std::string> misfit_of_key(const std::string& sorting_key) const;
  bool can_hold(const std::string& type, size_t column) const;
  void create() const;
  void append_value(std::string& out, const Batch& batch, Row row, size_t column) const;
  std::string time_text(int64_t micros, size_t column) const;

  Session& session_;
  std::string name_;
  const SinkDefinition& sink_;
  RowKey key_;
  RowWriter writer_;
  /// Of the result's columns, as the table has them.
  std::vector<std::string> types_;
};

}  // namespace weir::clickhouse

#pragma once

#include "executor/connector/clickhouse/table_reader.h"

namespace weir::clickhouse {

/// Collects versions of rows, and inserts them into a sink's table. For one write.
class TableWriter {
 public:
  /// The arguments must outlive the writer, and the table must have been prepared.
  TableWriter(Session& session, const TableLayout& layout, const SinkDefinition& sink);

  /// Marks the rows that `rows` picks as deleted, under `version`. Returns whether it picked any.
  bool sweep(const RowVisit& rows, const std::string& stored_suffix, uint64_t version);
  void add(const Batch& batch, Row row, const std::string& key_suffix, uint64_t version, bool is_deleted);
  void flush();

 private:
  /// A row that waits for its insert.
  struct Waiting {
    std::string key;
    std::string line;
  };

  void append_value(std::string& out, const Batch& batch, Row row, size_t column) const;
  void append_time(std::string& out, int64_t micros, size_t column) const;
  void check_range(int64_t value, size_t column) const;
  std::string condition_for(std::span<const Waiting> rows) const;
  std::map<std::string, std::string> users_values() const;
  void insert(std::span<const TableColumn> columns, std::span<const std::string> lines);

  Session& session_;
  const TableLayout& layout_;
  const SinkDefinition& sink_;
  RowKey key_;
  RowWriter writer_;
  /// The view's columns as the table has them, and then the sink's own.
  std::vector<TableColumn> columns_;
  /// For each of the view's columns, the range of days or microseconds that the table can hold. It is unset for columns
  /// of other types.
  std::vector<std::optional<std::pair<int64_t, int64_t>>> ranges_;
  std::vector<TableColumn> users_columns_;
  std::vector<Waiting> waiting_;
  size_t waiting_bytes_ = 0;
};

}  // namespace weir::clickhouse

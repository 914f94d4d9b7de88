#pragma once

#include "executor/connector/clickhouse/table_layout.h"
#include "executor/connector/row_key.h"

namespace weir::clickhouse {

/// Reads the rows of a sink's table that are not deleted, as they would be spelt by `RowKey`.
class TableReader {
 public:
  /// Is called with a row, and with its values in the `copied` columns as an insert would write them.
  using Visitor = std::function<void(const StoredRow& row, std::string_view copied)>;

  /// The arguments must outlive the reader.
  TableReader(Session& session, const TableLayout& layout, const SinkDefinition& sink)
      : session_(session), layout_(layout), sink_(sink), key_(sink, {}) {}

  bool is_empty() const;
  /// The view's columns must come first among `columns`. The keys that it gives still have their suffixes.
  void read(const Schema& columns, std::span<const TableColumn> copied, const std::string& condition,
            const Visitor& visit) const;

 private:
  std::string live_rows(const std::string& condition) const;
  std::string selected(const Field& column) const;

  Session& session_;
  const TableLayout& layout_;
  const SinkDefinition& sink_;
  RowKey key_;
};

}  // namespace weir::clickhouse

#pragma once

#include <unordered_set>

#include "executor/connector/postgres/followed_columns.h"
#include "executor/connector/postgres/table_copy.h"

namespace weir::postgres {

/// Gives the rows of a table as they are in a connection's transaction, and then a deletion for each stored row that is
/// not among them.
class Snapshot {
 public:
  /// The arguments must outlive the snapshot.
  Snapshot(Connection& connection, const RemoteTable& table, const StreamDefinition& stream,
           const FollowedColumns& columns, const StoredRows& stored)
      : columns_(columns),
        stored_(stored),
        has_stored_rows_(stored(std::nullopt)().has_value()),
        copy_(connection, table, stream, columns.schema(), true) {}

  /// Returns nothing at the end.
  std::optional<DecodedRows> read(TaskRunner& runner) {
    std::optional<DecodedRows> rows = copy_.read(runner);
    if (!rows) return has_stored_rows_ ? next_deletions() : std::nullopt;
    for (const DecodedBatch& decoded : has_stored_rows_ ? std::span(rows->batches) : std::span<DecodedBatch>{}) {
      for (const Row row : decoded.batch.rows()) seen_.insert(columns_.key_of(decoded.batch, row, false));
    }
    return rows;
  }

  size_t bytes() const { return copy_.bytes(); }

 private:
  std::optional<DecodedRows> next_deletions() {
    if (!next_stored_) next_stored_ = stored_(std::nullopt);
    const std::optional<Batch> batch = next_stored_();
    if (!batch) return std::nullopt;
    CellRows rows(columns_.schema(), columns_.fields());
    for (const Row row : batch->rows()) {
      if (!seen_.contains(columns_.key_of(*batch, row, true)))
        columns_.add_deletion(rows, columns_.values_of(*batch, row), 0);
    }
    return rows.rows().finish();
  }

  const FollowedColumns& columns_;
  const StoredRows& stored_;
  bool has_stored_rows_;
  TableCopy copy_;
  std::unordered_set<std::string> seen_;
  std::function<std::optional<Batch>()> next_stored_;
};

}  // namespace weir::postgres

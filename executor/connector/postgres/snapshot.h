#pragma once

#include <unordered_set>

#include "executor/connector/postgres/followed_columns.h"
#include "executor/connector/postgres/table_copy.h"
#include "executor/connector/postgres/unique_key.h"

namespace weir::postgres {

/// Gives the rows of a table as they are in a connection's transaction, and then a deletion for each stored row that is
/// not among them.
class Snapshot {
 public:
  /// The arguments must outlive the snapshot.
  Snapshot(Connection& connection, const RemoteTable& table, const StreamDefinition& stream,
           const FollowedColumns& columns, const StoredRows& stored, KeyRisk risk)
      : table_(table),
        columns_(columns),
        stored_(stored),
        has_stored_rows_(stored({})().has_value()),
        notes_keys_(has_stored_rows_ || risk != KeyRisk::none),
        copy_(connection, table, stream, columns.schema(), true) {}

  /// Returns nothing at the end. Throws a `RepeatedKey` if two rows have one key.
  std::optional<DecodedRows> read(TaskRunner& runner) {
    std::optional<DecodedRows> rows = copy_.read(runner);
    if (!rows) return has_stored_rows_ ? next_deletions() : std::nullopt;
    if (!notes_keys_) return rows;
    for (const DecodedBatch& decoded : rows->batches) {
      for (const Row row : decoded.batch.rows()) {
        if (!seen_.insert(columns_.key_of(decoded.batch, row, false)).second && !columns_.lacks_key(decoded.batch, row))
          throw RepeatedKey(table_, columns_.spell_key(decoded.batch, row));
      }
    }
    return rows;
  }

  size_t bytes() const { return copy_.bytes(); }

 private:
  std::optional<DecodedRows> next_deletions() {
    if (!next_stored_) next_stored_ = stored_({});
    const std::optional<Batch> batch = next_stored_();
    if (!batch) return std::nullopt;
    CellRows rows(columns_.schema(), columns_.fields());
    for (const Row row : batch->rows()) {
      if (!seen_.contains(columns_.key_of(*batch, row, true)))
        columns_.add_deletion(rows, columns_.values_of(*batch, row), 0);
    }
    return rows.rows().finish();
  }

  const RemoteTable& table_;
  const FollowedColumns& columns_;
  const StoredRows& stored_;
  bool has_stored_rows_;
  bool notes_keys_;
  TableCopy copy_;
  std::unordered_set<std::string> seen_;
  std::function<std::optional<Batch>()> next_stored_;
};

}  // namespace weir::postgres

#pragma once

#include "executor/result/result_table.h"

namespace weir {

/// The rows of a table with a `PRIMARY KEY`, kept beside its log. With them the older log can be trimmed, and a query
/// reads only the present rows. For the apply thread.
class KeyedTable {
 public:
  KeyedTable(const StateHome& home, const std::shared_ptr<WorkQueue>& owner);

  /// Applies an update that has been logged. The log is retained from `log_begin` on.
  void add(const StreamUpdate& update, LogPosition position, const StreamDefinition& table, LogPosition log_begin);
  /// Call this when the oldest update in the log is trimmed. It keeps that update's rows where lookups still need them.
  void trim(const StreamUpdate& update, LogPosition position, const StreamDefinition& table);
  /// Versions that were replaced at or before this position may have been discarded.
  LogPosition discarded_until() const { return discarded_until_; }

  /// The present rows, as rows of the table's stream. They are read as `RowStore::snapshot` says.
  ResultTable::RowSource present_rows(const StreamDefinition& table, size_t batch_rows, SnapshotRequest request);
  /// Like `present_rows`, but gives the rows that the table had before `log_begin`, each with its position.
  ResultTable::RowSource base_rows(const StreamDefinition& table, size_t batch_rows, const SnapshotRequest& request,
                                   LogPosition log_begin);

  std::vector<StateSpace*> state() { return {&present_.state(), &replaced_.state()}; }
  void save(ByteWriter& out) const { out.fixed(discarded_until_); }
  void restore(ByteReader& in);

 private:
  /// Where in the stream a row came.
  struct Version {
    LogPosition position{};
    uint64_t number = 0;
  };

  void put(RowStore& rows, std::string_view key, std::string_view values, Version version);
  ResultTable::RowSource rows_of(EntryCursor entries, const StreamDefinition& table, size_t batch_rows,
                                 size_t page_bytes) const;

  StateLayout layout_{.key_bytes = 20, .last_blob_room = 32};
  FieldSlot<Version> version_ = layout_.add_field<Version>();
  BlobSlot values_ = layout_.add_blob();
  RowStore present_;
  /// The rows from before the retained log that a row in it has replaced or deleted.
  RowStore replaced_;
  LogPosition discarded_until_{};
};

}  // namespace weir

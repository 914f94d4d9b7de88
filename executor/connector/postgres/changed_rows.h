#pragma once

#include "executor/connector/postgres/followed_columns.h"
#include "executor/connector/postgres/slot.h"
#include "executor/format/postgres/big_endian.h"

namespace weir::postgres {

/// Turns the messages of `pgoutput` into the rows of a keyed table. For one thread.
class ChangedRows {
 public:
  /// The arguments must outlive this object.
  ChangedRows(const FollowedColumns& columns, const RemoteTable& table, const StoredRows& stored);

  /// Throws a UserError if the table no longer has the columns that it had.
  void add(std::string_view message);

  bool is_in_transaction() const { return is_in_transaction_; }
  /// Where the last whole transaction ended, or 0 before the first.
  Lsn end() const { return end_; }
  /// The size of the changes since the last `take`.
  size_t bytes() const { return bytes_; }
  DecodedRows take();
  /// Call this when all rows from `take` have been stored in the table.
  void note_stored();

 private:
  using Values = FollowedColumns::Values;

  /// PostgreSQL leaves out a large value that an update has not changed.
  struct Tuple {
    Values values;
    std::vector<size_t> left_out;
  };

  void read_relation(FieldReader in);
  Tuple read_tuple(FieldReader& in) const;
  std::string key_text(const Values& values) const;
  bool fill_in(Tuple& row, const std::optional<Tuple>& old, bool is_whole);
  void add_change(char kind, FieldReader in);
  void add_truncation(FieldReader in);

  const FollowedColumns& columns_;
  const RemoteTable& table_;
  const StoredRows& stored_;
  /// For each column of a message, its field.
  std::vector<std::optional<size_t>> fields_;
  std::optional<CellRows> rows_;
  /// The rows that are not yet in the table, by their keys.
  std::unordered_map<std::string, Values> recent_;
  size_t bytes_ = 0;
  size_t count_ = 0;
  bool is_in_transaction_ = false;
  Lsn end_ = 0;
};

}  // namespace weir::postgres

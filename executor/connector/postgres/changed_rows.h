#pragma once

#include "executor/connector/postgres/followed_columns.h"
#include "executor/connector/postgres/slot.h"
#include "executor/connector/postgres/unique_key.h"
#include "executor/format/postgres/big_endian.h"

namespace weir::postgres {

/// Turns the messages of `pgoutput` into the rows of a keyed table. For one thread.
class ChangedRows {
 public:
  /// The arguments must outlive this object.
  ChangedRows(const FollowedColumns& columns, const RemoteTable& table, const StoredRows& stored, KeyRisk risk);

  /// Throws a UserError if the table no longer has the columns that it had. May throw a `RepeatedKey`.
  void add(std::string_view message);

  bool is_in_transaction() const { return is_in_transaction_; }
  /// Where the last whole transaction ended, or 0 before the first.
  Lsn end() const { return end_; }
  /// The size of the changes since the last `take`.
  size_t bytes() const { return bytes_; }
  /// Between transactions, it throws a `RepeatedKey` if the changes have left a key with several rows.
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

  /// The rows that have one key now. A key that PostgreSQL checks late, or not at all, can have several rows in the
  /// middle of a transaction.
  struct KeyRows {
    /// Those that are not yet in the table, oldest first.
    std::vector<Values> added;
    /// Whether a change has removed the row that the table had stored under the key.
    bool has_lost_stored = false;
  };

  void read_relation(FieldReader in);
  Tuple read_tuple(FieldReader& in) const;
  std::string key_text(const Values& values) const;
  bool has_more_than_key(const Values& values) const;
  std::optional<Values> stored_row(const KeyRows& rows, const Values& key) const;
  std::optional<Values> present_row(const Values& key);
  bool fill_in(Tuple& row, const std::optional<Tuple>& old);
  bool may_repeat_stored_key(const KeyRows& rows) const;
  void check_keys_are_unique() const;
  void remove(const Values& old, bool may_share_key);
  void write_present_row(const Values& key);
  void add_change(char kind, FieldReader in);
  void add_truncation(FieldReader in);

  const FollowedColumns& columns_;
  const RemoteTable& table_;
  const StoredRows& stored_;
  KeyRisk risk_;
  /// For each column of a message, its field.
  std::vector<std::optional<size_t>> fields_;
  std::optional<CellRows> rows_;
  /// These two tell what the changes that are not yet in the table have done.
  std::unordered_map<std::string, KeyRows> recent_;
  bool is_truncated_ = false;
  /// Rows that were added, and then removed by a change that names only their key. No stored row may have such a key,
  /// because that change could have meant either row.
  std::vector<Values> removed_new_rows_;
  size_t bytes_ = 0;
  size_t count_ = 0;
  bool is_in_transaction_ = false;
  Lsn end_ = 0;
};

}  // namespace weir::postgres

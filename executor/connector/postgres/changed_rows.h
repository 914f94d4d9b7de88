#pragma once

#include "executor/connector/postgres/slot.h"
#include "executor/connector/source.h"
#include "executor/format/postgres/big_endian.h"
#include "executor/format/postgres/cell_rows.h"
#include "executor/format/postgres/value_writer.h"

namespace weir::postgres {

/// The columns of a keyed table that has no source but a table of PostgreSQL's.
class FollowedColumns {
 public:
  using Values = std::vector<std::optional<std::string>>;

  /// Both must outlive it.
  FollowedColumns(const StreamDefinition& stream, const InputSchema& schema);

  const InputSchema& schema() const { return schema_; }
  /// Those that PostgreSQL gives, and then `_op`.
  const std::vector<size_t>& fields() const { return fields_; }
  const std::vector<size_t>& key() const { return key_; }

  /// Equal for equal keys. The row is of the stream's input, or with `is_stored` of its table.
  std::string key_of(const Batch& batch, Row row, bool is_stored) const;
  /// A stored row, as text.
  Values values_of(Batch batch, Row row) const;
  /// The stored row that has the key of these values, if there is one.
  std::optional<Values> find(const StoredRows& stored, const Values& values) const;
  /// Adds a row that deletes the one with the key of these values.
  void add_deletion(CellRows& rows, const Values& values, size_t line) const;

 private:
  const StreamDefinition& stream_;
  InputSchema schema_;
  std::vector<size_t> fields_;
  std::vector<size_t> key_;
  /// For each field, its column in the table, and its first leaf in the input.
  std::vector<size_t> columns_;
  std::vector<size_t> leaves_;
  ValueWriter writer_;
};

/// Turns the messages of `pgoutput` into the rows of a keyed table. For one thread.
class ChangedRows {
 public:
  /// All must outlive it.
  ChangedRows(const FollowedColumns& columns, const RemoteTable& table, const StoredRows& stored);

  /// Throws a UserError if the table no longer has the columns that it had.
  void add(std::string_view message);

  bool is_in_transaction() const { return is_in_transaction_; }
  /// Where the last whole transaction ended, or 0 before the first.
  Lsn end() const { return end_; }
  /// Of the messages since the last `take`.
  size_t bytes() const { return bytes_; }
  DecodedRows take();
  /// All that was taken is in the table now.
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

#pragma once

#include "executor/connector/source.h"
#include "executor/format/postgres/cell_rows.h"
#include "executor/format/postgres/value_writer.h"
#include "planner/catalog/definitions.h"

namespace weir::postgres {

/// The columns of a keyed table that follows a PostgreSQL table.
class FollowedColumns {
 public:
  using Values = std::vector<std::optional<std::string>>;

  /// `stream` must outlive this object.
  FollowedColumns(const StreamDefinition& stream, const InputSchema& schema);

  const InputSchema& schema() const { return schema_; }
  /// The fields that PostgreSQL gives, and then `_op`.
  const std::vector<size_t>& fields() const { return fields_; }
  const std::vector<size_t>& key() const { return key_; }

  /// Returns bytes that are equal for equal keys. The row is one of the stream's input, or with `is_stored` one of its
  /// table.
  std::string key_of(const Batch& batch, Row row, bool is_stored) const;
  /// Returns the same bytes for the key of these values, or nothing if that key does not fit its columns.
  std::optional<std::string> key_of(const Values& values) const;
  /// Returns true if a row of the stream's input has NULL in its key. Such a row is rejected when it is stored.
  bool lacks_key(const Batch& batch, Row row) const;
  /// Spells the key of these values for a message.
  std::string spell_key(const Values& values) const;
  /// Spells the key of a row of the stream's input for a message.
  std::string spell_key(const Batch& batch, Row row) const;
  /// A stored row, as text.
  Values values_of(Batch batch, Row row) const;
  /// Returns a stored row that has the key of one of the `wanted` rows, if there is any.
  std::optional<Values> find(const StoredRows& stored, std::span<const Values* const> wanted) const;
  /// Adds a row that deletes the one with the key of these values.
  void add_deletion(CellRows& rows, const Values& values, size_t line) const;

 private:
  DecodedRows decode_keys(std::span<const Values* const> rows) const;

  const StreamDefinition& stream_;
  InputSchema schema_;
  std::vector<size_t> fields_;
  std::vector<size_t> key_;
  /// For each field, its column in the table, and its first leaf in the input.
  std::vector<size_t> columns_;
  std::vector<size_t> leaves_;
  ValueWriter writer_;
};

/// Returns the cells of an input row: `values`, and then `op` for the column `_op`. They refer into the arguments.
Cells with_op(const FollowedColumns::Values& values, std::optional<std::string_view> op);

}  // namespace weir::postgres

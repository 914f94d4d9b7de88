#pragma once

#include "executor/connector/sink.h"
#include "executor/connector/sqlite/database.h"
#include "executor/format/row_writer.h"

namespace weir::sqlite {

/// A double holds any decimal of this many digits.
inline constexpr int exact_digits = 15;

/// How the values of a sink's rows are stored in SQLite. For one thread.
class StoredValues {
 public:
  /// `sink` must outlive it.
  explicit StoredValues(const SinkDefinition& sink) : sink_(sink), writer_(sink.shape.schema, {}) {}

  /// Any text in the result is valid until the next call.
  Stored of(const Batch& batch, Row row, size_t column);
  /// A `RowSpeller`.
  void operator()(const Batch& batch, Row row, StoredRow& spelt);

  /// Spells a value of `type` as text that is the same whatever a column's affinity has converted the value to.
  static std::optional<std::string> cell_of(const Stored& value, const SqlType& type);
  /// The key does not depend on the order of the view's columns.
  std::string key_of(const std::vector<std::optional<std::string>>& cells) const;

 private:
  Stored of_decimal(Decimal value);

  const SinkDefinition& sink_;
  RowWriter writer_;
  std::string text_;
};

}  // namespace weir::sqlite

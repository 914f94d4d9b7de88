#pragma once

#include <optional>
#include <string>

#include "executor/connector/sink.h"
#include "executor/format/row_writer.h"

namespace weir {

/// Spells the key of a sink's rows as text that differs for any two keys: the values with colons between them. NULL is
/// `\N`. A backslash stands before each backslash, and before each colon of a string that is not the last value. Rows
/// that show no key have that of the wire.
class RowKey {
 public:
  /// `sink` must outlive it.
  RowKey(const SinkDefinition& sink, const TimeZone& zone) : sink_(sink), writer_(sink.shape.schema, zone) {}

  /// For a row of a `ChangeSet`. A `SinkPosition::key_suffix` is for the caller to add.
  void append(std::string& out, const Batch& batch, Row row) const;
  /// The same for a row that shows its key, from the cells that `spell` gives.
  std::string of_cells(const std::vector<std::optional<std::string>>& cells) const;
  /// A `RowSpeller` for a target that stores these keys, and values as they are printed.
  void operator()(const Batch& batch, Row row, StoredRow& spelt) const;

 private:
  void append_part(std::string& out, size_t column, std::optional<std::string_view> value) const;

  const SinkDefinition& sink_;
  RowWriter writer_;
};

/// Takes the suffix off a stored key, if it has it. A key with no suffix, or another, then equals none of the sink's.
std::string without_suffix(const std::string& key, const std::string& suffix);

/// The column of `SinkDefinition::time`, if that is one of its own.
std::optional<size_t> time_column(const SinkDefinition& sink);

}  // namespace weir

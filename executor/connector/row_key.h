#pragma once

#include <optional>
#include <string>

#include "executor/connector/sink.h"
#include "executor/format/row_writer.h"

namespace weir {

/// Spells the key of a sink's rows as text that differs for any two keys. The text is the values with colons between
/// them, and NULL is `\N`. A backslash escapes each backslash, and each colon of a string that is not the last value. A
/// row whose columns do not show its key gets the key that subscribers are sent.
class RowKey {
 public:
  /// `sink` must outlive it.
  RowKey(const SinkDefinition& sink, const TimeZone& zone) : sink_(sink), writer_(sink.shape.schema, zone) {}

  /// Appends the key of a row of a `ChangeSet`. The caller must add any `SinkPosition::key_suffix`.
  void append(std::string& out, const Batch& batch, Row row) const;
  /// Returns the same key from the cells that `operator()` gives. The row's columns must show its key.
  std::string of_cells(const std::vector<std::optional<std::string>>& cells) const;
  /// A `RowSpeller` for a target that stores these keys, and values as they are printed.
  void operator()(const Batch& batch, Row row, StoredRow& spelt) const;

 private:
  void append_part(std::string& out, size_t column, std::optional<std::string_view> value) const;

  const SinkDefinition& sink_;
  RowWriter writer_;
};

/// Takes the suffix off a stored key. A key that lacks the suffix is changed so that it equals none of the sink's keys.
std::string without_suffix(const std::string& key, const std::string& suffix);

/// Returns the column that holds `SinkDefinition::time`, or nothing if the sink does not write that column.
std::optional<size_t> time_column(const SinkDefinition& sink);

}  // namespace weir

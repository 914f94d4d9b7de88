#pragma once

#include "executor/connector/sink.h"
#include "executor/format/row_writer.h"
#include "planner/definitions.h"

namespace weir {

/// Spells the key of a sink's rows as text that differs for any two keys: the values with colons between them. NULL is
/// `\N`. A backslash stands before each backslash, and before each colon of a string that is not the last value. Rows
/// that show no key have that of the wire.
class RowKey {
 public:
  /// `sink` must outlive it.
  RowKey(const SinkDefinition& sink, const TimeZone& zone) : sink_(sink), writer_(sink.shape.schema, zone) {}

  /// For a row of a `ChangeSet`.
  void append(std::string& out, const Batch& batch, Row row) const;

 private:
  const SinkDefinition& sink_;
  RowWriter writer_;
};

/// The column of `SinkDefinition::time`, if that is one of its own.
std::optional<size_t> time_column(const SinkDefinition& sink);

/// Whether a row outside with this time stays as it is.
inline bool is_spared(const Rebuild& rebuild, std::optional<Instant> time) {
  return rebuild.spares_until && time && *time <= *rebuild.spares_until;
}

}  // namespace weir

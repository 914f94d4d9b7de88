#pragma once

#include "executor/format/avro/avro_schema.h"
#include "executor/format/decoded_rows.h"

namespace weir {

/// A fast path for records whose fields are all scalars of the usual kinds. What it declines goes to `AvroDecoder`.
class FlatRecords {
 public:
  /// `wanted` goes by the record's leaves.
  FlatRecords(const AvroType& record, const std::vector<bool>& wanted, const InputSchema& schema);

  /// Decodes the first record of `bytes` into one row of `leaves`, and returns its size. Zero means that it declines.
  size_t take(std::string_view bytes, Column* const* leaves, Row row) const;

 private:
  enum class Way : uint8_t { skip_number, skip_bytes, number, decimal, text, float64, boolean };

  struct Part {
    Way way = Way::skip_number;
    bool is_optional = false;
    /// The byte that stands before a value of an optional field.
    char value_branch = 0;
    /// A number must lie between these, and is then multiplied.
    int64_t least = INT64_MIN;
    int64_t most = INT64_MAX;
    int64_t factor = 1;
  };

  static std::optional<Part> part_for(const AvroType& type, bool is_wanted, const InputSchema& schema);
  static const char* take_value(const Part& part, const char* at, const char* end, Column* leaf, Row row);

  /// Empty if it declines all records.
  std::vector<Part> parts_;
};

}  // namespace weir

#pragma once

#include "executor/format/row_writer.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// Spells some columns of a sink's rows in the format that an option names.
class RowFormat {
 public:
  /// Without `columns`, it writes all columns. Throws a UserError if the format is unknown or cannot hold them.
  RowFormat(const SinkDefinition& sink, std::string_view option, FormatKind fallback,
            const std::optional<std::vector<size_t>>& columns = {});

  FormatKind format() const { return format_; }
  std::string csv_header() const { return writer_.csv_header(); }
  /// Empty unless the format is Avro, whose rows are spelt without the id of their schema.
  const std::string& avro_schema() const { return avro_schema_; }

  /// Appends one row, with no line end.
  void append(std::string& out, const Batch& batch, Row row);

 private:
  FormatKind format_;
  std::vector<size_t> leaves_;
  Schema columns_;
  std::string avro_schema_;
  RowWriter writer_;
  Batch chosen_;
};

}  // namespace weir

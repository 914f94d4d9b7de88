#pragma once

#include "executor/format/row_writer.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// Spells some columns of a sink's rows in the format that an option names.
class RowFormat {
 public:
  /// With no `columns`, all of them. Throws a UserError if the format is unknown or cannot hold them.
  RowFormat(const SinkDefinition& sink, std::string_view option, TextFormat fallback,
            const std::optional<std::vector<size_t>>& columns = {});

  TextFormat format() const { return format_; }
  std::string csv_header() const { return writer_.csv_header(); }

  /// With no line end.
  void append(std::string& out, const Batch& batch, Row row);

 private:
  TextFormat format_;
  std::vector<size_t> leaves_;
  RowWriter writer_;
  Batch chosen_;
};

}  // namespace weir

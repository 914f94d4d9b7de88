#include "executor/connector/row_format.h"

#include "executor/format/avro/avro_encoder.h"

namespace weir {
namespace {

Schema schema_of(const Shape& shape, const std::optional<std::vector<size_t>>& columns) {
  if (!columns) return shape.schema;
  Schema schema;
  for (const size_t column : *columns) schema.push_back(shape.schema[column]);
  return schema;
}

}  // namespace

RowFormat::RowFormat(const SinkDefinition& sink, std::string_view option, FormatKind fallback,
                     const std::optional<std::vector<size_t>>& columns)
    : format_(bind_format(sink.options, option, fallback)),
      columns_(schema_of(sink.shape, columns)),
      writer_(columns_, sink.zone) {
  if (is_typed(format_) || format_ > FormatKind::avro_confluent)
    throw sink.options.error(option, fmt::format("this sink cannot write the format '{}'", to_string(format_)),
                             "it writes 'json', 'csv' and 'raw', and for Kafka 'avro-confluent'");
  if (format_ == FormatKind::avro_confluent) avro_schema_ = avro_schema_for(columns_);
  if (format_ == FormatKind::raw && columns_.size() != 1)
    throw sink.options.error(option, "the format 'raw' holds one column");
  for (const size_t column : columns.value_or(std::vector<size_t>{})) {
    for (size_t part = 0; part < leaf_count(sink.shape.schema[column].type); ++part)
      leaves_.push_back(sink.shape.offsets[column] + part);
  }
  chosen_.columns.resize(leaves_.size());
}

void RowFormat::append(std::string& out, const Batch& batch, Row row) {
  for (size_t i = 0; i < leaves_.size(); ++i) {
    if (chosen_.columns[i] != batch.columns[leaves_[i]]) chosen_.columns[i] = batch.columns[leaves_[i]];
  }
  const Batch& columns = leaves_.empty() ? batch : chosen_;
  if (format_ == FormatKind::json) writer_.append_json(out, columns, row);
  if (format_ == FormatKind::csv) writer_.append_csv(out, columns, row);
  if (format_ == FormatKind::avro_confluent) append_avro_record(out, columns_, columns, row);
  if (format_ == FormatKind::raw) writer_.append_value(out, columns, row, 0);
}

}  // namespace weir

#include "executor/connector/row_key.h"

namespace weir {

void RowKey::append(std::string& out, const Batch& batch, Row row) const {
  if (sink_.has_unkeyed_rows()) return append_change_key(out, batch, row);
  std::string value;
  for (const size_t column : sink_.key) {
    if (column != sink_.key.front()) out += ':';
    value.clear();
    if (!writer_.append_value(value, batch, row, column)) out += "\\N";
    // A timestamp's colons are always in the same places.
    const bool hides_colons = column != sink_.key.back() && !sink_.shape.schema[column].type.is_temporal();
    for (const char byte : value) {
      if (byte == '\\' || (byte == ':' && hides_colons)) out += '\\';
      out += byte;
    }
  }
}

std::optional<size_t> time_column(const SinkDefinition& sink) {
  const std::vector<size_t>& offsets = sink.shape.offsets;
  const auto found = sink.time ? std::ranges::find(offsets, *sink.time) : offsets.end();
  return found == offsets.end() ? std::nullopt : std::optional<size_t>{found - offsets.begin()};
}

}  // namespace weir

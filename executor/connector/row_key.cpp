#include "executor/connector/row_key.h"

namespace weir {

void RowKey::append_part(std::string& out, size_t column, std::optional<std::string_view> value) const {
  if (column != sink_.key.front()) out += ':';
  if (!value) out += "\\N";
  // A timestamp's colons are always in the same places.
  const bool hides_colons = column != sink_.key.back() && !sink_.shape.schema[column].type.is_temporal();
  for (const char byte : value.value_or("")) {
    if (byte == '\\' || (byte == ':' && hides_colons)) out += '\\';
    out += byte;
  }
}

void RowKey::append(std::string& out, const Batch& batch, Row row) const {
  if (sink_.has_unkeyed_rows()) return append_change_key(out, batch, row);
  std::string value;
  for (const size_t column : sink_.key) {
    value.clear();
    append_part(
        out, column,
        writer_.append_value(value, batch, row, column) ? std::optional<std::string_view>{value} : std::nullopt);
  }
}

std::string RowKey::of_cells(const std::vector<std::optional<std::string>>& cells) const {
  std::string key;
  for (const size_t column : sink_.key) append_part(key, column, cells[column]);
  return key;
}

void RowKey::operator()(const Batch& batch, Row row, StoredRow& spelt) const {
  spelt.cells.resize(sink_.shape.schema.size());
  for (size_t column = 0; std::optional<std::string> & cell : spelt.cells) {
    if (!writer_.append_value(cell.emplace(), batch, row, column++)) cell.reset();
  }
  spelt.key = of_cells(spelt.cells);
}

std::string without_suffix(const std::string& key, const std::string& suffix) {
  return key.ends_with(suffix) ? key.substr(0, key.size() - suffix.size()) : key + '\0';
}

std::optional<size_t> time_column(const SinkDefinition& sink) {
  const std::vector<size_t>& offsets = sink.shape.offsets;
  const auto found = sink.time ? std::ranges::find(offsets, *sink.time) : offsets.end();
  return found == offsets.end() ? std::nullopt : std::optional<size_t>{found - offsets.begin()};
}

}  // namespace weir

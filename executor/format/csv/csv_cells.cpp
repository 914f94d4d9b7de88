#include "executor/format/csv/csv_cells.h"

#include <fmt/core.h>

#include "executor/format/row_writer.h"
#include "parser/value/text.h"

namespace weir {

CellDecoder::CellDecoder(const CsvDialect& dialect, RowBuilder& rows) : dialect_(dialect), rows_(rows) {
  for (const CsvDialect::Target& target : dialect.targets) rows.set_decimal_mark(target.leaf, target.mark);
}

std::string CellDecoder::wrong_count(size_t cells) const {
  if (dialect_.has_header)
    return fmt::format("the row has {}, but the header has {}", counted(cells, "field"), dialect_.cells);
  return fmt::format("the row has {} for {}, and no header names the columns", counted(cells, "field"),
                     counted(dialect_.cells, "column"));
}

void CellDecoder::decode(CsvSplitter& row, bool is_utf8) {
  const auto& cells = row.cells();
  if (row.fault() != nullptr) return rows_.reject(row.origin(), row.fault());
  const bool is_legacy = !is_utf8 && !is_valid_utf8(row.origin().text);
  if (is_legacy && (dialect_.is_utf8 || !legacy_.can_read(row.origin().text)))
    return rows_.reject(row.origin(), std::string(LegacyText::refusal));
  if (cells.size() < dialect_.cells || row.width() > dialect_.cells)
    return rows_.reject(row.origin(), wrong_count(cells.size()));

  for (const auto& [index, leaf, field, mark] : dialect_.targets) {
    CsvSplitter::Cell cell = cells[index];
    if (dialect_.is_spaced && index > 0 && !cell.quoted && cell.text.starts_with(' ')) cell.text.remove_prefix(1);
    if (cell.is_null()) continue;
    const std::string_view text = is_legacy ? legacy_.to_utf8(row.value(cell)) : row.value(cell);
    if (field->type.is(TypeKind::row)) {
      if (auto fault = read_nested(*field, text))
        return rows_.reject(row.origin(), std::move(fault->message), cell.text.data());
    } else if (!rows_.set(leaf, text)) {
      return rows_.reject(row.origin(), rows_.explain(leaf, text), cell.text.data());
    }
  }
  if (is_legacy) rows_.findings().notices.emplace(LegacyText::notice);
  rows_.accept(row.origin());
}

/// A `ROW` is JSON text, as it is in output.
std::optional<JsonRowReader::Fault> CellDecoder::read_nested(const Field& field, std::string_view text) {
  if (std::ranges::count(rows_.schema().rules.null_values, trimmed(text)) > 0) return std::nullopt;
  if (!json_) json_.emplace(rows_);
  if (!trimmed(text).starts_with('{'))
    return {{fmt::format("{} in the column {} is not a JSON object", shown(text), shown(field.name))}};
  object_ = "{";
  append_json_string(object_, field.name);
  object_.append(":").append(text).append("}").append(text_padding, ' ');
  return json_->read(std::string_view(object_).substr(0, object_.size() - text_padding));
}

}  // namespace weir

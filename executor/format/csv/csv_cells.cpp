#include "executor/format/csv/csv_cells.h"

#include <fmt/core.h>

#include "executor/format/csv/cell_values.h"
#include "executor/format/row_writer.h"
#include "parser/value/text.h"

namespace weir {

namespace {

constexpr std::string_view comment_advice =
    "; if lines that start with # are comments, set 'csv.allow-comments' = 'true'";

bool has_values(const CsvSplitter& row) {
  return std::ranges::any_of(row.cells(), looks_like_value, &CsvSplitter::Cell::text);
}

}  // namespace

CellDecoder::CellDecoder(const CsvDialect& dialect, RowBuilder& rows) : dialect_(dialect), rows_(rows) {
  for (const CsvDialect::Target& target : dialect.targets) {
    rows.set_decimal_mark(target.leaf, target.mark);
    currencies_.push_back(target.currency);
  }
}

std::string CellDecoder::wrong_count(size_t cells) const {
  const char* const advice =
      cells < dialect_.cells ? "; to read the missing ones as NULL, set 'csv.short-rows' = 'pad'" : "";
  if (dialect_.has_header)
    return fmt::format("the row has {}, but the header has {}{}", counted(cells, "field"), dialect_.cells, advice);
  return fmt::format("the row has {} for {}, and no header names the columns{}", counted(cells, "field"),
                     counted(dialect_.cells, "column"), advice);
}

/// A program that quotes a missing number quotes everything.
bool CellDecoder::is_no_row(const CsvSplitter& row) const {
  const auto is_typed = [](const Field& field) { return !field.type.is(TypeKind::string); };
  if (row.fault() == nullptr && row.width() == 0 && dialect_.cells > 1)
    return dialect_.quotes_all || row.cells().size() == 1 ||
           (std::ranges::all_of(row.cells(), &CsvSplitter::Cell::quoted) &&
            std::ranges::any_of(rows_.schema().fields, is_typed));
  return row.origin().text == dialect_.header_line;
}

void CellDecoder::reject(const CsvSplitter& row, std::string message, const char* place) {
  const CsvRules& rules = rows_.schema().rules.csv;
  if (row.origin().text.starts_with('#') && !rules.allows_comments.has_value()) {
    message += comment_advice;
  } else if (place != nullptr && dialect_.has_header && !rules.header_lines && row.origin().line <= 2 &&
             !has_values(row)) {
    message += "; if this line belongs to the header, set 'csv.header-lines'";
  }
  rows_.reject(row.origin(), std::move(message), place);
}

/// For text that is no plain value of its column. Returns what is wrong with it.
std::optional<std::string> CellDecoder::set_loosely(size_t target, std::string_view text) {
  const size_t leaf = dialect_.targets[target].leaf;
  const Field& field = *dialect_.targets[target].field;
  if (is_missing_value(trimmed(text))) return std::nullopt;
  const std::optional<Amount> amount = field.type.is_numeric() ? read_amount(trimmed(text)) : std::nullopt;
  if (!amount) return rows_.explain(leaf, text);
  std::string_view& currency = currencies_[target];
  if (currency.empty()) currency = amount->currency;
  if (currency != amount->currency)
    return fmt::format("{} in the column {} is not in {}, as the amounts before it are", shown(text), shown(field.name),
                       currency);
  return rows_.set(leaf, amount->number) ? std::nullopt : std::optional{rows_.explain(leaf, amount->number)};
}

void CellDecoder::decode(CsvSplitter& row) {
  const auto& cells = row.cells();
  const CsvRules& rules = rows_.schema().rules.csv;
  if (is_no_row(row)) return;
  if (row.fault() != nullptr) return reject(row, row.fault());
  if (!is_valid_utf8(row.origin().text)) return rows_.reject(row.origin(), std::string(not_utf8));
  if ((cells.size() < dialect_.cells && !rules.pads_short_rows) || row.width() > dialect_.cells)
    return reject(row, wrong_count(cells.size()));
  if (row.origin().text.starts_with("# ") && !rules.allows_comments.has_value() && !has_values(row))
    return reject(row, "this line could be a row or a comment");
  for (size_t target = 0; target < dialect_.targets.size(); ++target) {
    const auto& [index, leaf, field, mark, currency] = dialect_.targets[target];
    CsvSplitter::Cell cell = index < cells.size() ? cells[index] : CsvSplitter::Cell{};
    if (dialect_.is_spaced && index > 0 && !cell.quoted && cell.text.starts_with(' ')) cell.text.remove_prefix(1);
    if (cell.is_null()) continue;
    const std::string_view text = row.value(cell);
    if (field->type.is(TypeKind::row)) {
      if (auto fault = read_nested(*field, text)) return reject(row, std::move(fault->message), cell.text.data());
    } else if (!rows_.set(leaf, text)) {
      if (std::optional<std::string> fault = set_loosely(target, text))
        return reject(row, std::move(*fault), cell.text.data());
    }
  }
  rows_.accept(row.origin());
}

/// A `ROW` is JSON text, as it is in output.
std::optional<JsonRowReader::Fault> CellDecoder::read_nested(const Field& field, std::string_view text) {
  if (text.empty() || std::ranges::count(rows_.schema().rules.null_values, trimmed(text)) > 0) return std::nullopt;
  if (!json_) json_.emplace(rows_);
  if (!trimmed(text).starts_with('{'))
    return {{fmt::format("{} in the column {} is not a JSON object", shown(text), shown(field.name))}};
  object_ = "{";
  append_json_string(object_, field.name);
  object_.append(":").append(text).append("}").append(text_padding, ' ');
  return json_->read(std::string_view(object_).substr(0, object_.size() - text_padding));
}

}  // namespace weir

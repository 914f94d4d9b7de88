#include "executor/format/csv/csv_cells.h"

#include <fmt/core.h>

#include "executor/format/csv/cell_values.h"
#include "executor/format/csv/csv_number_styles.h"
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

bool CellDecoder::is_empty_row(const CsvSplitter& row) {
  if (row.fault() != nullptr || row.width() > 0 || dialect_.cells <= 1) return false;
  if (dialect_.quotes_all || row.cells().size() == 1) return true;
  if (!row.quotes_all()) return false;
  if (const auto& survey = rows_.findings().survey) survey->add_empty_quotes();
  // A program that quotes a missing number quotes everything.
  return std::ranges::any_of(rows_.schema().fields,
                             [](const Field& field) { return !field.type.is(TypeKind::string); });
}

/// A line that differs from the header by quoting only some fields is a row, which lets a writer keep such a row.
bool CellDecoder::repeats_header(const CsvSplitter& row) const {
  // With one column, any row could have its name as a value.
  if (!dialect_.has_header || (dialect_.cells <= 1 && !row.starts_file())) return false;
  const std::string_view line = row.origin().text;
  if (!same_but_for_quotes(line, dialect_.header_line, rows_.schema().rules.csv.quote)) return false;
  return line == dialect_.header_line ||
         (row.fault() == nullptr && row.cells().size() >= dialect_.cells && (dialect_.quotes_all || row.quotes_all()));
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

/// The first number with a point or a comma decides for its column, so that both cannot mark fractions there.
void CellDecoder::assume_mark(size_t target, std::string_view text) {
  const size_t leaf = dialect_.targets[target].leaf;
  const std::optional<Amount> amount = read_amount(text);
  const NumberReadings readings(amount ? amount->number : text);
  if (!readings.with_point && !readings.with_comma) return;
  // `1.234` is read as in SQL, and where no fraction can stand, the comma of `1,234` parts thousands.
  const bool leans_to_point = text.find(',') == std::string_view::npos || rows_.leaf(leaf).type->is_integer();
  const DecimalMark mark = readings.is_ambiguous() && leans_to_point ? DecimalMark::point : readings.evidence();
  rows_.set_decimal_mark(leaf, mark);
  rows_.findings().styles.push_back({target, mark});
}

/// Returns what is wrong with the text.
std::optional<std::string> CellDecoder::set_cell(size_t target, std::string_view text) {
  const size_t index = dialect_.targets[target].leaf;
  const RowBuilder::Leaf& leaf = rows_.leaf(index);
  if (leaf.survey != nullptr) leaf.survey->add(text, Survey::Spelling::cell);
  if (could_decide_mark(leaf, text)) assume_mark(target, trimmed(text));
  return rows_.set(index, text) ? std::nullopt : set_loosely(target, text);
}

/// For text that is no plain value of its column. Returns what is wrong with it.
std::optional<std::string> CellDecoder::set_loosely(size_t target, std::string_view text) {
  const size_t leaf = dialect_.targets[target].leaf;
  const Field& field = *dialect_.targets[target].field;
  if (is_missing_value(trimmed(text))) return std::nullopt;
  const std::optional<Amount> amount = field.type.is_numeric() ? read_amount(trimmed(text)) : std::nullopt;
  if (!amount) return rows_.explain(leaf, text);
  std::string_view& currency = currencies_[target];
  if (currency.empty()) {
    currency = amount->currency;
    rows_.findings().styles.push_back({.target = target, .currency = currency});
  }
  if (currency != amount->currency)
    return fmt::format("{} in the column {} is not in {}, as the amounts before it are", shown(text), shown(field.name),
                       currency);
  return rows_.set(leaf, amount->number) ? std::nullopt : std::optional{rows_.explain(leaf, amount->number)};
}

void CellDecoder::decode(CsvSplitter& row) {
  const auto& cells = row.cells();
  const CsvRules& rules = rows_.schema().rules.csv;
  if (is_empty_row(row) || repeats_header(row)) return;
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
    } else if (std::optional<std::string> problem = set_cell(target, text)) {
      return reject(row, std::move(*problem), cell.text.data());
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

#include "executor/format/csv/csv_cells.h"

#include <fmt/core.h>

#include "executor/format/csv/cell_values.h"
#include "executor/format/field_parsers.h"
#include "parser/value/text.h"

namespace weir {

namespace {

constexpr std::string_view comment_advice =
    "; if lines that start with # are comments, set 'csv.allow-comments' = 'true'";

constexpr std::string_view other_mark_advice =
    "has another decimal mark than the one by which earlier numbers of other columns were read; set "
    "'csv.decimal-separator' to ',' or '.'";

bool has_values(const CsvSplitter& row) {
  return std::ranges::any_of(row.cells(), looks_like_value, &CsvSplitter::Cell::text);
}

}  // namespace

CellDecoder::CellDecoder(const CsvDialect& dialect, NumberStyles styles, RowBuilder& rows)
    : dialect_(dialect), rows_(rows), styles_(std::move(styles)) {
  for (const CsvDialect::Target& target : dialect.targets) {
    if (target.field->type.is_numeric()) use_mark(target.leaf);
  }
}

void CellDecoder::use_mark(size_t leaf) {
  using enum RowBuilder::Leaf::Watch;
  const DecimalMark mark = styles_.mark(leaf);
  const bool may_need_notice = mark == DecimalMark::comma && !styles_.is_mark_given() && rows_.schema().wanted[leaf];
  rows_.set_decimal_mark(leaf, mark);
  rows_.leaf(leaf).watch = mark == DecimalMark::unknown ? marks : may_need_notice ? lone_points : nothing;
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

/// Settles the column's decimal mark by a number, if it has none yet. Returns why the number is refused, if it is.
std::optional<std::string> CellDecoder::note_mark(const CsvDialect::Target& target, std::string_view text) {
  const auto& [index, leaf, field] = target;
  const std::optional<MarkClue> clue = mark_clue_in(text, field->type, rows_.schema().rules);
  // A column that is not read matters only for what it proves about the others.
  if (!clue || (!rows_.schema().wanted[leaf] && !is_proof(*clue))) return std::nullopt;
  if (styles_.mark(leaf) == DecimalMark::unknown) {
    const DecimalMark mark = styles_.settle_mark(leaf, *clue);
    rows_.findings().styles.push_back({leaf, *clue, mark});
    if (mark == DecimalMark::unknown)
      return fmt::format("{} in the column {} {}", shown(text), shown(field->name),
                         is_proof(*clue) ? other_mark_advice : unclear_number_advice);
    use_mark(leaf);
  }
  if (styles_.mark(leaf) == DecimalMark::comma && *clue == MarkClue::likely_point &&
      text.find(',') == std::string_view::npos) {
    rows_.findings().notices.insert(
        fmt::format("in the column {}, a number like 1.234 is read as 1234, since others have a decimal comma; see "
                    "'csv.decimal-separator'",
                    shown(field->name)));
    rows_.leaf(leaf).watch = RowBuilder::Leaf::Watch::nothing;
  }
  return std::nullopt;
}

/// Returns what is wrong with the text.
std::optional<std::string> CellDecoder::set_cell(const CsvDialect::Target& target, std::string_view text) {
  const RowBuilder::Leaf& leaf = rows_.leaf(target.leaf);
  if (leaf.survey != nullptr) leaf.survey->add(text, Survey::Spelling::cell);
  if (is_watched_cell(leaf, text)) {
    if (std::optional<std::string> problem = note_mark(target, text)) return problem;
  }
  return rows_.set(target.leaf, text) ? std::nullopt : set_loosely(target, text);
}

/// For text that is no plain value of its column. Returns what is wrong with it.
std::optional<std::string> CellDecoder::set_loosely(const CsvDialect::Target& target, std::string_view text) {
  const auto& [index, leaf, field] = target;
  if (is_missing_value(trimmed(text))) return std::nullopt;
  const std::optional<Amount> amount = field->type.is_numeric() ? read_amount(trimmed(text)) : std::nullopt;
  if (!amount) return rows_.explain(leaf, text);
  if (styles_.currency(leaf).empty()) rows_.findings().styles.push_back({.leaf = leaf, .currency = amount->currency});
  if (const std::string_view currency = styles_.settle_currency(leaf, amount->currency); currency != amount->currency)
    return fmt::format("{} in the column {} is not in {}, as the amounts before it are", shown(text),
                       shown(field->name), currency);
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
  for (const CsvDialect::Target& target : dialect_.targets) {
    const auto& [index, leaf, field] = target;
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
  return json_->read_column(field, text);
}

}  // namespace weir

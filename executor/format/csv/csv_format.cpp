#include <fmt/core.h>

#include "executor/format/csv/csv_cells.h"
#include "executor/format/csv/csv_layout.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// A spreadsheet's sum would be counted twice, but a row with that name may as well be data.
std::optional<std::string> notice_of_total(std::string_view rows, char delimiter) {
  static constexpr std::array words{"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"};
  const std::string padding{delimiter, ' ', '"', '\r', '\n'};
  std::string_view line = rows.substr(0, rows.find_last_not_of(padding) + 1);
  line.remove_prefix(line.find_last_of("\r\n") + 1);
  line.remove_prefix(std::min(line.find_first_not_of(padding), line.size()));
  const std::string_view first = line.substr(0, line.find_first_of(std::string{delimiter, '"', ':'}));
  if (std::ranges::none_of(words, [&](const char* word) { return same_name(first, word); })) return std::nullopt;
  return fmt::format("the last row starts with {}; if it sums up the others, leave it out with WHERE", shown(first));
}

class CsvFormat final : public Format {
 public:
  CsvFormat(const InputSchema& schema, const TextOptions& options) : schema_(schema), options_(options) {}

  std::optional<Progress> begin(std::string_view text, bool last) override {
    auto dialect = find_dialect(schema_, options_, text, last);
    if (!dialect) return std::nullopt;
    dialect_ = std::move(*dialect);
    header_ = text.substr(0, dialect_.preamble.bytes);
    for (const CsvDialect::Target& target : dialect_.targets) {
      if (target.field->type.is_numeric()) mark_ = mark_ | target.mark;
    }
    std::erase_if(dialect_.targets, [this](const CsvDialect::Target& target) {
      return !target.field->type.is(TypeKind::row) && !schema_.wanted[target.leaf];
    });
    return dialect_.preamble;
  }

  std::vector<size_t> cut(std::string_view text, bool /*last*/, size_t piece_bytes) override {
    return cut_at_lines(text, piece_bytes);
  }

  Progress decode(std::string_view piece, bool last, RowBuilder& rows) const override {
    const bool is_utf8 = is_valid_utf8(piece);
    CsvSplitter row(piece, last, dialect_.delimiter, schema_.rules.csv, schema_.limits.row_bytes, dialect_.cells);
    if (dialect_.notice) rows.findings().notices.insert(*dialect_.notice);
    if (last && dialect_.has_header && !options_.is_request) {
      if (const auto notice = notice_of_total(piece, dialect_.delimiter)) rows.findings().notices.insert(*notice);
    }
    CellDecoder decoder(dialect_, rows);
    const std::optional<CsvLayout> layout = is_utf8 ? layout_for(rows) : std::nullopt;
    while (!rows.is_stopped()) {
      if (const char* line_end =
              layout && is_surely_row({row.rest(), piece.end()}) ? layout->match(row.rest(), piece.end()) : nullptr) {
        rows.accept(row.skip_row(line_end));
        continue;
      }
      rows.restart_row();
      if (!row.next()) break;
      decoder.decode(row, is_utf8);
    }
    return row.progress();
  }

  /// Rows with no header get one, so that none of them is taken for it.
  Standalone standing_alone(std::string_view rows) const override {
    if (dialect_.has_header || schema_.rules.has_header == false)
      return {header_ + std::string(rows), dialect_.preamble.lines};
    return {header_ + header_for(schema_, dialect_.delimiter) + std::string(rows), dialect_.preamble.lines + 1};
  }

  DecimalMark decimal_mark() const override { return mark_ == DecimalMark::mixed ? DecimalMark::unknown : mark_; }

 private:
  /// Whether the line at the start of `text` is neither a comment, nor an empty row, nor the header again. It may say
  /// no for others.
  bool is_surely_row(std::string_view text) const {
    if (text.size() < 2 || text[0] == '#' || (text[0] == '"' && text[1] == '"')) return false;
    const std::string& header = dialect_.header_line;
    return header.empty() || text[0] != header[0] || !text.starts_with(header);
  }

  std::optional<CsvLayout> layout_for(RowBuilder& rows) const {
    if (schema_.rules.csv.quote != '"' || schema_.rules.csv.escape != 0) return std::nullopt;
    // These could be taken for part of a number or a timestamp.
    if (dialect_.is_spaced || std::string_view("0123456789.-:TZ").find(dialect_.delimiter) != std::string_view::npos)
      return std::nullopt;
    std::vector<size_t> leaves(dialect_.cells, CsvLayout::skipped);
    for (const auto& [cell, leaf, field, mark, currency] : dialect_.targets) {
      if (field->type.is(TypeKind::row)) return std::nullopt;
      leaves[cell] = leaf;
    }
    return CsvLayout(std::move(leaves), dialect_.delimiter, rows);
  }

  const InputSchema& schema_;
  TextOptions options_;
  CsvDialect dialect_;
  DecimalMark mark_ = DecimalMark::unknown;
  /// With any title above it.
  std::string header_;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(const InputSchema& schema, const TextOptions& options) {
  return std::make_unique<CsvFormat>(schema, options);
}

}  // namespace weir

#include <fmt/core.h>

#include "executor/format/csv/csv_cells.h"
#include "executor/format/csv/csv_matcher.h"
#include "executor/format/csv/csv_number_styles.h"
#include "executor/format/vector_scan.h"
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
    styles_ = {schema_, dialect_, options_.decimal_mark, text.substr(header_.size()), last};
    drop_unneeded_targets();
    return dialect_.preamble;
  }

  std::vector<size_t> cut(std::string_view text, bool /*last*/, size_t piece_bytes) override {
    return cut_at_lines(text, piece_bytes);
  }

  Progress decode(std::string_view piece, bool last, RowBuilder& rows) const override {
    CsvSplitter row(piece, last, dialect_.delimiter, schema_.rules.csv, schema_.limits.row_bytes, dialect_.cells);
    if (dialect_.notice) rows.findings().notices.insert(*dialect_.notice);
    if (last && dialect_.has_header && !options_.is_request) {
      if (const auto notice = notice_of_total(piece, dialect_.delimiter)) rows.findings().notices.insert(*notice);
    }
    CellDecoder decoder(dialect_, styles_, rows);
    std::optional<CsvMatcher> matcher = matcher_for(rows, piece);
    RunDecoder runs(rows);
    const auto read_row = [&] {
      rows.restart_row();
      if (rows.is_stopped() || !row.next()) return false;
      decoder.decode(row);
      return true;
    };
    for (bool has_more = true; has_more && !rows.is_stopped();) {
      const std::string_view stretch = first_stretch({row.rest(), piece.end()});
      const LineIndex lines = matcher ? index_lines(stretch) : LineIndex{};
      if (!lines.ends.empty() && (lines.is_ascii || is_valid_utf8(stretch))) {
        has_more = decode_lines(*matcher, lines.ends, row, runs, rows, read_row);
      } else {
        do {
          has_more = read_row();
        } while (has_more && row.rest() < stretch.end());
      }
    }
    return row.progress();
  }

  bool adopt(const DecodedRows& piece) override { return styles_.adopt(piece.styles); }

  /// Rows with no header get one, so that none of them is taken for it.
  Standalone standing_alone(std::string_view rows) const override {
    if (dialect_.has_header || schema_.rules.has_header == false)
      return {header_ + std::string(rows), dialect_.preamble.lines};
    return {header_ + header_for(schema_, dialect_.delimiter) + std::string(rows), dialect_.preamble.lines + 1};
  }

  DecimalMark decimal_mark() const override {
    DecimalMark all = DecimalMark::unknown;
    for (size_t leaf = 0; leaf < schema_.leaves.size(); ++leaf) all = all | styles_.mark(leaf);
    return all == DecimalMark::mixed ? DecimalMark::unknown : all;
  }

 private:
  /// A column that is not wanted stays if it could still show a decimal mark, and a wanted one could borrow that.
  void drop_unneeded_targets() {
    const auto lacks_mark = [this](const CsvDialect::Target& target) {
      return target.field->type.is_numeric() && styles_.mark(target.leaf) == DecimalMark::unknown;
    };
    const bool may_borrow = std::ranges::any_of(dialect_.targets, [&](const CsvDialect::Target& target) {
      return schema_.wanted[target.leaf] && lacks_mark(target);
    });
    std::erase_if(dialect_.targets, [&](const CsvDialect::Target& target) {
      const bool is_watched = may_borrow && lacks_mark(target);
      return !target.field->type.is(TypeKind::row) && !schema_.wanted[target.leaf] && !is_watched;
    });
  }

  /// Whether a line is neither a comment, nor an empty row, nor the header again, nor too long, and has no byte-order
  /// mark. It may say no for others.
  bool is_surely_row(std::string_view line) const {
    const size_t size = line.size() - (line.ends_with('\r') ? 1 : 0);
    if (size < std::max<size_t>(dialect_.cells, 1) || size > schema_.limits.row_bytes || line[0] == '#' ||
        line.starts_with(R"("")") || line.starts_with(byte_order_mark))
      return false;
    const std::string& header = dialect_.header_line;
    const bool may_differ_in_quotes =
        (line[0] == '"' || dialect_.quotes_all) && size <= header.size() + 2 * dialect_.cells;
    return (size != header.size() && !may_differ_in_quotes) || !same_but_for_quotes({line.data(), size}, header, '"');
  }

  /// Decodes the rows up to the last of `ends`. `read_row` takes the general path for one. Returns false once that has
  /// found no whole row.
  template <class ReadRow>
  bool decode_lines(CsvMatcher& matcher, std::span<const char* const> ends, CsvSplitter& row, RunDecoder& runs,
                    RowBuilder& rows, ReadRow read_row) const {
    const auto start_of = [&, first = row.rest()](size_t line) { return line == 0 ? first : ends[line - 1] + 1; };
    const auto match = [&](size_t first, size_t size) {
      std::array<RunCursor, most_run_rows> cursors;
      size_t count = 0;
      for (size_t i = 0; i < size; ++i) {
        cursors[count] = {start_of(first + i), rows.row() + static_cast<Row>(i)};
        count += static_cast<size_t>(is_surely_row({cursors[count].at, ends[first + i]}));
      }
      RunMatches matches{};
      for (const RunCursor& cursor : matcher.match({cursors.data(), count}, rows.row()))
        matches[cursor.row - rows.row()] = true;
      return matches;
    };
    const auto accept = [&](size_t first, size_t size) {
      for (const char* const end : ends.subspan(first, size)) {
        if (schema_.surveys) matcher.survey(rows.row());
        rows.accept(row.skip_row(end));
      }
    };
    bool has_more = true;
    const auto read_alone = [&](size_t line) {
      // A row can take several lines, and a lone carriage return can end one in the middle of a line.
      do {
        has_more = read_row();
        while (line < ends.size() && ends[line] < row.rest()) ++line;
      } while (has_more && line < ends.size() && row.rest() != start_of(line));
      return has_more ? line : ends.size();
    };
    runs.decode(ends.size(), match, accept, read_alone);
    return has_more;
  }

  std::optional<CsvMatcher> matcher_for(RowBuilder& rows, std::string_view piece) const {
    if (schema_.rules.csv.quote != '"' || schema_.rules.csv.escape != 0) return std::nullopt;
    // These could be taken for part of a number or a timestamp.
    if (dialect_.is_spaced || std::string_view("0123456789.+-: TZ").find(dialect_.delimiter) != std::string_view::npos)
      return std::nullopt;
    std::vector<RowBuilder::Leaf*> leaves(dialect_.cells);
    for (const auto& [cell, leaf, field] : dialect_.targets) {
      if (field->type.is(TypeKind::row)) return std::nullopt;
      leaves[cell] = &rows.leaf(leaf);
    }
    return CsvMatcher(std::move(leaves), dialect_.delimiter, piece.end());
  }

  const InputSchema& schema_;
  TextOptions options_;
  CsvDialect dialect_;
  NumberStyles styles_;
  /// The text of the header, with any title above it.
  std::string header_;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(const InputSchema& schema, const TextOptions& options) {
  return std::make_unique<CsvFormat>(schema, options);
}

}  // namespace weir

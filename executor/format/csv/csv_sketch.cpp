#include "executor/format/csv/csv_sketch.h"

#include <fmt/format.h>

#include <map>

#include "executor/format/csv/cell_values.h"
#include "executor/format/csv/csv_dialect.h"

namespace weir {
namespace {

/// The titles, the header below them, and some rows.
constexpr size_t most_typed_rows = most_title_rows + 21;

using Kinds = std::vector<CellKind>;

struct SampleRow {
  std::string_view text;
  /// 0 if its quotes are wrong.
  size_t cells;
  size_t width;
  /// Only for the first rows.
  Kinds kinds{};
  bool has_years = false;
  bool has_word_for_null = false;

  bool has_values() const {
    return std::ranges::any_of(kinds, [](CellKind kind) { return kind > CellKind::word; });
  }
  size_t filled() const { return kinds.size() - static_cast<size_t>(std::ranges::count(kinds, CellKind::missing)); }

  /// Whether one of its cells is not of the kind that all values of that column have.
  bool clashes_with(const Kinds& columns) const {
    for (size_t i = 0; i < std::min(kinds.size(), columns.size()); ++i) {
      if (columns[i] > CellKind::word && kinds[i] != CellKind::missing && kinds[i] != columns[i]) return true;
    }
    return false;
  }
};

/// A table with a column for each year.
bool has_years(const CsvSplitter& row, const Kinds& kinds) {
  std::vector<std::string_view> years;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] > CellKind::word) years.push_back(trimmed(row.cells()[i].text));
  }
  const auto is_year = [](std::string_view text) { return text.size() == 4 && text >= "1800" && text < "2200"; };
  return years.size() > 1 && kinds[0] <= CellKind::word && std::ranges::all_of(years, is_year) &&
         std::ranges::adjacent_find(years, std::greater_equal<>()) == years.end();
}

/// The first rows, as one delimiter splits them.
class Sample {
 public:
  /// The rows start after `skipped` bytes of `text`.
  Sample(std::string_view text, size_t skipped, bool last, char delimiter, const TextRules& rules)
      : text_(text), last_(last), delimiter_(delimiter), rules_(rules) {
    constexpr size_t most_rows = 1000;
    std::map<size_t, size_t> frequencies;
    for (CsvSplitter row = splitter_for(text.substr(skipped)); rows_.size() < most_rows && row.next();) {
      if (row.is_empty()) continue;
      SampleRow& added = rows_.emplace_back(
          SampleRow{row.origin().text, row.fault() == nullptr ? row.cells().size() : 0, row.width()});
      if (added.cells > 1) ++frequencies[added.cells];
      if (rows_.size() > most_typed_rows) continue;
      for (const CsvSplitter::Cell& cell : row.cells())
        added.kinds.push_back(std::ranges::count(rules.null_values, trimmed(cell.text)) > 0 ? CellKind::missing
                                                                                            : kind_of_cell(cell.text));
      added.has_years = has_years(row, added.kinds);
      added.has_word_for_null = std::ranges::any_of(row.cells(), is_missing_value, &CsvSplitter::Cell::text);
    }
    for (const auto& [cells, frequency] : frequencies) {
      if (frequency >= frequency_) std::tie(cells_, frequency_) = std::pair{cells, frequency};
    }
    for (const SampleRow& row : rows_)
      width_ = std::max(width_, row.cells == cells_ && !is_comment(row) ? row.width : 0);
    if (rules.csv.pads_short_rows && !frequencies.empty()) cells_ = frequencies.rbegin()->first;
  }

  /// How many rows have the usual number of cells, if that is over 1.
  size_t frequency() const { return frequency_; }

  bool is_one_column() const {
    return std::ranges::all_of(rows_, [](const SampleRow& row) { return row.cells == 1; });
  }

  /// Nothing if the rows are no table of several columns.
  std::optional<CsvSketch> as_table() const {
    const size_t searched = std::min(rows_.size(), most_title_rows + 1);
    size_t full = 0;
    while (full < searched && (rows_[full].cells < 2 || rows_[full].width < width_ || is_comment(rows_[full]))) ++full;
    if (frequency_ == 0) return std::nullopt;
    const bool starts_as_table = rows_[0].cells > 1;
    if (!starts_as_table && (frequency_ < 2 || 2 * frequency_ <= rows_.size() - full)) return std::nullopt;
    if (rules_.has_header != false) {
      if (full < searched && is_header(full)) return with_header(full);
      for (size_t row = full; row-- > 0;) {
        if (rows_[row].width > 1 && !is_comment(rows_[row]) && is_header(row)) return with_header(row);
      }
    }
    if (!starts_as_table) return std::nullopt;
    return rules_.has_header == true ? with_header(0) : without_header(cells_);
  }

  CsvSketch as_column() const {
    if (rows_.empty()) return {delimiter_};
    return rules_.has_header.value_or(is_header(0)) ? with_header(0) : without_header(1);
  }

 private:
  CsvSplitter splitter_for(std::string_view rows) const { return {rows, last_, delimiter_, rules_.csv, text_.size()}; }
  size_t offset_of(const SampleRow& row) const { return static_cast<size_t>(row.text.data() - text_.data()); }
  bool may_be_comment(const SampleRow& row) const {
    return row.text.starts_with('#') && !rules_.csv.allows_comments.has_value();
  }
  bool is_comment(const SampleRow& row) const { return may_be_comment(row) && row.text.starts_with("# "); }
  bool repeats(const SampleRow& row, size_t header) const {
    return same_but_for_quotes(row.text, rows_[header].text, rules_.csv.quote);
  }

  /// For each column, the kind that all its values have from that row on. It is `word` if they differ.
  Kinds kinds_from(size_t first, size_t header) const {
    Kinds columns;
    for (const SampleRow& row : std::span(rows_).subspan(std::min(first, rows_.size()))) {
      if ((may_be_comment(row) && !row.has_values()) || (header < first && repeats(row, header))) continue;
      columns.resize(std::max(columns.size(), row.kinds.size()));
      for (size_t i = 0; i < row.kinds.size(); ++i) {
        if (row.kinds[i] != CellKind::missing)
          columns[i] = columns[i] == CellKind::missing || columns[i] == row.kinds[i] ? row.kinds[i] : CellKind::word;
      }
    }
    return columns;
  }

  Kinds kinds_below(size_t header) const { return kinds_from(header + rules_.csv.header_lines.value_or(1), header); }

  bool is_certain_header(size_t index) const {
    SampleRow words = rows_[index];
    std::ranges::replace_if(
        words.kinds, [](CellKind kind) { return kind != CellKind::word; }, CellKind::missing);
    return words.clashes_with(kinds_below(index));
  }

  /// It has only words, or it has a word above a column of numbers or times.
  bool is_header(size_t index) const {
    const SampleRow& row = rows_[index];
    return row.has_years || (!row.has_values() && !row.has_word_for_null) || is_certain_header(index);
  }

  /// A line above the header is a title only if it cannot be a row.
  std::optional<BrokenText> doubt_above(size_t header, size_t columns) const {
    const Kinds kinds = kinds_below(header);
    const bool is_certain = is_certain_header(header) || rules_.has_header == true;
    // The file could also have one column, some of whose values have commas.
    const bool may_be_phrases =
        !is_certain_header(header) && delimiter_ == ',' && rules_.delimiter == 0 &&
        (rows_.size() <= 2 * header + 1 || rows_[header].text.find(", ") != std::string_view::npos);
    for (const SampleRow& row : std::span(rows_).first(header)) {
      const bool is_one_phrase = row.filled() <= 1 && (!may_be_phrases || row.cells != 1) &&
                                 (is_certain || (row.cells < columns && !rules_.csv.pads_short_rows));
      if (is_one_phrase || row.cells == 0 || is_comment(row) || row.clashes_with(kinds)) continue;
      const size_t lines = count_lines(text_.substr(0, offset_of(rows_[header])));
      return BrokenText{
          offset_of(row),
          fmt::format("this line could be a row, or a title above a header on line {}; if it is a title, "
                      "set 'csv.skip-lines' = '{}', "
                      "and otherwise set {}",
                      lines + 1, lines,
                      may_be_phrases && row.cells == 1 ? "'csv.field-delimiter' to a character that the file lacks"
                                                       : "'csv.header' = 'false' and 'csv.short-rows' = 'pad'")};
    }
    return std::nullopt;
  }

  /// Whether a column of numbers or times begins only below that row.
  bool starts_values(size_t index, size_t first_row) const {
    const Kinds kinds = kinds_from(index + 1, first_row - 1);
    for (size_t i = 0; i < std::min(kinds.size(), rows_[index].kinds.size()); ++i) {
      const auto has_kind = [&](const SampleRow& row) { return i < row.kinds.size() && row.kinds[i] == kinds[i]; };
      if (kinds[i] > CellKind::word && rows_[index].kinds[i] == CellKind::word &&
          std::ranges::none_of(std::span(rows_).subspan(first_row, index - first_row), has_kind))
        return true;
    }
    return false;
  }

  /// An early line of words above columns of values would make those columns text. It may be a line of units, or the
  /// true header.
  std::optional<BrokenText> doubt_below(size_t first_row) const {
    constexpr size_t most_lines = 12;
    if (rules_.csv.header_lines || rules_.has_header == false) return std::nullopt;
    for (size_t index = first_row; index < first_row + most_lines && index + 2 < rows_.size(); ++index) {
      const SampleRow& row = rows_[index];
      if (row.has_values() || may_be_comment(row) || (first_row > 0 && repeats(row, first_row - 1)) ||
          !starts_values(index, first_row))
        continue;
      const bool may_be_units =
          first_row > 0 &&
          std::ranges::none_of(std::span(rows_).subspan(first_row, index - first_row), &SampleRow::has_values);
      return BrokenText{
          offset_of(row),
          fmt::format("this line has words where the later ones have numbers or times; {}if it is the header, set "
                      "'csv.skip-lines' = '{}'; "
                      "and if it is a row, set 'csv.header-lines' = '1'",
                      may_be_units ? fmt::format("if it belongs to the header, set 'csv.header-lines' = '{}'; ",
                                                 index + 2 - first_row)
                                   : "",
                      count_lines(text_.substr(0, offset_of(row))))};
    }
    return std::nullopt;
  }

  std::optional<BrokenText> doubt_of_comments(size_t first_row) const {
    const Kinds kinds = kinds_from(first_row, first_row - 1);
    for (const SampleRow& row : std::span(rows_).subspan(first_row)) {
      if (may_be_comment(row) && row.clashes_with(kinds)) return doubt_of_comment(row);
    }
    return std::nullopt;
  }

  BrokenText doubt_of_comment(const SampleRow& row) const {
    return {offset_of(row), "this line could be a row or a comment; set 'csv.allow-comments' to 'false' or 'true'"};
  }

  CsvSketch with_header(size_t index) const {
    CsvSplitter row = splitter_for(text_.substr(offset_of(rows_[index])));
    row.next();
    std::vector<std::string> names = header_names(row);
    names.resize(std::min(names.size(), std::max({row.width(), width_, size_t{1}})));
    CsvSketch sketch{delimiter_, true, std::move(names), index, is_certain_header(index)};
    if (!is_valid_utf8(rows_[index].text)) sketch.doubt = {offset_of(rows_[index]), std::string(not_utf8)};
    if (!sketch.doubt) sketch.doubt = doubt_above(index, sketch.names.size());
    if (!sketch.doubt && is_comment(rows_[index]) && sketch.names.size() == 1)
      sketch.doubt = doubt_of_comment(rows_[index]);
    if (!sketch.doubt) sketch.doubt = doubt_below(index + 1);
    if (!sketch.doubt) sketch.doubt = doubt_of_comments(index + 1);
    return sketch;
  }

  CsvSketch without_header(size_t columns) const {
    CsvSketch sketch{.delimiter = delimiter_, .has_header = false, .doubt = doubt_of_comments(0)};
    if (!sketch.doubt) sketch.doubt = doubt_below(0);
    for (size_t i = 1; i <= columns; ++i) sketch.names.push_back(fmt::format("column{}", i));
    return sketch;
  }

  std::string_view text_;
  bool last_;
  char delimiter_;
  const TextRules& rules_;
  std::vector<SampleRow> rows_;
  /// The usual number of cells, how many rows have it, and how many of their cells are ever filled.
  size_t cells_ = 0;
  size_t frequency_ = 0;
  size_t width_ = 0;
};

}  // namespace

CsvSketch sketch_csv(std::string_view text, bool last, const TextRules& rules) {
  const CsvPrologue prologue = find_prologue(text, true, rules.csv).value();
  const char given = rules.delimiter != 0 ? rules.delimiter : prologue.delimiter;
  std::optional<CsvSketch> table;
  std::optional<CsvSketch> column;
  std::pair<size_t, size_t> best;
  // The comma loses a tie, since values hold it most often.
  for (const char delimiter : given != 0 ? std::string(1, given) : "\t;|,") {
    const Sample sample(text, prologue.size.bytes, last, delimiter, rules);
    if (!column || sample.is_one_column()) column = sample.as_column();
    std::optional<CsvSketch> sketch = sample.as_table();
    const std::pair score{sample.frequency(), sketch && sketch->has_header ? sketch->names.size() : 0};
    if (!sketch || score <= best) continue;
    table = std::move(sketch);
    best = score;
  }
  return table ? *table : column.value();
}

}  // namespace weir

#include "executor/format/csv/csv_sketch.h"

#include <fmt/core.h>

#include <map>

#include "executor/format/csv/csv_dialect.h"
#include "executor/format/field_parsers.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// The titles, and the header below them.
constexpr size_t most_searched_rows = most_title_rows + 1;

struct SampleRow {
  /// 0 if its quotes are wrong.
  size_t cells;
  size_t width;
  bool is_comment;
  /// Which cells are numbers or times; only for the first rows.
  std::vector<bool> values{};
  bool has_years = false;
};

/// A table with a column for each year.
bool has_years(const CsvSplitter& row, const std::vector<bool>& values) {
  std::vector<std::string_view> years;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]) years.push_back(trimmed(row.cells()[i].text));
  }
  const auto is_year = [](std::string_view text) { return text.size() == 4 && text >= "1800" && text < "2200"; };
  return years.size() > 1 && !values[0] && std::ranges::all_of(years, is_year) &&
         std::ranges::adjacent_find(years, std::greater_equal<>()) == years.end();
}

/// The first rows, as one delimiter splits them.
class Sample {
 public:
  Sample(std::string_view text, bool last, char delimiter)
      : start_(text, last, delimiter, text.size()), delimiter_(delimiter) {
    constexpr size_t most_rows = 1000;
    std::map<size_t, size_t> frequencies;
    for (CsvSplitter row = start_; rows_.size() < most_rows && row.next();) {
      SampleRow& added = rows_.emplace_back(
          SampleRow{row.fault() == nullptr ? row.cells().size() : 0, row.width(), row.origin().text.starts_with("# ")});
      if (added.cells > 1) ++frequencies[added.cells];
      if (rows_.size() > most_searched_rows) continue;
      for (const CsvSplitter::Cell& cell : row.cells()) added.values.push_back(looks_like_value(cell.text));
      added.has_years = has_years(row, added.values);
    }
    for (const auto& [cells, frequency] : frequencies) {
      if (frequency >= frequency_) std::tie(cells_, frequency_) = std::pair{cells, frequency};
    }
    for (const SampleRow& row : rows_)
      width_ = std::max(width_, row.cells == cells_ && !row.is_comment ? row.width : 0);
  }

  /// How many rows have the usual number of cells, if that is over 1.
  size_t frequency() const { return frequency_; }
  bool is_one_column() const {
    return std::ranges::all_of(rows_, [](const SampleRow& row) { return row.cells == 1; });
  }

  /// Nothing if the rows are no table of several columns.
  std::optional<CsvSketch> as_table(std::optional<bool> has_header) const {
    const size_t searched = std::min(rows_.size(), most_searched_rows);
    size_t full = 0;
    while (full < searched && (rows_[full].cells < 2 || rows_[full].width < width_ || rows_[full].is_comment)) ++full;
    if (frequency_ == 0) return std::nullopt;
    const bool starts_as_table = rows_[0].cells > 1;
    if (!starts_as_table && (frequency_ < 2 || 2 * frequency_ <= rows_.size() - full)) return std::nullopt;
    if (has_header != false) {
      for (size_t row = 0; row < full; ++row) {
        if (starts_narrower_table(row, full)) return with_header(row);
      }
      if (full < searched && is_header(full)) return with_header(full);
      for (size_t row = full; row-- > 0;) {
        if (rows_[row].width > 1 && is_header(row)) return with_header(row);
      }
    }
    if (!starts_as_table) return std::nullopt;
    return has_header == true ? with_header(0) : without_header(cells_);
  }

  CsvSketch as_column(std::optional<bool> has_header) const {
    if (rows_.empty()) return {delimiter_};
    return has_header.value_or(is_header(0)) ? with_header(0) : without_header(1);
  }

 private:
  /// So many rows of one width are no title, and must not be dropped as one.
  bool starts_narrower_table(size_t index, size_t end) const {
    constexpr size_t least_rows = 12;
    const size_t width = rows_[index].width;
    return width > 1 && index + least_rows <= end && is_header(index) &&
           std::ranges::all_of(std::span(rows_).subspan(index, least_rows),
                               [width](const SampleRow& row) { return row.width == width && !row.is_comment; });
  }

  /// It has no number or time, or it has a word above a column of them.
  bool is_header(size_t index) const {
    const SampleRow& row = rows_[index];
    if (row.has_years || std::ranges::count(row.values, true) == 0) return true;
    const std::span below = std::span(rows_).first(std::min(rows_.size(), most_searched_rows)).subspan(index + 1);
    CsvSplitter cells = at(index);
    for (size_t i = 0; i < row.values.size() && !below.empty(); ++i) {
      const std::string_view text = trimmed(cells.cells()[i].text);
      if (row.values[i] || text.empty() || looks_like_null(text)) continue;
      if (std::ranges::all_of(below,
                              [i](const SampleRow& later) { return i < later.values.size() && later.values[i]; }))
        return true;
    }
    return false;
  }

  CsvSplitter at(size_t index) const {
    CsvSplitter row = start_;
    for (size_t i = 0; i <= index; ++i) row.next();
    return row;
  }

  CsvSketch with_header(size_t index) const {
    CsvSplitter row = at(index);
    std::vector<std::string> names = header_names(row);
    names.resize(std::min(names.size(), std::max(row.width(), width_)));
    return {delimiter_, true, std::move(names), index};
  }

  CsvSketch without_header(size_t columns) const {
    CsvSketch sketch{delimiter_, false};
    for (size_t i = 1; i <= columns; ++i) sketch.names.push_back(fmt::format("column{}", i));
    return sketch;
  }

  CsvSplitter start_;
  char delimiter_;
  std::vector<SampleRow> rows_;
  /// The usual number of cells, how many rows have it, and how many of their cells are ever filled.
  size_t cells_ = 0;
  size_t frequency_ = 0;
  size_t width_ = 0;
};

}  // namespace

CsvSketch sketch_csv(std::string_view text, bool last, const TextRules& rules) {
  const char announced = take_delimiter_line(text);
  const char given = rules.delimiter != 0 ? rules.delimiter : announced;
  std::optional<CsvSketch> table;
  std::optional<CsvSketch> column;
  std::pair<size_t, size_t> best;
  // The comma loses a tie, since values hold it most often.
  for (const char delimiter : given != 0 ? std::string(1, given) : "\t;|,") {
    const Sample sample(text, last, delimiter);
    if (!column || sample.is_one_column()) column = sample.as_column(rules.has_header);
    std::optional<CsvSketch> sketch = sample.as_table(rules.has_header);
    const std::pair score{sample.frequency(), sketch && sketch->has_header ? sketch->names.size() : 0};
    if (!sketch || score <= best) continue;
    table = std::move(sketch);
    best = score;
  }
  return table ? *table : *column;
}

}  // namespace weir

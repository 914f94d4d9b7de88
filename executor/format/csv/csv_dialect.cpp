#include "executor/format/csv/csv_dialect.h"

#include <fmt/core.h>

#include <unordered_map>

#include "executor/format/csv/csv_cells.h"
#include "executor/format/csv/csv_decimal_marks.h"
#include "parser/value/text.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

size_t count_values(const CsvSplitter& row) {
  return static_cast<size_t>(
      std::ranges::count_if(row.cells(), [](const CsvSplitter::Cell& cell) { return !cell.is_null(); }));
}

bool has_one_value(const CsvSplitter& row) { return count_values(row) <= 1; }

/// `User ID`, `userId` and `user_id` are all `userid`.
std::string run_together(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return letters;
}

/// One line of UTF-8.
std::string cleaned_name(std::string_view cell, LegacyText& legacy) {
  if (!is_valid_utf8(cell) && legacy.can_read(cell)) cell = legacy.to_utf8(cell);
  std::string name;
  for (const char c : trimmed(cell)) {
    if (c != '\r') name += is_space(c) ? ' ' : c;
  }
  return printable(name);
}

std::string listed(std::vector<std::string> names) {
  constexpr size_t most = 6;
  const bool has_more = names.size() > most;
  if (has_more) names.resize(most);
  for (std::string& name : names) name = shown(name);
  return joined(names, ", ") + (has_more ? ", …" : "");
}

/// Works out a delimiter and a header.
class DialectFinder {
 public:
  DialectFinder(const InputSchema& schema, std::string_view text, bool last)
      : fields_(schema.fields), schema_(schema), text_(text), last_(last) {
    // Which columns a query reads must not change how a file is understood.
    schema_.wanted.assign(schema_.leaves.size(), true);
    for (size_t i = 0, leaf = 0; i < fields_.size(); leaf += leaf_count(fields_[i++].type)) {
      leaves_.push_back(leaf);
      by_name_.emplace(lower_case(fields_[i].name), i);
      by_letters_.emplace(run_together(fields_[i].name), i);
    }
    by_letters_.erase("");
  }

  std::optional<CsvDialect> find(std::string_view delimiters) const {
    std::optional<Candidate> best;
    for (const char delimiter : delimiters) {
      auto candidate = judge(delimiter);
      if (candidate && (!best || candidate->score > best->score)) best = std::move(candidate);
    }
    if (!best) return last_ ? std::optional{by_position(delimiters[0])} : std::nullopt;
    if (best->score.first == Evidence::none && !best->is_settled) return std::nullopt;
    if (best->fault) throw BrokenText{*best->fault};
    return std::move(best->dialect);
  }

 private:
  enum class Evidence : uint8_t { none, weak_header, valid_row, header };

  struct Candidate {
    CsvDialect dialect;
    std::pair<Evidence, size_t> score{};
    bool is_settled = true;
    std::optional<BrokenText> fault{};
  };

  CsvDialect by_position(char delimiter) const {
    CsvDialect dialect{delimiter, {}, positional_fields(fields_), false, {}};
    for (size_t i = 0; i < dialect.cells; ++i) dialect.targets.push_back({i, leaves_[i], &fields_[i]});
    return dialect;
  }

  size_t offset_of(const CsvSplitter& row) const {
    return static_cast<size_t>(row.origin().text.data() - text_.data());
  }

  /// The field that each cell names. An exact name outranks one that differs in how its words are joined.
  std::vector<std::optional<size_t>> fields_named(const std::vector<std::string>& names,
                                                  std::vector<bool>& is_named) const {
    std::vector<std::optional<size_t>> found(names.size());
    for (const bool is_exact : {true, false}) {
      const auto& index = is_exact ? by_name_ : by_letters_;
      for (size_t cell = 0; cell < names.size(); ++cell) {
        const auto field =
            found[cell] ? index.end() : index.find(is_exact ? lower_case(names[cell]) : run_together(names[cell]));
        if (field == index.end() || is_named[field->second]) continue;
        found[cell] = field->second;
        is_named[field->second] = true;
      }
    }
    return found;
  }

  Candidate by_header(CsvSplitter& row, char delimiter) const {
    Candidate header{{delimiter, {}, row.width(), true, row.progress()}};
    if (row.fault() != nullptr) return header;
    CsvDialect& dialect = header.dialect;
    const std::vector<std::string> names = header_names(row);
    std::vector<bool> is_named(fields_.size());
    const std::vector<std::optional<size_t>> found = fields_named(names, is_named);
    std::vector<std::string> unused;
    size_t named = 0;
    for (size_t cell = 0; cell < names.size(); ++cell) {
      const std::string_view text = trimmed(row.value(row.cells()[cell]));
      if (const std::optional<size_t> field = found[cell]) {
        dialect.targets.push_back({cell, leaves_[*field], &fields_[*field]});
        dialect.cells = std::max(dialect.cells, cell + 1);
        named += text.empty() ? 0U : 1U;
      } else if (const auto again = by_name_.find(lower_case(text)); again != by_name_.end()) {
        header.fault = {offset_of(row),
                        fmt::format("the header names the column {} twice", shown(fields_[again->second].name))};
      } else if (!text.empty()) {
        unused.push_back(names[cell]);
      }
    }
    dialect.is_spaced = row.width() > 1 && std::ranges::all_of(std::span(row.cells()).subspan(1, row.width() - 1),
                                                               [](const CsvSplitter::Cell& cell) {
                                                                 return !cell.quoted && cell.text.starts_with(' ');
                                                               });
    if (named == 0) return header;
    dialect.notice = notice_of_missing(is_named, unused);
    // One name among other text may as well be a value, or a word of a title.
    const bool is_enough = named > 1 || fields_.size() == 1 || (schema_.rules.has_header && dialect.cells > 1);
    const bool is_strong = is_enough && 2 * dialect.targets.size() > std::min(fields_.size(), dialect.cells);
    header.score = {is_strong ? Evidence::header : Evidence::weak_header, named};
    return header;
  }

  /// A column that is missing while a name goes unused is likely misspelt.
  std::optional<std::string> notice_of_missing(const std::vector<bool>& is_named,
                                               const std::vector<std::string>& unused) const {
    std::vector<std::string> missing;
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (!is_named[field] && field < positional_fields(fields_)) missing.push_back(fields_[field].name);
    }
    if (missing.empty() || unused.empty()) return std::nullopt;
    return fmt::format("the header lacks {}, which will be NULL, and has {}, which will be ignored", listed(missing),
                       listed(unused));
  }

  bool is_valid_row(CsvSplitter& row, const CsvDialect& dialect) const {
    RowBuilder rows(schema_, text_);
    CellDecoder(dialect, rows).decode(row, false);
    return rows.finish().bad.empty();
  }

  /// For a row that is no data. Where bad rows are skipped, one word in place of a value is not yet a header.
  bool is_strange_header(CsvSplitter& row) const {
    if (schema_.rules.has_header) return *schema_.rules.has_header;
    const auto is_name = [&](const CsvSplitter::Cell& cell) { return !cell.is_null() && !looks_like_value(cell.text); };
    const auto typed =
        std::ranges::count_if(fields_, [](const Field& field) { return !field.type.is(TypeKind::string); });
    return row.fault() == nullptr && row.width() > 1 &&
           std::ranges::all_of(std::span(row.cells()).first(row.width()), is_name) &&
           (typed > 1 || row.width() != fields_.size() || !schema_.skip_bad_rows);
  }

  /// A title with as many values as the header may as well be a bad row.
  static Candidate with_notice_of_titles(Candidate header, std::span<const size_t> widths) {
    const auto full =
        std::ranges::count_if(widths, [&](size_t width) { return width > 1 && width >= header.dialect.cells; });
    if (full > 0)
      header.dialect.add_notice(fmt::format("{} above the header taken for a title, and left out",
                                            counted(static_cast<uint64_t>(full), "row")));
    return header;
  }

  /// Nothing if there is no whole row yet.
  std::optional<Candidate> judge(char delimiter) const {
    CsvSplitter row(text_, last_, delimiter, schema_.limits.row_bytes);
    if (!row.next()) return std::nullopt;
    const std::optional<bool> has_header = schema_.rules.has_header;
    Candidate first = has_header == false ? Candidate{} : by_header(row, delimiter);
    if (first.score.first == Evidence::header) return first;

    Candidate positional{by_position(delimiter), {Evidence::none, row.cells().size()}};
    const bool is_data = has_header != true && is_valid_row(row, positional.dialect);
    if (is_data) positional.score.first = Evidence::valid_row;
    if (has_header == false) return positional;
    std::optional<BrokenText> strange;
    if (!is_data && is_strange_header(row)) {
      strange = {offset_of(row), fmt::format("the header matches no column: it has {}, and the columns are {}; if it "
                                             "is a row, set 'csv.header' = 'false'",
                                             listed(header_names(row)), listed(names_of(fields_)))};
    }
    std::vector<size_t> widths{count_values(row)};
    // A title that a spreadsheet has padded with delimiters also reads as a row of NULLs.
    const bool may_be_title = (!is_data || has_one_value(row)) && (fields_.size() > 1 || has_header);
    size_t rows = 0;
    for (; may_be_title && rows < most_title_rows && row.next(); ++rows) {
      Candidate later = by_header(row, delimiter);
      if (later.score.first == Evidence::header) return with_notice_of_titles(std::move(later), widths);
      widths.push_back(count_values(row));
      if (!has_header && !has_one_value(row) && is_valid_row(row, positional.dialect)) rows = most_title_rows;
    }
    positional.is_settled = last_ || rows >= most_title_rows || fields_.size() == 1;
    if (rows > 0 || has_header) positional.fault = std::move(strange);
    return first.score > positional.score ? std::move(first) : std::move(positional);
  }

  const Schema& fields_;
  InputSchema schema_;
  std::string_view text_;
  bool last_;
  std::vector<size_t> leaves_;
  std::unordered_map<std::string, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_letters_;
};

}  // namespace

std::vector<std::string> header_names(CsvSplitter& row) {
  LegacyText legacy;
  std::vector<std::string> names;
  std::unordered_map<std::string, size_t> repeats;
  for (const CsvSplitter::Cell& cell : row.cells()) {
    std::string name = cleaned_name(row.value(cell), legacy);
    if (name.empty()) name = fmt::format("column{}", names.size() + 1);
    for (const std::string first = name; repeats[lower_case(name)]++ > 0;)
      name = fmt::format("{}_{}", first, name == first ? repeats[lower_case(first)] : ++repeats[lower_case(first)]);
    names.push_back(std::move(name));
  }
  return names;
}

char take_delimiter_line(std::string_view& text) {
  const size_t end = text.substr(0, 7).find('\n');
  if (!text.starts_with("sep=") || end == std::string_view::npos || end < 5 || (end == 6 && text[5] != '\r')) return 0;
  const char delimiter = text[4];
  if (std::string_view(",;\t|:").find(delimiter) == std::string_view::npos) return 0;
  text.remove_prefix(end + 1);
  return delimiter;
}

bool looks_like_value(std::string_view cell) {
  cell = trimmed(cell);
  const NumberReadings number(cell);
  return number.with_point || number.with_comma || read_written_time(cell, DayOrder::day_first) ||
         read_written_time(cell, DayOrder::month_first);
}

std::optional<CsvDialect> find_dialect(const InputSchema& schema, const TextOptions& options, std::string_view text,
                                       bool last) {
  std::string_view rest = text;
  const char announced = take_delimiter_line(rest);
  const size_t skipped = text.size() - rest.size();
  const char given = options.delimiter != 0 ? options.delimiter : announced;
  std::optional<CsvDialect> dialect;
  try {
    dialect = DialectFinder(schema, rest, last).find(given != 0 ? std::string(1, given) : ",;\t|");
  } catch (BrokenText& broken) {
    broken.offset += skipped;
    throw;
  }
  if (!dialect) return std::nullopt;
  dialect->preamble = {dialect->preamble.bytes + skipped, dialect->preamble.lines + (skipped > 0 ? 1 : 0)};
  dialect->is_utf8 = options.is_utf8;
  for (CsvDialect::Target& target : dialect->targets) target.mark = options.decimal_mark;
  if (options.decimal_mark == DecimalMark::unknown)
    find_decimal_marks(*dialect, text.substr(dialect->preamble.bytes), last);
  return dialect;
}

}  // namespace weir

#include "executor/format/csv/csv_dialect.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "executor/format/csv/cell_values.h"
#include "executor/format/csv/csv_cells.h"
#include "executor/format/csv/csv_number_styles.h"
#include "executor/format/field_index.h"
#include "parser/value/text.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

size_t count_values(const CsvSplitter& row) {
  return static_cast<size_t>(
      std::ranges::count_if(row.cells(), [](const CsvSplitter::Cell& cell) { return !cell.is_blank(); }));
}

/// Passes over rows of empty strings too.
bool next_filled(CsvSplitter& row) {
  while (row.next()) {
    if (!row.is_empty()) return true;
  }
  return false;
}

/// `User ID`, `userId` and `user_id` are all `userid`.
std::string run_together(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return letters;
}

/// One line of UTF-8.
std::string cleaned_name(std::string_view cell) {
  if (std::ranges::all_of(cell, [](char c) { return c > ' ' && c <= '~'; })) return std::string(cell);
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
      : fields_(schema.fields), schema_(schema), text_(text), last_(last), by_name_(fields_) {
    for (size_t i = 0; i < fields_.size(); ++i) by_letters_.emplace(run_together(fields_[i].name), i);
    if (schema.ends_with_op && !by_name_.find(deleted_field)) by_name_.add(deleted_field, fields_.size() - 1);
    by_letters_.erase("");
  }

  std::optional<CsvDialect> find(std::string_view delimiters) const {
    std::optional<Candidate> best;
    for (const char delimiter : delimiters) {
      // With a delimiter that the text lacks, each line is one cell. That cannot beat a valid row of several.
      const bool is_found = best && best->score.first >= Evidence::valid_row && best->score.second > 1;
      if (is_found && text_.find(delimiter) == std::string_view::npos) continue;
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
    CsvDialect dialect{delimiter, {}, positional_.size(), false, {}};
    for (const size_t field : positional_)
      dialect.targets.push_back({dialect.targets.size(), leaves_[field], &fields_[field]});
    return dialect;
  }

  size_t offset_of(const CsvSplitter& row) const {
    return static_cast<size_t>(row.origin().text.data() - text_.data());
  }

  std::optional<size_t> field_by_letters(std::string_view name) const {
    const auto found = by_letters_.find(run_together(name));
    return found != by_letters_.end() ? std::optional{found->second} : std::nullopt;
  }

  /// The field that each cell names. An exact name outranks one that differs in letter case, or in how its words are
  /// joined.
  std::vector<std::optional<size_t>> fields_named(const std::vector<std::string>& names,
                                                  std::vector<bool>& is_named) const {
    enum class Likeness : uint8_t { exact, but_for_case, but_for_joins };
    std::vector<std::optional<size_t>> found(names.size());
    for (const Likeness likeness : {Likeness::exact, Likeness::but_for_case, Likeness::but_for_joins}) {
      for (size_t cell = 0; cell < names.size(); ++cell) {
        if (found[cell]) continue;
        const std::optional<size_t> field =
            likeness == Likeness::but_for_joins ? field_by_letters(names[cell]) : by_name_.find(names[cell]);
        if (!field || is_named[*field] || (likeness == Likeness::exact && fields_[*field].name != names[cell]))
          continue;
        found[cell] = field;
        is_named[*field] = true;
      }
    }
    return found;
  }

  /// A quick test that most rows of values fail.
  bool may_be_header(const CsvSplitter& row) const {
    return row.fault() == nullptr && std::ranges::any_of(row.cells(), [this](const CsvSplitter::Cell& cell) {
             return cell.has_escapes || field_by_letters(cleaned_name(cell.text)) || by_name_.find(trimmed(cell.text));
           });
  }

  Candidate by_header(CsvSplitter& row, char delimiter) const {
    Candidate header{{delimiter, {}, row.width(), true, row.progress()}};
    if (!may_be_header(row)) return header;
    CsvDialect& dialect = header.dialect;
    dialect.quotes_all = row.quotes_all();
    dialect.header_line = row.origin().text;
    if (!is_valid_utf8(row.origin().text)) header.fault = {offset_of(row), std::string(not_utf8)};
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
      } else if (const std::optional<size_t> again = by_name_.find(text);
                 again && std::ranges::count(names, text) > 0 && names[cell] != text) {
        header.fault = {offset_of(row),
                        fmt::format("the header names the column {} twice", shown(fields_[*again].name))};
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
    const bool is_enough = named > 1 || positional_.size() == 1 || (schema_.rules.has_header && dialect.cells > 1);
    const bool is_strong = is_enough && 2 * dialect.targets.size() > std::min(fields_.size(), dialect.cells);
    header.score = {is_strong ? Evidence::header : Evidence::weak_header, named};
    return header;
  }

  /// A column that is missing while a name goes unused is likely misspelt.
  std::optional<std::string> notice_of_missing(const std::vector<bool>& is_named,
                                               const std::vector<std::string>& unused) const {
    std::vector<std::string> missing;
    for (const size_t field : positional_) {
      if (!is_named[field]) missing.push_back(fields_[field].name);
    }
    if (missing.empty() || unused.empty()) return std::nullopt;
    return fmt::format("the header lacks {}, which will be NULL, and has {}, which will be ignored", listed(missing),
                       listed(unused));
  }

  bool is_valid_row(CsvSplitter& row, const CsvDialect& dialect) const {
    if (row.width() > dialect.cells || (row.cells().size() < dialect.cells && !schema_.rules.csv.pads_short_rows))
      return false;
    // Which columns a query reads must not change how a file is understood.
    InputSchema whole = schema_;
    whole.wanted.assign(whole.leaves.size(), true);
    whole.batch_rows = 2;
    whole.skip_bad_rows = false;
    RowBuilder rows(whole, text_);
    CellDecoder(dialect, {whole, dialect, DecimalMark::unknown, row.origin().text, true}, rows).decode(row);
    return !rows.is_stopped();
  }

  /// For a row that is no data. Where bad rows are skipped, one word in place of a value is not yet a header.
  bool is_strange_header(CsvSplitter& row) const {
    if (schema_.rules.has_header) return *schema_.rules.has_header;
    const auto is_name = [&](const CsvSplitter::Cell& cell) {
      return !cell.is_blank() && !looks_like_value(cell.text);
    };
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
    CsvSplitter row(text_, last_, delimiter, schema_.rules.csv, schema_.limits.row_bytes);
    if (!next_filled(row)) return std::nullopt;
    const std::optional<bool> has_header = schema_.rules.has_header;
    Candidate first = has_header == false ? Candidate{} : by_header(row, delimiter);
    if (first.score.first == Evidence::header) return first;

    Candidate positional{by_position(delimiter), {Evidence::none, row.cells().size()}};
    const bool is_data = has_header != true && is_valid_row(row, positional.dialect);
    if (is_data) positional.score.first = Evidence::valid_row;
    if (has_header == false) return positional;
    std::optional<BrokenText> strange;
    if (!is_valid_utf8(row.origin().text) && has_header == true) {
      strange = {offset_of(row), std::string(not_utf8)};
    } else if (!is_data && is_valid_utf8(row.origin().text) && is_strange_header(row)) {
      strange = {offset_of(row), fmt::format("the header matches no column: it has {}, and the columns are {}; if it "
                                             "is a row, set 'csv.header' = 'false'",
                                             listed(header_names(row)), listed(names_of(fields_)))};
    }
    std::vector<size_t> widths{count_values(row)};
    // With one column, any row could have its name as a value.
    const bool may_be_title = positional_.size() > 1 || has_header;
    size_t rows = 0;
    for (; may_be_title && rows < most_title_rows && next_filled(row); ++rows) {
      Candidate later = by_header(row, delimiter);
      if (later.score.first == Evidence::header) return with_notice_of_titles(std::move(later), widths);
      widths.push_back(count_values(row));
    }
    positional.is_settled = last_ || rows >= most_title_rows || fields_.size() == 1;
    if (rows > 0 || has_header) positional.fault = std::move(strange);
    return first.score > positional.score ? std::move(first) : std::move(positional);
  }

  const Schema& fields_;
  const InputSchema& schema_;
  std::string_view text_;
  bool last_;
  FieldIndex by_name_;
  std::vector<size_t> leaves_ = offsets_of(fields_);
  std::vector<size_t> positional_ = schema_.positional_fields();
  absl::flat_hash_map<std::string, size_t> by_letters_{fields_.size()};
};

}  // namespace

std::vector<std::string> header_names(CsvSplitter& row) {
  std::vector<std::string> names;
  absl::flat_hash_map<std::string, size_t> repeats(row.cells().size());
  for (const CsvSplitter::Cell& cell : row.cells()) {
    std::string name = cleaned_name(row.value(cell));
    if (name.empty()) name = fmt::format("column{}", names.size() + 1);
    for (const std::string first = name; repeats[name]++ > 0;)
      name = fmt::format("{}_{}", first, name == first ? repeats[first] : ++repeats[first]);
    names.push_back(std::move(name));
  }
  return names;
}

std::string header_for(const InputSchema& schema, char delimiter) {
  const char quote = schema.rules.csv.quote;
  std::string header;
  for (const size_t field : schema.positional_fields())
    header += (quote != 0 ? quoted_with(quote, schema.fields[field].name) : schema.fields[field].name) + delimiter;
  return header + '\n';
}

std::optional<CsvPrologue> find_prologue(std::string_view text, bool last, const CsvRules& rules) {
  CsvPrologue prologue;
  auto& [bytes, lines] = prologue.size;
  for (; lines < rules.skipped_lines && bytes < text.size(); ++lines) {
    const size_t end = std::min(text.find_first_of("\r\n", bytes), text.size());
    bytes = std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
  }
  if (bytes == text.size() && !last) return std::nullopt;
  const std::string_view rest = text.substr(bytes, 7);
  const size_t end = rest.find('\n');
  const bool is_announced = rest.starts_with("sep=") && (end == 5 || (end == 6 && rest[5] == '\r')) &&
                            std::string_view(",;\t|:").find(rest[4]) != std::string_view::npos;
  return is_announced ? CsvPrologue{{bytes + end + 1, lines + 1}, rest[4]} : prologue;
}

std::optional<CsvDialect> find_dialect(const InputSchema& schema, const TextOptions& options, std::string_view text,
                                       bool last) {
  const CsvRules& rules = schema.rules.csv;
  const std::optional<CsvPrologue> prologue = find_prologue(text, last, rules);
  if (!prologue) return std::nullopt;
  const char given = options.delimiter != 0 ? options.delimiter : prologue->delimiter;
  std::optional<CsvDialect> dialect;
  try {
    dialect = DialectFinder(schema, text.substr(prologue->size.bytes), last)
                  .find(given != 0 ? std::string(1, given) : ",;\t|");
  } catch (BrokenText& broken) {
    broken.offset += prologue->size.bytes;
    throw;
  }
  if (!dialect) return std::nullopt;
  const auto add_to_preamble = [&preamble = dialect->preamble](Progress more) {
    preamble = {preamble.bytes + more.bytes, preamble.lines + more.lines};
  };
  add_to_preamble(prologue->size);
  CsvSplitter further(text.substr(dialect->preamble.bytes), last, dialect->delimiter, rules, schema.limits.row_bytes);
  for (size_t line = 1; dialect->has_header && line < rules.header_lines.value_or(1); ++line) {
    if (!further.next() && !last) return std::nullopt;
  }
  add_to_preamble(further.progress());
  return dialect;
}

}  // namespace weir

#include <fmt/core.h>

#include <map>

#include "executor/format/csv_layout.h"
#include "executor/format/csv_splitter.h"
#include "executor/format/json_row_reader.h"
#include "executor/format/row_writer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// How a file's cells map to columns.
struct Dialect {
  struct Target {
    size_t cell;
    size_t leaf;
    const Field* field;
  };

  char delimiter = ',';
  std::vector<Target> targets;
  size_t cells = 0;
  bool has_header = false;
  Progress preamble;
  /// Whether a space follows each delimiter of the header, and so is no part of a value.
  bool is_spaced = false;
};

class CellDecoder {
 public:
  CellDecoder(const Dialect& dialect, RowBuilder& rows) : dialect_(dialect), rows_(rows) {}

  void decode(CsvSplitter& row, bool is_utf8) {
    const auto& cells = row.cells();
    if (row.fault() != nullptr) return rows_.reject(row.origin(), row.fault());
    if (!is_utf8 && !is_valid_utf8(row.origin().text))
      return rows_.reject(row.origin(), "the text is not valid UTF-8; save the file as UTF-8");
    if (cells.size() < dialect_.cells ||
        !std::ranges::all_of(std::span(cells).subspan(dialect_.cells), &CsvSplitter::Cell::is_null)) {
      return rows_.reject(
          row.origin(),
          dialect_.has_header
              ? fmt::format("the row has {}, but the header has {}", counted(cells.size(), "field"), dialect_.cells)
              : fmt::format("the row has {} for {}, and no header names the columns", counted(cells.size(), "field"),
                            counted(dialect_.cells, "column")));
    }
    for (const auto& [index, leaf, field] : dialect_.targets) {
      CsvSplitter::Cell cell = cells[index];
      if (dialect_.is_spaced && index > 0 && !cell.quoted && cell.text.starts_with(' ')) cell.text.remove_prefix(1);
      if (cell.is_null()) continue;
      const std::string_view text = row.value(cell);
      if (field->type.is(TypeKind::row)) {
        if (auto fault = read_nested(*field, text))
          return rows_.reject(row.origin(), std::move(fault->message), cell.text.data());
      } else if (!rows_.set(leaf, text)) {
        return rows_.reject(row.origin(), rows_.explain(leaf, text), cell.text.data());
      }
    }
    rows_.accept(row.origin());
  }

 private:
  /// A `ROW` is JSON text, as it is in output.
  std::optional<JsonRowReader::Fault> read_nested(const Field& field, std::string_view text) {
    if (!json_) json_.emplace(rows_);
    if (!trimmed(text).starts_with('{'))
      return {{fmt::format("{} in the column {} is not a JSON object", shown(text), shown(field.name))}};
    object_ = "{";
    append_json_string(object_, field.name);
    object_.append(":").append(text).append("}").append(text_padding, ' ');
    return json_->read(std::string_view(object_).substr(0, object_.size() - text_padding));
  }

  const Dialect& dialect_;
  RowBuilder& rows_;
  std::optional<JsonRowReader> json_;
  std::string object_;
};

bool has_one_value(const CsvSplitter& row) {
  return std::ranges::count_if(row.cells(), [](const CsvSplitter::Cell& cell) { return !cell.is_null(); }) <= 1;
}

/// `User ID`, `userId` and `user_id` are all `userid`.
std::string run_together(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return letters;
}

/// The column that each cell of a header names. An exact name outranks one that differs in how its words are joined.
std::vector<std::optional<size_t>> columns_named(CsvSplitter& row, const Schema& fields) {
  std::vector<std::optional<size_t>> columns;
  columns.reserve(row.cells().size());
  for (const CsvSplitter::Cell& cell : row.cells()) columns.push_back(find_field(fields, trimmed(row.value(cell))));
  std::map<std::string, size_t> unnamed;
  for (size_t field = 0; field < fields.size(); ++field) {
    if (std::ranges::find(columns, field) == columns.end()) unnamed.emplace(run_together(fields[field].name), field);
  }
  for (size_t cell = 0; cell < columns.size(); ++cell) {
    const auto field = unnamed.find(run_together(row.value(row.cells()[cell])));
    if (!columns[cell] && field != unnamed.end() && !field->first.empty()) columns[cell] = field->second;
  }
  return columns;
}

/// Works out a file's delimiter and header from its first rows.
class DialectFinder {
 public:
  DialectFinder(InputSchema schema, std::string_view text, bool last)
      : schema_(std::move(schema)), text_(text), last_(last) {
    // Which columns a query reads must not change how a file is understood.
    schema_.wanted.assign(schema_.leaves.size(), true);
    for (size_t i = 0, leaf = 0; i < schema_.fields.size(); leaf += leaf_count(schema_.fields[i++].type))
      leaves_.push_back(leaf);
  }

  /// The dialect's `field`s point into `fields`.
  std::optional<Dialect> find(std::string_view delimiters, const Schema& fields) const {
    std::optional<Candidate> best;
    for (const char delimiter : delimiters) {
      const auto candidate = judge(delimiter, fields);
      if (candidate && (!best || candidate->score > best->score)) best = candidate;
    }
    if (!best) return last_ ? std::optional{by_position(delimiters[0], fields)} : std::nullopt;
    if (best->repeated)
      throw BrokenText{best->dialect.preamble.bytes - 1,
                       fmt::format("the header names the column {} twice", shown(*best->repeated))};
    return best->score.first != Evidence::none || best->is_settled ? std::optional{best->dialect} : std::nullopt;
  }

 private:
  enum class Evidence : uint8_t { none, weak_header, valid_row, header };

  struct Candidate {
    Dialect dialect;
    std::pair<Evidence, size_t> score{};
    bool is_settled = true;
    std::optional<std::string> repeated{};
  };

  Dialect by_position(char delimiter, const Schema& fields) const {
    Dialect dialect{delimiter, {}, fields.size(), false, {}};
    for (size_t i = 0; i < fields.size(); ++i) dialect.targets.push_back({i, leaves_[i], &fields[i]});
    return dialect;
  }

  Candidate by_header(CsvSplitter& row, char delimiter, const Schema& fields) const {
    Candidate header{{delimiter, {}, row.cells().size(), true, row.progress()}};
    std::vector<bool> seen(fields.size());
    const std::vector<std::optional<size_t>> columns = columns_named(row, fields);
    for (size_t cell = 0; cell < row.cells().size() && row.fault() == nullptr; ++cell) {
      const std::optional<size_t> field = columns[cell];
      if (!field) continue;
      if (seen[*field]) header.repeated = fields[*field].name;
      if (!seen[*field]) header.dialect.targets.push_back({cell, leaves_[*field], &fields[*field]});
      seen[*field] = true;
    }
    while (header.dialect.cells > 0 && row.cells()[header.dialect.cells - 1].is_null()) --header.dialect.cells;
    header.dialect.is_spaced =
        header.dialect.cells > 1 &&
        std::ranges::all_of(std::span(row.cells()).subspan(1, header.dialect.cells - 1),
                            [](const CsvSplitter::Cell& cell) { return !cell.quoted && cell.text.starts_with(' '); });
    const size_t named = header.dialect.targets.size();
    // One name among other text may as well be a value, or a word of a title.
    const bool strong = 2 * named > std::min(fields.size(), header.dialect.cells) && (named > 1 || fields.size() == 1);
    header.score = {strong ? Evidence::header : named > 0 ? Evidence::weak_header : Evidence::none, named};
    return header;
  }

  bool is_valid_row(CsvSplitter& row, const Dialect& dialect) const {
    RowBuilder rows(schema_, text_);
    CellDecoder(dialect, rows).decode(row, false);
    return rows.finish().bad.empty();
  }

  /// Nothing if there is no whole row yet.
  std::optional<Candidate> judge(char delimiter, const Schema& fields) const {
    constexpr size_t most_title_rows = 30;
    CsvSplitter row(text_, last_, delimiter);
    if (!row.next()) return std::nullopt;
    Candidate first = by_header(row, delimiter, fields);
    if (first.score.first == Evidence::header) return first;
    Candidate positional{by_position(delimiter, fields), {Evidence::none, row.cells().size()}};
    const bool is_data = is_valid_row(row, positional.dialect);
    if (is_data) positional.score.first = Evidence::valid_row;
    // A title that a spreadsheet has padded with delimiters also reads as a row of NULLs.
    const bool may_be_title = !is_data || has_one_value(row);
    size_t rows = 0;
    for (; may_be_title && fields.size() > 1 && rows < most_title_rows && row.next(); ++rows) {
      Candidate later = by_header(row, delimiter, fields);
      if (later.score.first == Evidence::header) return later;
      if (!has_one_value(row) && row.fault() == nullptr && is_valid_row(row, positional.dialect))
        rows = most_title_rows;
    }
    positional.is_settled = last_ || rows >= most_title_rows || fields.size() == 1;
    return first.score > positional.score ? first : positional;
  }

  InputSchema schema_;
  std::string_view text_;
  bool last_;
  std::vector<size_t> leaves_;
};

class CsvFormat final : public Format {
 public:
  CsvFormat(const InputSchema& schema, char delimiter)
      : schema_(schema), delimiters_(delimiter != 0 ? std::string(1, delimiter) : ",;\t|") {}

  std::optional<Progress> begin(std::string_view text, bool last) override {
    auto dialect = DialectFinder(schema_, text, last).find(delimiters_, schema_.fields);
    if (!dialect) return std::nullopt;
    dialect_ = std::move(*dialect);
    header_ = text.substr(0, dialect_.preamble.bytes);
    std::erase_if(dialect_.targets, [this](const Dialect::Target& target) {
      return !target.field->type.is(TypeKind::row) && !schema_.wanted[target.leaf];
    });
    return dialect_.preamble;
  }

  std::vector<size_t> cut(std::string_view text, bool /*last*/, size_t piece_bytes) override {
    return cut_at_lines(text, piece_bytes);
  }

  Progress decode(std::string_view piece, bool last, RowBuilder& rows) const override {
    const bool is_utf8 = is_valid_utf8(piece);
    CsvSplitter row(piece, last, dialect_.delimiter);
    CellDecoder decoder(dialect_, rows);
    const std::optional<CsvLayout> layout = is_utf8 ? layout_for(rows) : std::nullopt;
    while (!rows.is_stopped()) {
      if (const char* line_end = layout ? layout->match(row.rest(), piece.end()) : nullptr) {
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
    if (dialect_.has_header) return {header_ + std::string(rows), dialect_.preamble.lines};
    std::string header;
    for (const Field& field : schema_.fields) header += quoted_with('"', field.name) + dialect_.delimiter;
    return {header + '\n' + std::string(rows), 1};
  }

 private:
  std::optional<CsvLayout> layout_for(RowBuilder& rows) const {
    // These could be taken for part of a number or a timestamp.
    if (dialect_.is_spaced || std::string_view("0123456789.-:TZ").find(dialect_.delimiter) != std::string_view::npos)
      return std::nullopt;
    std::vector<size_t> leaves(dialect_.cells, CsvLayout::skipped);
    for (const auto& [cell, leaf, field] : dialect_.targets) {
      if (field->type.is(TypeKind::row)) return std::nullopt;
      leaves[cell] = leaf;
    }
    return CsvLayout(std::move(leaves), dialect_.delimiter, rows);
  }

  const InputSchema& schema_;
  std::string delimiters_;
  Dialect dialect_;
  /// With any title above it.
  std::string header_;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(const InputSchema& schema, char delimiter) {
  return std::make_unique<CsvFormat>(schema, delimiter);
}

}  // namespace weir

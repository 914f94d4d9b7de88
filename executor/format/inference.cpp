#include "executor/format/inference.h"

#include <fmt/core.h>

#include <map>

#include "executor/format/csv/csv_sketch.h"
#include "executor/format/reading.h"
#include "executor/format/text_decoder.h"
#include "executor/format/typed/typed_reader.h"
#include "executor/format/unpacking.h"
#include "parser/value/text.h"
#include "planner/bind/type_rules.h"

namespace weir {
namespace {

bool has_extension(std::string_view name, std::string_view extension) {
  const std::string file = lower_case(name.substr(name.rfind('/') + 1)) + '.';
  return file.find(fmt::format(".{}.", extension)) != std::string::npos;
}

/// Enough to see a header and some rows, and whether that is all.
std::pair<std::string, bool> read_start(InputFile& file, const Limits& limits) {
  constexpr size_t block_bytes = size_t{64} << 10U;
  constexpr size_t least_lines = 8;
  std::string text;
  for (size_t lines = 0; text.size() < block_bytes || (lines < least_lines && text.size() < 2 * limits.row_bytes);) {
    const size_t kept = text.size();
    text.resize(kept + block_bytes);
    text.resize(kept + file.read(kept, std::span(text).subspan(kept)));
    if (text.size() == kept) return {std::move(text), true};
    lines += count_lines(std::string_view(text).substr(kept));
  }
  return {std::move(text), false};
}

UserError mixed_with_text(const std::string& name, FormatKind format) {
  return {ErrorCode::invalid,
          fmt::format("'{}' has the format '{}', but other files are text", printable(name), to_string(format)),
          {},
          "name the files of one kind, as in 'folder/**/*.parquet'"};
}

void add_columns(Schema& all, const Schema& more);

/// A type that takes the values of both.
void widen(SqlType& type, const SqlType& other) {
  if (type.is(TypeKind::row) && other.is(TypeKind::row)) return add_columns(type.fields, other.fields);
  if (type.is_collection() && type.kind == other.kind) {
    SqlType element = *type.element;
    widen(element, *other.element);
    type.element = std::make_shared<const SqlType>(std::move(element));
  } else if (type.is_nested() || other.is_nested()) {
    type = {TypeKind::json};
  } else {
    const bool has_text = type.is(TypeKind::string) || other.is(TypeKind::string);
    type = (has_text ? std::nullopt : common_type(std::array{type, other})).value_or(SqlType{TypeKind::string});
  }
}

void add_columns(Schema& all, const Schema& more) {
  if (all == more) return;
  for (const Field& column : more) {
    const auto known = std::ranges::find(all, column.name, &Field::name);
    known != all.end() ? widen(known->type, column.type) : all.push_back(column);
  }
}

/// Nothing unless the first file that is not empty is a typed one.
std::optional<InferredInput> infer_typed(const std::vector<std::string>& names, const FileOpener& open,
                                         const InferenceRequest& request) {
  InferredInput found;
  for (const std::string& name : names) {
    request.check_cancelled();
    std::unique_ptr<InputFile> file = open(name);
    if (file->size() == 0) continue;
    UnpackedFile unpacked = unpack(std::move(file), request.rules, name);
    if (!is_typed(unpacked.format) && found.columns.empty()) return std::nullopt;
    if (!is_typed(unpacked.format))
      throw UserError(ErrorCode::invalid, fmt::format("'{}' is text, but other files are not", printable(name)), {},
                      "name the files of one kind, as in 'folder/**/*.parquet'");
    found.options = {{"format", to_string(unpacked.format)}};
    const Schema columns = columns_of(std::move(unpacked), request.limits, name);
    found.columns.empty() ? void(found.columns = columns) : add_columns(found.columns, columns);
  }
  return found.columns.empty() ? std::nullopt : std::optional{found};
}

class Inference {
 public:
  Inference(const FileOpener& open, const InferenceRequest& request, TaskRunner& runner)
      : open_(open), request_(request), runner_(runner) {}

  void add_files(const std::vector<std::string>& names) {
    std::vector<File> files;
    for (const std::string& name : names) {
      request_.check_cancelled();
      if (std::optional<File> file = look_at(name)) files.push_back(std::move(*file));
    }
    lend_header(files);
    for (const File& file : files) survey(file);
  }

  /// Whether a column that was not looked at could tell how to read the numbers of one that was.
  bool needs_other_columns() const {
    const auto is_in_doubt = [this](const auto& column) {
      return column->has_commas() || (!delimiters_.contains(',') && !column->unproven_number().empty());
    };
    return request_.names && request_.rules.decimal_mark == DecimalMark::unknown && !delimiters_.empty() &&
           std::ranges::any_of(survey_.members(), is_in_doubt);
  }

  InferredInput finish(const std::string& what) {
    if (survey_.has_too_many_members())
      throw UserError(ErrorCode::limit, fmt::format("{} has more than {} columns", what, Survey::most_columns), {},
                      "declare those that you need with CREATE STREAM");
    if (survey_.members().empty())
      throw first_fault_.value_or(
          UserError(ErrorCode::invalid, fmt::format("{} has no columns, since it is empty", what)));
    if (formats_.size() > 1 && formats_.contains(FormatKind::raw))
      throw UserError(ErrorCode::invalid, "some of the files seem to be plain logs, and some not", {}, "set 'format'");
    note_twins();
    const DecimalMark mark = decimal_mark();
    bool needs_mark = false;
    for (const auto& column : survey_.members()) {
      const Field& field = found_.columns.emplace_back(Field{column->name(), column->type(mark, found_.notices)});
      std::ranges::move(column->offers(field.type), std::back_inserter(found_.offers));
      if (field.type.is_numeric()) note_doubts(*column, mark);
      needs_mark = needs_mark || (field.type.is_numeric() && (column->has_commas() || mark == DecimalMark::comma));
    }
    if (formats_.size() == 1) found_.options.emplace_back("format", to_string(*formats_.begin()));
    if (delimiters_.size() == 1)
      found_.options.emplace_back("csv.field-delimiter",
                                  delimiters_.contains('\t') ? "\\t" : std::string(1, *delimiters_.begin()));
    if (headers_.size() == 1) found_.options.emplace_back("csv.header", *headers_.begin() ? "true" : "false");
    if (needs_mark) found_.options.emplace_back("csv.decimal-separator", mark == DecimalMark::comma ? "," : ".");
    shorten_notices();
    return std::move(found_);
  }

 private:
  struct File {
    std::string name;
    FormatKind format;
    std::optional<CsvSketch> sketch{};
    /// Whether it has no header, and goes by that of the other files.
    bool borrows_names = false;
  };

  /// Nothing if it is empty.
  std::optional<File> look_at(const std::string& name) const {
    const UnpackedFile unpacked = unpack(open_(name), request_.rules, name);
    if (is_typed(unpacked.format)) throw mixed_with_text(name, unpacked.format);
    const auto [bytes, is_whole] = read_start(*unpacked.file, request_.limits);
    std::string_view start = bytes;
    take_byte_order_mark(start);
    if (trimmed(start).empty() && is_whole && request_.rules.format != FormatKind::raw) return std::nullopt;
    try {
      File file{name, format_for(name, start)};
      if (file.format != FormatKind::csv) return file;
      const CsvSketch& sketch = file.sketch.emplace(sketch_csv(start, is_whole, request_.rules));
      if (sketch.names.empty() || sketch.doubt) throw sketch.doubt.value_or(BrokenText{0, "there is no row of CSV"});
      return file;
    } catch (const BrokenText& broken) {
      throw bad_row_error({1 + count_lines(start.substr(0, broken.offset)), 0, broken.message, {}}, name);
    }
  }

  /// A first line that names none of the other files' columns, and could be a row of them, is one.
  void lend_header(std::vector<File>& files) const {
    std::map<std::vector<std::string>, size_t> votes;
    for (const File& file : files) {
      if (file.sketch && file.sketch->has_header) votes[file.sketch->names] += file.sketch->is_certain ? 2U : 1U;
    }
    if (votes.empty() || request_.rules.has_header) return;
    const auto best = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
    std::set<std::string> known;
    for (const std::string& name : best->first) known.insert(lower_case(name));
    const auto is_known = [&known](const std::string& name) { return known.contains(lower_case(name)); };
    for (File& file : files) {
      if (!file.sketch) continue;
      CsvSketch& sketch = *file.sketch;
      const bool is_as_wide = sketch.names.size() == best->first.size();
      if (sketch.has_header && (sketch.is_certain || !is_as_wide || std::ranges::any_of(sketch.names, is_known)))
        continue;
      if (!is_as_wide || (sketch.has_header && best->second < 2))
        throw UserError(ErrorCode::invalid,
                        fmt::format("'{}' could have a header or not, since it has other columns than the other files",
                                    printable(file.name)),
                        {}, "set 'csv.header' to 'true' or 'false', or declare the columns with CREATE STREAM");
      sketch = {sketch.delimiter, false, best->first};
      file.borrows_names = true;
    }
    // Rows with no header go by position, so these columns must be the first.
    const auto has_those_names = [&best](const File& file) { return file.sketch && file.sketch->names == best->first; };
    if (std::ranges::any_of(files, &File::borrows_names)) std::ranges::stable_partition(files, has_those_names);
  }

  void survey(const File& file) {
    InputSchema schema{{}, {}, {}, {}, request_.rules, max_batch_rows, true, request_.limits};
    formats_.insert(schema.rules.format = file.format);
    if (file.format == FormatKind::raw) return survey_.member("line")->add_text();
    if (file.sketch) adopt(*file.sketch, file, schema);
    schema.surveys = true;
    schema.surveyed_keys = request_.names;
    const std::unique_ptr<PartitionReader> reader = read_file(open_(file.name), schema, file.name);
    while (const std::optional<DecodedRows> rows = reader->read(runner_)) {
      request_.check_cancelled();
      if (rows->survey) survey_.merge(*rows->survey);
      if (!first_fault_ && !rows->bad.empty()) first_fault_ = bad_row_error(rows->bad[0], file.name);
    }
  }

  void note_twins() {
    std::map<std::string, std::string> names;
    for (const auto& column : survey_.members()) {
      const auto [first, is_new] = names.emplace(lower_case(column->name()), column->name());
      if (!is_new)
        found_.notices.push_back(fmt::format("{} and {} are two columns, so write their names exactly",
                                             shown(first->second), shown(column->name())));
    }
  }

  /// A log's lines and a header's names can start with a bracket too.
  FormatKind format_for(const std::string& name, std::string_view start) const {
    const FormatKind format = format_of(start, request_.rules.format);
    if (request_.rules.format != FormatKind::detect || trimmed(start).starts_with('{')) return format;
    if (has_extension(name, "csv") || has_extension(name, "tsv")) return FormatKind::csv;
    // What stands before its first object is then a bad row, and not the header of one column.
    const bool is_named_json =
        has_extension(name, "json") || has_extension(name, "jsonl") || has_extension(name, "ndjson");
    if (is_named_json && start.find("\n{") != std::string_view::npos) return FormatKind::json;
    return has_extension(name, "log") && !has_extension(name, "json") && request_.rules.delimiter == 0 ? FormatKind::raw
                                                                                                       : format;
  }

  void adopt(const CsvSketch& sketch, const File& file, InputSchema& schema) {
    const std::set<std::string_view> written(sketch.names.begin(), sketch.names.end());
    for (const std::string& own : sketch.names) {
      // Headers that differ from file to file in their letter case name the same columns.
      const std::string& earlier = spellings_.try_emplace(lower_case(own), own).first->second;
      const std::string& name = written.contains(earlier) ? own : earlier;
      schema.fields.push_back({name, {TypeKind::string}});
      schema.wanted.push_back(survey_.member(name) != nullptr &&
                              (!request_.names || request_.names->contains(lower_case(name))));
    }
    schema.leaves = schema.fields;
    delimiters_.insert(schema.rules.delimiter = sketch.delimiter);
    schema.rules.has_header = sketch.has_header;
    const bool is_new = headers_.insert(sketch.has_header).second;
    const std::string where = file.name.empty() ? "" : fmt::format("in '{}', ", printable(file.name));
    if (!sketch.has_header && !file.borrows_names && is_new && !request_.rules.has_header)
      found_.notices.push_back(where +
                               "the first row looks like data, so the columns are column1 and so on; if it is a "
                               "header, set 'csv.header' = 'true'");
    if (sketch.titles > 0 && is_new)
      found_.notices.push_back(
          fmt::format("{}the header is taken to stand below a title of {}", where, counted(sketch.titles, "row")));
  }

  DecimalMark decimal_mark() const {
    if (request_.rules.decimal_mark != DecimalMark::unknown) return request_.rules.decimal_mark;
    DecimalMark shown = DecimalMark::unknown;
    for (const auto& column : survey_.members()) shown = shown | column->evidence();
    // Between commas, "1,2" is as likely a list.
    if (shown == DecimalMark::comma) return delimiters_.contains(',') ? DecimalMark::unknown : shown;
    return shown == DecimalMark::mixed ? DecimalMark::unknown : shown;
  }

  void note_doubts(const Survey& numbers, DecimalMark mark) {
    const std::string name = shown(numbers.name());
    if (request_.rules.epoch_unit != EpochUnit::detect && !std::exchange(has_told_of_epochs_, true))
      found_.notices.push_back(
          fmt::format("'epoch-unit' is for columns that are declared as TIMESTAMP; here, write "
                      "TO_TIMESTAMP_LTZ({}, 0) for seconds",
                      name));
    // Semicolons are what spreadsheets write where fractions have commas.
    const std::string number = numbers.unproven_number();
    const bool is_doubtful = mark == DecimalMark::comma || (mark == DecimalMark::unknown && delimiters_.contains(';'));
    if (number.empty() || !is_doubtful || request_.rules.decimal_mark != DecimalMark::unknown) return;
    found_.notices.push_back(
        fmt::format("in the column {}, {} is read as {}; if that is wrong, set 'csv.decimal-separator'", name,
                    shown(number), NumberReadings(number).under(mark).value_or(number)));
  }

  void shorten_notices() {
    constexpr size_t most = 10;
    if (found_.notices.size() <= most) return;
    const size_t more = found_.notices.size() - most;
    found_.notices.resize(most);
    found_.notices.push_back(fmt::format("and likewise for {}", counted(more, "more column")));
  }

  const FileOpener& open_;
  const InferenceRequest& request_;
  TaskRunner& runner_;
  Survey survey_{request_.rules};
  std::set<FormatKind> formats_;
  std::set<char> delimiters_;
  std::set<bool> headers_;
  /// The first spelling of each name in a header, by its lower case.
  std::map<std::string, std::string> spellings_;
  std::optional<UserError> first_fault_;
  InferredInput found_;
  bool has_told_of_epochs_ = false;
};

}  // namespace

InferredInput infer_input(const std::vector<std::string>& files, const FileOpener& open,
                          const InferenceRequest& request, TaskRunner& runner) {
  if (request.rules.is_change_feed)
    throw UserError(ErrorCode::invalid, "Debezium's events change the rows of a table, so they need its PRIMARY KEY",
                    {}, "declare it with CREATE TABLE");
  if (std::optional<InferredInput> typed = infer_typed(files, open, request)) return std::move(*typed);
  Inference inference(open, request, runner);
  inference.add_files(files);
  if (inference.needs_other_columns()) {
    InferenceRequest whole = request;
    whole.names.reset();
    return infer_input(files, open, whole, runner);
  }
  return inference.finish(files.size() == 1 && !files[0].empty() ? fmt::format("'{}'", files[0]) : "the input");
}

}  // namespace weir

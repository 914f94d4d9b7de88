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
  Inference(const FileOpener& open, const InferenceRequest& request, TaskRunner& runner, InputSurvey& found)
      : open_(open), request_(request), runner_(runner), found_(found) {}

  void add_files(const std::vector<std::string>& names) {
    std::vector<File> files;
    for (const std::string& name : names) {
      request_.check_cancelled();
      if (std::optional<File> file = look_at(name)) files.push_back(std::move(*file));
    }
    lend_header(files);
    const auto is_read_like_first = [&files](const File& file) {
      return file.format == files[0].format &&
             (!file.sketch || (file.sketch->delimiter == files[0].sketch->delimiter &&
                               file.sketch->has_header == files[0].sketch->has_header));
    };
    may_stop_ = request_.take_sample && std::ranges::all_of(files, is_read_like_first);
    for (const File& file : files) survey(file);
    if (first_fault_ && found_.columns.members().empty()) throw *first_fault_;
  }

  /// Whether it has left rows unread.
  bool has_stopped() const { return has_stopped_; }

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
    found_.formats.insert(schema.rules.format = file.format);
    if (file.format == FormatKind::raw) return found_.columns.member("line")->add_text();
    if (file.sketch) adopt(*file.sketch, file, schema);
    schema.surveys = true;
    schema.surveyed_keys = request_.names;
    if (has_stopped_) return;
    // A sample is read in smaller blocks.
    constexpr size_t sample_rows = 10'000;
    const std::unique_ptr<PartitionReader> reader = read_file(open_(file.name), schema, file.name, may_stop_ ? 8 : 1);
    while (const std::optional<DecodedRows> rows = reader->read(runner_)) {
      request_.check_cancelled();
      has_stopped_ = may_stop_ && rows_ >= sample_rows && !found_.columns.members().empty();
      if (has_stopped_) return;
      for (const DecodedBatch& decoded : rows->batches) rows_ += decoded.batch.size;
      if (rows->survey) found_.columns.merge(*rows->survey);
      if (!first_fault_ && !rows->bad.empty()) first_fault_ = bad_row_error(rows->bad[0], file.name);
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
      schema.wanted.push_back(found_.columns.member(name) != nullptr &&
                              (!request_.names || request_.names->contains(lower_case(name))));
    }
    schema.leaves = schema.fields;
    found_.delimiters.insert(schema.rules.delimiter = sketch.delimiter);
    schema.rules.has_header = sketch.has_header;
    const bool is_new = found_.headers.insert(sketch.has_header).second;
    const std::string where = file.name.empty() ? "" : fmt::format("in '{}', ", printable(file.name));
    if (!sketch.has_header && !file.borrows_names && is_new && !request_.rules.has_header)
      found_.notices.push_back(where +
                               "the first row looks like data, so the columns are column1 and so on; if it is a "
                               "header, set 'csv.header' = 'true'");
    if (sketch.titles > 0 && is_new)
      found_.notices.push_back(
          fmt::format("{}the header is taken to stand below a title of {}", where, counted(sketch.titles, "row")));
  }

  const FileOpener& open_;
  const InferenceRequest& request_;
  TaskRunner& runner_;
  InputSurvey& found_;
  /// The first spelling of each name in a header, by its lower case.
  std::map<std::string, std::string> spellings_;
  std::optional<UserError> first_fault_;
  size_t rows_ = 0;
  bool may_stop_ = false;
  bool has_stopped_ = false;
};

}  // namespace

InferredInput infer_input(const std::vector<std::string>& files, const FileOpener& open,
                          const InferenceRequest& request, TaskRunner& runner) {
  if (request.rules.is_change_feed)
    throw UserError(ErrorCode::invalid, "Debezium's events change the rows of a table, so they need its PRIMARY KEY",
                    {}, "declare it with CREATE TABLE");
  if (std::optional<InferredInput> typed = infer_typed(files, open, request)) return std::move(*typed);
  auto survey = std::make_unique<InputSurvey>(
      request.rules, !request.names,
      files.size() == 1 && !files[0].empty() ? fmt::format("'{}'", files[0]) : "the input");
  Inference inference(open, request, runner, *survey);
  inference.add_files(files);
  if (survey->needs_other_columns())
    return infer_input(files, open, {request.rules, request.limits, {}, request.check_cancelled}, runner);
  InferredInput found = survey->conclude();
  if (inference.has_stopped()) request.take_sample(std::move(survey), files);
  return found;
}

}  // namespace weir

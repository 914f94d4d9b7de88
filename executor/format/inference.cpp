#include "executor/format/inference.h"

#include <fmt/core.h>

#include "executor/format/csv/csv_sketch.h"
#include "executor/format/text_reader.h"
#include "executor/format/unpacking.h"
#include "parser/value/text.h"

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

class Inference {
 public:
  Inference(const FileOpener& open, const InferenceRequest& request, TaskRunner& runner)
      : open_(open), request_(request), runner_(runner) {}

  void add_file(const std::string& name) try {
    const auto [bytes, is_whole] =
        read_start(*unpack(open_(name), request_.rules.encoding, name).file, request_.limits);
    std::string_view start = bytes;
    take_byte_order_mark(start);
    InputSchema schema{{}, {}, {}, {}, request_.rules, max_batch_rows, true, request_.limits};
    if (trimmed(start).empty() && is_whole && schema.rules.format != TextFormat::raw) return;
    schema.rules.format = format_for(name, start);
    formats_.insert(schema.rules.format);
    if (schema.rules.format == TextFormat::raw) return survey_.member("line")->add_array();
    if (schema.rules.format == TextFormat::csv) adopt(sketch_csv(start, is_whole, schema.rules), name, schema);
    schema.surveys = true;
    schema.surveyed_keys = request_.names;
    TextReader reader(open_(name), schema, name);
    while (const std::optional<DecodedRows> rows = reader.read(runner_)) {
      request_.check_cancelled();
      if (rows->survey) survey_.merge(*rows->survey);
      if (!first_fault_ && !rows->bad.empty()) first_fault_ = bad_row_error(rows->bad[0], name);
    }
  } catch (const BrokenText& broken) {
    throw bad_row_error({1, 0, broken.message, {}}, name);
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
    if (headers_.size() > 1)
      throw UserError(ErrorCode::invalid, "some of the files seem to have a header, and some not", {},
                      "set 'csv.header' to 'true' or 'false'");
    if (formats_.size() > 1 && formats_.contains(TextFormat::raw))
      throw UserError(ErrorCode::invalid, "some of the files seem to be plain logs, and some not", {}, "set 'format'");
    const DecimalMark mark = decimal_mark();
    bool needs_mark = false;
    for (const auto& column : survey_.members()) {
      const Field& field = found_.columns.emplace_back(Field{column->name(), column->type(mark, found_.notices)});
      if (field.type.is_numeric()) note_doubts(*column, mark);
      needs_mark = needs_mark || (field.type.is_numeric() && (column->has_commas() || mark == DecimalMark::comma));
    }
    static constexpr std::array format_names{"", "json", "csv", "raw"};
    if (formats_.size() == 1)
      found_.options.emplace_back("format", format_names.at(static_cast<size_t>(*formats_.begin())));
    if (delimiters_.size() == 1)
      found_.options.emplace_back("csv.field-delimiter",
                                  delimiters_.contains('\t') ? "\\t" : std::string(1, *delimiters_.begin()));
    if (!headers_.empty()) found_.options.emplace_back("csv.header", *headers_.begin() ? "true" : "false");
    if (needs_mark) found_.options.emplace_back("csv.decimal-separator", mark == DecimalMark::comma ? "," : ".");
    shorten_notices();
    return std::move(found_);
  }

 private:
  /// A log's lines and a header's names can start with a bracket too.
  TextFormat format_for(const std::string& name, std::string_view start) const {
    const TextFormat format = format_of(start, request_.rules.format);
    if (request_.rules.format != TextFormat::detect || trimmed(start).starts_with('{')) return format;
    if (has_extension(name, "csv") || has_extension(name, "tsv")) return TextFormat::csv;
    // What stands before its first object is then a bad row, and not the header of one column.
    const bool is_named_json =
        has_extension(name, "json") || has_extension(name, "jsonl") || has_extension(name, "ndjson");
    if (is_named_json && start.find("\n{") != std::string_view::npos) return TextFormat::json;
    return has_extension(name, "log") && !has_extension(name, "json") && request_.rules.delimiter == 0 ? TextFormat::raw
                                                                                                       : format;
  }

  void adopt(const CsvSketch& sketch, const std::string& file, InputSchema& schema) {
    if (sketch.names.empty()) throw BrokenText{0, "there is no row of CSV"};
    for (const std::string& name : sketch.names) {
      schema.fields.push_back({name, {TypeKind::string}});
      schema.wanted.push_back(survey_.member(name) != nullptr &&
                              (!request_.names || request_.names->contains(lower_case(name))));
    }
    schema.leaves = schema.fields;
    delimiters_.insert(schema.rules.delimiter = sketch.delimiter);
    schema.rules.has_header = sketch.has_header;
    const bool is_new = headers_.insert(sketch.has_header).second;
    const std::string where = file.empty() ? "" : fmt::format("in '{}', ", printable(file));
    if (!sketch.has_header && is_new && !request_.rules.has_header)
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
  std::set<TextFormat> formats_;
  std::set<char> delimiters_;
  std::set<bool> headers_;
  std::optional<UserError> first_fault_;
  InferredInput found_;
  bool has_told_of_epochs_ = false;
};

}  // namespace

InferredInput infer_input(const std::vector<std::string>& files, const FileOpener& open,
                          const InferenceRequest& request, TaskRunner& runner) {
  Inference inference(open, request, runner);
  for (const std::string& file : files) inference.add_file(file);
  if (inference.needs_other_columns()) {
    InferenceRequest whole = request;
    whole.names.reset();
    return infer_input(files, open, whole, runner);
  }
  return inference.finish(files.size() == 1 && !files[0].empty() ? fmt::format("'{}'", files[0]) : "the input");
}

}  // namespace weir

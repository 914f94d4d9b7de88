#include "executor/format/file_writer.h"

#include <fmt/format.h>

#include <map>

#include "executor/format/row_writer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

class TextFileWriter final : public FileWriter {
 public:
  TextFileWriter(const Schema& columns, const WritingRules& rules, ByteSink sink)
      : rules_(rules), writer_(columns, rules.zone, {}, rules.delimiter), sink_(std::move(sink)) {
    if (rules.format == FormatKind::raw && columns.size() != 1)
      throw UserError(ErrorCode::invalid, "the format 'raw' holds one column");
    const auto typed =
        std::ranges::find_if(columns, [](const Field& field) { return !field.type.is(TypeKind::string); });
    if (typed != columns.end()) quoted_column_ = static_cast<size_t>(typed - columns.begin());
    if (rules.format == FormatKind::csv && rules.has_header) text_ = writer_.csv_header() + '\n';
  }

  void add(const Batch& batch) override {
    constexpr size_t block_bytes = size_t{1} << 20U;
    for (const Row row : batch.rows()) {
      if (text_.size() >= block_bytes) finish();
      if (rules_.format == FormatKind::json) writer_.append_json(text_, batch, row);
      if (rules_.format == FormatKind::csv) append_csv(batch, row);
      if (rules_.format == FormatKind::raw) writer_.append_value(text_, batch, row, 0);
      text_ += '\n';
    }
  }

  void finish() override { sink_(packed_block(rules_.codec, std::exchange(text_, {}))); }

 private:
  /// Readers skip a line of only delimiters, so a row of NULLs gets one pair of quotes.
  void append_csv(const Batch& batch, Row row) {
    const size_t start = text_.size();
    writer_.append_csv(text_, batch, row);
    if (text_.find_first_not_of(rules_.delimiter, start) == std::string::npos)
      text_.insert(start + quoted_column_, 2, '"');
  }

  /// In a column of text, the quotes would be an empty string.
  size_t quoted_column_ = 0;
  WritingRules rules_;
  RowWriter writer_;
  ByteSink sink_;
  std::string text_;
};

}  // namespace

FormatKind format_by_ending(std::string_view path) {
  using enum FormatKind;
  static const std::map<std::string, FormatKind> formats{{"csv", csv},    {"tsv", csv},         {"json", json},
                                                         {"jsonl", json}, {"ndjson", json},     {"txt", raw},
                                                         {"log", raw},    {"parquet", parquet}, {"avro", avro}};
  const size_t dot = path.rfind('.');
  const auto found = dot == std::string_view::npos ? formats.end() : formats.find(lower_case(path.substr(dot + 1)));
  return found != formats.end() ? found->second : detect;
}

WritingRules::WritingRules(const Options& options, std::string_view path, FormatKind fallback, TimeZone printed_zone)
    : zone(std::move(printed_zone)) {
  std::string name = lower_case(path);
  codec = name.ends_with(".gz") ? Codec::gzip : name.ends_with(".zst") ? Codec::zstd : Codec::none;
  if (codec != Codec::none) name.erase(name.rfind('.'));
  if (same_name(options.text("format", ""), "excel"))
    throw options.error("format", "a file cannot be written in the format 'excel'",
                        "write 'csv', or print the query with weir run --format excel or weir sql --format excel");
  format = bind_format(options, "format", format_by_ending(name));
  if (format == FormatKind::detect) format = fallback;
  if (format == FormatKind::detect)
    throw options.error("format", fmt::format("the ending of '{}' does not say its format", printable(path)),
                        "end it with .csv, .json, .parquet or .avro, or set 'format'");
  if (format > FormatKind::avro)
    throw options.error("format", fmt::format("a file cannot be written in the format '{}'", to_string(format)));
  if (is_typed(format) && codec != Codec::none)
    throw options.error(
        "path", fmt::format("a file of the format '{}' is packed inside, so its name must not end in .gz or .zst",
                            to_string(format)));
  for (const auto& [key, wanted] :
       {std::pair{"parquet.compression", FormatKind::parquet}, {"csv.field-delimiter", FormatKind::csv}}) {
    if (options.has(key) && format != wanted)
      throw options.error(key, fmt::format("'{}' needs the format '{}'", key, to_string(wanted)));
  }
  const TextRules text = bind_text_rules(options);
  has_header = text.has_header.value_or(true);
  delimiter = text.delimiter != 0 ? text.delimiter : name.ends_with(".tsv") ? '\t' : ',';
  static constexpr std::array codecs{Codec::snappy, Codec::zstd, Codec::gzip, Codec::lz4, Codec::none};
  if (format == FormatKind::parquet)
    codec = codecs.at(
        options
            .choice("parquet.compression", std::array<std::string, 5>{"snappy", "zstd", "gzip", "lz4", "uncompressed"})
            .value_or(0));
}

std::string_view WritingRules::ending() const {
  return format == FormatKind::json ? "jsonl" : format == FormatKind::raw ? "txt" : std::string_view(to_string(format));
}

std::unique_ptr<FileWriter> make_file_writer(const Schema& columns, const WritingRules& rules, ByteSink sink) {
  if (rules.format == FormatKind::parquet) return make_parquet_writer(columns, rules.codec, std::move(sink));
  if (rules.format == FormatKind::avro) return make_avro_writer(columns, std::move(sink));
  return std::make_unique<TextFileWriter>(columns, rules, std::move(sink));
}

}  // namespace weir

#include "executor/format/text_decoder.h"

#include <fmt/core.h>

#include "executor/format/json/json_row_reader.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// Large enough to fill a batch, small enough that two threads share a block evenly.
constexpr size_t piece_bytes = size_t{384} << 10U;

void add_findings(DecodedRows& all, DecodedRows& later) {
  all.notices.merge(later.notices);
  all.has_known_key = all.has_known_key || later.has_known_key;
  if (!all.strange_key) all.strange_key = std::move(later.strange_key);
  if (all.survey) all.survey->merge(*later.survey);
  if (!all.survey) all.survey = std::move(later.survey);
}

void refuse_other_files(std::string_view text) {
  using namespace std::string_view_literals;
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> signs{
      {{"PK\x03\x04"sv, "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
       {"\xD0\xCF\x11\xE0"sv, "an old Excel file; save it as CSV"},
       {"PAR1\x15"sv, "a Parquet file; export it as CSV or JSON"},
       {"SQLite format 3\0"sv, "a SQLite database; export it as CSV or JSON"},
       {"\x28\xB5\x2F\xFD"sv, "packed with zstd, and only gzip is read; unpack it first"},
       {"\xFD"
        "7zXZ"sv,
        "packed with xz, and only gzip is read; unpack it first"},
       {"BZh91AY&SY"sv, "packed with bzip2, and only gzip is read; unpack it first"}}};
  for (const auto& [sign, what] : signs) {
    if (text.starts_with(sign)) throw BrokenText{0, fmt::format("this is {}", what)};
  }
}

/// Each piece costs some work for each column, so one of wide rows must still hold some dozens.
size_t piece_size_for(std::string_view text) {
  constexpr size_t most = size_t{4} << 20U;
  const size_t line = text.substr(0, most / 16).find('\n');
  return line == std::string_view::npos ? piece_bytes : std::clamp(32 * line, piece_bytes, most);
}

}  // namespace

UserError bad_row_error(const BadRow& bad, const std::string& source) {
  return UserError::in_data(
      bad.over_limit ? ErrorCode::limit : ErrorCode::bad_row,
      fmt::format("{}line {}{}: {}", source.empty() ? "" : fmt::format("'{}', ", source), bad.line,
                  bad.column == 0 ? "" : fmt::format(", column {}", bad.column), bad.message),
      bad.line, bad.column);
}

bool take_byte_order_mark(std::string_view& text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  const bool has_mark = text.starts_with(mark);
  if (has_mark) text.remove_prefix(mark.size());
  return has_mark;
}

TextFormat format_of(std::string_view start, TextFormat given) {
  refuse_other_files(start);
  if (given != TextFormat::detect) return given;
  return trimmed(start).starts_with('{') || trimmed(start).starts_with('[') ? TextFormat::json : TextFormat::csv;
}

TextDecoder::TextDecoder(const InputSchema& schema, TextOptions options, std::string source)
    : schema_(schema),
      options_(options),
      source_(std::move(source)),
      lines_(options.first_line - 1),
      doubts_keys_(options.first_line <= 1 && !schema.surveys && !schema.rejects_strange_rows) {
  const TextRules& rules = schema.rules;
  if (options_.format == TextFormat::detect || rules.format == TextFormat::raw) options_.format = rules.format;
  if (options_.delimiter == 0) options_.delimiter = rules.delimiter;
  if (options_.decimal_mark == DecimalMark::unknown) options_.decimal_mark = rules.decimal_mark;
  options_.is_utf8 = options_.is_utf8 || !rules.encoding.empty();
}

bool TextDecoder::begin(std::string_view& text, bool last) {
  if (text.size() < 4 && !text.ends_with('\n') && !last) return false;
  if (take_byte_order_mark(text)) options_.is_utf8 = true;
  if (trimmed(text).empty() && options_.format != TextFormat::raw) return false;
  const TextFormat kind = format_of(text, options_.format);
  std::unique_ptr<Format> format = kind == TextFormat::json  ? make_json_format(schema_, options_)
                                   : kind == TextFormat::csv ? make_csv_format(schema_, options_)
                                                             : make_raw_format(options_);
  const auto preamble = format->begin(text, last);
  if (!preamble) return false;
  text.remove_prefix(preamble->bytes);
  lines_ += preamble->lines;
  options_.format = kind;
  options_.decimal_mark = format->decimal_mark();
  format_ = std::move(format);
  return true;
}

DecodedRows TextDecoder::decode_pieces(std::string_view& text, bool last, TaskRunner& runner) {
  struct Piece {
    DecodedRows rows;
    Progress progress;
  };
  const std::vector<size_t> ends = format_->cut(text, last, piece_size_for(text));
  const auto start_of = [&](size_t i) { return i == 0 ? 0 : ends[i - 1]; };
  const auto decode_from = [&](size_t start, size_t i) {
    const std::string_view piece = text.substr(start, ends[i] - start);
    RowBuilder builder(schema_, piece, options_.is_request ? &spent_ : nullptr);
    const Progress progress = format_->decode(piece, last && i + 1 == ends.size(), builder);
    return Piece{builder.finish(), progress};
  };
  std::vector<Piece> pieces(ends.size());
  runner.run(ends.size(), [&](size_t i) { pieces[i] = decode_from(start_of(i), i); });

  DecodedRows all;
  size_t done = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (done != start_of(i)) pieces[i] = decode_from(done, i);
    for (DecodedBatch& batch : pieces[i].rows.batches) all.batches.emplace_back(std::move(batch)).lines_before = lines_;
    for (BadRow& bad : pieces[i].rows.bad) all.bad.emplace_back(std::move(bad)).line += lines_;
    add_findings(all, pieces[i].rows);
    if (!schema_.skip_bad_rows && !all.bad.empty()) {
      text = {};
      return all;
    }
    done += pieces[i].progress.bytes;
    lines_ += pieces[i].progress.lines;
  }
  text.remove_prefix(done);
  return all;
}

template <class Work>
auto TextDecoder::locating_faults(const std::string_view& text, Work work) {
  try {
    return work();
  } catch (const BrokenText& broken) {
    throw bad_row_error({lines_ + 1 + count_lines(text.substr(0, broken.offset)), 0, broken.message, {}}, source_);
  }
}

DecodedRows TextDecoder::decode(std::string_view& text, bool last, TaskRunner& runner) {
  DecodedRows rows = locating_faults(
      text, [&] { return format_ || begin(text, last) ? decode_pieces(text, last, runner) : DecodedRows{}; });
  // Twice the limit, so that a row that is merely near it is judged once it is whole.
  if (text.size() > std::max(2 * schema_.limits.row_bytes, piece_bytes) && !last)
    throw bad_row_error(too_long_row(lines_ + 1, schema_.limits), source_);
  if (doubts_keys_ && format_) judge_keys(rows, last);
  return rows;
}

void TextDecoder::judge_keys(DecodedRows& rows, bool last) {
  constexpr size_t most_doubted_rows = 1'000'000;
  if (!strange_key_) strange_key_ = rows.strange_key;
  doubts_keys_ = options_.format == TextFormat::json && !rows.has_known_key;
  if (doubts_keys_ && strange_key_ && last && (rows.bad.empty() || schema_.skip_bad_rows))
    throw bad_row_error({options_.first_line, 0, no_key_matches(*strange_key_, schema_), {}}, source_);
  for (DecodedBatch& batch : rows.batches) doubted_rows_ += batch.batch.size;
  const bool waits = doubts_keys_ && strange_key_ && !last && doubted_rows_ <= most_doubted_rows;
  for (DecodedBatch& batch : rows.batches) {
    // Their text is gone by the next call.
    for (size_t row = 0; waits && row < batch.origins.size(); ++row) batch.origins[row].text = {};
    doubted_.push_back(std::move(batch));
  }
  rows.batches = waits ? std::vector<DecodedBatch>{} : std::exchange(doubted_, {});
}

void TextDecoder::skip_ahead(std::string_view start, size_t lines) {
  if (!locating_faults(start, [&] { return begin(start, false) || begin(start, true); })) return;
  format_->skip_ahead();
  lines_ = lines;
}

TextDecoder::Part TextDecoder::take_part(std::string_view& text, bool last, TaskRunner& runner) {
  if (!format_) locating_faults(text, [&] { return begin(text, last); });
  // The server judges that.
  doubts_keys_ = false;
  const std::string_view all = text;
  TextOptions options = options_;
  options.first_line = lines_ + 1;
  const DecodedRows rows = decode(text, last, runner);
  if (rows.batches.empty() && rows.bad.empty()) return {};
  const Format::Standalone alone = format_->standing_alone(all.substr(0, all.size() - text.size()));
  options.first_line -= alone.added_lines;
  return {alone.text, options};
}

}  // namespace weir

#include "executor/format/text_decoder.h"

#include <fmt/core.h>

#include "parser/value/text.h"

namespace weir {
namespace {

/// A piece is at least large enough to make a useful batch. There are enough for threads to share a block evenly.
constexpr size_t piece_bytes = size_t{384} << 10U;
constexpr size_t pieces_a_thread = 12;

void add_findings(DecodedRows& all, DecodedRows& later) {
  all.notices.merge(later.notices);
  all.has_known_key = all.has_known_key || later.has_known_key;
  if (!all.strange_key) all.strange_key = std::move(later.strange_key);
  if (all.survey) all.survey->merge(*later.survey);
  if (!all.survey) all.survey = std::move(later.survey);
}

void refuse_other_files(std::string_view text) {
  using namespace std::string_view_literals;
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> signs{
      {{"PK\x03\x04"sv, "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
       {"\xD0\xCF\x11\xE0"sv, "an old Excel file; save it as CSV"},
       {"SQLite format 3\0"sv, "a SQLite database; export it as CSV or JSON"},
       {"\xFD"
        "7zXZ"sv,
        "packed with xz, and only gzip and zstd are read; unpack it first"},
       {"BZh91AY&SY"sv, "packed with bzip2, and only gzip and zstd are read; unpack it first"}}};
  for (const auto& [sign, what] : signs) {
    if (text.starts_with(sign)) throw BrokenText{0, fmt::format("this is {}", what)};
  }
  if (text.substr(0, 4).find('\0') != std::string_view::npos)
    throw BrokenText{
        0,
        "this is not UTF-8 text, since it has zero bytes; if it is UTF-16, set 'encoding' to 'UTF-16LE' or 'UTF-16BE'"};
}

/// Each piece costs some work for each column, so one of wide rows must still hold some dozens.
size_t piece_size_for(std::string_view text, size_t threads) {
  constexpr size_t most = size_t{4} << 20U;
  const size_t line = text.substr(0, most / 16).find('\n');
  const size_t for_lines = line == std::string_view::npos ? 0 : 32 * line;
  return std::clamp(std::max(for_lines, text.size() / threads / pieces_a_thread), piece_bytes, most);
}

}  // namespace

UserError bad_row_error(const BadRow& bad, const std::string& source) {
  return UserError::in_data(
      bad.over_limit ? ErrorCode::limit : ErrorCode::bad_row,
      fmt::format("{}{} {}{}: {}", source.empty() ? "" : fmt::format("'{}', ", source), bad.unit, bad.line,
                  bad.column == 0 ? "" : fmt::format(", column {}", bad.column), bad.message),
      bad.line, bad.column);
}

void take_byte_order_mark(std::string_view& text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
}

FormatKind format_of(std::string_view start, FormatKind given) {
  refuse_other_files(start);
  if (given != FormatKind::detect) return given;
  start = trimmed(start);
  // A title can be a word in square brackets.
  const bool is_array =
      start.starts_with('[') && (start.size() == 1 || std::isalpha(static_cast<unsigned char>(start[1])) == 0);
  return start.starts_with('{') || is_array ? FormatKind::json : FormatKind::csv;
}

TextDecoder::TextDecoder(const InputSchema& schema, TextOptions options, std::string source)
    : schema_(schema),
      options_(options),
      source_(std::move(source)),
      lines_(options.first_line - 1),
      doubts_keys_(options.first_line <= 1 && !schema.surveys && !schema.rejects_strange_rows) {
  const TextRules& rules = schema.rules;
  if (options_.format == FormatKind::detect || rules.format == FormatKind::raw || rules.is_change_feed)
    options_.format = rules.format;
  if (options_.delimiter == 0) options_.delimiter = rules.delimiter;
  if (options_.decimal_mark == DecimalMark::unknown) options_.decimal_mark = rules.decimal_mark;
}

bool TextDecoder::begin(std::string_view& text, bool last) {
  if (text.size() < 4 && !text.ends_with('\n') && !last) return false;
  take_byte_order_mark(text);
  if (trimmed(text).empty() && options_.format != FormatKind::raw) return false;
  if (is_typed(options_.format))
    throw BrokenText{0, fmt::format("this is not a file of the format '{}'", to_string(options_.format))};
  const FormatKind kind = format_of(text, options_.format);
  std::unique_ptr<Format> format = kind == FormatKind::json  ? make_json_format(schema_, options_)
                                   : kind == FormatKind::csv ? make_csv_format(schema_, options_)
                                                             : make_raw_format();
  const auto preamble = format->begin(text, last);
  if (!preamble) return false;
  text.remove_prefix(preamble->bytes);
  lines_ += preamble->lines;
  options_.format = kind;
  format_ = std::move(format);
  return true;
}

DecodedRows TextDecoder::decode_pieces(std::string_view& text, bool last, TaskRunner& runner) {
  struct Piece {
    DecodedRows rows;
    Progress progress;
  };
  const std::vector<size_t> ends = format_->cut(text, last, piece_size_for(text, runner.threads()));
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
    if (done != start_of(i) || !format_->adopt(pieces[i].rows)) {
      pieces[i] = decode_from(done, i);
      format_->adopt(pieces[i].rows);
    }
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
    throw bad_row_error(too_long_row(lines_ + 1, text, schema_.limits), source_);
  if (doubts_keys_ && format_) judge_keys(rows, last);
  return rows;
}

void TextDecoder::judge_keys(DecodedRows& rows, bool last) {
  constexpr size_t most_doubted_rows = 1'000'000;
  if (!strange_key_) strange_key_ = rows.strange_key;
  doubts_keys_ = options_.format == FormatKind::json && !rows.has_known_key;
  if (doubts_keys_ && strange_key_ && last && (rows.bad.empty() || schema_.skip_bad_rows))
    throw bad_row_error({options_.first_line, 0, *strange_key_, {}}, source_);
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
  options.decimal_mark = format_->decimal_mark();
  return {alone.text, options};
}

}  // namespace weir

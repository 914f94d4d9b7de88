#include "executor/format/text_decoder.h"

#include <fmt/core.h>

#include "parser/value/text.h"

namespace weir {
namespace {

/// Large enough to fill a batch, small enough that two threads share a block evenly.
constexpr size_t piece_bytes = size_t{384} << 10U;

void refuse_other_encodings(std::string_view text) {
  using namespace std::string_view_literals;
  if (text.starts_with("\x1F\x8B"sv)) throw BrokenText{0, "gzip input is not supported; unpack it first"};
  if (text.starts_with("PK\x03\x04"sv)) throw BrokenText{0, "this is a zip archive or a spreadsheet; save it as CSV"};
  if (text.starts_with("\xFF\xFE"sv) || text.starts_with("\xFE\xFF"sv) ||
      text.substr(0, 4).find('\0') != std::string_view::npos) {
    throw BrokenText{0, "UTF-16 input is not supported; save it as UTF-8"};
  }
}

}  // namespace

std::vector<size_t> cut_at_lines(std::string_view text, size_t bytes) {
  std::vector<size_t> ends;
  for (size_t end = 0; end < text.size(); ends.push_back(end))
    end = std::min(text.find('\n', end + bytes), text.size() - 1) + 1;
  return ends;
}

UserError bad_row_error(const BadRow& bad, const std::string& source) {
  const std::string message =
      bad.over_limit ? fmt::format("the row is over the limit of {} MiB", max_row_bytes >> 20U) : bad.message;
  return UserError::in_data(
      bad.over_limit ? ErrorCode::limit : ErrorCode::bad_row,
      fmt::format("{}line {}{}: {}", source.empty() ? "" : fmt::format("'{}', ", source), bad.line,
                  bad.column == 0 ? "" : fmt::format(", column {}", bad.column), message),
      bad.line, bad.column);
}

bool TextDecoder::begin(std::string_view& text, bool last) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.size() < 4 && !last) return false;
  refuse_other_encodings(text);
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::string_view content = trimmed(text);
  if (content.empty()) return false;
  const bool is_json = options_.format == TextOptions::Format::detect ? content[0] == '{' || content[0] == '['
                                                                      : options_.format == TextOptions::Format::json;
  std::unique_ptr<Format> format = is_json ? make_json_format() : make_csv_format(schema_, options_.delimiter);
  // The first line of a later part may be a broken one, which must not decide how the others are read.
  const bool goes_on_by_lines = is_json && options_.first_line > 1 && content[0] != '[';
  const auto preamble = format->begin(goes_on_by_lines ? "{}\n" : text, last);
  if (!preamble) return false;
  text.remove_prefix(preamble->bytes);
  lines_ += preamble->lines;
  options_.format = is_json ? TextOptions::Format::json : TextOptions::Format::csv;
  format_ = std::move(format);
  return true;
}

DecodedRows TextDecoder::decode_pieces(std::string_view& text, bool last, TaskRunner& runner) {
  struct Piece {
    DecodedRows rows;
    Progress progress;
  };
  const std::vector<size_t> ends = format_->cut(text, last, piece_bytes);
  const auto start_of = [&](size_t i) { return i == 0 ? 0 : ends[i - 1]; };
  const auto decode_from = [&](size_t start, size_t i) {
    const std::string_view piece = text.substr(start, ends[i] - start);
    RowBuilder builder(schema_, piece);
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
  if (text.size() > 2 * max_row_bytes && !last)
    throw bad_row_error({.line = lines_ + 1, .message = {}, .raw = {}, .over_limit = true}, source_);
  return rows;
}

TextDecoder::Part TextDecoder::take_part(std::string_view& text, bool last, TaskRunner& runner) {
  if (!format_) locating_faults(text, [&] { return begin(text, last); });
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

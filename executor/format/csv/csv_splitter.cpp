#include "executor/format/csv/csv_splitter.h"

#include <functional>

#include "parser/value/text.h"

namespace weir {

CsvSplitter::CsvSplitter(std::string_view text, bool last, char delimiter, size_t most_row_bytes)
    : text_(text), last_(last), delimiter_(delimiter), most_row_bytes_(most_row_bytes), at_(text.begin()) {}

bool CsvSplitter::next() {
  const auto is_blank = [](const Cell& cell) { return !cell.quoted && trimmed(cell.text).empty(); };
  while (at_ != text_.end() && split_row()) {
    if (fault_ != nullptr || !std::ranges::all_of(cells_, is_blank)) return true;
  }
  return false;
}

size_t CsvSplitter::width() const {
  return static_cast<size_t>(cells_.rend() -
                             std::find_if_not(cells_.rbegin(), cells_.rend(), std::mem_fn(&Cell::is_null)));
}

/// Returns the end of the row's first line.
const char* CsvSplitter::give_up_row(const char* fault) {
  fault_ = fault;
  lines_inside_ = 0;
  return std::find_if(at_, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
}

/// `at` is just inside the opening quote. Returns the end of the cell, or null if more text is needed.
const char* CsvSplitter::split_quoted(const char* at) {
  const char* const end = text_.end();
  const char* const first = at;
  bool has_quotes = false;
  for (;; at += 2, has_quotes = true) {
    for (; at != end && *at != '"'; ++at) lines_inside_ += *at == '\n' ? 1 : 0;
    if (at == end)
      return last_ || static_cast<size_t>(at - first) > most_row_bytes_ ? give_up_row("a quote is never closed")
                                                                        : nullptr;
    if (at + 1 == end || at[1] != '"') break;
  }
  cells_.push_back({{first, at}, true, has_quotes});
  for (++at; at != end && *at == ' ';) ++at;
  if (at == end || *at == delimiter_ || *at == '\n' || *at == '\r') return at;
  return give_up_row("text follows a closing quote; a quote inside quotes is written twice");
}

bool CsvSplitter::split_row() {
  const char* const end = text_.end();
  const char* at = at_;
  cells_.clear();
  fault_ = nullptr;
  lines_inside_ = 0;
  for (;; ++at) {
    const char* const first = at;
    while (at != end && *at == ' ') ++at;
    if (at != end && *at == '"') {
      at = split_quoted(at + 1);
      if (at == nullptr) return false;
    } else {
      while (at != end && *at != delimiter_ && *at != '\n' && *at != '\r') ++at;
      cells_.push_back({{first, at}});
    }
    if (at == end || *at != delimiter_) break;
  }
  if (!last_ && (at == end || (*at == '\r' && at + 1 == end))) return false;
  origin_ = {lines_ + 1, {at_, at}};
  lines_ += 1 + lines_inside_;
  at_ = at == end ? end : at + (*at == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1);
  return true;
}

std::string_view CsvSplitter::undoubled(std::string_view text) {
  buffer_.clear();
  for (size_t i = 0; i < text.size(); i += text[i] == '"' ? 2U : 1U) buffer_ += text[i];
  return buffer_;
}

}  // namespace weir

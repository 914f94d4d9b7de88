#include "executor/format/json/json_rows.h"

#include <fmt/format.h>

#include "executor/expression/json_values.h"
#include "executor/format/vector_scan.h"
#include "parser/value/text.h"

namespace weir {

bool RowsAtPath::convert(std::string_view text, std::string& out) {
  for (const char c : text) {
    const bool was_in_rows = rows_depth_ > 0;
    line_ += c == '\n' ? 1 : 0;
    if (in_string_) {
      take_in_string(c);
    } else if (c == '"') {
      in_string_ = true;
      key_.clear();
    } else if (c == '{' || c == '[') {
      open(c, out);
    } else if ((c == '}' || c == ']') && depth_ > 0) {
      if (!close(c, out)) return false;
      if (depth_ == 0) continue;
    }
    // What stands outside any document is passed on, to be refused.
    if ((was_in_rows && rows_depth_ > 0) || c == '\n' || depth_ == 0) out += c;
  }
  return true;
}

void RowsAtPath::take_in_string(char c) {
  constexpr size_t longest_key = 4096;
  in_string_ = is_escaped_ || c != '"';
  is_escaped_ = !is_escaped_ && c == '\\';
  if (rows_depth_ > 0) return;
  if (in_string_ && key_.size() < longest_key) key_ += c;
  std::string json;
  std::string buffer;
  if (!in_string_ && key_.find('\\') != std::string::npos && append_canonical_json(json, '"' + key_ + '"'))
    key_ = unquoted_json(json, buffer);
}

void RowsAtPath::open(char c, std::string& out) {
  const bool is_next_on_path = depth_ == 0 || (rows_depth_ == 0 && matched_ == depth_ && key_ == path_[depth_ - 1]);
  if (depth_ == 0) {
    out += '[';
    has_rows_ = false;
    document_line_ = line_;
  }
  const bool holds_rows = is_next_on_path && c == '[' && !has_rows_ && (depth_ == 0 || depth_ == path_.size());
  if (is_next_on_path && c == '{' && depth_ < path_.size()) ++matched_;
  ++depth_;
  if (!holds_rows) return;
  rows_depth_ = depth_;
  has_rows_ = true;
}

bool RowsAtPath::close(char c, std::string& out) {
  if (depth_ == rows_depth_) rows_depth_ = 0;
  if (c == '}' && depth_ == matched_) --matched_;
  if (--depth_ > 0) return true;
  matched_ = 0;
  out += ']';
  return has_rows_;
}

std::string RowsAtPath::fault() const {
  return fmt::format("has no array at $.{}, which 'json.rows' names, in the document that starts on line {}",
                     printable(joined(path_, ".")), document_line_);
}

std::string likely_rows_path(std::string_view start) {
  constexpr size_t most_depth = 100;
  start = trimmed(start);
  if (!start.starts_with('{')) return {};
  // For each open object, its latest string, which is the key of a value that opens next.
  std::vector<std::string_view> keys(1);
  for (size_t at = 1; at < start.size() && !keys.empty() && keys.size() < most_depth; ++at) {
    if (start[at] == '"') {
      const size_t first = ++at;
      while (at < start.size() && start[at] != '"') at += start[at] == '\\' ? 2U : 1U;
      keys.back() = start.substr(first, at - first);
    } else if (start[at] == '{') {
      keys.emplace_back();
    } else if (start[at] == '}') {
      keys.pop_back();
    } else if (start[at] == '[') {
      if (trimmed(start.substr(at + 1)).starts_with('{')) return fmt::format("$.{}", fmt::join(keys, "."));
      at += std::min(find_closing_bracket(start.substr(at)), start.size()) - 1;
    }
  }
  return {};
}

}  // namespace weir

#include "executor/expression/json_values.h"

#include <simdjson.h>

#include <algorithm>

#include "executor/expression/json_scan.h"
#include "executor/expression/surrogates.h"
#include "parser/limits.h"
#include "parser/value/json_printer.h"

namespace weir {
namespace {

/// Rewrites text that `scan_value` has accepted. Each step returns the end of what it has read.
class Canonicalizer {
 public:
  Canonicalizer(std::string& out, const char* end) : out_(out), end_(end) {}

  const char* value(const char* at) {
    if (*at == '[') return array(at);
    if (*at == '{') return object(at);
    const std::string_view token(at, scan_value(at, end_, 0));
    if (*at == '"') {
      append_json_string(out_, unquoted_json(token, buffer_));
    } else {
      token == "NaN" || token.ends_with('y') ? append_json_string(out_, token) : void(out_ += token);
    }
    return token.end();
  }

 private:
  const char* next_part(const char* at) const {
    at = skip_spaces(at, end_);
    return *at == ',' || *at == ':' ? skip_spaces(at + 1, end_) : at;
  }

  const char* array(const char* at) {
    out_ += '[';
    at = next_part(at + 1);
    for (const char* comma = ""; *at != ']'; comma = ",") {
      out_ += comma;
      at = next_part(value(at));
    }
    out_ += ']';
    return at + 1;
  }

  const char* object(const char* at) {
    struct Member {
      size_t begin;
      size_t key_end;
      size_t end;
    };
    const size_t start = out_.size();
    std::vector<Member> members;
    for (at = next_part(at + 1); *at != '}';) {
      Member& member = members.emplace_back(Member{out_.size(), 0, 0});
      at = next_part(value(at));
      member.key_end = out_.size() - 1;
      out_ += ':';
      at = next_part(value(at));
      member.end = out_.size();
    }
    const std::string written = out_.substr(start);
    const auto part = [&](size_t begin, size_t end) {
      return std::string_view(written).substr(begin - start, end - begin);
    };
    const auto key_of = [&](const Member& member) { return part(member.begin, member.key_end); };
    std::ranges::stable_sort(members, {}, key_of);
    out_.replace(start, std::string::npos, "{");
    for (size_t i = 0; i < members.size(); ++i) {
      if (i + 1 < members.size() && key_of(members[i]) == key_of(members[i + 1])) continue;
      out_.append(out_.size() > start + 1 ? "," : "").append(part(members[i].begin, members[i].end));
    }
    out_ += '}';
    return at + 1;
  }

  std::string& out_;
  const char* end_;
  std::string buffer_;
};

std::string_view with_padding(std::string& copy, std::string_view text) {
  return std::string_view(copy.assign(text).append(simdjson::SIMDJSON_PADDING, '\0')).substr(0, text.size());
}

}  // namespace

bool append_canonical_json(std::string& out, std::string_view text) {
  thread_local std::string copy;
  text = with_padding(copy, trimmed(text));
  if (scan_value(text.begin(), text.end(), Limits::most_nesting) != text.end()) return false;
  Canonicalizer(out, text.end()).value(text.begin());
  return true;
}

std::string_view unquoted_json(std::string_view token, std::string& buffer) {
  if (token.find('\\') == std::string_view::npos) return token.substr(1, token.size() - 2);
  thread_local simdjson::dom::parser parser;
  const std::optional<std::string> mended = with_whole_surrogates(token);
  std::string_view text;
  const bool failed = parser.parse(mended ? mended->data() : token.data(), token.size()).get(text) != simdjson::SUCCESS;
  return buffer = failed ? printable(token.substr(1, token.size() - 2)) : text;
}

const std::vector<JsonPart>& JsonSplitter::split(std::string_view json) {
  parts_.clear();
  if (!json.starts_with('[') && !json.starts_with('{')) return parts_;
  const std::string_view text = with_padding(padded_, json);
  const char* at = text.begin();
  const auto take = [&] {
    const char* const first = skip_spaces(at + 1, text.end());
    const char* const last = scan_value(first, text.end(), 2 * Limits::most_nesting);
    at = last != nullptr ? skip_spaces(last, text.end()) : text.end();
    return last != nullptr ? json.substr(static_cast<size_t>(first - text.begin()), static_cast<size_t>(last - first))
                           : "";
  };
  while (at + 1 < text.end()) {
    JsonPart part{{}, take()};
    if (at < text.end() && *at == ':') part = {part.value, take()};
    if (!part.value.empty()) parts_.push_back(part);
  }
  return parts_;
}

}  // namespace weir

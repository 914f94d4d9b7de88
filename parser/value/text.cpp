#include "parser/value/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace weir {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> two_back(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> current(b.size() + 1);
  std::iota(previous.begin(), previous.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], two_back[j - 2] + 1);
      }
    }
    std::swap(two_back, previous);
    std::swap(previous, current);
  }
  return previous[b.size()];
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, to_lower, to_lower); }

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), to_lower);
  return result;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c;
  return result;
}

std::vector<std::string> split_trimmed(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    parts.emplace_back(trimmed(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return parts;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) result.append(i == 0 ? "" : separator).append(parts[i]);
  return result;
}

std::string replaced(std::string_view text, std::string_view part, std::string_view by) {
  std::string out;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    out.append(text.substr(0, at)).append(by);
    text.remove_prefix(at + part.size());
  }
  return out.append(text);
}

std::string quoted_with(char quote, std::string_view text) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result += quote;
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) {
    return is_digit(c) || c == '_' || is_letter(c) || static_cast<unsigned char>(c) >= 0x80;
  };
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_plain);
}

size_t count_code_points(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_utf8_continuation));
}

size_t utf8_sequence_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size) return 0;
  if (!std::ranges::all_of(text.substr(1, size - 1), is_utf8_continuation)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool not_a_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || not_a_character ? 0 : size;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const size_t size = utf8_sequence_size(text);
    const bool c1_control = size == 2 && lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
    // These turn round the text that follows them.
    const std::string_view character = text.substr(0, size);
    const bool reorders =
        (character > "\u2029" && character < "\u202F") || (character > "\u2065" && character < "\u206A");
    if (size != 0 && lead >= 0x20 && lead != 0x7F && !c1_control && !reorders) {
      result.append(character);
      text.remove_prefix(size);
      continue;
    }
    result += lead == '\n' ? "\\n" : lead == '\r' ? "\\r" : lead == '\t' ? "\\t" : fmt::format("\\x{:02x}", lead);
    text.remove_prefix(1);
  }
  return result;
}

std::string shown(std::string_view value) {
  size_t size = std::min<size_t>(value.size(), 80);
  while (size > 76 && size < value.size() && is_utf8_continuation(value[size])) --size;
  return fmt::format("\"{}{}\"", printable(value.substr(0, size)), size < value.size() ? "…" : "");
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t longest_compared = 128;
  const std::string wanted = lower_case(name.substr(0, longest_compared));
  std::optional<std::string> nearest;
  size_t best = std::max<size_t>(2, (wanted.size() + 1) / 3 + 1);
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(wanted, lower_case(std::string_view(candidate).substr(0, longest_compared)));
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace weir

#include "parser/value/number_text.h"

#include <algorithm>
#include <array>

#include "parser/value/text.h"

namespace weir {
namespace {

bool take(std::string_view& text, std::string_view sign) {
  if (!text.starts_with(sign)) return false;
  text.remove_prefix(sign.size());
  return true;
}

/// Returns how many it has moved.
size_t move_digits(std::string_view& text, std::string& plain) {
  const auto count = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

/// Groups of three, or in India's manner, of two before the last.
bool move_groups(std::string_view& text, std::string_view separator, std::string& plain) {
  size_t inner = 0;
  size_t last = 0;
  while (take(text, separator)) {
    if (inner != 0 && inner != last) return false;
    inner = last;
    last = move_digits(text, plain);
    if (last == 0) return false;
  }
  return last == 3 && (inner == 0 || inner == 3 || (inner == 2 && separator == ","));
}

std::optional<std::string> read_with(std::string_view mark, std::string_view text) {
  std::string plain = take(text, "-") || take(text, "\u2212") ? "-" : "";
  if (plain.empty()) take(text, "+");
  const bool has_leading_zero = text.starts_with('0');
  size_t digits = move_digits(text, plain);
  const std::array<std::string_view, 6> separators{mark == "." ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"};
  for (const std::string_view separator : separators) {
    if (!text.starts_with(separator)) continue;
    if (digits == 0 || digits > 3 || has_leading_zero || !move_groups(text, separator, plain)) return std::nullopt;
    break;
  }
  if (take(text, mark)) digits += move_digits(text, plain += '.');
  if (take(text, "e") || take(text, "E")) {
    plain += take(text, "-") ? "e-" : "e";
    if (plain.ends_with('e')) take(text, "+");
    if (move_digits(text, plain) == 0) return std::nullopt;
  }
  return digits > 0 && text.empty() ? std::optional{std::move(plain)} : std::nullopt;
}

}  // namespace

NumberReadings::NumberReadings(std::string_view text)
    : with_point(read_with(".", text)), with_comma(read_with(",", text)) {}

DecimalMark NumberReadings::evidence() const {
  if (with_point.has_value() == with_comma.has_value()) return DecimalMark::unknown;
  return with_point ? DecimalMark::point : DecimalMark::comma;
}

std::optional<std::string> NumberReadings::under(DecimalMark mark) const {
  if (mark == DecimalMark::point || mark == DecimalMark::comma)
    return mark == DecimalMark::point ? with_point : with_comma;
  const bool is_as_in_sql = mark == DecimalMark::unknown && with_point && with_point->find('.') != std::string::npos;
  if (is_ambiguous() && !is_as_in_sql) return std::nullopt;
  return with_point ? with_point : with_comma;
}

}  // namespace weir

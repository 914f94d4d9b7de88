#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// Which sign a column or a file uses before the fraction of a number. The values combine as bits.
enum class DecimalMark : uint8_t { unknown, point, comma, mixed };

constexpr DecimalMark operator|(DecimalMark a, DecimalMark b) {
  return static_cast<DecimalMark>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// Reads a number as people write it, such as `1,5`, `1,234.50` or `1 234`. It holds the number's SQL spelling under
/// each decimal mark, where the text is valid under that mark.
struct NumberReadings {
  explicit NumberReadings(std::string_view text);

  /// Whether the two decimal marks give different numbers, as they do for `1,234`.
  bool is_ambiguous() const { return with_point && with_comma && with_point != with_comma; }
  /// Returns the decimal mark that the text must be using, or `unknown` if both or neither fit.
  DecimalMark evidence() const;
  /// Returns the SQL spelling under `mark`, or nothing if the text is invalid or ambiguous under it. If the mark is
  /// `unknown`, `1.234` is read as in SQL.
  std::optional<std::string> under(DecimalMark mark) const;

  std::optional<std::string> with_point;
  std::optional<std::string> with_comma;
};

}  // namespace weir

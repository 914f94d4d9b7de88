#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// What is known of how a column or a file writes its fractions. The values combine as bits.
enum class DecimalMark : uint8_t { unknown, point, comma, mixed };

constexpr DecimalMark operator|(DecimalMark a, DecimalMark b) {
  return static_cast<DecimalMark>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// A number as people write it, such as `1,5`, `1,234.50` or `1 234`, spelt as SQL would under each convention.
struct NumberReadings {
  explicit NumberReadings(std::string_view text);

  /// Such as `1,234`.
  bool is_ambiguous() const { return with_point && with_comma && with_point != with_comma; }
  /// The convention that it shows its writer to use.
  DecimalMark evidence() const;
  /// Nothing if it is no number under that convention, or could be two. With none known, `1.234` is as in SQL.
  std::optional<std::string> under(DecimalMark mark) const;

  std::optional<std::string> with_point;
  std::optional<std::string> with_comma;
};

}  // namespace weir

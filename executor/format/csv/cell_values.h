#pragma once

#include <optional>
#include <string>

namespace weir {

/// Whether it is one of the words that mean NULL among numbers, times or booleans, such as `NA`. It must be trimmed.
bool is_missing_value(std::string_view cell);

/// An amount of money, such as `$9.00`, `9,00 €` or, for a loss, `($3.25)`.
struct Amount {
  std::string_view currency;
  /// The number as it was written, with a minus before it for a loss.
  std::string number;
};

/// `cell` must be trimmed.
std::optional<Amount> read_amount(std::string_view cell);

enum class CellKind : uint8_t { missing, word, number, time };

CellKind kind_of_cell(std::string_view cell);

inline bool looks_like_value(std::string_view cell) { return kind_of_cell(cell) > CellKind::word; }

}  // namespace weir

#include "parser/value/size_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/value/decimal.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr std::array<std::string_view, 5> size_units{"bytes", "KiB", "MiB", "GiB", "TiB"};

}  // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
  constexpr int scale = 6;
  text = trimmed(text);
  const size_t split = std::min(text.find_first_not_of(".0123456789"), text.size());
  const ParsedDecimal amount = parse_decimal(text.substr(0, split), 25, scale);
  const std::string_view name = trimmed(text.substr(split));
  const auto* unit = std::ranges::find_if(size_units, [name](std::string_view full) {
    return name.empty() || same_name(name, full) || same_name(name, full.substr(0, 1)) ||
           same_name(name, std::string{full[0], 'b'});
  });
  if (amount.status != ParsedDecimal::Status::exact || unit == size_units.end()) return std::nullopt;
  const Int128 bytes = (amount.value << (10 * (unit - size_units.begin()))) / power_of_ten(scale);
  return bytes <= INT64_MAX ? std::optional{static_cast<uint64_t>(bytes)} : std::nullopt;
}

std::string size_text(uint64_t bytes) {
  size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < size_units.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, size_units.at(unit));
}

}  // namespace weir

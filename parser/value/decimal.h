#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// A decimal is an integer count of units of 10^-scale. Its type holds the precision and scale.
using Int128 = __int128_t;

inline constexpr int max_decimal_precision = 38;
/// Decimals of up to this many digits are stored as `int64_t`.
inline constexpr int max_narrow_precision = 18;

inline constexpr auto powers_of_ten = [] {
  std::array<Int128, max_decimal_precision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr Int128 power_of_ten(int exponent) { return powers_of_ten[static_cast<size_t>(exponent)]; }

constexpr bool fits_precision(Int128 units, int precision) {
  return units < power_of_ten(precision) && units > -power_of_ten(precision);
}

enum class Rounding : uint8_t { half_up, down };

struct ParsedDecimal {
  enum class Status : uint8_t { exact, rounded, out_of_range, invalid };
  Status status = Status::invalid;
  Int128 value = 0;

  bool has_value() const { return status <= Status::rounded; }
};

/// Reads digits with an optional sign, point and exponent.
ParsedDecimal parse_decimal(std::string_view text, int precision, int scale, Rounding rounding = Rounding::half_up);

void append_decimal(std::string& out, Int128 units, int scale);

struct Decimal {
  Int128 units = 0;
  int scale = 0;
};

double to_double(Decimal value);

/// Each of the functions below gives the exact result in units of `scale`, rounded half up. It returns nothing if the
/// result needs over 38 digits. Divisors must not be zero.
std::optional<Int128> rescale(Decimal value, int scale);
std::optional<Int128> add_decimals(Decimal a, Decimal b, int scale);
std::optional<Int128> multiply_decimals(Decimal a, Decimal b, int scale);
std::optional<Int128> divide_decimals(Decimal a, Decimal b, int scale);
std::optional<Int128> decimal_remainder(Decimal a, Decimal b, int scale);

/// The mean of `count` values whose total is `total` plus `wraps` times 2^128.
std::optional<Int128> decimal_mean(Decimal total, int64_t wraps, int64_t count, int scale);

}  // namespace weir

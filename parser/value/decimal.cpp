#include "parser/value/decimal.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <algorithm>
#include <charconv>

#include "parser/value/text.h"

namespace weir {
namespace {

/// Holds any step of arithmetic on two decimals.
using Wide = boost::multiprecision::int512_t;

template <class Integer>
Integer divide_half_up(const Integer& dividend, const Integer& divisor) {
  Integer quotient = dividend / divisor;
  const Integer remainder = dividend % divisor;
  const Integer rest = remainder < 0 ? Integer(-remainder) : remainder;
  const Integer whole = divisor < 0 ? Integer(-divisor) : divisor;
  if (rest < whole - rest) return quotient;
  return (dividend < 0) == (divisor < 0) ? Integer(quotient + 1) : Integer(quotient - 1);
}

std::optional<Int128> if_fits(Int128 units) {
  return fits_precision(units, max_decimal_precision) ? std::optional{units} : std::nullopt;
}

Wide wide_power(int exponent) { return pow(Wide(10), static_cast<unsigned>(exponent)); }

Wide widened(Decimal value, int scale) { return Wide(value.units) * wide_power(scale - value.scale); }

/// `dividend / divisor * 10^shift`
std::optional<Int128> wide_quotient(const Wide& dividend, const Wide& divisor, int shift) {
  const Wide units = shift >= 0 ? divide_half_up<Wide>(dividend * wide_power(shift), divisor)
                                : divide_half_up<Wide>(dividend, divisor * wide_power(-shift));
  if (abs(units) >= Wide(power_of_ten(max_decimal_precision))) return std::nullopt;
  return units.convert_to<Int128>();
}

std::string_view take_digits(std::string_view& text) {
  const auto count = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<int64_t> read_exponent(std::string_view text) {
  if (text.empty()) return 0;
  if (to_lower(text[0]) != 'e') return std::nullopt;
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty() || !text.empty()) return std::nullopt;
  int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min<int64_t>(exponent * 10 + (digit - '0'), 1'000'000'000);
  return negative ? -exponent : exponent;
}

}  // namespace

ParsedDecimal parse_decimal(std::string_view text, int precision, int scale, Rounding rounding) {
  using Status = ParsedDecimal::Status;
  const bool negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const std::string_view fraction = take_digits(text);
  const auto exponent = read_exponent(text);
  if (!exponent || whole.size() + fraction.size() == 0) return {};

  int64_t wanted = std::ssize(whole) + *exponent + scale;
  ParsedDecimal result{Status::exact, 0};
  bool round_up = false;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (wanted > 0) {
        if (result.value >= power_of_ten(precision - 1)) return {Status::out_of_range, 0};
        result.value = result.value * 10 + (digit - '0');
      } else if (digit != '0') {
        result.status = Status::rounded;
        round_up |= wanted == 0 && digit >= '5' && rounding == Rounding::half_up;
      }
      --wanted;
    }
  }
  if (wanted > 0 && result.value != 0) {
    if (wanted >= precision || result.value >= power_of_ten(precision - static_cast<int>(wanted))) {
      return {Status::out_of_range, 0};
    }
    result.value *= power_of_ten(static_cast<int>(wanted));
  }
  if (round_up && !fits_precision(++result.value, precision)) return {Status::out_of_range, 0};
  if (negative) result.value = -result.value;
  return result;
}

void append_decimal(std::string& out, Int128 units, int scale) {
  Int128 rest = units < 0 ? -units : units;
  std::array<char, max_decimal_precision + 4> buffer;
  char* const end = buffer.data() + buffer.size();
  char* first = end;
  const auto put_digit = [&](unsigned digit) {
    *--first = static_cast<char>('0' + digit);
    if (end - first == scale) *--first = '.';
  };
  for (; rest > UINT64_MAX; rest /= 10) put_digit(static_cast<unsigned>(rest % 10));
  for (auto low = static_cast<uint64_t>(rest); low != 0 || end - first <= scale + (scale > 0 ? 1 : 0); low /= 10)
    put_digit(static_cast<unsigned>(low % 10));
  if (units < 0) *--first = '-';
  out.append(first, static_cast<size_t>(end - first));
}

double to_double(Decimal value) {
  if (fits_precision(value.units, 15) && value.scale <= 22) {
    return static_cast<double>(value.units) / static_cast<double>(power_of_ten(value.scale));
  }
  std::string text;
  append_decimal(text, value.units, value.scale);
  double nearest = 0;
  std::from_chars(text.data(), text.data() + text.size(), nearest);
  return nearest;
}

std::optional<Int128> rescale(Decimal value, int scale) {
  if (scale < value.scale) return if_fits(divide_half_up(value.units, power_of_ten(value.scale - scale)));
  Int128 units = 0;
  if (__builtin_mul_overflow(value.units, power_of_ten(scale - value.scale), &units)) return std::nullopt;
  return if_fits(units);
}

std::optional<Int128> add_decimals(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  const auto left = rescale(a, common);
  const auto right = rescale(b, common);
  Int128 sum = 0;
  if (left && right && !__builtin_add_overflow(*left, *right, &sum)) return rescale({sum, common}, scale);
  return wide_quotient(widened(a, common) + widened(b, common), 1, scale - common);
}

std::optional<Int128> multiply_decimals(Decimal a, Decimal b, int scale) {
  const int exact_scale = a.scale + b.scale;
  Int128 product = 0;
  if (exact_scale <= max_decimal_precision && !__builtin_mul_overflow(a.units, b.units, &product)) {
    return rescale({product, exact_scale}, scale);
  }
  return wide_quotient(Wide(a.units) * Wide(b.units), 1, scale - exact_scale);
}

std::optional<Int128> divide_decimals(Decimal a, Decimal b, int scale) {
  const int shift = scale - a.scale + b.scale;
  if (shift >= 0 && shift <= max_decimal_precision) {
    if (const auto dividend = rescale({a.units, 0}, shift)) return if_fits(divide_half_up(*dividend, b.units));
  }
  return wide_quotient(a.units, b.units, shift);
}

std::optional<Int128> decimal_remainder(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  const auto left = rescale(a, common);
  const auto right = rescale(b, common);
  if (left && right) return rescale({*left % *right, common}, scale);
  return wide_quotient(widened(a, common) % widened(b, common), 1, scale - common);
}

std::optional<Int128> decimal_mean(Decimal total, int64_t wraps, int64_t count, int scale) {
  if (wraps == 0) return divide_decimals(total, {count, 0}, scale);
  return wide_quotient(Wide(total.units) + Wide(wraps) * (Wide(1) << 128U), count, scale - total.scale);
}

}  // namespace weir

#pragma once

#include <cmath>

namespace weir {

/// A number as the sum of two doubles, good to about 32 digits. A variance is a small difference of large sums.
struct Wide {
  double high = 0;
  double low = 0;

  static Wide product(double a, double b) { return {a * b, std::fma(a, b, -(a * b))}; }

  Wide operator+(Wide other) const {
    const double sum = high + other.high;
    const double part = sum - high;
    const double rest = ((high - (sum - part)) + (other.high - part)) + (low + other.low);
    return {sum + rest, rest - ((sum + rest) - sum)};
  }

  Wide operator*(Wide other) const { return product(high, other.high) + Wide{high * other.low + low * other.high}; }
};

/// Returns `n * sum(x * y) - sum(x) * sum(y)`, which is `n * n` times the covariance of x and y. A result that is no
/// larger than its rounding error becomes zero.
inline double scaled_spread(double n, Wide products, Wide first_sum, Wide second_sum) {
  const double spread = (products * Wide{n} + first_sum * second_sum * Wide{-1}).high;
  return std::abs(spread) < 1e-29 * n * std::abs(products.high) ? 0 : spread;
}

}  // namespace weir

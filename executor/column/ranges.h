#pragma once

#include <cmath>

#include "executor/column/value_errors.h"
#include "parser/value/decimal.h"
#include "parser/value/sql_type.h"

namespace weir {

/// The values that an integer or decimal type holds, in its units.
class ExactRange {
 public:
  explicit ExactRange(const SqlType& type)
      : most_(type.is_integer() ? integer_max(type.kind) : power_of_ten(type.precision) - 1),
        least_(type.is_integer() ? -most_ - 1 : -most_) {}

  bool holds(Int128 units) const { return units >= least_ && units <= most_; }

  template <class T>
  Checked<T> check(std::optional<Int128> units) const {
    if (units && holds(*units)) return static_cast<T>(*units);
    return ValueError::overflow;
  }

 private:
  Int128 most_;
  Int128 least_;
};

/// Rounds `result` to the precision of `kind`. Returns an overflow if it is not finite although its inputs were.
inline Checked<double> check_floating(double result, TypeKind kind, bool finite_inputs) {
  if (kind == TypeKind::real) result = static_cast<float>(result);
  if (finite_inputs && !std::isfinite(result)) return ValueError::overflow;
  return result;
}

}  // namespace weir

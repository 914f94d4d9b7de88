#pragma once

#include "planner/bind/expression_binder.h"

namespace weir {

/// Spells a cast that `can_cast` allows as one expression for each leaf. The executor converts scalars, text to and
/// from `JSON`, and arrays and maps element by element. All other casts are made of those.
struct Caster {
  TimeZone zone;
  bool is_try = false;

  /// The fields of a `ROW` go by position, or by name if they come from `JSON`.
  Bound cast(Bound value, const SqlType& type) const;
  /// The same for a field or an element, where a string of `JSON` loses its quotes.
  Bound cast_part(Bound value, const SqlType& type) const;

 private:
  Bound call(Expr value, const SqlType& type) const;
  Bound to_row(const Bound& value, const SqlType& type) const;
  Bound from_json(Expr json, const SqlType& type) const;
};

/// `ARRAY[value]`, which lets a `ROW` pass as one expression.
Expr array_of(Bound value);

}  // namespace weir

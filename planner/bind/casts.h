#pragma once

#include "planner/bind/expression_binder.h"

namespace weir {

/// Expands a cast that `can_cast` allows into one expression for each leaf. The executor has only a few casts: between
/// scalars, between text and `JSON`, and of arrays and maps element by element. All others are built from those.
struct Caster {
  TimeZone zone;
  bool is_try = false;

  /// Casts a value. The fields of a `ROW` are matched by position, or by name if the value is `JSON`.
  Bound cast(Bound value, const SqlType& type) const;
  /// Casts a field or an element. Unlike `cast`, it removes the quotes when a `JSON` string becomes a `STRING`.
  Bound cast_part(Bound value, const SqlType& type) const;

 private:
  Bound call(Expr value, const SqlType& type) const;
  Bound to_row(const Bound& value, const SqlType& type) const;
  Bound from_json(Expr json, const SqlType& type) const;
};

/// Returns `ARRAY[value]`, which lets a `ROW` be passed as one expression.
Expr array_of(Bound value);

}  // namespace weir

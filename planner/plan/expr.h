#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parser/user_error.h"
#include "parser/value/value.h"

namespace weir {

/// A typed expression over the leaves of one input. It never has the type `ROW`.
struct Expr {
  enum class Kind : uint8_t { constant, column, call };

  Kind kind = Kind::constant;
  SqlType type;
  Value value{};
  size_t column = 0;
  /// A name from the list of functions. Arguments already have the types that its overload takes.
  std::string function{};
  std::vector<Expr> arguments{};
  /// The zone in force where the call was written.
  TimeZone zone{};
  Span span{};
  /// Whether the SQL has a `CAST` around this value. A cast to the value's own type leaves no other trace.
  bool was_cast = false;

  static Expr constant(Value value, SqlType type);
  static Expr column_at(size_t column, SqlType type, Span span = {});
  static Expr call(std::string function, std::vector<Expr> arguments, SqlType type, TimeZone zone = {});

  bool is_constant() const { return kind == Kind::constant; }
  bool is_column() const { return kind == Kind::column; }

  /// Compares everything except `span` and `was_cast`.
  bool operator==(const Expr& other) const;
};

void for_each_column(const Expr& expr, const std::function<void(size_t)>& visit);

/// Returns `expr` with each column replaced by what `replace` gives for it.
Expr with_columns(Expr expr, const std::function<Expr(const Expr&)>& replace);

/// Returns `expr` with each call of `function` replaced. It does not descend into the arguments of those calls.
Expr with_calls(Expr expr, std::string_view function, const std::function<Expr(const Expr&)>& replace);
/// Returns `expr` with every day in its intervals taken as 24 hours.
Expr with_fixed_days(Expr expr);
bool reads_columns(const Expr& expr);
/// Whether `expr` reads the leaf number `first`, or any later leaf.
bool reads_leaves_from(const Expr& expr, size_t first);
inline Expr boolean_constant(bool value) { return Expr::constant(int64_t{value ? 1 : 0}, {TypeKind::boolean}); }
inline Expr bigint_constant(int64_t value) { return Expr::constant(value, {TypeKind::bigint}); }
/// A call that gives a `BOOLEAN`.
inline Expr predicate(std::string function, std::vector<Expr> arguments) {
  return Expr::call(std::move(function), std::move(arguments), {TypeKind::boolean});
}

/// Whether `expr` calls `function` at any depth.
bool calls(const Expr& expr, std::string_view function);
/// Whether `expr` reads a row's arrival time or watermark. A stream's rows have those only while they are in arrival
/// order.
inline bool reads_arrival(const Expr& expr) { return calls(expr, "PROCTIME") || calls(expr, "CURRENT_WATERMARK"); }

/// Splits a condition into the parts that `AND` joins.
std::vector<Expr> conjuncts_of(Expr condition);
/// Joins conditions with `AND`. There must be at least one.
Expr conjunction_of(std::vector<Expr> conjuncts);
/// Removes the conjuncts for which `is_taken` holds, and returns them joined with `AND`. Returns nothing if there are
/// none. Both groups keep their order.
std::optional<Expr> take_conjuncts(std::vector<Expr>& conjuncts, bool (*is_taken)(const Expr&));

/// The expression as SQL, for `EXPLAIN` and messages.
std::string to_string(const Expr& expr, const Schema& leaves);

}  // namespace weir

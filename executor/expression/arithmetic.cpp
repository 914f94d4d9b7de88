#include "executor/column/ranges.h"
#include "executor/expression/kernel.h"
#include "executor/expression/time_units.h"
#include "planner/bind/type_rules.h"

namespace weir {
namespace {

template <char Op>
SqlType decimal_result(const SqlType& a, const SqlType& b) {
  const int scale = std::max(a.scale, b.scale);
  const int whole_a = a.precision - a.scale;
  const int whole_b = b.precision - b.scale;
  if (Op == '*') return decimal_product(a, b);
  if (Op == '/') return decimal_quotient(a, b);
  if (Op == '%') return fitted_decimal(std::max(1, std::min(whole_a, whole_b) + scale), scale);
  return fitted_decimal(std::max(whole_a, whole_b) + scale + 1, scale);
}

/// The distance between two times, a date moved by days, or a time moved by an interval. Beside a timestamp or an
/// interval, a date counts as its midnight.
std::optional<Overload> resolve_for_times(const SqlType& a, const SqlType& b, bool adds) {
  if (!adds && a.is(TypeKind::date) && b.is(TypeKind::date)) return Overload{{a, b}, {TypeKind::integer}};
  if (!adds && a.is_temporal() && b.is_temporal())
    return Overload{{SqlType::timestamp(a.precision), SqlType::timestamp(b.precision)}, {TypeKind::interval}};
  const bool swapped = adds && !a.is_temporal();
  const SqlType& time = swapped ? b : a;
  const SqlType& interval = swapped ? a : b;
  if (time.is(TypeKind::date) && interval.is_integer()) return Overload{{a, b}, time};
  if (!time.is_temporal() || !interval.is_interval()) return std::nullopt;
  const SqlType instant = SqlType::timestamp(time.precision);
  const SqlType result = SqlType::timestamp(std::max(time.precision, 3));
  return swapped ? Overload{{interval, instant}, result} : Overload{{instant, interval}, result};
}

template <char Op>
std::optional<Overload> resolve_arithmetic(ArgumentTypes types) {
  constexpr bool additive = Op == '+' || Op == '-';
  if (types.size() == 1 && additive &&
      (types[0].is_numeric() || types[0].is_interval() || types[0].is(TypeKind::null))) {
    return Overload{{types[0]}, types[0]};
  }
  if (types.size() != 2) return std::nullopt;
  for (const size_t i : {0U, 1U}) {
    if ((Op != '*' && (Op != '/' || i == 1)) || !types[i].is_interval()) continue;
    Overload scaled{{types[0], types[1]}, types[i]};
    if (types[1 - i].is_integer()) return scaled;
    scaled.parameters[1 - i] = {TypeKind::double_precision};
    if (types[1 - i].is_numeric() && types[i].is(TypeKind::interval)) return scaled;
  }
  if (additive && (types[0].is_temporal() || types[1].is_temporal()))
    return resolve_for_times(types[0], types[1], Op == '+');

  const auto common = common_type(types);
  if (!common || !(common->is_numeric() || common->is(TypeKind::null) || (additive && common->is_interval())))
    return std::nullopt;
  if (!common->is(TypeKind::decimal)) return uniform(types, *common, *common);
  const SqlType a = types[0].is(TypeKind::null) ? *common : as_decimal(types[0]);
  const SqlType b = types[1].is(TypeKind::null) ? *common : as_decimal(types[1]);
  return Overload{{a, b}, decimal_result<Op>(a, b)};
}

template <char Op>
EvaluatorPtr make_integer(const Expr& call, Arguments arguments) {
  const int64_t most = call.type.is_interval() ? longest_interval.count() : integer_max(call.type.kind);
  return map_rows<int64_t, int64_t, int64_t>(call, std::move(arguments),
                                             [most](int64_t a, int64_t b) -> Checked<int64_t> {
                                               int64_t result = 0;
                                               bool overflow = false;
                                               if constexpr (Op == '+')
                                                 overflow = __builtin_add_overflow(a, b, &result);
                                               if constexpr (Op == '-')
                                                 overflow = __builtin_sub_overflow(a, b, &result);
                                               if constexpr (Op == '*')
                                                 overflow = __builtin_mul_overflow(a, b, &result);
                                               if constexpr (Op == '/' || Op == '%') {
                                                 if (b == 0) return ValueError::division_by_zero;
                                                 // The least value divided by -1 would trap.
                                                 if (b != -1) result = Op == '/' ? a / b : a % b;
                                                 if (b == -1 && Op == '/')
                                                   overflow = __builtin_sub_overflow(0, a, &result);
                                               }
                                               if (overflow || result > most || result < -most - 1)
                                                 return ValueError::overflow;
                                               return result;
                                             });
}

template <char Op>
EvaluatorPtr make_floating(const Expr& call, Arguments arguments) {
  return map_rows<double, double, double>(call, std::move(arguments),
                                          [kind = call.type.kind](double a, double b) -> Checked<double> {
                                            if ((Op == '/' || Op == '%') && b == 0) return ValueError::division_by_zero;
                                            const double result = Op == '+'   ? a + b
                                                                  : Op == '-' ? a - b
                                                                  : Op == '*' ? a * b
                                                                  : Op == '/' ? a / b
                                                                              : std::fmod(a, b);
                                            return check_floating(result, kind, std::isfinite(a) && std::isfinite(b));
                                          });
}

using DecimalOperation = std::optional<Int128> (*)(Decimal a, Decimal b, int scale);

std::optional<Int128> subtract_decimals(Decimal a, Decimal b, int scale) {
  return add_decimals(a, {-b.units, b.scale}, scale);
}

/// Whether the product of two narrow decimals always fits its type, with no rounding.
bool is_plain_product(const Expr& call) {
  const SqlType& a = call.arguments[0].type;
  const SqlType& b = call.arguments[1].type;
  return a.storage() == Storage::int64 && b.storage() == Storage::int64 && call.type.scale == a.scale + b.scale &&
         call.type.precision >= a.precision + b.precision;
}

EvaluatorPtr make_decimal(const Expr& call, Arguments arguments, DecimalOperation operation, bool divides) {
  const SqlType& left = call.arguments[0].type;
  const SqlType& right = call.arguments[1].type;
  return with_exact_storage(call.type, [&]<class Out>(Out) {
    return with_exact_storage(left, [&]<class A>(A) {
      return with_exact_storage(right, [&]<class B>(B) {
        return map_rows<Out, A, B>(call, std::move(arguments),
                                   [operation, divides, range = ExactRange(call.type), scale_a = left.scale,
                                    scale_b = right.scale, scale = call.type.scale](A a, B b) -> Checked<Out> {
                                     if (divides && b == 0) return ValueError::division_by_zero;
                                     return range.check<Out>(operation({a, scale_a}, {b, scale_b}, scale));
                                   });
      });
    });
  });
}

EvaluatorPtr make_shift(const Expr& call, Arguments arguments, int64_t sign) {
  const bool swapped = call.arguments[0].type.is_interval();
  if (swapped) std::swap(arguments[0], arguments[1]);
  const auto in_range = [precision = call.type.precision](Instant moved) -> Checked<int64_t> {
    if (!is_timestamp(moved)) return ValueError::overflow;
    return micros_of(truncated(moved, precision));
  };
  const SqlType& type = call.arguments[swapped ? 0 : 1].type;
  if (type.is(TypeKind::interval) && (!type.counts_days() || call.zone.is_utc())) {
    // Each watermark is such a shift, and its result has no digits to cut off.
    const Expr& amount = call.arguments[swapped ? 0 : 1];
    const auto* const fixed = std::get_if<int64_t>(&amount.value);
    const SqlType& shifted = call.arguments[swapped ? 1 : 0].type;
    if (amount.is_constant() && fixed != nullptr && shifted == call.type &&
        truncated(instant_at(*fixed), call.type.precision) == instant_at(*fixed)) {
      arguments.pop_back();
      return map_rows<int64_t, int64_t>(call, std::move(arguments), [by = sign * *fixed](int64_t time) {
        return is_timestamp(instant_at(time + by)) ? Checked{time + by} : ValueError::overflow;
      });
    }
    return map_rows<int64_t, int64_t, int64_t>(call, std::move(arguments), [=](int64_t time, int64_t interval) {
      return in_range(instant_at(time + sign * interval));
    });
  }
  return map_rows<int64_t, int64_t, int64_t>(
      call, std::move(arguments), [in_range, sign, type = type, zone = call.zone](int64_t time, int64_t amount) {
        return in_range(moved_by_interval(instant_at(time), sign * amount, type, zone));
      });
}

EvaluatorPtr make_day_shift(const Expr& call, Arguments arguments, int64_t sign) {
  return map_rows<int64_t, int64_t, int64_t>(
      call, std::move(arguments), [sign](int64_t a, int64_t b) -> Checked<int64_t> {
        const Int128 micros = (Int128{a} + Int128{sign} * b) * micros_per_day;
        return micros >= micros_of(earliest_timestamp) && micros <= micros_of(latest_timestamp) ? Checked{a + sign * b}
                                                                                                : ValueError::overflow;
      });
}

EvaluatorPtr make_scaled_interval(const Expr& call, Arguments arguments, bool divides) {
  if (call.arguments[0].type.is_floating()) std::swap(arguments[0], arguments[1]);
  return map_rows<int64_t, int64_t, double>(
      call, std::move(arguments), [divides](int64_t micros, double factor) -> Checked<int64_t> {
        if (divides && factor == 0) return ValueError::division_by_zero;
        const double scaled = divides ? static_cast<double>(micros) / factor : static_cast<double>(micros) * factor;
        return std::abs(scaled) <= static_cast<double>(longest_interval.count())
                   ? Checked<int64_t>{std::llround(scaled)}
                   : ValueError::overflow;
      });
}

EvaluatorPtr make_negation(const Expr& call, Arguments arguments) {
  if (call.type.is_floating())
    return map_rows<double, double>(call, std::move(arguments), [](double value) { return -value; });
  const ExactRange range(call.type.is_numeric() ? call.type : SqlType{TypeKind::bigint});
  return with_exact_storage(call.type, [&]<class T>(T) {
    return map_rows<T, T>(call, std::move(arguments), [range](T value) { return range.check<T>(-Int128{value}); });
  });
}

template <char Op>
EvaluatorPtr make_arithmetic(const Expr& call, Arguments arguments) {
  if (arguments.size() == 1) return Op == '+' ? std::move(arguments[0]) : make_negation(call, std::move(arguments));
  if (call.type.is(TypeKind::timestamp)) return make_shift(call, std::move(arguments), Op == '+' ? 1 : -1);
  if (call.type.is(TypeKind::date)) return make_day_shift(call, std::move(arguments), Op == '+' ? 1 : -1);
  if (call.type.is_interval() && (call.arguments[0].type.is_floating() || call.arguments[1].type.is_floating()))
    return make_scaled_interval(call, std::move(arguments), Op == '/');
  if (call.type.is_floating()) return make_floating<Op>(call, std::move(arguments));
  if (!call.type.is(TypeKind::decimal)) return make_integer<Op>(call, std::move(arguments));
  if (Op == '*' && is_plain_product(call))
    return with_exact_storage(call.type, [&]<class Out>(Out) {
      return map_rows<Out, int64_t, int64_t>(call, std::move(arguments),
                                             [](int64_t a, int64_t b) { return static_cast<Out>(Int128{a} * b); });
    });
  constexpr DecimalOperation operation = Op == '+'   ? add_decimals
                                         : Op == '-' ? subtract_decimals
                                         : Op == '*' ? multiply_decimals
                                         : Op == '/' ? divide_decimals
                                                     : decimal_remainder;
  return make_decimal(call, std::move(arguments), operation, Op == '/' || Op == '%');
}

}  // namespace

std::vector<Function> arithmetic_functions() {
  return {
      {{"+", "numbers, or a timestamp and an interval", resolve_arithmetic<'+'>}, make_arithmetic<'+'>},
      {{"-", "numbers, or a timestamp and an interval or another timestamp", resolve_arithmetic<'-'>},
       make_arithmetic<'-'>},
      {{"*", "two numbers", resolve_arithmetic<'*'>}, make_arithmetic<'*'>},
      {{"/", "two numbers", resolve_arithmetic<'/'>}, make_arithmetic<'/'>},
      {{"%", "two numbers", resolve_arithmetic<'%'>}, make_arithmetic<'%'>},
      {{"MOD", "two numbers", resolve_arithmetic<'%'>, "MOD(a, b): the remainder, with the sign of a"},
       make_arithmetic<'%'>},
  };
}

}  // namespace weir

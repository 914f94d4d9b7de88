// Rounding numbers to a digit, and times to a unit.

#include "executor/column/ranges.h"
#include "executor/expression/simple_function.h"
#include "executor/expression/time_units.h"

namespace weir {
namespace {

enum class Toward : uint8_t { nearest, zero, below, above };

/// In units of `step`.
Int128 divided(Int128 units, Int128 step, Toward toward) {
  const Int128 rest = units % step;
  const Int128 size = rest < 0 ? -rest : rest;
  const bool goes_away =
      toward == Toward::nearest ? size >= step - size : toward == (rest < 0 ? Toward::below : Toward::above);
  return units / step + (rest == 0 || !goes_away ? 0 : rest < 0 ? -1 : 1);
}

/// The result has the scale `to`, which is at least `digits`, unless `from` is less.
std::optional<Int128> rounded(Int128 units, int from, int64_t digits, int to, Toward toward) {
  if (digits >= from) return rescale({units, from}, to);
  if (from - max_decimal_precision > digits) return 0;
  const int kept = static_cast<int>(digits);
  const Int128 steps = divided(units, power_of_ten(from - kept), toward);
  Int128 result = 0;
  return __builtin_mul_overflow(steps, power_of_ten(to - kept), &result) ? std::nullopt : std::optional{result};
}

/// By way of the shortest text, so that 2.675 rounds as it is written and not as it is stored.
double rounded(double x, int64_t digits, Toward toward, const SqlType& type, std::string& buffer) {
  if (digits <= 0) {
    const double step = std::pow(10, -static_cast<double>(std::max<int64_t>(digits, -308)));
    const double steps = x / step;
    return step * (toward == Toward::nearest ? std::round(steps)
                   : toward == Toward::zero  ? std::trunc(steps)
                   : toward == Toward::below ? std::floor(steps)
                                             : std::ceil(steps));
  }
  if (digits > max_decimal_precision || !std::isfinite(x)) return x;
  buffer.clear();
  append_text(buffer, x, type, {});
  const int scale = static_cast<int>(digits);
  const ParsedDecimal parsed = parse_decimal(buffer, max_decimal_precision, scale,
                                             toward == Toward::nearest ? Rounding::half_up : Rounding::down);
  return parsed.has_value() ? to_double({parsed.value, scale}) : x;
}

EvaluatorPtr make_for_number(const Expr& call, Arguments arguments, Toward toward) {
  if (arguments.size() == 1) arguments.push_back(compile(Expr::constant(int64_t{0}, {TypeKind::bigint})));
  const SqlType& from = call.arguments[0].type;
  if (from.is_floating()) {
    return map_rows<double, double, int64_t>(
        call, std::move(arguments), [toward, from, buffer = std::string()](double x, int64_t digits) mutable {
          return check_floating(rounded(x, digits, toward, from, buffer), from.kind, std::isfinite(x));
        });
  }
  return with_exact_storage(call.type, [&]<class Out>(Out) {
    return with_exact_storage(from, [&]<class In>(In) {
      return map_rows<Out, In, int64_t>(
          call, std::move(arguments),
          [toward, scale = from.scale, to = call.type.scale, range = ExactRange(call.type)](In units, int64_t digits) {
            return range.check<Out>(rounded(Int128{units}, scale, digits, to, toward));
          });
    });
  });
}

EvaluatorPtr make_for_time(const Expr& call, EvaluatorPtr time, TimeUnit unit, Toward toward,
                           std::chrono::weekday first_day) {
  Arguments arguments;
  arguments.push_back(std::move(time));
  return map_rows<int64_t, int64_t>(call, std::move(arguments),
                                    [=, zone = call.zone](int64_t micros) -> Checked<int64_t> {
                                      Instant start = start_of(unit, instant_at(micros), zone, first_day);
                                      if (toward == Toward::above && start != instant_at(micros))
                                        start = moved_by(unit, 1, start, zone);
                                      return is_timestamp(start) ? Checked{micros_of(start)} : ValueError::overflow;
                                    });
}

std::optional<Overload> resolve_number(ArgumentTypes types) {
  if (types.empty() || types.size() > 2 || !(types[0].is_numeric() || types[0].is(TypeKind::null))) return std::nullopt;
  if (types.size() == 2 && !types[1].is_integer() && !types[1].is(TypeKind::null)) return std::nullopt;
  Overload overload =
      uniform(types, {TypeKind::bigint}, types[0].is(TypeKind::null) ? SqlType{TypeKind::integer} : types[0]);
  overload.parameters[0] = overload.result;
  return overload;
}

std::optional<Overload> resolve_time(const SqlType& time, const SqlType& unit) {
  if (!time.is_temporal() || !unit.is(TypeKind::string)) return std::nullopt;
  return Overload{{SqlType::timestamp(time.precision), unit}, SqlType::timestamp(time.precision)};
}

/// A `DECIMAL` keeps only the digits that are asked for, and gains one for a carry.
void narrow_decimal(Expr& call) {
  const auto* digits = call.arguments.size() == 2 ? std::get_if<int64_t>(&call.arguments[1].value) : nullptr;
  if (!call.type.is(TypeKind::decimal) || (call.arguments.size() == 2 && digits == nullptr)) return;
  const int scale = static_cast<int>(std::clamp<int64_t>(digits != nullptr ? *digits : 0, 0, call.type.scale));
  call.type =
      SqlType::decimal(std::min(call.type.precision - call.type.scale + scale + 1, max_decimal_precision), scale);
}

Function to_digit(const char* name, std::string about, Toward toward) {
  return {
      {name, "a number, and perhaps how many digits to keep after its point", resolve_number, std::move(about),
       narrow_decimal},
      [toward](const Expr& call, Arguments arguments) { return make_for_number(call, std::move(arguments), toward); }};
}

/// As in Flink, its weeks start on Sunday.
Function to_whole(const char* name, std::string about, Toward toward) {
  const auto resolve = [](ArgumentTypes types) {
    return types.size() == 2 ? resolve_time(types[0], types[1]) : resolve_number(types);
  };
  const auto check = [](Expr& call) {
    call.arguments.size() == 2 ? void(unit_argument(call, 1)) : narrow_decimal(call);
  };
  return {{name, "a number, or a timestamp TO a unit", resolve, std::move(about), check},
          [toward](const Expr& call, Arguments arguments) {
            if (arguments.size() == 1) return make_for_number(call, std::move(arguments), toward);
            return make_for_time(call, std::move(arguments[0]), unit_argument(call, 1), toward, std::chrono::Sunday);
          }};
}

std::optional<Overload> resolve_truncation(ArgumentTypes types) {
  std::optional<Overload> overload = types.size() == 2 ? resolve_time(types[1], types[0]) : std::nullopt;
  if (overload) std::ranges::reverse(overload->parameters);
  return overload;
}

EvaluatorPtr make_truncation(const Expr& call, Arguments arguments) {
  return make_for_time(call, std::move(arguments[1]), unit_argument(call, 0), Toward::below, std::chrono::Monday);
}

}  // namespace

std::vector<Function> rounding_functions() {
  const Function ceil =
      to_whole("CEIL", "CEIL(x): rounded up. CEIL(time TO HOUR) is the next start of such a unit, unless it is one",
               Toward::above);
  return {
      to_digit("ROUND", "ROUND(x [, digits]): rounded half up", Toward::nearest),
      to_digit("TRUNCATE", "TRUNCATE(x [, digits]): with the further digits cut off", Toward::zero),
      to_whole("FLOOR", "FLOOR(x): rounded down. FLOOR(time TO HOUR) is the start of its unit; weeks start on Sunday",
               Toward::below),
      ceil,
      also_called("CEILING", ceil),
      {{"DATE_TRUNC", "a unit and a timestamp", resolve_truncation,
        "DATE_TRUNC('hour', time): the start of its unit; weeks start on Monday",
        [](Expr& call) { unit_argument(call, 0); }},
       make_truncation},
  };
}

}  // namespace weir

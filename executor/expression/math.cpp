#include <fmt/core.h>

#include <numbers>

#include "executor/column/ranges.h"
#include "executor/expression/simple_function.h"

namespace weir {
namespace {

template <double (*Compute)(double)>
Checked<double> of_one(Scratch& /*scratch*/, double x) {
  return Compute(x);
}

double degrees(double angle) { return angle * (180 / std::numbers::pi); }
double radians(double angle) { return angle * (std::numbers::pi / 180); }
double cotangent(double angle) { return 1 / std::tan(angle); }

Checked<double> power(Scratch& /*scratch*/, double x, double y) { return std::pow(x, y); }
Checked<double> angle_of(Scratch& /*scratch*/, double y, double x) { return std::atan2(y, x); }
Checked<Text> binary(Scratch& scratch, int64_t n) {
  return Text(scratch.text = fmt::format("{:b}", static_cast<uint64_t>(n)));
}
Checked<Text> hexadecimal(Scratch& scratch, int64_t n) {
  return Text(scratch.text = fmt::format("{:X}", static_cast<uint64_t>(n)));
}

Checked<Text> bytes_in_hexadecimal(Scratch& scratch, Text text) {
  if (2 * text.size() > most_text_bytes) return ValueError::overflow;
  scratch.text.clear();
  for (const char byte : text)
    fmt::format_to(std::back_inserter(scratch.text), "{:02X}", static_cast<unsigned char>(byte));
  return Text(scratch.text);
}

Function hex() {
  const Function of_number = simple("HEX(n or text): the number, or the bytes, in hexadecimal digits", hexadecimal);
  const Function of_text = simple(of_number.signature.about, bytes_in_hexadecimal);
  Signature signature = of_number.signature;
  signature.resolve = [=](ArgumentTypes types) {
    return (!types.empty() && types[0].is(TypeKind::string) ? of_text : of_number).signature.resolve(types);
  };
  return {signature, [=](const Expr& call, Arguments arguments) {
            return (call.arguments[0].type.is(TypeKind::string) ? of_text : of_number).make(call, std::move(arguments));
          }};
}

Function constant(std::string about, double value) {
  return {fixed_signature(std::move(about), {}, TypeKind::double_precision),
          [value](const Expr& call, const Arguments&) { return compile(Expr::constant(value, call.type)); }};
}

EvaluatorPtr make_logarithm(const Expr& call, Arguments arguments) {
  if (arguments.size() == 1)
    return map_rows<double, double>(call, std::move(arguments), [](double x) { return std::log(x); });
  return map_rows<double, double, double>(call, std::move(arguments),
                                          [](double base, double x) { return std::log(x) / std::log(base); });
}

std::optional<Overload> resolve_same(ArgumentTypes types) {
  if (types.size() != 1 || !(types[0].is_numeric() || types[0].is(TypeKind::null))) return std::nullopt;
  const SqlType type = types[0].is(TypeKind::null) ? SqlType{TypeKind::integer} : types[0];
  return Overload{{type}, type};
}

/// A `DECIMAL` needs a digit before its point to hold 1.
std::optional<Overload> resolve_sign(ArgumentTypes types) {
  std::optional<Overload> overload = resolve_same(types);
  if (overload && overload->result.is(TypeKind::decimal)) overload->result = {TypeKind::integer};
  return overload;
}

EvaluatorPtr make_absolute(const Expr& call, Arguments arguments) {
  if (call.type.is_floating())
    return map_rows<double, double>(call, std::move(arguments), [](double x) { return std::abs(x); });
  return with_exact_storage(call.type, [&]<class T>(T) {
    return map_rows<T, T>(call, std::move(arguments), [range = ExactRange(call.type)](T x) {
      return range.check<T>(x < 0 ? -Int128{x} : Int128{x});
    });
  });
}

EvaluatorPtr make_sign(const Expr& call, Arguments arguments) {
  if (call.type.is_floating())
    return map_rows<double, double>(call, std::move(arguments), [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
  return with_exact_storage(call.arguments[0].type, [&]<class T>(T) {
    return map_rows<int64_t, T>(call, std::move(arguments), [](T x) { return truth(x > 0) - truth(x < 0); });
  });
}

}  // namespace

std::vector<Function> math_functions() {
  constexpr TypeKind number = TypeKind::double_precision;
  const Function raised = simple("POWER(x, y): x to the power of y", power);
  return {
      {{"ABS", "one number", resolve_same, "ABS(x): without its sign"}, make_absolute},
      {{"SIGN", "one number", resolve_sign, "SIGN(x): -1, 0 or 1"}, make_sign},
      {fixed_signature("LOG([base,] x): the logarithm, by default the natural one", {number, number}, number, 1),
       make_logarithm},
      raised,
      also_called("POW", raised),
      constant("PI(): π", std::numbers::pi),
      constant("E(): Euler's number", std::numbers::e),
      simple("SQRT(x): the square root", of_one<std::sqrt>),
      simple("EXP(x): e to the power of x", of_one<std::exp>),
      simple("LN(x): the natural logarithm", of_one<std::log>),
      simple("LOG2(x): the logarithm to base 2", of_one<std::log2>),
      simple("LOG10(x): the logarithm to base 10", of_one<std::log10>),
      simple("SIN(x): the sine", of_one<std::sin>),
      simple("COS(x): the cosine", of_one<std::cos>),
      simple("TAN(x): the tangent", of_one<std::tan>),
      simple("COT(x): the cotangent", of_one<cotangent>),
      simple("ASIN(x): the arc sine", of_one<std::asin>),
      simple("ACOS(x): the arc cosine", of_one<std::acos>),
      simple("ATAN(x): the arc tangent", of_one<std::atan>),
      simple("ATAN2(y, x): the angle of that point", angle_of),
      simple("SINH(x): the hyperbolic sine", of_one<std::sinh>),
      simple("COSH(x): the hyperbolic cosine", of_one<std::cosh>),
      simple("TANH(x): the hyperbolic tangent", of_one<std::tanh>),
      simple("DEGREES(x): radians as degrees", of_one<degrees>),
      simple("RADIANS(x): degrees as radians", of_one<radians>),
      simple("BIN(n): in binary digits", binary),
      hex(),
  };
}

}  // namespace weir

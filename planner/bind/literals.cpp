#include "planner/bind/literals.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"
#include "planner/bind/parameters.h"

namespace weir {
namespace {

using Kind = ast::Literal::Kind;

UserError bad_literal(std::string_view text, std::string_view what, Span span, std::string hint = {}) {
  return UserError(ErrorCode::invalid, fmt::format("{} is not a valid {}", shown(trimmed(text)), what), span,
                   std::move(hint))
      .with_sql_state(what == "DOUBLE" ? "22P02" : "22007");
}

Expr bind_number(std::string_view text, Span span) {
  const size_t point = text.find('.');
  const auto whole_digits =
      static_cast<int>(std::min(point, text.size()) - std::min(text.find_first_not_of("+-0"), text.size()));
  const auto fraction_digits = static_cast<int>(point == std::string_view::npos ? 0 : text.size() - point - 1);
  // Past 38 digits, a number with a whole part stays exact as far as it can. A tiny one is better off as a DOUBLE.
  const int scale =
      whole_digits > 0 ? std::clamp(max_decimal_precision - whole_digits, 0, fraction_digits) : fraction_digits;
  if (text.find_first_of("eE") == std::string_view::npos && scale <= max_decimal_precision) {
    const ParsedDecimal parsed = parse_decimal(text, max_decimal_precision, scale);
    if (parsed.has_value()) {
      for (const TypeKind kind : {TypeKind::integer, TypeKind::bigint}) {
        const Int128 most = integer_max(kind);
        if (point == std::string_view::npos && parsed.value <= most && parsed.value >= -most - 1) {
          return Expr::constant(static_cast<int64_t>(parsed.value), {kind});
        }
      }
      int precision = std::min(scale + 1, max_decimal_precision);
      while (!fits_precision(parsed.value, precision)) ++precision;
      const SqlType type = SqlType::decimal(precision, scale);
      return Expr::constant(exact_value(parsed.value, type), type);
    }
  }
  const auto approximate = parse_double(text);
  if (!approximate) throw bad_literal(text, "DOUBLE", span);
  return Expr::constant(*approximate, {TypeKind::double_precision});
}

Expr bind_timestamp(std::string_view text, Span span, const TimeZone& zone) {
  const auto instant = parse_timestamp(trimmed(text), zone);
  if (!instant) throw bad_literal(text, "timestamp", span, "write it as '2026-01-31 23:59:59.999'");
  const size_t point = text.find('.');
  const std::string_view fraction = point == std::string_view::npos ? "" : text.substr(point + 1);
  const auto digits = std::ranges::find_if_not(fraction, is_digit) - fraction.begin();
  return Expr::constant(micros_of(*instant), SqlType::timestamp(static_cast<int>(std::min<ptrdiff_t>(digits, 6))));
}

Interval as_one_length(const WrittenInterval& written, Span span) {
  if (written.has_months && written.micros != 0)
    throw unsupported("an interval of both months and shorter units, unless it is added to a time,", span);
  return {written.has_months ? written.months : written.micros, written.has_months};
}

}  // namespace

WrittenInterval read_interval(std::string_view text, Span span) {
  if (const auto written = read_interval_text(text)) return *written;
  throw bad_literal(text, "interval", span,
                    text.find(" TO ") != std::string_view::npos
                        ? "write it as INTERVAL '1 02:30:00' DAY TO SECOND, or '1-6' YEAR TO MONTH"
                        : "write it as INTERVAL '10' SECOND");
}

const ast::Literal* interval_literal(const ast::Expr& expr) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  return literal != nullptr && literal->kind == Kind::interval ? literal
                                                               : parameter_as_literal(expr, {TypeKind::interval});
}

void fit_literals(std::vector<Expr>& operands) {
  const bool has_number = std::ranges::any_of(operands, [](const Expr& operand) { return operand.type.is_numeric(); });
  const auto is_float = [](const Expr& operand) { return operand.type.is(TypeKind::real); };
  const bool has_only_floats =
      std::ranges::any_of(operands, is_float) &&
      std::ranges::all_of(operands, [&](const Expr& operand) { return is_float(operand) || operand.is_constant(); });
  for (Expr& operand : operands) {
    const Span span = operand.span;
    if (const auto* text = std::get_if<std::string>(&operand.value);
        text != nullptr && has_number && parse_double(trimmed(*text)))
      operand = bind_number(std::string(trimmed(*text)), span);
    if (has_only_floats && operand.is_constant() && operand.type.is(TypeKind::decimal))
      operand = Expr::call("CAST", {operand}, {TypeKind::real});
    operand.span = span;
  }
}

Expr bind_literal(const ast::Literal& literal, Span span, const TimeZone& zone) {
  switch (literal.kind) {
    case Kind::boolean:
      return Expr::constant(int64_t{same_name(literal.text, "true") ? 1 : 0}, {TypeKind::boolean});
    case Kind::number:
      return bind_number(literal.text, span);
    case Kind::string:
      return Expr::constant(literal.text, {TypeKind::string});
    case Kind::date: {
      const auto days = parse_date(trimmed(literal.text));
      if (!days) throw bad_literal(literal.text, "date", span, "write it as '2026-01-31'");
      return Expr::constant(*days, {TypeKind::date});
    }
    case Kind::timestamp:
      return bind_timestamp(literal.text, span, zone);
    case Kind::interval: {
      const WrittenInterval written = read_interval(literal.text, span);
      return Expr::constant(as_one_length(written, span).count, written.has_months ? SqlType{TypeKind::months}
                                                                : written.has_days ? SqlType::calendar_interval()
                                                                                   : SqlType{TypeKind::interval});
    }
    default:
      return {};
  }
}

Interval interval_argument(const ast::Expr& expr, std::string_view what) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  if (call != nullptr && call->name.text == "-" && call->arguments.size() == 1) {
    const Interval interval = interval_argument(call->arguments[0], what);
    return {-interval.count, interval.in_months};
  }
  assume_type(expr, SqlType::calendar_interval());
  const ast::Literal* literal = interval_literal(expr);
  if (literal == nullptr) {
    throw UserError(ErrorCode::type_mismatch, fmt::format("{} must be an interval", what), expr.span,
                    "write it as INTERVAL '10' SECOND");
  }
  return as_one_length(read_interval(literal->text, expr.span), expr.span);
}

Duration duration_argument(const ast::Expr& expr, std::string_view what) {
  const Interval interval = interval_argument(expr, what);
  if (interval.in_months) {
    throw UserError(ErrorCode::invalid, fmt::format("{} cannot be in months or years, whose length varies", what),
                    expr.span, "use days");
  }
  return Duration{interval.count};
}

std::optional<int64_t> integer_literal(const ast::Expr& expr) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  if (literal == nullptr || literal->kind != Kind::number) return std::nullopt;
  const Expr number = bind_number(literal->text, expr.span);
  return number.type.is_integer() ? std::optional{std::get<int64_t>(number.value)} : std::nullopt;
}

}  // namespace weir

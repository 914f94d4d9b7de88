#include "planner/bind/literals.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

using Kind = ast::Literal::Kind;

UserError bad_literal(std::string_view text, std::string_view what, Span span, std::string hint = {}) {
  return {ErrorCode::invalid, fmt::format("{} is not a valid {}", shown(trimmed(text)), what), span, std::move(hint)};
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

/// Such as `1 02:30 DAY TO MINUTE`. Each part but the first is less than one of the unit before it.
std::optional<Interval> parse_several_units(std::string_view text) {
  struct Part {
    std::string_view unit;
    char then;
  };
  static constexpr std::array<Part, 6> parts{
      {{"YEAR", '-'}, {"MONTH", 0}, {"DAY", ' '}, {"HOUR", ':'}, {"MINUTE", ':'}, {"SECOND", 0}}};
  const auto take_word = [&text] {
    const size_t space = text.rfind(' ');
    const std::string_view word = text.substr(space + 1);
    text = text.substr(0, space);
    return std::ranges::find(parts, word, &Part::unit);
  };
  const Part* last = take_word();
  take_word();
  const Part* first = take_word();
  if (first >= last || last == parts.end()) return std::nullopt;
  text = trimmed(text);
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative || text.starts_with('+') ? 1 : 0);
  Interval total;
  int64_t bound = INT64_MAX;
  for (const Part& part : std::span(first, last + 1)) {
    const size_t end = &part == last ? text.size() : text.find(part.then);
    if (end == std::string_view::npos || text.empty() || !is_digit(text[0])) return std::nullopt;
    const auto amount = parse_interval(fmt::format("{} {}", text.substr(0, end), part.unit));
    if (!amount || amount->count >= bound || (part.then == 0 && &part != last)) return std::nullopt;
    total = {total.count + amount->count, amount->in_months};
    bound = parse_interval(fmt::format("1 {}", part.unit)).value().count;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return Interval{is_negative ? -total.count : total.count, total.in_months};
}

Interval read_interval(std::string_view text, Span span) {
  if (text.find(" TO ") != std::string_view::npos) {
    if (const auto interval = parse_several_units(text)) return *interval;
    throw bad_literal(text, "interval", span,
                      "write it as INTERVAL '1 02:30:00' DAY TO SECOND, or '1-6' YEAR TO MONTH");
  }
  const auto interval = parse_interval(text);
  if (!interval) throw bad_literal(text, "interval", span, "write it as INTERVAL '10' SECOND");
  return *interval;
}

}  // namespace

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
      const Interval interval = read_interval(literal.text, span);
      return Expr::constant(interval.count, {interval.in_months ? TypeKind::months : TypeKind::interval});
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
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  if (literal == nullptr || literal->kind != Kind::interval) {
    throw UserError(ErrorCode::type_mismatch, fmt::format("{} must be an interval", what), expr.span,
                    "write it as INTERVAL '10' SECOND");
  }
  return read_interval(literal->text, expr.span);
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

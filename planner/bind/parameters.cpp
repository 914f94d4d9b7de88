#include "planner/bind/parameters.h"

#include <fmt/format.h>

#include <utility>

#include "planner/bind/literals.h"

namespace weir {
namespace {

ast::Parameter* parameter_of(const ast::Expr& expr) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  return literal != nullptr ? literal->parameter.get() : nullptr;
}

bool lacks_type(const ast::Expr& expr) {
  const ast::Parameter* parameter = parameter_of(expr);
  return parameter != nullptr && !parameter->type;
}

/// Whether its arguments are most likely of one type.
bool takes_likes(const std::string& function) {
  static constexpr std::array names{"BETWEEN", "CASE", "CASE OF",          "COALESCE", "GREATEST",
                                    "IFNULL",  "IN",   "IS DISTINCT FROM", "LEAST",    "NULLIF"};
  return (!is_letter(function[0]) && function != "||") || std::ranges::count(names, function) > 0;
}

std::vector<SqlType> likely_types(const std::string& function, std::span<const SqlType> others) {
  using enum TypeKind;
  std::vector<SqlType> likes;
  for (const SqlType& other : others) {
    if (!other.is(null) && std::ranges::count(likes, other) == 0) likes.push_back(other);
  }
  std::vector<SqlType> types;
  if (takes_likes(function)) types = likes;
  if (!function.ends_with(" ANY") && !function.ends_with(" ALL")) types.emplace_back(string);
  for (const SqlType& other : likes) types.push_back(other.is(array) ? *other.element : SqlType::array(other));
  types.insert(types.end(), {SqlType{bigint}, SqlType{double_precision}, SqlType{boolean}, SqlType::calendar_interval(),
                             SqlType::timestamp(6)});
  return types;
}

UserError bad_parameter(const std::string& text, const SqlType& type, Span span) {
  return UserError(ErrorCode::invalid,
                   fmt::format("the parameter {} is not a valid {}", shown(text),
                               type.is(TypeKind::decimal) ? "DECIMAL" : to_string(type)),
                   span)
      .with_sql_state(type.is_integer() && std::ranges::all_of(text, is_digit) && !text.empty() ? "22003" : "22P02");
}

/// PostgreSQL's type of an array does not tell its dimensions, so a driver may give a type that has too few.
void check_dimensions(std::string_view text, const SqlType& type, Span span) {
  if (!type.is(TypeKind::array)) return;
  auto dimensions = std::ranges::count(text.substr(0, text.find_first_not_of("{ []:=-0123456789")), '{');
  for (const SqlType* part = &type; part->is(TypeKind::array); part = &*part->element) --dimensions;
  if (dimensions > 0)
    throw unsupported("a parameter that is an array of several dimensions", span,
                      "send it as JSON text, and cast that to an array of arrays");
}

/// A decimal keeps all its digits.
std::optional<Expr> exact_constant(const std::string& text, const SqlType& type) {
  for (int scale = 0; scale <= (type.is_integer() ? 0 : max_decimal_precision); ++scale) {
    const ParsedDecimal parsed = parse_decimal(trimmed(text), max_decimal_precision, scale);
    const size_t point = text.find('.');
    const bool lacks_zeros = !type.is_integer() && point != std::string::npos &&
                             text.find_first_of("eE") == std::string::npos &&
                             std::cmp_less(scale, trimmed(text.substr(point + 1)).size());
    if (parsed.status != ParsedDecimal::Status::exact || lacks_zeros) continue;
    if (type.is_integer() && (parsed.value > integer_max(type.kind) || parsed.value < -integer_max(type.kind) - 1))
      break;
    int precision = std::min(scale + 1, max_decimal_precision);
    while (!fits_precision(parsed.value, precision)) ++precision;
    const SqlType own = type.is_integer() ? type : SqlType::decimal(precision, scale);
    return Expr::constant(exact_value(parsed.value, own), own);
  }
  return std::nullopt;
}

std::optional<Expr> scalar_constant(const std::string& text, const SqlType& type, Span span, const TimeZone& zone) {
  using Kind = ast::Literal::Kind;
  if (type.is(TypeKind::boolean)) {
    const std::optional<bool> value = parse_boolean(trimmed(text));
    return value ? std::optional{Expr::constant(int64_t{*value ? 1 : 0}, type)} : std::nullopt;
  }
  if (type.is_floating()) {
    const std::optional<double> value = parse_double(trimmed(text));
    return value ? std::optional{Expr::constant(type.is(TypeKind::real) ? double{static_cast<float>(*value)} : *value,
                                                type)}
                 : std::nullopt;
  }
  if (type.is_numeric()) return exact_constant(text, type);
  // Drivers send a date with a time or an offset after it.
  const bool has_more = text.size() > 10 && text[4] == '-' && (text[10] == ' ' || text[10] == 'T');
  if (type.is(TypeKind::date)) return bind_literal({Kind::date, has_more ? text.substr(0, 10) : text}, span, zone);
  return bind_literal({type.is(TypeKind::timestamp) ? Kind::timestamp
                       : type.is_interval()         ? Kind::interval
                                                    : Kind::string,
                       text},
                      span, zone);
}

}  // namespace

void assume_type(const ast::Expr& expr, const SqlType& type) {
  if (lacks_type(expr)) parameter_of(expr)->type = type;
}

void infer_parameters(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder) {
  const std::vector<ast::Expr>& arguments = call.arguments;
  if (std::ranges::none_of(arguments, lacks_type)) return;
  std::vector<SqlType> types(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!lacks_type(arguments[i])) types[i] = binder.bind(arguments[i]).type;
  }
  const std::vector<SqlType> likely = likely_types(signature.name, types);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!lacks_type(arguments[i])) continue;
    // The values of a long list are all alike, and trying each would take too long.
    const bool is_like_last = signature.name == "IN" && i > 1;
    const auto fits = [&](const SqlType& type) {
      types[i] = type;
      return signature.resolve(types).has_value();
    };
    if (is_like_last)
      types[i] = types[i - 1];
    else if (std::ranges::none_of(likely, fits))
      types[i] = {TypeKind::string};
    assume_type(arguments[i], types[i]);
  }
}

Bound bind_parameter(ast::Parameter& parameter, Span span, const ExpressionBinder& binder) {
  if (!parameter.type) parameter.type = SqlType{TypeKind::string};
  const SqlType& type = *parameter.type;
  const std::string& text = parameter.value.text;
  const bool is_missing = !parameter.is_given || parameter.value.kind == ast::Literal::Kind::null;
  if (!is_missing) check_dimensions(text, type, span);
  if (type.is_nested())
    return binder.cast_to(Bound::scalar(is_missing ? Expr{} : Expr::constant(text, {TypeKind::string})), type, false,
                          span);
  if (is_missing) return Bound::scalar(Expr::constant({}, type));
  std::optional<Expr> constant = scalar_constant(text, type, span, binder.zone());
  if (!constant) throw bad_parameter(text, type, span);
  return Bound::scalar(std::move(*constant));
}

const ast::Literal* parameter_as_literal(const ast::Expr& expr, const SqlType& type) {
  static const ast::Literal one{ast::Literal::Kind::number, "1"};
  static const ast::Literal second{ast::Literal::Kind::interval, "1 second"};
  const auto* cast = std::get_if<ast::Cast>(&expr.node);
  const ast::Parameter* parameter = parameter_of(cast != nullptr ? *cast->operand : expr);
  if (parameter == nullptr) return nullptr;
  if (cast != nullptr) assume_type(*cast->operand, cast->type);
  const SqlType own = cast != nullptr ? cast->type : parameter->type.value_or(SqlType{});
  if (type.is_interval() ? !own.is_interval() : !own.is_numeric()) return nullptr;
  if (!parameter->is_given) return type.is_interval() ? &second : &one;
  return parameter->value.kind != ast::Literal::Kind::null ? &parameter->value : nullptr;
}

}  // namespace weir

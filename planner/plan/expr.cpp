#include "planner/plan/expr.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"

namespace weir {
namespace {

std::string constant_text(const Expr& expr) {
  std::string text = to_text(expr.value, expr.type);
  if (is_null(expr.value) || expr.type.is_numeric() || expr.type.is(TypeKind::boolean)) return text;
  if (expr.type.is_nested()) return fmt::format("CAST({} AS {})", quoted_with('\'', text), to_string(expr.type));
  const char* prefix = expr.type.is_interval()             ? "INTERVAL "
                       : expr.type.is(TypeKind::date)      ? "DATE "
                       : expr.type.is(TypeKind::timestamp) ? "TIMESTAMP "
                                                           : "";
  return prefix + quoted_with('\'', text);
}

bool is_infix(const Expr& expr) {
  constexpr std::string_view operators = " + - * / % || = <> < <= > >= AND OR LIKE ILIKE -> ->> ";
  return expr.function == "IS NOT DISTINCT FROM" || expr.function.ends_with(" TIME ZONE") ||
         (expr.arguments.size() > 1 && operators.find(' ' + expr.function + ' ') != std::string_view::npos);
}

}  // namespace

Expr Expr::constant(Value value, SqlType type) { return {Kind::constant, std::move(type), std::move(value)}; }

Expr Expr::column_at(size_t column, SqlType type, Span span) {
  return {.kind = Kind::column, .type = std::move(type), .column = column, .span = span};
}

Expr Expr::call(std::string function, std::vector<Expr> arguments, SqlType type, TimeZone zone) {
  return {Kind::call, std::move(type), {}, 0, std::move(function), std::move(arguments), std::move(zone)};
}

bool Expr::operator==(const Expr& other) const {
  return kind == other.kind && type == other.type && value == other.value && column == other.column &&
         function == other.function && arguments == other.arguments && (kind != Kind::call || zone == other.zone);
}

void for_each_column(const Expr& expr, const std::function<void(size_t)>& visit) {
  if (expr.is_column()) visit(expr.column);
  for (const Expr& argument : expr.arguments) for_each_column(argument, visit);
}

Expr with_columns(Expr expr, const std::function<Expr(const Expr&)>& replace) {
  if (expr.is_column()) return replace(expr);
  for (Expr& argument : expr.arguments) argument = with_columns(std::move(argument), replace);
  return expr;
}

Expr with_calls(Expr expr, std::string_view function, const std::function<Expr(const Expr&)>& replace) {
  if (expr.function == function) return replace(expr);
  for (Expr& argument : expr.arguments) argument = with_calls(std::move(argument), function, replace);
  return expr;
}

Expr with_fixed_days(Expr expr) {
  if (expr.type.counts_days()) expr.type = {TypeKind::interval};
  for (Expr& argument : expr.arguments) argument = with_fixed_days(std::move(argument));
  return expr;
}

bool reads_columns(const Expr& expr) { return expr.is_column() || std::ranges::any_of(expr.arguments, reads_columns); }

bool reads_leaves_from(const Expr& expr, size_t first) {
  bool found = false;
  for_each_column(expr, [&](size_t leaf) { found = found || leaf >= first; });
  return found;
}

bool calls(const Expr& expr, std::string_view function) {
  return expr.function == function ||
         std::ranges::any_of(expr.arguments, [function](const Expr& argument) { return calls(argument, function); });
}

std::vector<Expr> conjuncts_of(Expr condition) {
  std::vector<Expr> all;
  if (condition.function != "AND") {
    all.push_back(std::move(condition));
    return all;
  }
  for (Expr& part : condition.arguments) std::ranges::move(conjuncts_of(std::move(part)), std::back_inserter(all));
  return all;
}

Expr conjunction_of(std::vector<Expr> conjuncts) {
  return conjuncts.size() == 1 ? std::move(conjuncts[0]) : Expr::call("AND", std::move(conjuncts), {TypeKind::boolean});
}

std::optional<Expr> take_conjuncts(std::vector<Expr>& conjuncts, bool (*is_taken)(const Expr&)) {
  const auto first = std::stable_partition(conjuncts.begin(), conjuncts.end(), std::not_fn(is_taken));
  if (first == conjuncts.end()) return std::nullopt;
  Expr taken = conjunction_of({first, conjuncts.end()});
  conjuncts.erase(first, conjuncts.end());
  return taken;
}

std::string to_string(const Expr& expr, const Schema& leaves) {
  if (expr.is_constant()) return constant_text(expr);
  if (expr.is_column()) return leaves[expr.column].name;
  const bool postfix = expr.function.starts_with("IS ") && expr.arguments.size() == 1;
  std::vector<std::string> parts;
  for (const Expr& argument : expr.arguments) {
    const std::string text = to_string(argument, leaves);
    parts.push_back((postfix || is_infix(expr)) && is_infix(argument) ? '(' + text + ')' : text);
  }
  if (is_infix(expr)) return joined(parts, ' ' + expr.function + ' ');
  if (expr.function == "BETWEEN") return fmt::format("{} BETWEEN {} AND {}", parts[0], parts[1], parts[2]);
  if (expr.function == "[]")
    return fmt::format("{}[{}]{}", parts[0], parts[1], parts.size() > 2 ? ".#" + parts[2] : "");
  if (expr.function.ends_with("[]"))
    return fmt::format("{}{}]", expr.function.substr(0, expr.function.size() - 1), joined(parts, ", "));
  if (postfix) return parts[0] + ' ' + expr.function;
  if (expr.function.ends_with("CAST"))
    return fmt::format("{}({} AS {})", expr.function, parts[0], to_string(expr.type));
  return fmt::format("{}({})", expr.function, joined(parts, ", "));
}

}  // namespace weir

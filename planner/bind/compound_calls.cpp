#include "planner/bind/compound_calls.h"

#include <fmt/core.h>

#include "planner/bind/literals.h"

namespace weir {
namespace {

const ast::Call* as_row(const ast::Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr && same_name(call->name.text, "ROW") && !call->arguments.empty() ? call : nullptr;
}

std::vector<Expr> fields_of(const ast::Expr& row, const ExpressionBinder& binder) {
  std::vector<Expr> fields;
  for (const ast::Expr& field : as_row(row)->arguments) fields.push_back(binder.bind_scalar(field));
  return fields;
}

/// Rows are ordered by their first fields that differ.
Expr compared_rows(const ast::Name& comparison, const std::vector<Expr>& a, const std::vector<Expr>& b,
                   const ExpressionBinder& binder) {
  constexpr size_t most_fields = 100;
  if (a.size() != b.size() || a.size() > most_fields)
    throw UserError(
        ErrorCode::invalid,
        fmt::format("rows that are compared must have the same number of values, and at most {}", most_fields),
        comparison.span);
  const auto test = [&](const std::string& function, size_t field) {
    return binder.apply({function, comparison.span}, {a[field], b[field]});
  };
  const std::string& function = comparison.text;
  const bool is_ordering = function != "=" && function != "<>" && function != "IS DISTINCT FROM";
  std::vector<Expr> tests;
  for (size_t field = 0; field < a.size(); ++field) {
    std::vector<Expr> parts;
    for (size_t earlier = 0; is_ordering && earlier < field; ++earlier) parts.push_back(test("=", earlier));
    parts.push_back(test(is_ordering && field + 1 < a.size() ? function.substr(0, 1) : function, field));
    tests.push_back(conjunction_of(std::move(parts)));
  }
  return function == "=" ? conjunction_of(std::move(tests)) : predicate("OR", std::move(tests));
}

std::optional<Expr> bind_row_comparison(const ast::Call& call, const ExpressionBinder& binder) {
  static const std::set<std::string> comparisons{"=", "<>", "<", "<=", ">", ">=", "IN", "IS DISTINCT FROM"};
  if (!comparisons.contains(call.name.text) || call.arguments.size() < 2 ||
      !std::ranges::all_of(call.arguments, [](const ast::Expr& each) { return as_row(each) != nullptr; }))
    return std::nullopt;
  const ast::Name comparison{call.name.text == "IN" ? "=" : call.name.text, call.name.span};
  const std::vector<Expr> first = fields_of(call.arguments[0], binder);
  std::vector<Expr> tests;
  for (const ast::Expr& other : std::span(call.arguments).subspan(1))
    tests.push_back(compared_rows(comparison, first, fields_of(other, binder), binder));
  Expr any = tests.size() == 1 ? std::move(tests[0]) : predicate("OR", std::move(tests));
  check_size(any, call.name.span);
  return any;
}

/// As in PostgreSQL, the months are added first, then the days, and then the rest.
std::optional<Expr> bind_mixed_interval(const ast::Call& call, const ExpressionBinder& binder) {
  const bool adds = (call.name.text == "+" || call.name.text == "-") && call.arguments.size() == 2;
  const ast::Literal* literal = adds ? interval_literal(call.arguments[1]) : nullptr;
  const WrittenInterval written =
      literal != nullptr ? read_interval(literal->text, call.arguments[1].span) : WrittenInterval{};
  // One value of days and a rest can hold only a rest that is under a day and has the sign of the whole.
  const bool has_own_rest =
      written.has_days && written.micros % micros_per_day != written.clock_micros && written.clock_micros != 0;
  if (!has_own_rest && (!written.has_months || written.micros == 0)) return std::nullopt;
  Expr moved = binder.bind_scalar(call.arguments[0]);
  const int64_t rest = has_own_rest || !written.has_days ? written.clock_micros : 0;
  for (const auto& [count, type] : {std::pair{written.months, SqlType{TypeKind::months}},
                                    {written.micros - rest, SqlType::calendar_interval()},
                                    {rest, SqlType{TypeKind::interval}}}) {
    if (count != 0) moved = binder.apply(call.name, {std::move(moved), Expr::constant(count, type)});
  }
  return moved;
}

}  // namespace

std::optional<Expr> bind_compound(const ast::Call& call, const ExpressionBinder& binder) {
  std::optional<Expr> comparison = bind_row_comparison(call, binder);
  return comparison ? std::move(comparison) : bind_mixed_interval(call, binder);
}

}  // namespace weir

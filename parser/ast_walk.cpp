#include "parser/ast_walk.h"

#include <algorithm>

namespace weir {
namespace {

void visit_over(const ast::Over& over, const ExprVisitor& visit) {
  std::ranges::for_each(over.partition_by, visit);
  std::ranges::for_each(over.order_by, visit, &ast::OrderItem::expr);
}

size_t height_of(const ast::From& from) {
  size_t height = 0;
  if (const auto* query = std::get_if<ast::QueryPtr>(&from.source)) height = (*query)->height;
  if (const auto* joined = std::get_if<ast::JoinedTables>(&from.source)) height = weir::height_of(*joined->tables);
  if (const auto* series = std::get_if<ast::Call>(&from.source)) {
    for (const ast::Expr& argument : series->arguments) height = std::max(height, argument.height);
  }
  if (const auto* unnest = std::get_if<ast::Unnest>(&from.source)) height = unnest->value.height;
  if (!from.match) return height;
  for (const auto* items : {&from.match->measures, &from.match->definitions}) {
    for (const ast::SelectItem& item : *items) height = std::max(height, item.expr.value().height);
  }
  return height;
}

}  // namespace

void for_each_part(const ast::Expr& expr, const ExprVisitor& visit) {
  if (const auto* cast = std::get_if<ast::Cast>(&expr.node)) visit(*cast->operand);
  if (const auto* subquery = std::get_if<ast::Subquery>(&expr.node); subquery != nullptr && subquery->tested)
    visit(*subquery->tested);
  const auto* call = std::get_if<ast::Call>(&expr.node);
  if (call == nullptr) return;
  std::ranges::for_each(call->arguments, visit);
  if (call->filter) visit(*call->filter);
  if (call->order) std::ranges::for_each(call->order->items, visit, &ast::OrderItem::expr);
  if (call->over) visit_over(*call->over, visit);
}

bool any_part(const ast::Expr& expr, const std::function<bool(const ast::Expr&)>& test) {
  bool found = test(expr);
  if (!found) for_each_part(expr, [&](const ast::Expr& part) { found = found || any_part(part, test); });
  return found;
}

bool has_over(const ast::Expr& expr) {
  return any_part(expr, [](const ast::Expr& part) {
    const auto* call = std::get_if<ast::Call>(&part.node);
    return call != nullptr && call->over;
  });
}

size_t height_of(const ast::Query& query) {
  size_t below = query.from ? height_of(*query.from) : 0;
  const auto note = [&below](const ast::Expr& expr) { below = std::max(below, expr.height); };
  const auto note_any = [&](const std::optional<ast::Expr>& expr) { below = std::max(below, expr ? expr->height : 0); };
  for (const ast::NamedQuery& named : query.with) below = std::max(below, named.query->height);
  for (const ast::QueryPtr& branch : query.branches) below = std::max(below, branch->height);
  for (const ast::Join& join : query.joins) {
    below = std::max(below, height_of(join.from));
    note_any(join.on);
  }
  for (const ast::ValuesRow& row : query.values) std::ranges::for_each(row.values, note);
  for (const ast::NamedWindow& window : query.windows) visit_over(window.over, note);
  for (const auto* clause : {&query.where, &query.having, &query.qualify}) note_any(*clause);
  std::ranges::for_each(query.items, note_any, &ast::SelectItem::expr);
  std::ranges::for_each(query.distinct_on, note);
  std::ranges::for_each(query.group_by, note);
  std::ranges::for_each(query.order_by, note, &ast::OrderItem::expr);
  return below + 1;
}

}  // namespace weir

// PostgreSQL's ways between arrays and rows, spelt with UNNEST in FROM and ARRAY_AGG.

#include <map>

#include "parser/ast_walk.h"
#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

using ast::Expr;

Expr reference_to(const std::string& name, Span span) { return {ast::Reference{{{name, span}}}, span}; }

Expr call_of(std::string name, std::vector<Expr> arguments, Span span) {
  return make_call({{std::move(name), span}, std::move(arguments)}, span);
}

/// As in PostgreSQL, several such calls go through their arrays side by side.
class UnnestMover {
 public:
  static constexpr const char* element = "$element";
  static constexpr const char* place = "$place";

  explicit UnnestMover(std::string_view script) : script_(script) {}

  static const ast::Call* as_unnest(const Expr& expr) {
    const auto* call = std::get_if<ast::Call>(&expr.node);
    const std::string name = call != nullptr ? upper_case(call->name.text) : "";
    const size_t arguments = name == "GENERATE_SUBSCRIPTS" ? 2 : name == "UNNEST" || name == "_PG_EXPANDARRAY" ? 1 : 0;
    return arguments > 0 && call->arguments.size() == arguments && !call->over ? call : nullptr;
  }

  void note(const Expr& expr) {
    any_part(expr, [this](const Expr& part) {
      if (const ast::Call* call = as_unnest(part)) {
        const Span span = call->arguments[0].span;
        arrays_.emplace(script_.substr(span.begin, span.end - span.begin), call->arguments[0]);
      }
      return false;
    });
  }

  bool has_any() const { return !arrays_.empty(); }

  /// The one array, or else the numbers up to the length of the longest.
  Expr driver(Span span) const {
    if (arrays_.size() == 1) return arrays_.begin()->second;
    std::vector<Expr> lengths;
    lengths.reserve(arrays_.size());
    for (const auto& [text, array] : arrays_)
      lengths.push_back(call_of(
          "COALESCE", {call_of("CARDINALITY", {array}, span), {ast::Literal{ast::Literal::Kind::number, "0"}, span}},
          span));
    return call_of("ARRAY OF PLACES", {call_of("GREATEST", std::move(lengths), span)}, span);
  }

  void replace(Expr& expr) const {
    if (const ast::Call* call = as_unnest(expr)) {
      expr = value_of(*call, expr.span);
    } else if (auto* other = std::get_if<ast::Call>(&expr.node)) {
      for (Expr& argument : other->arguments) replace(argument);
    } else if (auto* cast = std::get_if<ast::Cast>(&expr.node)) {
      const auto operand = std::make_shared<Expr>(*cast->operand);
      replace(*operand);
      cast->operand = operand;
    }
  }

 private:
  Expr value_of(const ast::Call& call, Span span) const {
    Expr number = reference_to(place, span);
    Expr value = arrays_.size() == 1 ? reference_to(element, span) : call_of("[]", {call.arguments[0], number}, span);
    if (same_name(call.name.text, "UNNEST")) return value;
    if (call.arguments.size() == 2) return number;
    const SqlType whole{TypeKind::bigint};
    return {ast::Cast{std::make_shared<const Expr>(call_of("ROW", {value, number}, span)),
                      SqlType::row({{"x", whole}, {"n", whole}})},
            span, value.height + 2};
  }

  std::string_view script_;
  std::map<std::string_view, Expr> arrays_;
};

bool names_first_item(const Expr& key, const ast::SelectItem& item) {
  const auto* reference = std::get_if<ast::Reference>(&key.node);
  const auto* literal = std::get_if<ast::Literal>(&key.node);
  if (literal != nullptr) return literal->kind == ast::Literal::Kind::number;
  return reference != nullptr && reference->path.size() == 1 && item.alias &&
         same_name(reference->path[0].text, item.alias->text);
}

}  // namespace

void move_unnests_to_from(ast::Query& query, std::string_view script) {
  UnnestMover mover(script);
  for (const ast::SelectItem& item : query.items) {
    if (item.expr) mover.note(*item.expr);
  }
  if (!mover.has_any()) return;
  const Span span = query.span;
  const std::vector<ast::Name> columns{{UnnestMover::element, span}, {UnnestMover::place, span}};
  for (ast::SelectItem& item : query.items) {
    if (!item.expr) item.excluded.insert(item.excluded.end(), columns.begin(), columns.end());
    if (!item.expr) continue;
    if (has_over(*item.expr))
      throw unsupported("OVER beside an UNNEST in the list of a SELECT", item.span, "move the UNNEST to FROM");
    if (const ast::Call* call = UnnestMover::as_unnest(*item.expr); call != nullptr && !item.alias)
      item.alias = {lower_case(call->name.text), item.span};
    mover.replace(*item.expr);
  }
  for (Expr& key : query.group_by) mover.replace(key);
  ast::From from{ast::Unnest{mover.driver(span), true}, std::nullopt, ast::Name{"$elements", span}, columns};
  if (query.from)
    query.joins.push_back({ast::JoinKind::inner, std::move(from), {}, {}, {}, span});
  else
    query.from = std::move(from);
}

Expr build_array_query(Node node) {
  const Span span = node.span();
  ast::Query inner = *build_query(node.get(Kind::query));
  if (inner.items.size() != 1) throw UserError(ErrorCode::invalid, "the query of an ARRAY must give one column", span);
  std::vector<ast::Name> columns{{"$value", span}};
  ast::CallOrder order{inner.order_by};
  for (ast::OrderItem& key : order.items) {
    const bool is_value = inner.items[0].star || names_first_item(key.expr, inner.items[0]);
    if (!is_value) {
      columns.push_back({"$key" + std::to_string(columns.size()), span});
      inner.items.push_back({key.expr, std::nullopt, false, span});
    }
    key.expr = reference_to((is_value ? columns[0] : columns.back()).text, span);
  }
  if (!inner.limit && !inner.offset) inner.order_by.clear();
  ast::Call gather{{"ARRAY_AGG", span}, {reference_to(columns[0].text, span)}};
  if (!order.items.empty()) gather.order = std::make_shared<const ast::CallOrder>(std::move(order));

  const auto outer = std::make_shared<ast::Query>();
  outer->items.push_back({call_of("COALESCE", {make_call(std::move(gather), span), call_of("ARRAY[]", {}, span)}, span),
                          std::nullopt, false, span});
  outer->from = {std::make_shared<const ast::Query>(std::move(inner)), std::nullopt, ast::Name{"$rows", span},
                 std::move(columns)};
  outer->span = span;
  outer->height = height_of(*outer);
  return {ast::Subquery{ast::Subquery::Kind::scalar, outer, std::string(node.text())}, span, outer->height + 1};
}

}  // namespace weir::syntax

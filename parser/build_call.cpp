// Calls. Those that SQL spells with keywords, such as `EXTRACT(HOUR FROM ts)`, become calls with plain arguments.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "parser/ast_walk.h"
#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

using ast::Expr;

Expr text_literal(std::string text, Span span) {
  return {ast::Literal{ast::Literal::Kind::string, std::move(text)}, span};
}

bool is_row(const Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr && same_name(call->name.text, "ROW");
}

void check_separators(Node node, const std::string& function) {
  static const std::multimap<std::string, std::string> spellings{{"EXTRACT", "FROM"},
                                                                 {"SUBSTRING", "FROM"},
                                                                 {"SUBSTRING", "FROM FOR"},
                                                                 {"TRIM", "FROM"},
                                                                 {"POSITION", "IN"},
                                                                 {"POSITION", "IN FROM"},
                                                                 {"OVERLAY", "PLACING FROM"},
                                                                 {"OVERLAY", "PLACING FROM FOR"},
                                                                 {"FLOOR", "TO"},
                                                                 {"CEIL", "TO"},
                                                                 {"CEILING", "TO"}};
  std::vector<std::string> words;
  for (const Node separator : node.all(Kind::separator)) words.push_back(separator.words());
  const auto [first, last] = spellings.equal_range(function);
  if (words.empty() || std::any_of(first, last, [&](const auto& each) { return each.second == joined(words, " "); }))
    return;
  throw UserError(ErrorCode::syntax,
                  fmt::format("{} does not take {} between its arguments", function, joined(words, " and ")),
                  node.get(Kind::separator).span());
}

void spell_plainly(Node node, ast::Call& call) {
  const std::string function = upper_case(call.name.text);
  check_separators(node, function);
  std::vector<Expr>& arguments = call.arguments;
  const std::string word = node.words();
  if (function == "TRIM") {
    if (node.has(Kind::separator)) std::ranges::reverse(arguments);
    call.name.text = word == "LEADING" ? "LTRIM" : word == "TRAILING" ? "RTRIM" : function;
  } else if (!word.empty()) {
    arguments.push_back(text_literal(word, node.get(Kind::word).span()));
  }
  // An array leaves NULLs out unless it is told otherwise, and an object keeps them.
  if (const auto on_null = node.find(Kind::on_null);
      on_null && (on_null->words() == "NULL") == (function == "JSON_ARRAY"))
    function == "JSON_OBJECTAGG" ? void(call.ignores_nulls = true)
                                 : void(call.name.text = fmt::format("{} {} ON NULL", function, on_null->words()));
  const bool starts_with_unit = function == "EXTRACT" || function == "TIMESTAMPADD" || function == "TIMESTAMPDIFF";
  const auto* unit = starts_with_unit && !arguments.empty() ? std::get_if<ast::Reference>(&arguments[0].node) : nullptr;
  if (unit != nullptr) arguments[0] = text_literal(unit->path[0].text, arguments[0].span);
}

/// As in Flink, a lax path that finds no value is `EMPTY`, and any other is an `ERROR`.
void add_fallback(Node node, ast::Call& call) {
  const auto* path = call.arguments.size() == 2 ? std::get_if<ast::Literal>(&call.arguments[1].node) : nullptr;
  if (!same_name(call.name.text, "JSON_VALUE") || path == nullptr)
    throw unsupported("ON EMPTY or ON ERROR, but in JSON_VALUE with a literal path,", node.get(Kind::otherwise).span());
  const std::string occasion = lower_case(path->text).starts_with("lax ") ? "EMPTY" : "ERROR";
  for (const Node fallback : node.all(Kind::otherwise)) {
    if (fallback.words() != occasion || !fallback.has(Kind::expression)) continue;
    const auto value = std::make_shared<Expr>(build_expression(fallback.get(Kind::expression)));
    call.name.text = "JSON_VALUE WITH DEFAULT";
    call.arguments.push_back({ast::Cast{value, {TypeKind::string}}, value->span, value->height + 1});
  }
}

}  // namespace

Expr make_call(ast::Call call, Span span) {
  Expr expr{std::move(call), span};
  size_t below = 0;
  for_each_part(expr, [&below](const Expr& part) { below = std::max(below, part.height); });
  expr.height = below + 1;
  return expr;
}

Expr build_call(Node node) {
  ast::Call call{node.get(Kind::name).name(), build_expressions(node), node.has(Kind::distinct), node.has(Kind::star)};
  if (call.name.text == "." || call.name.text == "[]")
    throw UserError(ErrorCode::unknown_name, "no function " + shown(call.name.text), call.name.span);
  if (call.distinct && same_name(call.name.text, "COUNT") && std::ranges::any_of(call.arguments, is_row))
    throw unsupported("COUNT(DISTINCT …) of a ROW", node.span(),
                      "write COUNT(DISTINCT a, b), which leaves out the rows with a NULL");
  spell_plainly(node, call);
  if (node.has(Kind::otherwise)) add_fallback(node, call);
  if (const auto filter = node.find(Kind::filter))
    call.filter = std::make_shared<const Expr>(build_expression(filter->get(Kind::expression)));
  if (const auto nulls = node.find(Kind::null_treatment)) call.ignores_nulls = nulls->words() == "IGNORE";
  const std::optional<Node> group = node.find(Kind::within_group);
  if (group && node.has(Kind::order_item))
    throw UserError(ErrorCode::syntax, "a call takes ORDER BY or WITHIN GROUP, but not both", group->span());
  if (std::vector<ast::OrderItem> order = build_order_items(group.value_or(node)); !order.empty())
    call.order = std::make_shared<const ast::CallOrder>(ast::CallOrder{std::move(order), group.has_value()});
  if (const auto over = node.find(Kind::over)) call.over = std::make_shared<const ast::Over>(build_over(*over));
  const auto value = std::make_shared<Expr>(make_call(std::move(call), node.span()));
  const auto returning = node.find(Kind::type);
  if (!returning) return std::move(*value);
  // This can throw. Inside the braces, GCC 12 would then destroy the members before it after their scope has ended.
  SqlType type = build_type(*returning);
  return {ast::Cast{value, std::move(type)}, node.span(), value->height + 1};
}

}  // namespace weir::syntax

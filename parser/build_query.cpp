#include "parser/syntax_tree.h"

namespace weir::syntax {
namespace {

std::optional<ast::Expr> optional_expression(Node parent, Kind kind) {
  const auto child = parent.find(kind);
  return child ? std::optional{build_expression(*child)} : std::nullopt;
}

std::optional<ast::Name> alias_of(Node parent) {
  const auto alias = parent.find(Kind::alias);
  return alias ? std::optional{alias->get(Kind::name).name()} : std::nullopt;
}

ast::From build_from(Node node) {
  const auto function = node.find(Kind::window_function);
  ast::From from{build_source(function.value_or(node)), std::nullopt, alias_of(node)};
  if (!function) return from;
  std::vector<ast::Expr> keys;
  if (const auto partition = function->find(Kind::partition_by)) {
    for (const Node key : partition->children()) keys.push_back(build_expression(key));
  }
  from.window = {function->get(Kind::name).name(), std::move(keys),
                 build_expression(function->get(Kind::descriptor).get(Kind::reference)), build_expressions(*function)};
  return from;
}

ast::SelectItem build_item(Node node) {
  const bool star = node.has(Kind::star);
  return {optional_expression(node, star ? Kind::reference : Kind::expression), alias_of(node), star, node.span()};
}

ast::OrderItem build_order_item(Node node) {
  const auto nulls = node.find(Kind::nulls);
  return {build_expression(node.get(Kind::expression)), node.has(Kind::descending),
          nulls ? std::optional{nulls->words() == "FIRST"} : std::nullopt};
}

ast::Emit build_emit(Node node) {
  const std::string word = node.words();
  const auto mode = word.empty()      ? ast::EmitMode::on_close
                    : word == "FINAL" ? ast::EmitMode::final
                                      : ast::EmitMode::changes;
  return {mode, optional_expression(node, Kind::interval), node.span()};
}

}  // namespace

ast::Option build_option(Node node) {
  const std::vector<Node> strings = node.children();
  return {strings[0].name(), strings[1].name()};
}

std::vector<ast::Option> build_options(Node parent) {
  std::vector<ast::Option> options;
  for (const Node option : parent.all(Kind::option)) options.push_back(build_option(option));
  return options;
}

ast::FileName build_file(Node node) { return {node.get(Kind::string).name(), build_options(node)}; }

ast::TableSource build_source(Node parent) {
  if (const auto file = parent.find(Kind::file)) return build_file(*file);
  if (const auto query = parent.find(Kind::query)) return build_query(*query);
  if (const auto late = parent.find(Kind::late)) return ast::TableName{late->get(Kind::name).name(), true};
  const Node table = parent.get(Kind::table);
  const std::vector<Node> parts = table.children();
  std::string name = parts[0].name().text;
  if (parts.size() > 1) name += '.' + parts[1].name().text;
  return ast::TableName{{name, table.span()}, false, hint_after(table.script(), table.span().end).has_value()};
}

ast::QueryPtr build_query(Node node) {
  auto query = std::make_shared<ast::Query>();
  query->span = node.span();
  for (const Node clause : node.children()) {
    switch (clause.kind()) {
      case Kind::named_query:
        query->with.push_back({clause.get(Kind::name).name(), build_query(clause.get(Kind::query))});
        break;
      case Kind::distinct:
        query->distinct = clause.span();
        break;
      case Kind::item:
        query->items.push_back(build_item(clause));
        break;
      case Kind::from:
        query->from = build_from(clause);
        break;
      case Kind::where:
        query->where = optional_expression(clause, Kind::expression);
        break;
      case Kind::group_by:
        query->group_by = build_expressions(clause);
        break;
      case Kind::having:
        query->having = optional_expression(clause, Kind::expression);
        break;
      case Kind::lateness:
        query->lateness = {optional_expression(clause, Kind::interval), clause.span()};
        break;
      case Kind::emit:
        query->emit = build_emit(clause);
        break;
      case Kind::order_item:
        query->order_by.push_back(build_order_item(clause));
        break;
      default:
        query->limit = optional_expression(clause, Kind::number);
    }
  }
  return query;
}

}  // namespace weir::syntax

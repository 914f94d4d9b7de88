#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

ast::From build_from(Node node) {
  const auto function = node.find(Kind::window_function);
  ast::From from{build_source(function.value_or(node)), std::nullopt, alias_of(node), build_names(node)};
  if (const auto match = node.find(Kind::match)) {
    from.match = std::make_shared<const ast::Match>(build_match(*match));
    from.alias = alias_of(*match);
    if (!from.columns.empty()) throw unsupported("a list of columns before MATCH_RECOGNIZE", from.columns[0].span);
    from.columns = build_names(*match);
  }
  if (!function) return from;
  std::vector<ast::Expr> keys;
  if (const auto partition = function->find(Kind::partition_by)) {
    for (const Node key : partition->children()) keys.push_back(build_expression(key));
  }
  from.window = {function->get(Kind::name).name(), std::move(keys),
                 build_expression(function->get(Kind::descriptor).get(Kind::reference)), build_expressions(*function)};
  return from;
}

ast::Join build_join(Node node) {
  const std::string word = node.words();
  const Node source = node.get(Kind::source);
  using enum ast::JoinKind;
  return {word == "LEFT"    ? left
          : word == "RIGHT" ? right
          : word == "FULL"  ? full
                            : inner,
          build_from(source),
          clause_of(node, Kind::on),
          build_names(node),
          clause_of(source, Kind::as_of),
          node.span(),
          node.has(Kind::natural),
          node.has(Kind::asof)};
}

/// A comma binds less tightly than JOIN. That matters only to these joins, which then get brackets.
bool needs_brackets_after_comma(Node join) {
  return join.words() == "RIGHT" || join.words() == "FULL" || join.has(Kind::natural);
}

}  // namespace

std::optional<ast::Name> alias_of(Node parent) {
  const auto alias = parent.find(Kind::alias);
  return alias ? std::optional{alias->get(Kind::name).name()} : std::nullopt;
}

void add_sources(Node from, ast::Query& query) {
  const Node first = from.get(Kind::source);
  if (first.has(Kind::as_of)) throw unsupported("FOR SYSTEM_TIME on the first table", first.get(Kind::as_of).span());
  query.from = build_from(first);
  const std::vector<Node> joins = from.all(Kind::join);
  for (auto node = joins.begin(); node != joins.end();) {
    const bool is_comma = node->words() == ",";
    ast::Join& join = query.joins.emplace_back(build_join(*node++));
    if (!is_comma) continue;
    const auto end = std::find_if(node, joins.end(), [](Node later) { return later.words() == ","; });
    if (std::none_of(node, end, needs_brackets_after_comma)) continue;
    const auto tables = std::make_shared<ast::Query>();
    tables->from = std::move(join.from);
    tables->span = join.span;
    for (; node != end; ++node) tables->joins.push_back(build_join(*node));
    join.from = {ast::JoinedTables{tables}, std::nullopt, std::nullopt};
  }
}
ast::FileName build_file(Node node) { return {node.get(Kind::string).name(), build_options(node)}; }

ast::TableSource build_source(Node parent) {
  if (const auto file = parent.find(Kind::file)) return build_file(*file);
  if (const auto query = parent.find(Kind::query)) return build_query(*query);
  if (const auto call = parent.find(Kind::call)) {
    ast::Expr series = build_call(*call);
    if (!same_name(call->get(Kind::name).text(), "GENERATE_SERIES"))
      return ast::Unnest{make_call({{"ARRAY[]", call->span()}, {std::move(series)}}, call->span())};
    if (auto* plain = std::get_if<ast::Call>(&series.node)) return std::move(*plain);
    throw UserError(ErrorCode::syntax, "generate_series takes a start, a stop and perhaps a step", call->span());
  }
  if (const auto unnest = parent.find(Kind::unnest))
    return ast::Unnest{build_expression(unnest->get(Kind::expression)), unnest->has(Kind::word)};
  if (const auto joined = parent.find(Kind::joined_tables)) {
    const auto tables = std::make_shared<ast::Query>();
    tables->span = joined->span();
    add_sources(*joined, *tables);
    return ast::JoinedTables{tables};
  }
  if (const auto late = parent.find(Kind::late)) return ast::TableName{late->get(Kind::name).name(), true};
  const Node table = parent.get(Kind::table);
  const std::vector<Node> parts = table.children();
  std::string name = parts[0].name().text;
  if (parts.size() > 1) name += '.' + parts[1].name().text;
  return ast::TableName{{name, table.span()}, false, hint_after(table.script(), table.span().end).has_value()};
}

}  // namespace weir::syntax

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
  ast::From from{build_source(function.value_or(node)), std::nullopt, alias_of(node), build_names(node)};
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
  const auto condition_in = [](Node parent, Kind kind) {
    const auto clause = parent.find(kind);
    return clause ? optional_expression(*clause, Kind::expression) : std::nullopt;
  };
  using enum ast::JoinKind;
  return {word == "LEFT"    ? left
          : word == "RIGHT" ? right
          : word == "FULL"  ? full
                            : inner,
          build_from(source),
          condition_in(node, Kind::on),
          build_names(node),
          condition_in(source, Kind::as_of),
          node.span()};
}

void add_sources(Node from, ast::Query& query) {
  const Node first = from.get(Kind::source);
  if (first.has(Kind::as_of)) throw unsupported("FOR SYSTEM_TIME on the first table", first.get(Kind::as_of).span());
  query.from = build_from(first);
  bool has_comma = false;
  for (const Node node : from.all(Kind::join)) {
    const ast::Join& join = query.joins.emplace_back(build_join(node));
    if (has_comma && join.kind > ast::JoinKind::left)
      throw unsupported("a RIGHT or FULL JOIN after a comma", join.span, "put it first, or in a subquery");
    has_comma = has_comma || node.words() == ",";
  }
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

ast::Frame build_frame(Node node) {
  ast::Frame frame{node.words() == "ROWS", std::nullopt, node.has(Kind::to_end), node.span()};
  if (const auto start = node.find(Kind::preceding)) {
    const std::vector<Node> distance = start->children();
    using enum ast::Literal::Kind;
    const ast::Literal none = frame.counts_rows ? ast::Literal{number, "0"} : ast::Literal{interval, "0 SECOND"};
    frame.preceding = distance.empty() ? ast::Expr{none, start->span()} : build_expression(distance[0]);
  }
  return frame;
}

ast::Query build_select(Node node) {
  ast::Query query;
  for (const Node item : node.all(Kind::item)) query.items.push_back(build_item(item));
  for (const Node window : node.all(Kind::named_window))
    query.windows.push_back({window.get(Kind::name).name(), build_over(window.get(Kind::over))});
  if (const auto distinct = node.find(Kind::distinct)) query.distinct = distinct->span();
  if (const auto from = node.find(Kind::from)) add_sources(*from, query);
  if (const auto where = node.find(Kind::where)) query.where = optional_expression(*where, Kind::expression);
  if (const auto keys = node.find(Kind::group_by)) query.group_by = build_expressions(*keys);
  if (const auto fill = node.find(Kind::fill)) query.fill = {optional_expression(*fill, Kind::interval), fill->span()};
  if (const auto having = node.find(Kind::having)) query.having = optional_expression(*having, Kind::expression);
  if (const auto qualify = node.find(Kind::qualify)) query.qualify = optional_expression(*qualify, Kind::expression);
  if (const auto lateness = node.find(Kind::lateness))
    query.lateness = {optional_expression(*lateness, Kind::interval), lateness->span()};
  if (const auto emit = node.find(Kind::emit)) query.emit = build_emit(*emit);
  query.span = node.span();
  return query;
}

ast::Query select_all(Span span) {
  ast::Query query;
  query.items.push_back({std::nullopt, std::nullopt, true, span});
  query.span = span;
  return query;
}

ast::Query build_term(Node node) {
  if (node.kind() == Kind::select) return build_select(node);
  ast::Query query = select_all(node.span());
  query.values = build_values(node);
  if (node.kind() == Kind::query) query.from = {build_query(node), std::nullopt, std::nullopt};
  return query;
}

/// A `UNION` drops the repeats of all that stands before it, so only the last one matters.
ast::Query build_terms(Node node) {
  std::vector<ast::QueryPtr> terms;
  size_t distinct_terms = 0;
  for (const Node part : node.children()) {
    if (part.kind() == Kind::union_of && part.words() != "ALL") distinct_terms = terms.size() + 1;
    if (part.kind() != Kind::select && part.kind() != Kind::values && part.kind() != Kind::query) continue;
    if (terms.empty() && !node.has(Kind::union_of)) return build_term(part);
    terms.push_back(std::make_shared<ast::Query>(build_term(part)));
  }
  ast::Query head = select_all(node.span());
  head.distinct = node.span();
  head.branches.assign(terms.begin(), terms.begin() + static_cast<ptrdiff_t>(distinct_terms));
  if (distinct_terms == terms.size()) return head;
  ast::Query all = select_all(node.span());
  if (distinct_terms > 0) all.branches.push_back(std::make_shared<ast::Query>(std::move(head)));
  all.branches.insert(all.branches.end(), terms.begin() + static_cast<ptrdiff_t>(distinct_terms), terms.end());
  return all;
}

ast::NamedQuery build_named_query(Node node) {
  ast::NamedQuery named{node.get(Kind::name).name(), build_query(node.get(Kind::query))};
  if (!node.has(Kind::names)) return named;
  ast::Query renamed = select_all(node.span());
  renamed.from = {named.query, std::nullopt, named.name, build_names(node)};
  return {named.name, std::make_shared<ast::Query>(std::move(renamed))};
}

}  // namespace

std::vector<ast::Name> build_names(Node parent) {
  std::vector<ast::Name> names;
  if (const auto list = parent.find(Kind::names)) {
    for (const Node name : list->children()) names.push_back(name.name());
  }
  return names;
}

std::vector<ast::ValuesRow> build_values(Node parent) {
  std::vector<ast::ValuesRow> rows;
  for (const Node row : parent.all(Kind::values_row)) rows.push_back({build_expressions(row), row.span()});
  return rows;
}

ast::Over build_over(Node node) {
  ast::Over over{std::nullopt, build_expressions(node), {}, std::nullopt, node.span()};
  if (const auto base = node.find(Kind::name)) over.base = base->name();
  for (const Node item : node.all(Kind::order_item)) over.order_by.push_back(build_order_item(item));
  if (const auto frame = node.find(Kind::frame)) over.frame = build_frame(*frame);
  return over;
}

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
  auto query = std::make_shared<ast::Query>(build_terms(node));
  query->span = node.span();
  for (const Node named : node.all(Kind::named_query)) query->with.push_back(build_named_query(named));
  for (const Node item : node.all(Kind::order_item)) query->order_by.push_back(build_order_item(item));
  if (const auto limit = node.find(Kind::limit)) query->limit = optional_expression(*limit, Kind::number);
  return query;
}

}  // namespace weir::syntax

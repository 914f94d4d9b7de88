#include <utility>

#include "parser/ast_walk.h"
#include "parser/builders.h"
#include "parser/parser.h"

namespace weir::syntax {
namespace {

std::optional<ast::Expr> optional_expression(Node parent, Kind kind) {
  const auto child = parent.find(kind);
  return child ? std::optional{build_expression(*child)} : std::nullopt;
}

ast::SelectItem build_item(Node node) {
  const bool star = node.has(Kind::star);
  return {optional_expression(node, star ? Kind::reference : Kind::expression), alias_of(node), star, node.span(),
          build_names(node)};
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

ast::FrameBound build_bound(Node node) {
  using enum ast::BoundKind;
  const std::vector<Node> parts = node.children();
  if (parts.empty()) return {current_row};
  const bool precedes = node.words() == "PRECEDING";
  if (parts.size() == 1) return {precedes ? unbounded_preceding : unbounded_following};
  return {precedes ? preceding : following, build_expression(parts[0])};
}

ast::Frame build_frame(Node node) {
  using enum ast::FrameUnit;
  const std::vector<Node> bounds = node.all(Kind::frame_bound);
  ast::Frame frame{node.words() == "ROWS"    ? rows
                   : node.words() == "RANGE" ? range
                                             : groups,
                   build_bound(bounds[0]), bounds.size() > 1 ? build_bound(bounds[1]) : ast::FrameBound{}, node.span()};
  if (frame.start.kind > frame.end.kind || frame.start.kind == ast::BoundKind::unbounded_following ||
      frame.end.kind == ast::BoundKind::unbounded_preceding)
    throw UserError(ErrorCode::invalid, "this frame ends before it starts", node.span());
  return frame;
}

ast::Query build_select(Node node) {
  ast::Query query;
  for (const Node item : node.all(Kind::item)) query.items.push_back(build_item(item));
  for (const Node window : node.all(Kind::named_window))
    query.windows.push_back({window.get(Kind::name).name(), build_over(window.get(Kind::over))});
  if (const auto distinct = node.find(Kind::distinct)) query.distinct = distinct->span();
  if (const auto from = node.find(Kind::from)) add_sources(*from, query);
  if (const auto keys = node.find(Kind::distinct_on)) query.distinct_on = build_expressions(*keys);
  query.where = clause_of(node, Kind::where);
  if (const auto keys = node.find(Kind::group_by)) {
    for (const Node key : keys->children()) query.group_by.push_back(build_expression(key));
  }
  if (const auto fill = node.find(Kind::fill)) query.fill = {optional_expression(*fill, Kind::interval), fill->span()};
  query.having = clause_of(node, Kind::having);
  query.qualify = clause_of(node, Kind::qualify);
  if (const auto lateness = node.find(Kind::lateness))
    query.lateness = {optional_expression(*lateness, Kind::interval), lateness->span()};
  if (const auto emit = node.find(Kind::emit)) query.emit = build_emit(*emit);
  query.span = node.span();
  move_unnests_to_from(query, node.script());
  return query;
}

std::optional<ast::Expr> written_count(Node clause) {
  return optional_expression(clause, clause.has(Kind::parameter) ? Kind::parameter : Kind::number);
}

ast::Query select_all(Span span) {
  ast::Query query;
  query.items.push_back({std::nullopt, std::nullopt, true, span});
  query.span = span;
  return query;
}

ast::Query select_from(ast::QueryPtr inner) {
  ast::Query query = select_all(inner->span);
  query.from = {std::move(inner), std::nullopt, std::nullopt};
  return query;
}

ast::QueryPtr shared(ast::Query query) {
  query.height = height_of(query);
  return std::make_shared<const ast::Query>(std::move(query));
}

ast::Query build_term(Node node) {
  if (node.kind() == Kind::select) return build_select(node);
  return node.kind() == Kind::query ? select_from(build_query(node)) : build_values_query(node);
}

/// Terms that `UNION`s join. Each drops the repeats of all that stands before it, so only the last one matters.
struct UnionOfTerms {
  std::vector<ast::QueryPtr> terms{};
  size_t distinct_terms = 0;

  ast::Query query(Span span) const {
    if (terms.size() == 1) return *terms[0];
    ast::Query head = select_all(span);
    head.distinct = span;
    head.branches.assign(terms.begin(), terms.begin() + static_cast<ptrdiff_t>(distinct_terms));
    if (distinct_terms == terms.size()) return head;
    ast::Query all = select_all(span);
    if (distinct_terms > 0) all.branches.push_back(shared(std::move(head)));
    all.branches.insert(all.branches.end(), terms.begin() + static_cast<ptrdiff_t>(distinct_terms), terms.end());
    return all;
  }
};

ast::QueryPtr set_operation(Node op, ast::QueryPtr left, ast::QueryPtr right) {
  using enum ast::SetOperator;
  const bool keeps_repeats = op.words().ends_with(" ALL");
  ast::Query query = select_all({left->span.begin, right->span.end});
  query.set_operator = op.words().starts_with("EXCEPT") ? (keeps_repeats ? except_all : except)
                                                        : (keeps_repeats ? intersect_all : intersect);
  query.branches = {std::move(left), std::move(right)};
  return shared(std::move(query));
}

/// `INTERSECT` binds more tightly than `UNION` and `EXCEPT`, which go from left to right.
ast::Query build_terms(Node node) {
  std::vector<Node> parts = node.children();
  std::erase_if(parts, [](Node part) {
    return part.kind() != Kind::select && part.kind() != Kind::values && part.kind() != Kind::query &&
           part.kind() != Kind::set_operator;
  });
  if (parts.size() == 1) return build_term(parts[0]);
  size_t next = 0;
  const auto checked = [&](ast::QueryPtr query) {
    if (query->height > node.most_nesting()) throw nested_too_deeply(parts[next - 1].span(), node.most_nesting());
    return query;
  };
  const auto take_intersection = [&] {
    ast::QueryPtr left = shared(build_term(parts[next++]));
    for (; next < parts.size() && parts[next].words().starts_with("INTERSECT"); next += 2)
      left = checked(set_operation(parts[next], left, shared(build_term(parts[next + 1]))));
    return left;
  };
  UnionOfTerms so_far{{take_intersection()}};
  while (next < parts.size()) {
    const Node op = parts[next++];
    if (op.words().starts_with("EXCEPT")) {
      so_far = {{checked(set_operation(op, shared(so_far.query(node.span())), take_intersection()))}};
    } else {
      so_far.terms.push_back(take_intersection());
      if (op.words() != "UNION ALL") so_far.distinct_terms = so_far.terms.size();
    }
  }
  return so_far.query(node.span());
}

ast::NamedQuery build_named_query(Node node) { return {node.get(Kind::name).name(), build_renamed_query(node)}; }

}  // namespace

ast::QueryPtr build_renamed_query(Node parent) {
  ast::QueryPtr query = build_query(parent.get(Kind::query));
  if (!parent.has(Kind::names)) return query;
  ast::Query renamed = select_all(parent.span());
  renamed.from = {std::move(query), std::nullopt, parent.get(Kind::name).name(), build_names(parent)};
  return shared(std::move(renamed));
}

ast::QueryPtr build_inserted_query(Node insert) {
  ast::Query query = *build_query(insert.get(Kind::query));
  auto place = query.with.begin();
  for (const Node named : insert.all(Kind::named_query)) place = query.with.insert(place, build_named_query(named)) + 1;
  return shared(std::move(query));
}

std::optional<ast::Expr> clause_of(Node parent, Kind kind) {
  const auto clause = parent.find(kind);
  return clause ? optional_expression(*clause, Kind::expression) : std::nullopt;
}

std::vector<ast::OrderItem> build_order_items(Node parent) {
  std::vector<ast::OrderItem> items;
  for (const Node item : parent.all(Kind::order_item)) items.push_back(build_order_item(item));
  return items;
}

ast::Query build_values_query(Node parent) {
  ast::Query query = select_all(parent.span());
  query.values = build_values(parent);
  if (parent.descendants(Kind::subquery).empty()) return query;
  // Only a SELECT can hold a subquery.
  for (ast::ValuesRow& row : std::exchange(query.values, {})) {
    ast::Query branch;
    branch.span = row.span;
    for (ast::Expr& value : row.values) branch.items.push_back({std::move(value), std::nullopt, false, row.span});
    query.branches.push_back(shared(std::move(branch)));
  }
  return query;
}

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
  ast::Over over{std::nullopt, build_expressions(node), build_order_items(node), std::nullopt, node.span()};
  if (const auto base = node.find(Kind::name)) over.base = base->name();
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

ast::QueryPtr build_query(Node node) {
  ast::Query query = build_terms(node);
  query.span = node.span();
  for (const Node named : node.all(Kind::named_query)) query.with.push_back(build_named_query(named));
  query.order_by = build_order_items(node);
  // `FETCH FIRST ROW ONLY` has no number.
  if (const auto limit = node.find(Kind::limit); limit && !limit->has(Kind::word))
    query.limit =
        written_count(*limit).value_or(ast::Expr{ast::Literal{ast::Literal::Kind::number, "1"}, limit->span()});
  if (const auto offset = node.find(Kind::offset)) query.offset = written_count(*offset);
  return shared(std::move(query));
}

}  // namespace weir::syntax

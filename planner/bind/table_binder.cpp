// The part of QueryBinder that joins the tables of a FROM.
#include "parser/parser.h"
#include "planner/bind/emission.h"
#include "planner/bind/join_binder.h"
#include "planner/bind/select_binder.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

/// Gives a join's rows a first column that belongs to no table.
void put_first(LogicalNode& node, const std::string& name, const Expr& value) {
  const size_t leaf = leaf_for(value, node);
  if (!value.is_column()) node.shape.leaves[leaf].name = name;
  Shape& shape = node.shape;
  shape.schema.insert(shape.schema.begin(), {shape.schema[find_field(shape.schema, name).value()].name, value.type});
  shape.offsets.insert(shape.offsets.begin(), leaf);
  shape.tables.emplace(shape.tables.begin());
  for (size_t& column : shape.merged) ++column;
}

/// The columns that both sides of a `NATURAL JOIN` have.
std::vector<ast::Name> common_columns(const LogicalNode& join, Span span) {
  const Shape& left = join.inputs[0].shape;
  std::vector<ast::Name> names;
  for (size_t column = 0; column < left.schema.size(); ++column) {
    const std::string& name = left.schema[column].name;
    if (std::ranges::count(left.merged, column) == 0 && find_field(join.inputs[1].shape.schema, name))
      names.push_back({name, span});
  }
  return names;
}

/// A join in brackets has named the table of each column already.
void name_table(Shape& shape, const std::string& name) {
  if (shape.tables.empty()) shape.tables.assign(shape.schema.size(), name);
}

}  // namespace

LogicalNode QueryBinder::bind_tables(const ast::Query& query, Timing timing, bool names_tables) const {
  QueryBinder below = *this;
  below.depth_ += query.joins.size();
  if (below.depth_ > limits().sql_nesting) throw nested_too_deeply(query.span, limits().sql_nesting);
  LogicalNode node = below.bind_from(query.from.value(), timing);
  if (names_tables) name_table(node.shape, alias_of(*query.from));
  for (const ast::Join& join : query.joins) {
    node = below.bind_join(std::move(node), join, timing);
    note_clock_test(join.on, node);
  }
  return node;
}

LogicalNode QueryBinder::bind_join(LogicalNode left, const ast::Join& join, Timing timing) const {
  const std::string table = alias_of(join.from);
  if (!table.empty() && Scope{left.shape, ""}.has_table(table))
    throw UserError(ErrorCode::invalid, fmt::format("two tables are called {}", shown(table)), join.span,
                    "give one of them another name, with AS");
  if (std::holds_alternative<ast::Unnest>(join.from.source)) return join_unnest(std::move(left), join, timing);
  if (is_series_over(join.from, left.shape)) return join_series(std::move(left), join, timing);
  if (join.as_of) return bind_system_time(std::move(left), join, timing);
  LogicalNode right = bind_from(join.from, timing);
  name_table(right.shape, table);
  if (join.is_asof) return bind_asof(std::move(left), std::move(right), join, timing);
  const bool keeps_left = join.kind == ast::JoinKind::left || join.kind == ast::JoinKind::full;
  const bool keeps_right = join.kind >= ast::JoinKind::right;
  // A view applies an outer join's test on the clock to an input, and an inner join's test to the result.
  const bool reads_tested_rows = are_past_clock_test(left) || are_past_clock_test(right) ||
                                 ((keeps_left || keeps_right) && tests_fixed_clock(join.on));
  LogicalNode node = joined_rows(std::move(left), std::move(right),
                                 {{keeps_left, keeps_right},
                                  {},
                                  reads_tested_rows ? forever : lateness_of(timing),
                                  context_.mode == QueryMode::one_off});
  SubqueryBinder subqueries = subqueries_under({timing.lateness, timing.emit});
  add_conditions(node, join, &subqueries);
  return node;
}

void QueryBinder::add_conditions(LogicalNode& node, const ast::Join& join, SubqueryBinder* subqueries) const {
  if (!join.on)
    return join_using(node, join.kind, join.is_natural ? common_columns(node, join.span) : join.using_columns);
  Expr condition = binder_for(node.shape, {}, subqueries).for_condition().bind_condition(*join.on, "ON");
  subqueries != nullptr ? subqueries->joins().add_join_condition(node, std::move(condition))
                        : add_join_condition(node, std::move(condition));
}

/// Each pair of columns is equated, and one that stands for both comes before all others.
void QueryBinder::join_using(LogicalNode& node, ast::JoinKind kind, const std::vector<ast::Name>& names) const {
  std::vector<Expr> shared;
  for (const ast::Name& name : names) {
    std::vector<Expr> pair;
    for (const size_t side : {0U, 1U}) {
      const ExpressionBinder own(*builtins_, zone_, {node.inputs[side].shape, ""});
      const size_t leaf =
          side * node.inputs[0].shape.leaves.size() + own.bind_scalar({ast::Reference{{name}}, name.span}).column;
      const std::vector<size_t>& offsets = node.shape.offsets;
      for (size_t column = 0; column < offsets.size(); ++column) {
        if (offsets[column] == leaf) node.shape.merged.push_back(column);
      }
      pair.push_back(node.shape.leaf(leaf, name.span));
    }
    add_join_condition(node, binder_for(node.shape).apply({"=", name.span}, pair));
    shared.push_back(kind == ast::JoinKind::full ? binder_for(node.shape).apply({"COALESCE", name.span}, pair)
                                                 : pair[kind == ast::JoinKind::right ? 1 : 0]);
  }
  for (size_t i = shared.size(); i-- > 0;) put_first(node, names[i].text, shared[i]);
}

}  // namespace weir

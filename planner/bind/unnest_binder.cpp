// The part of QueryBinder that binds UNNEST.

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/bind/select_binder.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

/// The columns that an element gives, with the first leaf of each. One name for an array of rows keeps each row whole.
std::vector<std::pair<Field, size_t>> columns_of_element(const SqlType& collection, const ast::From& from,
                                                         bool has_ordinality) {
  const SqlType& element = *collection.element;
  const size_t names = from.columns.size() - (has_ordinality && from.columns.size() > 1 ? 1 : 0);
  const bool stays_whole =
      !element.is(TypeKind::row) || (collection.is(TypeKind::array) && names == 1 && element.fields.size() > 1);
  std::vector<std::pair<Field, size_t>> columns;
  if (stays_whole) columns.push_back({{from.alias ? from.alias->text : "unnest", element}, 0});
  for (size_t i = 0, leaf = 1; !stays_whole && i < element.fields.size(); leaf += leaf_count(element.fields[i++].type))
    columns.emplace_back(element.fields[i], leaf);
  if (has_ordinality) columns.push_back({{"ordinality", {TypeKind::bigint}}, leaf_count(element)});

  if (from.columns.size() > columns.size() ||
      (!from.columns.empty() && from.columns.size() + (has_ordinality ? 1 : 0) < columns.size()))
    throw UserError(
        ErrorCode::invalid,
        fmt::format("this lists {} for {}", counted(from.columns.size(), "name"), counted(columns.size(), "column")),
        from.columns[0].span);
  for (size_t i = 0; i < from.columns.size(); ++i) columns[i].first.name = from.columns[i].text;
  return columns;
}

bool is_always_true(const ast::Expr& condition) {
  const auto* literal = std::get_if<ast::Literal>(&condition.node);
  return literal != nullptr && literal->kind == ast::Literal::Kind::boolean && same_name(literal->text, "true");
}

}  // namespace

LogicalNode QueryBinder::bind_unnest(LogicalNode left, const ast::From& from, bool preserves) const {
  const auto& [written, has_ordinality] = std::get<ast::Unnest>(from.source);
  const ExpressionBinder binder = binder_for(left.shape);
  Bound value = binder.bind(written);
  if (value.type.is(TypeKind::json))
    value = binder.cast_to(std::move(value), SqlType::array({TypeKind::json}), false, written.span);
  if (!value.type.is_collection())
    throw UserError(ErrorCode::type_mismatch, "UNNEST takes an ARRAY, a MAP or JSON, not " + to_string(value.type),
                    written.span,
                    value.type.is(TypeKind::string) ? "CAST text that is JSON to an ARRAY, or SPLIT other text" : "");

  Shape shape = left.shape;
  const size_t first = shape.leaves.size();
  for (Field& leaf : leaves_of({{"element", *value.type.element}})) shape.add_hidden(std::move(leaf));
  shape.add_hidden({"ordinality", {TypeKind::bigint}});
  for (auto& [column, leaf] : columns_of_element(value.type, from, has_ordinality)) {
    std::ranges::move(leaves_of({column}), shape.leaves.begin() + static_cast<ptrdiff_t>(first + leaf));
    shape.schema.push_back(std::move(column));
    shape.offsets.push_back(first + leaf);
    shape.tables.push_back(alias_of(from));
  }
  LogicalNode node = stacked(std::move(left), Unnest{std::move(value.leaves[0]), preserves}, std::move(shape));
  settle_unnest(node);
  return node;
}

LogicalNode QueryBinder::join_unnest(LogicalNode left, const ast::Join& join, Timing timing) const {
  if (join.kind > ast::JoinKind::left || join.is_asof || join.as_of || join.is_natural || !join.using_columns.empty() ||
      join.from.match)
    throw UserError(ErrorCode::invalid, "UNNEST follows a comma or CROSS JOIN, or JOIN or LEFT JOIN with ON",
                    join.span);
  const bool preserves = join.kind == ast::JoinKind::left;
  LogicalNode node = bind_unnest(std::move(left), join.from, preserves);
  if (!join.on || is_always_true(*join.on)) return node;
  if (preserves)
    throw unsupported("LEFT JOIN UNNEST with a condition other than TRUE", join.on->span,
                      "test the elements in WHERE, or in the FILTER of an aggregate");
  SubqueryBinder subqueries = subqueries_under({timing.lateness, timing.emit});
  Expr condition = binder_for(node.shape, {}, &subqueries).for_condition().bind_condition(*join.on, "ON");
  return subqueries.joins().filtered(std::move(node), std::move(condition));
}

}  // namespace weir

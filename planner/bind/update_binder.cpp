#include "planner/bind/update_binder.h"

#include "parser/ast_walk.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/parameters.h"
#include "planner/shape/keys.h"

namespace weir {
namespace {

void check_can_be_updated(const ast::Update& update, const StreamDefinition& table) {
  const std::string statement = update.assignments.empty() ? "DELETE" : "UPDATE";
  if (table.key.empty()) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} needs a table with a PRIMARY KEY, which {} lacks", statement, shown(table.name)),
                    update.table.span,
                    "the rows of a stream never change; CREATE TABLE … AS can copy those that you want");
  }
  if (table.dedup)
    throw unsupported(statement + " on a table with a 'dedup.key', which would drop the change as a repeat,",
                      update.table.span);
}

/// For each input field, the value that is assigned to it, or null.
std::vector<const ast::Expr*> assigned_values(const ast::Update& update, const StreamDefinition& table) {
  std::vector<ast::Name> names;
  names.reserve(update.assignments.size());
  for (const ast::Assignment& assignment : update.assignments) names.push_back(assignment.column);
  std::vector<const ast::Expr*> values(table.positional_fields());
  const std::vector<size_t> fields = names.empty() ? std::vector<size_t>{} : target_fields(names, table);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] == values.size())
      throw UserError(ErrorCode::invalid, "_op cannot be assigned", names[i].span, "use DELETE");
    values[fields[i]] = &update.assignments[i].value;
    assume_type(update.assignments[i].value, table.input[fields[i]].type);
  }
  return values;
}

/// An aggregate or an `OVER` would turn the query into one of another kind.
void check_is_of_one_row(const ast::Expr& value) {
  any_part(value, [](const ast::Expr& part) {
    const auto* call = std::get_if<ast::Call>(&part.node);
    if (call != nullptr && call->over)
      throw UserError(ErrorCode::invalid, "an UPDATE cannot have OVER, except in a subquery", part.span);
    return false;
  });
}

}  // namespace

UpdateQuery spell_as_query(const ast::Update& update, const StreamDefinition& table) {
  check_can_be_updated(update, table);
  const Span span = update.table.span;
  const std::vector<const ast::Expr*> assigned = assigned_values(update, table);
  const std::vector<size_t> key = key_fields(table);
  const bool moves_rows = std::ranges::any_of(key, [&](size_t field) { return assigned[field] != nullptr; });
  if (moves_rows && input_key(table).empty())
    throw unsupported("assigning a column that the PRIMARY KEY is computed from", span,
                      "DELETE the rows, and INSERT new ones");

  UpdateQuery spelt{{}, moves_rows || update.assignments.empty(), !update.assignments.empty()};
  ast::Query& query = spelt.query;
  query.span = span;
  query.from = {ast::TableName{update.table}, std::nullopt, update.alias};
  const auto old_value = [&](size_t field) {
    return ast::Expr{ast::Reference{{{table.input[field].name, span}}}, span};
  };
  const auto new_value = [&](size_t field) { return assigned[field] != nullptr ? *assigned[field] : old_value(field); };
  const auto select = [&](ast::Expr value) { query.items.push_back({std::move(value), std::nullopt, false, span}); };
  for (size_t field = 0; spelt.removes_rows && field < assigned.size(); ++field) select(old_value(field));
  for (size_t field = 0; spelt.adds_rows && field < assigned.size(); ++field) select(new_value(field));
  for (const ast::Assignment& assignment : update.assignments) check_is_of_one_row(assignment.value);
  if (!moves_rows) {
    query.where = update.where;
    return spelt;
  }

  // The rows that stay are counted too, so the condition is applied after the count.
  ast::Over by_new_key;
  for (const size_t field : key) {
    ast::Expr value{ast::Cast{std::make_shared<const ast::Expr>(new_value(field)), table.input[field].type}, span};
    by_new_key.partition_by.push_back(
        update.where ? ast::Expr{ast::Call{{"CASE", span}, {*update.where, std::move(value), old_value(field)}}, span}
                     : std::move(value));
  }
  select(
      {ast::Call{{"COUNT", span}, {}, false, true, nullptr, std::make_shared<const ast::Over>(std::move(by_new_key))},
       span});
  query.qualify = update.where;
  return spelt;
}

}  // namespace weir

#include "planner/bind/update_binder.h"

#include "parser/ast_walk.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/parameters.h"
#include "planner/catalog/file_streams.h"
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

std::vector<bool> lost_digits_in(const PlanInput& input, const Catalog& catalog) {
  std::vector<bool> leaves(input.leaves.size());
  const CatalogEntryPtr entry = input.scan.source == Scan::Source::stream ? catalog.find(input.scan.name) : nullptr;
  if (!entry || entry->stream() == nullptr) return leaves;
  for (const ast::ColumnDefinition& column : entry->stream()->statement.columns) {
    if (const std::optional<size_t> leaf = find_field(input.leaves, column.name.text))
      leaves[*leaf] = column.loses_digits;
  }
  return leaves;
}

/// For each leaf of the result, whether it is a copy of a column that is declared as `TIMESTAMP(7)` to `(9)`.
std::vector<bool> leaves_with_lost_digits(const PhysicalPlan& plan, const Catalog& catalog) {
  std::vector<std::vector<bool>> sources;
  sources.reserve(plan.inputs.size() + plan.steps.size());
  for (const PlanInput& input : plan.inputs) sources.push_back(lost_digits_in(input, catalog));
  for (const Step& step : plan.steps) {
    std::vector<bool> read;
    for (const size_t source : step.sources) read.insert(read.end(), sources[source].begin(), sources[source].end());
    std::vector<bool>& leaves = sources.emplace_back();
    const auto copy = [&](const std::optional<Expr>& value) {
      leaves.push_back(value && value->is_column() && read[value->column]);
    };
    if (const auto* project = std::get_if<Project>(&step.operation)) {
      std::ranges::for_each(project->columns, copy);
    } else if (const auto* aggregate = std::get_if<Aggregate>(&step.operation)) {
      std::ranges::for_each(aggregate->keys, copy);
    } else if (!std::holds_alternative<Match>(step.operation)) {
      leaves = read;
    }
    leaves.resize(step.leaves.size());
  }
  return sources.back();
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

std::pair<ast::CreateStream, std::string> table_for(const ast::CreateTableAs& create, const PhysicalPlan& plan,
                                                    const Catalog& catalog) {
  const Schema& columns = plan.output.schema;
  ast::CreateStream table = create.table;
  const Span span = table.name.span;
  const Options options(table.options, span);
  if (!table.columns.empty() || table.watermark)
    throw unsupported("declaring columns or a WATERMARK in CREATE TABLE … AS", span,
                      "create the table, and then INSERT INTO it");
  if (options.has("connector")) throw unsupported("CREATE TABLE … AS with a connector", span, "use CREATE SINK … AS");
  if (!options.has("retention")) table.options.push_back({{"retention", span}, {"off", span}});
  for (const Field& leaf : leaves_of(columns)) {
    if (any_type(leaf.type, [](const SqlType& type) { return type.is_interval() || type.is(TypeKind::null); }))
      throw UserError(
          ErrorCode::type_mismatch,
          fmt::format("a table cannot store the column {}, whose type is {}", shown(leaf.name), to_string(leaf.type)),
          span, "CAST it, or take the EPOCH of an interval");
  }

  const std::vector<bool> has_lost_digits = leaves_with_lost_digits(plan, catalog);
  for (size_t i = 0; const auto& [name, type] : columns) {
    table.columns.push_back({{name, span}, type});
    table.columns.back().loses_digits = has_lost_digits[plan.output.offsets[i++]];
  }
  std::vector<std::string> key;
  key.reserve(table.primary_key.size());
  for (const ast::Name& name : table.primary_key) key.push_back(quoted_with('`', name.text));
  OptionList settings;
  settings.reserve(table.options.size());
  for (const auto& [name, value] : table.options) settings.emplace_back(name.text, value.text);
  std::string sql =
      fmt::format("CREATE TABLE {} ({}{}) {}", quoted_with('`', table.name.text), spelt(columns),
                  key.empty() ? "" : fmt::format(", PRIMARY KEY ({})", joined(key, ", ")), spelt(settings));
  return {std::move(table), std::move(sql)};
}

}  // namespace weir

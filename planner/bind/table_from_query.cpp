#include "planner/bind/table_from_query.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/catalog/file_streams.h"

namespace weir {
namespace {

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

/// For each leaf of the result, whether it is a copy, with no cast, of a column that is declared as `TIMESTAMP(7)` to
/// `(9)`.
std::vector<bool> leaves_with_lost_digits(const PhysicalPlan& plan, const Catalog& catalog) {
  std::vector<std::vector<bool>> sources;
  sources.reserve(plan.inputs.size() + plan.steps.size());
  for (const PlanInput& input : plan.inputs) sources.push_back(lost_digits_in(input, catalog));
  for (const Step& step : plan.steps) {
    std::vector<bool> read;
    for (const size_t source : step.sources) read.insert(read.end(), sources[source].begin(), sources[source].end());
    std::vector<bool>& leaves = sources.emplace_back();
    const auto copy = [&](const std::optional<Expr>& value) {
      leaves.push_back(value && value->is_column() && !value->was_cast && read[value->column]);
    };
    if (const auto* project = std::get_if<Project>(&step.operation)) {
      std::ranges::for_each(project->columns, copy);
    } else if (const auto* aggregate = std::get_if<Aggregate>(&step.operation)) {
      std::ranges::for_each(aggregate->keys, copy);
    } else if (std::holds_alternative<Union>(step.operation)) {
      leaves.resize(step.leaves.size());
      for (size_t i = 0; i < read.size(); ++i) {
        if (read[i]) leaves[i % leaves.size()] = true;
      }
    } else if (!std::holds_alternative<Match>(step.operation)) {
      leaves = read;
    }
    leaves.resize(step.leaves.size());
  }
  return sources.back();
}

}  // namespace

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

#include "executor/session/statement.h"
#include "parser/parser.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/type_rules.h"

namespace weir {
namespace {

/// After the name and the type. Only numbers have those from `avg` to `q75`.
struct Statistic {
  const char* name;
  TypeKind type;
  /// `{0}` is the column.
  const char* sql;
};

constexpr auto statistics = std::to_array<Statistic>({
    {"min", TypeKind::string, "MIN({0})"},
    {"max", TypeKind::string, "MAX({0})"},
    {"approx_unique", TypeKind::bigint, "APPROX_COUNT_DISTINCT({0})"},
    {"avg", TypeKind::double_precision, "AVG(CAST({0} AS DOUBLE))"},
    {"std", TypeKind::double_precision, "STDDEV({0})"},
    {"q25", TypeKind::double_precision, "LEAST(GREATEST(APPROX_PERCENTILE({0}, 0.25), MIN({0})), MAX({0}))"},
    {"q50", TypeKind::double_precision, "LEAST(GREATEST(APPROX_PERCENTILE({0}, 0.5), MIN({0})), MAX({0}))"},
    {"q75", TypeKind::double_precision, "LEAST(GREATEST(APPROX_PERCENTILE({0}, 0.75), MIN({0})), MAX({0}))"},
    {"count", TypeKind::bigint, "COUNT(*)"},
    {"null_percentage", TypeKind::double_precision, "ROUND(100e0 * (COUNT(*) - COUNT({0})) / NULLIF(COUNT(*), 0), 2)"},
});

/// A column, or a field of a `ROW`.
struct Summarized {
  Field field;
  std::string sql;
};

void add_summarized(const Schema& fields, const Summarized* row, std::vector<Summarized>& all) {
  for (const auto& [name, type] : fields) {
    const Summarized each{{row != nullptr ? row->field.name + '.' + name : name, type},
                          (row != nullptr ? row->sql + '.' : "") + quoted_with('`', name)};
    type.is(TypeKind::row) ? add_summarized(type.fields, &each, all) : all.push_back(each);
  }
}

}  // namespace

void run_summarize(const StatementContext& context, const ast::Summarize& summarize) {
  const ast::QueryPtr subject = as_query(summarize.source);
  std::vector<Summarized> columns;
  add_summarized(
      plan_query(*subject, context.catalog().first, context.script.settings, QueryMode::one_off).output.schema, nullptr,
      columns);
  std::vector<std::string> items;
  for (const auto& [field, sql] : columns) {
    for (const Statistic& statistic : statistics) {
      const bool needs_number = statistic.type == TypeKind::double_precision && &statistic != &statistics.back();
      const bool needs_order = statistic.type == TypeKind::string;
      items.push_back((needs_number && !field.type.is_numeric()) || (needs_order && !has_order(field.type))
                          ? "NULL"
                          : fmt::format(fmt::runtime(statistic.sql), sql));
    }
  }
  ast::Query query = *std::get<ast::Select>(parse_script("SELECT " + joined(items, ", ")).at(0).node).query;
  query.from = {subject, std::nullopt, std::nullopt};

  std::vector<Value> values;
  const Analysis analysis = analyze_select(context, query, [&values](std::span<const Batch> batches) {
    for (const ColumnPtr& column : batches[0].columns)
      values.push_back(column ? column->value_at(batches[0].rows()[0]) : Value{});
  });
  Schema header{{"column_name", {TypeKind::string}}, {"column_type", {TypeKind::string}}};
  for (const Statistic& statistic : statistics) header.push_back({statistic.name, {statistic.type}});
  std::vector<std::vector<Value>> rows;
  for (size_t next = 0; const auto& [field, sql] : columns) {
    std::vector<Value>& row = rows.emplace_back(std::vector<Value>{field.name, to_string(field.type)});
    for (const Statistic& statistic : statistics) {
      const Value& value = values.at(next++);
      row.push_back(statistic.type == TypeKind::string && !is_null(value)
                        ? to_text(value, field.type, context.script.settings.zone)
                        : value);
    }
  }
  context.reply(header, rows, analysis.notices);
}

}  // namespace weir

#include "planner/flink/flow_back.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/bind/view_options.h"
#include "planner/flink/spelling.h"
#include "planner/shape/keys.h"

namespace weir::flink {
namespace {

/// Every value goes as a string, which Weir casts, so that no digit is lost and NaN is JSON.
std::string json_of(const Schema& fields, const Leaves& leaves, size_t leaf) {
  std::vector<std::string> members;
  for (const Field& field : fields) {
    const std::string value = column_value(leaves, leaf, {});
    const std::string json =
        field.type.is(TypeKind::row)
            ? fmt::format("CASE WHEN {} THEN {} END", value, json_of(field.type.fields, leaves, leaf + 1))
        : field.type.is(TypeKind::json) ? value
        : field.type.is_collection()
            ? "JSON_STRING(" + value + ')'
            : "JSON_STRING(" +
                  cast(field.type.is(TypeKind::timestamp) ? cast(value, field.type) : value, {TypeKind::string}) + ')';
    members.push_back(fmt::format("JSON_STRING({}), ':', COALESCE({}, 'null')", string(field.name), json));
    leaf += leaf_count(field.type);
  }
  return "CONCAT('{', " + joined(members, ", ',', ") + ", '}')";
}

std::string table_text(const std::string& name, const std::string& columns, const OptionList::value_type& option) {
  return fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) {}", quoted_with('`', name), columns,
                     spelt(OptionList{option}));
}

}  // namespace

Result appended_result_of(const std::string& name, const Shape& shape, const Relation& rows) {
  return {name, table_text(name, spelt(shape.schema), {"retention", "off"}), false,
          rows.select({"''", json_of(shape.schema, rows.leaves, 0)})};
}

Result result_of(const ast::Name& name, const Shape& shape, const Relation& rows) {
  std::vector<std::string> key_names;
  std::vector<std::string> key_values{"''"};
  for (const size_t column : key_columns(shape, name)) {
    if (shape.schema[column].type.is(TypeKind::row)) throw cannot("a view with a ROW in its key", name.span);
    key_names.push_back(quoted_with('`', shape.schema[column].name));
    const std::string value = column_value(rows.leaves, shape.offsets[column], {});
    key_values.push_back(shape.schema[column].type.is_collection() ? "JSON_STRING(" + value + ')'
                                                                   : cast(value, {TypeKind::string}));
  }
  std::string columns = spelt(shape.schema);
  if (shape.full_key().empty()) {
    // A table needs a key, even for one row.
    columns += ", _row AS 1";
    key_names.emplace_back("_row");
  }
  if (key_names.empty()) return appended_result_of(name.text, shape, rows);
  columns += ", PRIMARY KEY (" + joined(key_names, ", ") + ") NOT ENFORCED";
  return {name.text, table_text(name.text, columns, {std::string(StreamDefinition::nullable_key_option), "true"}), true,
          rows.select(
              {"JSON_ARRAY(" + joined(key_values, ", ") + " NULL ON NULL)", json_of(shape.schema, rows.leaves, 0)})};
}

std::string sink_on(const CatalogEntry& sink, const std::string& source) {
  const SinkDefinition& definition = *sink.sink();
  OptionList options;
  for (const auto& [key, value] : definition.options.all()) {
    if (!Options::is_among(key.text, view_option_names())) options.emplace_back(key.text, value.text);
  }
  // An INSERT INTO's table is named after the table, not the sink.
  if (definition.name != sink.name && !definition.options.has("table-name") &&
      (definition.connector == "sqlite" || definition.connector == "clickhouse"))
    options.emplace_back("table-name", definition.name);
  return fmt::format("SET '{}' = {}; CREATE SINK IF NOT EXISTS {} FROM {} {}", Settings::zone_key,
                     quoted_with('\'', sink.origin.zone), quoted_with('`', sink.name), quoted_with('`', source),
                     spelt(options));
}

}  // namespace weir::flink

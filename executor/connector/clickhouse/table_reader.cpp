#include "executor/connector/clickhouse/table_reader.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::clickhouse {
namespace {

/// Turns the server's text for a value into Weir's. Text that is no value of the type stays as it is.
std::string as_weir_prints(std::string text, const SqlType& type) {
  if (type.is(TypeKind::timestamp)) {
    if (const std::optional<Instant> time = parse_timestamp(text, {})) return iso_timestamp(*time);
  } else if (type.is(TypeKind::boolean)) {
    if (const std::optional<bool> flag = parse_boolean(text)) return to_text(int64_t{*flag ? 1 : 0}, type);
  } else if (type.is(TypeKind::decimal)) {
    const ParsedDecimal number = parse_decimal(text, type.precision, type.scale);
    if (number.status == ParsedDecimal::Status::exact) return to_text(exact_value(number.value, type), type);
  } else if (type.is_floating()) {
    if (const std::optional<double> number = parse_double(text))
      return to_text(type.is(TypeKind::real) ? static_cast<float>(*number) : *number, type);
  }
  return text;
}

}  // namespace

std::string TableReader::live_rows(const std::string& condition) const {
  return fmt::format("FROM {} FINAL WHERE {}{}", identifier(layout_.name()),
                     layout_.find("_deleted") != nullptr ? "_deleted = 0" : "1", condition);
}

bool TableReader::is_empty() const { return session_.select("1", live_rows("") + " LIMIT 1").empty(); }

std::string TableReader::selected(const Field& column) const {
  const TableColumn* stored = layout_.find(column.name);
  if (stored == nullptr) return "NULL";
  std::string name = identifier(column.name);
  if (!stored->bare_type().starts_with("DateTime")) return name;
  // An old server cannot give a Nullable time in another zone.
  const std::string text = fmt::format("toString(assumeNotNull({}), 'UTC')", name);
  return stored->is_nullable() ? fmt::format("if(isNull({}), NULL, {})", name, text) : text;
}

void TableReader::read(const Schema& columns, std::span<const TableColumn> copied, const std::string& condition,
                       const Visitor& visit) const {
  const bool has_own_key = layout_.is_sorted_by("_key");
  std::vector<std::string> list{has_own_key ? "_key" : "''"};
  for (const Field& column : columns) list.push_back(selected(column));
  for (const TableColumn& column : copied) list.push_back(identifier(column.name));
  const std::optional<size_t> time = time_column(sink_);
  StoredRow row;
  session_.for_each_row(joined(list, ", "), live_rows(condition), [&](const Session::Fields& fields) {
    row.cells.clear();
    for (size_t i = 0; const Field& column : columns) {
      std::optional<std::string>& cell = row.cells.emplace_back(unescaped(fields.at(++i)));
      if (cell) cell = as_weir_prints(std::move(*cell), column.type);
    }
    row.key = has_own_key ? unescaped(fields[0]).value_or("") : key_.of_cells(row.cells);
    row.time = time && row.cells[*time] ? parse_timestamp(*row.cells[*time], {}) : std::nullopt;
    visit(row, copied.empty() ? "" : std::string_view(fields.at(columns.size() + 1).begin(), fields.back().end()));
  });
}

}  // namespace weir::clickhouse

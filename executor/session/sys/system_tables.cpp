#include "executor/session/sys/system_tables.h"

#include <iterator>

#include "parser/value/overloaded.h"

namespace weir {
namespace {

const std::vector<sys::SystemTable>& system_tables() {
  static const std::vector<sys::SystemTable> tables = [] {
    std::vector<sys::SystemTable> all;
    for (const auto& family : {sys::status_tables, sys::catalog_tables, sys::dataflow_tables, sys::postgres_tables})
      std::ranges::move(family(), std::back_inserter(all));
    return all;
  }();
  return tables;
}

const sys::SystemTable& table_named(std::string_view name) {
  return *std::ranges::find(system_tables(), name, &sys::SystemTable::name);
}

}  // namespace

Schema system_table_schemas() {
  Schema schemas;
  for (const sys::SystemTable& table : system_tables()) schemas.push_back({table.name, SqlType::row(table.columns)});
  return schemas;
}

bool describes_streams(std::string_view table) { return table_named(table).describes_streams; }

bool needs_registry(std::string_view table) { return table_named(table).needs_registry; }

std::function<std::vector<Batch>()> system_table_rows(std::string_view table, const sys::Sources& sources) {
  const sys::SystemTable& found = table_named(table);
  const auto in_one_page = [sources](const std::function<sys::Table(const sys::Sources&)>& make) -> sys::Pages {
    return [rows = make(sources)]() mutable { return std::exchange(rows, {}); };
  };
  const auto in_pages = [sources](sys::Pages (*make)(const sys::Sources&)) { return make(sources); };
  return [&found, next = std::visit(Overloaded{in_one_page, in_pages}, found.rows), done = size_t{0}]() mutable {
    const sys::Table page = next();
    std::vector<Batch> batches = batches_of(found.columns, page);
    for (Batch& batch : batches) batch.stamp.ordinal += done;
    done += page.size();
    return batches;
  };
}

}  // namespace weir

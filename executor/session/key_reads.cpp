#include "executor/column/row_encoding.h"
#include "executor/session/transaction.h"
#include "planner/bind/key_read.h"

namespace weir {
namespace {

std::string encoded_key(const KeyRead& read) {
  std::string key;
  for (const auto& [leaf, value] : read.key) {
    Column column(std::holds_alternative<int64_t>(value) ? Storage::int64 : Storage::string, 1);
    column.fill(all_rows(1), value);
    key += EncodedRows(std::array<const Column*, 1>{&column}, all_rows(1), Encoding::key)[0];
  }
  return key;
}

/// For the apply thread. Gives nothing if a query would have a notice to give with the rows.
ResultTable::RowSource rows_with_key(const StatementContext& context, const KeyRead& read, std::string key) {
  SnapshotRequest request{.rows = {std::vector{std::move(key)}}, .cancellation = context.cancellation()};
  const RunningObject& object = context.backend.registry.named(read.source->name);
  if (Stream* table = object.stream.get())
    return table->gap().is_empty() ? table->table->present_rows(table->definition(), 1, std::move(request)) : nullptr;
  LiveView& view = *object.view;
  const bool has_notice = view.hold_reason() || !view.counters().notices_of_rows().empty();
  return has_notice ? nullptr : view.contents(Scan::Source::view, std::move(request)).first;
}

}  // namespace

bool try_key_read(const StatementContext& context, const ast::Query& query) {
  if (!query.only_filters_one_table() || context.script.changelog ||
      (context.transaction != nullptr && context.transaction->mark().writes > 0))
    return false;
  const auto [catalog, version] = context.catalog();
  const std::optional<KeyRead> read = as_key_read(query, catalog);
  if (!read) return false;
  const std::string key = encoded_key(*read);
  ResultTable::RowSource rows;
  const auto take_rows = [&, bound_version = version] {
    if (context.backend.registry.catalog_version() == bound_version) rows = rows_with_key(context, *read, key);
  };
  context.backend.applier.read(take_rows, context.cancellation(), true);
  if (!rows) return false;
  const std::optional<Batch> stored = rows();
  context.receiver.begin({read->columns, context.script.settings.zone, false, context.cancellation().token(),
                          [&read] { return read->layout(); }});
  if (stored) {
    Batch row{stored->size};
    std::ranges::transform(read->leaves, std::back_inserter(row.columns),
                           [&stored](size_t leaf) { return stored->columns[leaf]; });
    context.receiver.rows({&row, 1}, context.backend.query_pool);
  }
  context.receiver.end();
  return true;
}

}  // namespace weir

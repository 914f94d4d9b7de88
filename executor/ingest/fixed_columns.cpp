#include "executor/ingest/fixed_columns.h"

#include <fmt/core.h>

#include "planner/bind/scope_filter.h"

namespace weir {
namespace {

void check_key_has(std::span<const size_t> key, std::string_view what, const Field& column, size_t input_leaf,
                   const StreamDefinition& stream) {
  const auto is_that_column = [&](size_t leaf) {
    return stream.columns[leaf] == Expr::column_at(input_leaf, column.type);
  };
  if (!key.empty() && std::ranges::none_of(key, is_that_column))
    throw UserError(ErrorCode::forbidden,
                    fmt::format("this token cannot send rows to {}, whose {} lacks the column {} that the token fixes",
                                shown(stream.name), what, shown(column.name)));
}

void fix_column(DecodedBatch& decoded, size_t leaf, const Field& field, std::span<const Value> values) {
  ColumnPtr& column = decoded.batch.columns[leaf];
  for (const Row row : decoded.batch.rows()) {
    const bool is_missing = column->is_null(row);
    if (is_missing ? values.size() == 1 : std::ranges::count(values, column->value_at(row)) > 0) continue;
    const size_t line = decoded.origins.empty() ? row + 1 : decoded.lines_before + decoded.origins[row].line;
    throw UserError::in_data(ErrorCode::forbidden,
                             fmt::format("line {}: the column {} {}", line, shown(field.name),
                                         is_missing ? "needs one of the values that the token allows"
                                                    : "has a value that the token does not allow"),
                             line);
  }
  if (values.size() > 1) return;
  Column filled(field.type.storage(), decoded.batch.size);
  filled.fill(all_rows(decoded.batch.size), values[0]);
  column = share(std::move(filled));
}

}  // namespace

void fix_columns(DecodedRows& rows, const TokenScope::Grant& grant, const StreamDefinition& stream) {
  const std::vector<size_t> leaves = offsets_of(stream.input);
  for (const auto& [column, values] : fixed_columns(grant, stream.input)) {
    const Field& field = stream.input[column];
    if (stream.text.is_change_feed)
      throw UserError(ErrorCode::forbidden,
                      "a token with a filter cannot send a change feed, which can truncate its table");
    check_key_has(stream.key, "PRIMARY KEY", field, leaves[column], stream);
    if (stream.dedup) check_key_has(stream.dedup->key, "'dedup.key'", field, leaves[column], stream);
    for (DecodedBatch& decoded : rows.batches) fix_column(decoded, leaves[column], field, values);
  }
}

}  // namespace weir

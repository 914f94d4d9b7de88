#include "executor/connector/postgres/followed_columns.h"

#include <numeric>

#include "executor/column/row_op.h"
#include "parser/value/ordered_bytes.h"

namespace weir::postgres {

Cells with_op(const FollowedColumns::Values& values, std::optional<std::string_view> op) {
  Cells cells(values.begin(), values.end());
  cells.push_back(op);
  return cells;
}

FollowedColumns::FollowedColumns(const StreamDefinition& stream, const InputSchema& schema)
    : stream_(stream),
      schema_(with_plain_rules(schema)),
      fields_(stream.input.size()),
      leaves_(offsets_of(stream.input)),
      writer_(stream.shape.schema, {}) {
  std::iota(fields_.begin(), fields_.end(), size_t{0});
  for (const Field& field : std::span(stream.input).first(stream.positional_fields()))
    columns_.push_back(find_field(stream.shape.schema, field.name).value());
  for (const size_t leaf : stream.key) {
    const auto field =
        std::ranges::find(columns_, leaf, [&stream](size_t column) { return stream.shape.offsets[column]; });
    if (field == columns_.end())
      throw UserError(ErrorCode::invalid, "the PRIMARY KEY of a table that follows PostgreSQL cannot be computed");
    key_.push_back(static_cast<size_t>(field - columns_.begin()));
  }
}

std::string FollowedColumns::key_of(const Batch& batch, Row row, bool is_stored) const {
  std::string key;
  for (const size_t field : key_) {
    const Column& column = *batch.columns[is_stored ? stream_.shape.offsets[columns_[field]] : leaves_[field]];
    if (!column.is_null(row)) column.visit([&](const auto* values) { append_sortable(key, values[row]); });
  }
  return key;
}

FollowedColumns::Values FollowedColumns::values_of(Batch batch, Row row) const {
  // The writer expects no hidden leaves before the columns.
  batch.columns.erase(batch.columns.begin(), batch.columns.begin() + static_cast<ptrdiff_t>(stream_.shape.offsets[0]));
  Values values(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!writer_.is_null(batch, row, columns_[i])) writer_.append_text(values[i].emplace(), batch, row, columns_[i]);
  }
  return values;
}

void FollowedColumns::add_deletion(CellRows& rows, const Values& values, size_t line) const {
  Values key(values.size());
  for (const size_t field : key_) key[field] = values[field];
  // A key that cannot be read has never been stored.
  rows.set(with_op(key, delete_op)) ? rows.rows().restart_row() : rows.rows().accept({line, ""});
}

std::optional<FollowedColumns::Values> FollowedColumns::find(const StoredRows& stored, const Values& values) const {
  CellRows rows(schema_, fields_);
  add_deletion(rows, values, 0);
  const DecodedRows decoded = rows.rows().finish();
  if (decoded.batches.empty()) return std::nullopt;
  const Batch& wanted = decoded.batches[0].batch;
  std::vector<Value> key(key_.size());
  std::ranges::transform(key_, key.begin(), [&](size_t field) { return wanted.columns[leaves_[field]]->value_at(0); });
  for (const auto next = stored(key); const std::optional<Batch> batch = next();) {
    for (const Row row : batch->rows()) {
      if (key_of(*batch, row, true) == key_of(wanted, 0, false)) return values_of(*batch, row);
    }
  }
  return std::nullopt;
}

}  // namespace weir::postgres

#include "executor/connector/postgres/followed_columns.h"

#include <numeric>
#include <unordered_set>

#include "executor/column/row_op.h"
#include "parser/value/ordered_bytes.h"
#include "parser/value/text.h"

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

DecodedRows FollowedColumns::decode_keys(std::span<const Values* const> rows) const {
  CellRows keys(schema_, fields_);
  for (const Values* values : rows) add_deletion(keys, *values, 0);
  return keys.rows().finish();
}

std::optional<std::string> FollowedColumns::key_of(const Values& values) const {
  const DecodedRows decoded = decode_keys(std::array{&values});
  return decoded.batches.empty() ? std::nullopt : std::optional{key_of(decoded.batches[0].batch, 0, false)};
}

bool FollowedColumns::lacks_key(const Batch& batch, Row row) const {
  return std::ranges::any_of(key_, [&](size_t field) { return batch.columns[leaves_[field]]->is_null(row); });
}

std::string FollowedColumns::spell_key(const Values& values) const {
  std::vector<std::string> parts(key_.size());
  std::ranges::transform(key_, parts.begin(), [&values](size_t field) { return values[field].value_or(""); });
  return joined(parts, ", ");
}

std::string FollowedColumns::spell_key(const Batch& batch, Row row) const {
  const ValueWriter writer(schema_.fields, {});
  Values values(columns_.size());
  for (const size_t field : key_) writer.append_text(values[field].emplace(), batch, row, field);
  return spell_key(values);
}

std::optional<FollowedColumns::Values> FollowedColumns::find(const StoredRows& stored,
                                                             std::span<const Values* const> wanted) const {
  const DecodedRows all = decode_keys(wanted);
  for (const DecodedBatch& decoded : all.batches) {
    std::vector<std::vector<Value>> keys;
    std::unordered_set<std::string> encoded;
    keys.reserve(decoded.batch.size);
    for (const Row row : decoded.batch.rows()) {
      std::ranges::transform(key_, keys.emplace_back(key_.size()).begin(),
                             [&](size_t field) { return decoded.batch.columns[leaves_[field]]->value_at(row); });
      encoded.insert(key_of(decoded.batch, row, false));
    }
    for (const auto next = stored(keys); const std::optional<Batch> batch = next();) {
      for (const Row row : batch->rows()) {
        if (encoded.contains(key_of(*batch, row, true))) return values_of(*batch, row);
      }
    }
  }
  return std::nullopt;
}

}  // namespace weir::postgres

#include "executor/ingest/present_keys.h"

#include "executor/column/batch_builder.h"
#include "executor/column/row_op.h"

namespace weir {

PresentKeys::PresentKeys(const StreamDefinition& table, const StateHome& home) : key_(table.key), state_(home, 1) {
  for (const size_t leaf : key_) storages_.push_back(table.shape.leaves[leaf].type.storage());
  keys_ = &state_.shard(0).declare({.key_bytes = usual_encoded_size(storages_), .compact = true});
}

void PresentKeys::follow(const Batch& batch, Row begin, Row end) {
  const Rows rows = batch.rows().subspan(begin, end - begin);
  const EncodedRows keys(columns_at(batch, key_), rows, Encoding::key);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!is_delete(batch.columns[StreamDefinition::op_leaf].get(), rows[i])) {
      keys_->insert(keys[i]);
    } else if (const EntryId entry = keys_->find(keys[i]); entry != no_entry) {
      keys_->erase(entry);
    }
  }
}

std::vector<Batch> PresentKeys::take_all(const Batch& like, size_t batch_rows) {
  BatchBuilder builder(storages_, batch_rows);
  keys_->scan([&](std::span<const EntryId> entries) {
    for (const EntryId entry : entries) builder.add_encoded(keys_->key(entry), RowState::final);
  });
  keys_->clear();
  std::vector<Batch> batches;
  builder.finish(batches);
  for (Batch& batch : batches) {
    const std::vector<ColumnPtr> keys = std::exchange(batch.columns, {});
    for (const ColumnPtr& column : like.columns)
      batch.columns.push_back(column ? null_column(column->storage(), batch.size) : nullptr);
    for (size_t i = 0; i < keys.size(); ++i) batch.columns[key_[i]] = keys[i];
    Column ops(Storage::string, batch.size);
    ops.fill(batch.rows(), std::string(delete_op));
    batch.columns[StreamDefinition::op_leaf] = share(std::move(ops));
  }
  return batches;
}

}  // namespace weir

#pragma once

#include "executor/column/batch_builder.h"
#include "executor/column/change_set.h"
#include "executor/column/row_encoding.h"

namespace weir {

/// Makes a `ChangeSet` of encoded rows.
class ChangeBuilder {
 public:
  ChangeBuilder(std::vector<Storage> storages, size_t batch_rows)
      : builder_(with_key_and_op(std::move(storages)), batch_rows) {}

  size_t size() const { return size_; }
  size_t bytes() const { return bytes_; }

  void add(std::string_view key, std::string_view values, RowState state, ChangeOp op) {
    const Row row = builder_.add_rows(1, state);
    const std::span<Column> columns = builder_.columns();
    decode_row(values, columns.first(columns.size() - 2), row);
    columns[columns.size() - 2].set(row, key);
    columns.back().set(row, static_cast<int64_t>(op));
    ++size_;
    bytes_ += key.size() + values.size();
  }

  /// Returns null if no change was added.
  std::shared_ptr<ChangeSet> finish() {
    if (size_ == 0) return nullptr;
    size_ = bytes_ = 0;
    auto changes = std::make_shared<ChangeSet>();
    builder_.finish(changes->batches);
    return changes;
  }

 private:
  static std::vector<Storage> with_key_and_op(std::vector<Storage> storages) {
    storages.insert(storages.end(), {Storage::string, Storage::int64});
    return storages;
  }

  BatchBuilder builder_;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace weir

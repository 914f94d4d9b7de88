#pragma once

#include <utility>

#include "executor/column/batch.h"

namespace weir {

/// Collects rows that are produced a few at a time into full batches.
class BatchBuilder {
 public:
  BatchBuilder(std::vector<Storage> storages, size_t batch_rows)
      : storages_(std::move(storages)), batch_rows_(batch_rows) {}

  /// Makes room for `count` more rows, at most `batch_rows`, and returns the first. The caller fills `columns()`.
  Row add_rows(size_t count, RowState state);
  std::span<Column> columns() { return columns_; }

  /// Adds a row whose values are encoded.
  void add_encoded(std::string_view row, RowState state);

  /// Returns the batches that are full, and keeps the rest.
  std::vector<Batch> take_full() { return std::exchange(full_, {}); }
  /// Appends everything collected to `batches`.
  void finish(std::vector<Batch>& batches);

 private:
  void seal();

  std::vector<Storage> storages_;
  size_t batch_rows_;
  std::vector<Batch> full_;
  std::vector<Column> columns_;
  std::vector<RowState> states_;
  size_t capacity_ = 0;
};

}  // namespace weir

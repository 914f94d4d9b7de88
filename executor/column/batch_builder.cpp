#include "executor/column/batch_builder.h"

#include "executor/column/row_encoding.h"

namespace weir {

Row BatchBuilder::add_rows(size_t count, RowState state) {
  if (states_.size() + count > batch_rows_) seal();
  if (columns_.empty()) {
    for (const Storage storage : storages_) columns_.emplace_back(storage, 0);
  }
  const auto first = static_cast<Row>(states_.size());
  for (size_t i = 0; i < count; ++i) states_.push_back(state);
  if (states_.size() > capacity_) {
    capacity_ = std::max(states_.size(), std::min(2 * capacity_, batch_rows_));
    for (Column& column : columns_) column.resize(capacity_);
  }
  return first;
}

void BatchBuilder::add_encoded(std::string_view row, RowState state) {
  const Row at = add_rows(1, state);
  decode_row(row, columns_, at);
}

void BatchBuilder::seal() {
  if (states_.empty()) return;
  Batch& batch = full_.emplace_back(Batch{states_.size()});
  for (Column& column : columns_) {
    column.resize(batch.size);
    batch.columns.push_back(share(std::move(column)));
  }
  if (std::ranges::any_of(states_, [](RowState state) { return state != RowState::final; })) batch.states = states_;
  states_ = std::vector<RowState>();
  columns_.clear();
  capacity_ = 0;
}

void BatchBuilder::finish(std::vector<Batch>& batches) {
  seal();
  std::ranges::move(full_, std::back_inserter(batches));
  full_.clear();
}

}  // namespace weir

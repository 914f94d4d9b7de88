#include "executor/result/recent_rows.h"

#include "executor/result/change_builder.h"

namespace weir {

void RecentRows::move_to(const ChangeSet& changes, Instant watermark) {
  for (const Batch& batch : changes.batches) {
    for (const Row row : batch.rows()) latest_ = std::max(latest_, time_of(batch, row));
  }
  // The end of the input is later than any time, and would leave no row.
  first_ = std::max(first_, delayed(watermark == end_of_time ? latest_ : watermark, span_));
}

std::vector<Batch> RecentRows::take_aged_rows() {
  ChangeBuilder deletes({}, max_batch_rows);
  for (; !shown_.empty() && shown_.begin()->first < first_; shown_.erase(shown_.begin()))
    deletes.add(shown_.begin()->second, {}, RowState::retracted, ChangeOp::erase);
  const std::shared_ptr<ChangeSet> set = deletes.finish();
  return set ? std::move(set->batches) : std::vector<Batch>{};
}

ChangeSetPtr RecentRows::narrow(const ChangeSetPtr& changes, Instant watermark) {
  move_to(*changes, watermark);
  const auto narrowed = std::make_shared<ChangeSet>();
  narrowed->position = changes->position;
  narrowed->watermark = changes->watermark;
  narrowed->notices = changes->notices;
  narrowed->batches = take_aged_rows();
  bool differs = !narrowed->batches.empty();
  for (const Batch& batch : changes->batches) {
    std::vector<Row> recent;
    for (const Row row : batch.rows()) {
      if (time_of(batch, row) < first_) continue;
      recent.push_back(row);
      const ChangeOp op = ChangeSet::op(batch, row);
      if (op == ChangeOp::insert) shown_.emplace(time_of(batch, row), ChangeSet::key(batch, row));
      if (op == ChangeOp::erase) shown_.erase({time_of(batch, row), std::string(ChangeSet::key(batch, row))});
    }
    differs = differs || recent.size() < batch.rows().size();
    if (!recent.empty()) narrowed->batches.emplace_back(batch).selection = std::move(recent);
  }
  return differs ? narrowed : changes;
}

}  // namespace weir

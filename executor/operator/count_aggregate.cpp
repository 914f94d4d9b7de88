#include "executor/operator/group_writer.h"

namespace weir {
namespace {

/// Count windows. The end of input can fire after any row, over the last `size`, so each of those rows keeps an entry.
class CountAggregate final : public KeyedOperator {
 public:
  CountAggregate(const Aggregation& aggregation, StateShard& state)
      : aggregation_(aggregation),
        size_(aggregation.plan.window.size_rows),
        slide_(aggregation.plan.window.slide_rows),
        key_layout_{.key_bytes = usual_encoded_size(aggregation.key_storages)},
        row_count_(key_layout_.add_field<int64_t>()),
        keys_(state.declare(key_layout_)),
        rows_(state.declare(aggregation.group_layout(sizeof(int64_t)))),
        writer_(aggregation, state),
        merged_(aggregation.group_layout(sizeof(int64_t))) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    std::vector<Update> updates;
    std::vector<KeyRow> firings;
    std::vector<KeyRow> expired;
    for (Row i = begin; i < end; ++i) {
      const EntryId key = keys_.insert(input.key(input.rows[i]), input.rows[i].hash).entry;
      const int64_t number = keys_.get(key, row_count_) + 1;
      keys_.set(key, row_count_, number);
      updates.push_back({{&rows_, rows_.insert(row_key({key, number})).entry}, i});
      if (number % slide_ == 0) firings.push_back({key, number});
      if (number > size_) expired.push_back({key, number - size_});
      if (aggregation_.plan.retracts) touched_.push_back(key);
    }
    aggregation_.accumulators.add(input.inputs, updates);
    fire(firings, RowState::final, out);
    for (const KeyRow& row : expired) rows_.erase(rows_.find_existing(row_key(row)));
  }

  void advance(Frontier time, Output& out) override {
    if (time.ended()) {
      keys_.scan([&](std::span<const EntryId> keys) {
        fire_unfinished(keys, RowState::final, out);
        rows_.relieve();
      });
      keys_.clear();
      rows_.clear();
    } else {
      std::ranges::sort(touched_);
      fire_unfinished({touched_.begin(), std::unique(touched_.begin(), touched_.end())}, RowState::open, out);
    }
    touched_.clear();
    writer_.finish(out);
  }

  Instant next_due() const override { return end_of_time; }

 private:
  /// A batch of windows of this size takes so long that it must be possible to cancel it between them.
  static constexpr size_t long_window_rows = 1024;

  /// The `number`-th row of a key, from 1.
  struct KeyRow {
    EntryId key;
    int64_t number;
  };

  std::string_view row_key(KeyRow row) {
    key_buffer_ = keys_.key(row.key);
    append_bytes(key_buffer_, row.number);
    return key_buffer_;
  }

  void fire_unfinished(std::span<const EntryId> keys, RowState state, Output& out) {
    std::vector<KeyRow> unfinished;
    for (const EntryId key : keys) {
      if (const int64_t count = keys_.get(key, row_count_); count % slide_ != 0) unfinished.push_back({key, count});
    }
    fire(unfinished, state, out);
  }

  /// Shows the windows that end with the given rows.
  void fire(const std::vector<KeyRow>& lasts, RowState state, Output& out) {
    std::vector<Merge> merges;
    for (const KeyRow& last : lasts) {
      const StateRef window{&merged_, merged_.insert(row_key(last)).entry};
      merges.clear();
      for (int64_t number = std::max<int64_t>(1, last.number - size_ + 1); number <= last.number; ++number) {
        merges.push_back({{&rows_, rows_.find_existing(row_key({last.key, number}))}, window});
      }
      aggregation_.accumulators.merge(merges);
      if (merges.size() >= long_window_rows) out.yield();
      writer_.show(keys_.key(last.key), {(last.number - 1) / slide_ + 1, 0}, window, state);
    }
    writer_.flush(out);
    merged_.clear();
  }

  const Aggregation& aggregation_;
  int64_t size_;
  int64_t slide_;
  StateLayout key_layout_;
  FieldSlot<int64_t> row_count_;
  StateTable& keys_;
  StateTable& rows_;
  GroupWriter writer_;

  // Scratch space, empty between epochs.
  StateTable merged_;
  std::vector<EntryId> touched_;
  std::string key_buffer_;
};

}  // namespace

std::unique_ptr<KeyedOperator> make_count_aggregate(const Aggregation& aggregation, StateShard& state) {
  return std::make_unique<CountAggregate>(aggregation, state);
}

}  // namespace weir

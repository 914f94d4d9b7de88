#include "executor/operator/keyed_step.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// All keys are in one key group, so that the rows stay in order.
class NumberingOperator final : public KeyedOperator {
 public:
  NumberingOperator(const Numbering& plan, StateShard& state)
      : keys_(plan.keys),
        layout_(layout_keyed_by({plan.keys})),
        count_(layout_.add_field<int64_t>()),
        counts_(state.declare(layout_)) {}

  void push(const KeyedBatch& input, Row /*begin*/, Row /*end*/, Output& out) override {
    Batch& batch = out.batches.emplace_back(input.source);
    const EncodedRows keys = keys_.encode(batch, out.errors);
    Column numbers(Storage::int64, batch.size);
    for (size_t i = 0; const Row row : batch.rows()) {
      const EntryId entry = counts_.insert(keys[i++]).entry;
      const int64_t number = counts_.get(entry, count_) + 1;
      counts_.set(entry, count_, number);
      numbers.set(row, number);
    }
    batch.columns.push_back(share(std::move(numbers)));
  }

  void advance(Frontier time, Output& /*out*/) override {
    if (time.ended()) counts_.clear();
  }

  void forget(std::string_view key) override { erase_key(counts_, key); }

  Instant next_due() const override { return end_of_time; }

 private:
  KeyEncoder keys_;
  StateLayout layout_;
  FieldSlot<int64_t> count_;
  StateTable& counts_;
};

}  // namespace

KeyedStep make_keyed_step(const Numbering& numbering, const StepPlace& /*place*/) {
  KeyedStep step{{},
                 [&numbering](StateShard& state) { return std::make_unique<NumberingOperator>(numbering, state); },
                 least_of,
                 least_of};
  step.exchanges.push_back(exchange_for({}, {}));
  step.passes_rows_on = true;
  return step;
}

}  // namespace weir

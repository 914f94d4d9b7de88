#include "executor/column/row_op.h"
#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"
#include "parser/value/text.h"

namespace weir {
namespace {

class UpsertOperator final : public KeyedOperator {
 public:
  UpsertOperator(const Upsert& plan, const StepPlace& place, StateShard& state)
      : plan_(plan),
        layout_(layout_keyed_by(plan.input)),
        values_(layout_.add_blob()),
        rows_(state.declare(layout_)),
        writer_(plan.input, place.input_leaves(), place.batch_rows) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& /*out*/) override {
    const Column* ops = input.source.columns[plan_.op].get();
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      const std::string_view values = input.inputs[0]->values<std::string_view>()[i];
      const bool deletes = is_delete(ops, row.source);
      const auto [entry, is_new] = rows_.insert(input.key(row), row.hash);
      if (!is_new && !deletes && rows_.blob(entry, values_) == values) continue;
      if (plan_.retracts && !is_new) writer_.add(rows_.blob(entry, values_), RowState::retracted);
      if (plan_.retracts && !deletes) writer_.add(values, RowState::open);
      deletes ? rows_.erase(entry) : rows_.set_blob(entry, values_, values);
    }
  }

  void advance(Frontier time, Output& out) override {
    visit_due(rows_, false, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        if (plan_.retracts) writer_.add(rows_.blob(entry, values_), RowState::retracted);
        writer_.add(rows_.blob(entry, values_), RowState::final);
      }
      out.give(writer_.take());
    });
    std::ranges::move(writer_.take(), std::back_inserter(out.batches));
  }

  Instant next_due() const override { return end_of_time; }

 private:
  const Upsert& plan_;
  StateLayout layout_;
  BlobSlot values_;
  StateTable& rows_;
  StoredRowWriter writer_;
};

}  // namespace

KeyedStep make_keyed_step(const Upsert& upsert, const StepPlace& place) {
  KeyedStep step{{},
                 [&upsert, place](StateShard& state) { return std::make_unique<UpsertOperator>(upsert, place, state); },
                 least_of,
                 least_of};
  step.exchanges.push_back(exchange_for(upsert.input, {{packed(kept_columns(upsert.input, place.input_leaves()))}}));
  return step;
}

}  // namespace weir

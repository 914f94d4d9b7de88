#include "executor/expression/time_units.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// It keeps nothing. It is a step of its own so that a long series is passed on a batch at a time.
class SeriesOperator final : public KeyedOperator {
 public:
  SeriesOperator(const Series& plan, size_t batch_rows) : plan_(plan), batch_rows_(batch_rows) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row i = begin; i < end; ++i) {
      if (std::ranges::any_of(input.inputs, [i](const ColumnPtr& argument) { return argument->is_null(i); })) continue;
      const auto argument = [&](size_t index) { return input.inputs[index]->values<int64_t>()[i]; };
      const int64_t stop = argument(1);
      const int64_t step = argument(2);
      std::optional<int64_t> value = argument(0);
      for (int64_t number = 0; value && step != 0 && (step > 0 ? *value <= stop : *value >= stop);
           value = after(*value, step)) {
        sources_.push_back(input.rows[i].source);
        values_.push_back({*value, number++});
        if (sources_.size() == batch_rows_) give_rows(input.source, out);
      }
    }
    if (!sources_.empty()) give_rows(input.source, out);
  }

  void advance(Frontier /*time*/, Output& /*out*/) override {}
  Instant next_due() const override { return end_of_time; }

 private:
  /// Nothing if that is past the last value of the type. As in PostgreSQL, each step starts from the value before.
  std::optional<int64_t> after(int64_t value, int64_t step) const {
    int64_t next = 0;
    if (!plan_.step.type.is_interval())
      return __builtin_add_overflow(value, step, &next) ? std::nullopt : std::optional{next};
    next = micros_of(moved_by_interval(instant_at(value), step, plan_.step.type, plan_.zone));
    // A day can be skipped, and going back onto it would come forward again.
    if (next == value) next += step;
    return is_timestamp(instant_at(next)) ? std::optional{next} : std::nullopt;
  }

  void give_rows(const Batch& source, Output& out) {
    Batch rows = repeated_rows(source, sources_);
    for (const size_t part : {0U, 1U}) {
      Column column(Storage::int64, values_.size());
      for (const Row row : rows.rows()) column.set(row, values_[row].at(part));
      rows.columns.push_back(share(std::move(column)));
    }
    sources_.clear();
    values_.clear();
    out.give({std::move(rows)});
  }

  const Series& plan_;
  size_t batch_rows_;
  // Scratch space.
  std::vector<Row> sources_;
  std::vector<std::array<int64_t, 2>> values_;
};

}  // namespace

KeyedStep make_keyed_step(const Series& series, const StepPlace& place) {
  KeyedStep step{{},
                 [&series, place](StateShard&) { return std::make_unique<SeriesOperator>(series, place.batch_rows); },
                 least_of,
                 least_of};
  step.exchanges.push_back(exchange_for({}, {{series.start, series.stop, series.step}}));
  return step;
}

}  // namespace weir

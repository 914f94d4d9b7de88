#include "executor/expression/packing.h"
#include "executor/operator/keyed_step.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// Holds the rows that the clock has still to turn: those that are shown and will leave, or those that will enter.
/// Each is an entry, which is due when the bound reaches it. So the time index is in the bound's terms, not the
/// clock's.
class ClockFilterOperator final : public KeyedOperator {
 public:
  ClockFilterOperator(const ClockFilter& plan, const StepPlace& place, StateShard& state)
      : plan_(plan),
        bound_(compile(with_calls(plan.bound, ClockFilter::clock_function,
                                  [](const Expr& now) { return Expr::column_at(0, now.type); }))),
        turns_past_value_(plan.comparison == ">=" || plan.comparison == "<"),
        layout_{
            .key_bytes = layout_keyed_by({kept_columns(plan.input, place.input_leaves())}).key_bytes + sizeof(Instant),
            .timed = true},
        count_(layout_.add_field<uint32_t>()),
        state_(layout_.add_field<RowState>()),
        rows_(state.declare(layout_)),
        writer_(plan.input, place.input_leaves(), place.batch_rows) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    follow_clock(out);
    const Column& tested = *input.inputs[1];
    for (Row i = begin; i < end; ++i) {
      if (tested.is_null(i)) continue;
      const std::string_view values = input.inputs[0]->values<std::string_view>()[i];
      const RowState state = input.source.state(input.rows[i].source);
      const Instant turn = instant_at(tested.values<int64_t>()[i] + (turns_past_value_ ? 1 : 0));
      append_bytes(key_.assign(values), turn);
      const bool is_held = state == RowState::retracted ? take_back() : turn > reached_;
      if (is_held && state != RowState::retracted) hold(turn, state);
      if (is_held == plan_.lets_rows_go()) writer_.add(values, is_held ? std::max(state, RowState::open) : state);
    }
    out.give(writer_.take());
  }

  void advance(Frontier /*time*/, Output& out) override { follow_clock(out); }

  void resume(Frontier time) override { now_ = time.clock; }

  Instant next_due() const override {
    const Instant turn = rows_.next_due();
    if (turn != end_of_time && (turn != known_turn_ || known_due_ <= now_))
      known_due_ = first_reaching(known_turn_ = turn);
    return turn == end_of_time ? turn : known_due_;
  }

 private:
  /// A bound that is NULL lets no row pass.
  Instant bound_at(Instant clock) const {
    Column time(Storage::int64, 1);
    time.set(0, micros_of(truncated(std::max(clock, Instant{}), 3)));
    ValueErrors errors;
    const ColumnPtr bound = bound_->evaluate(Batch{1, {share(std::move(time))}}, all_rows(1), errors);
    if (!bound->is_null(0)) return instant_at(bound->values<int64_t>()[0]);
    return plan_.lets_rows_go() ? end_of_time - Duration{1} : start_of_time;
  }

  /// When the bound will reach `turn`. A search needs no inverse of the functions in it.
  Instant first_reaching(Instant turn) const {
    constexpr Duration least_step = std::chrono::milliseconds{1};
    Instant before = truncated(std::max(now_, Instant{}), 3);
    if (bound_at(before) >= turn) return before;
    Duration step = least_step;
    for (; before + step < latest_timestamp && bound_at(before + step) < turn; step *= 2) before += step;
    for (step /= 2; step >= least_step; step /= 2) {
      if (before + step < latest_timestamp && bound_at(before + step) < turn) before += step;
    }
    return before + least_step;
  }

  void hold(Instant turn, RowState state) {
    const EntryId entry = rows_.insert(key_).entry;
    rows_.set(entry, count_, rows_.get(entry, count_) + 1);
    rows_.set(entry, state_, std::max(state, rows_.get(entry, state_)));
    rows_.schedule(entry, turn);
  }

  /// Returns whether the row was held.
  bool take_back() {
    const EntryId entry = rows_.find(key_);
    if (entry == no_entry) return false;
    const uint32_t count = rows_.get(entry, count_);
    count > 1 ? rows_.set(entry, count_, count - 1) : rows_.erase(entry);
    return true;
  }

  void follow_clock(Output& out) {
    now_ = out.terms.now;
    reached_ = bound_at(now_);
    visit_due(rows_, true, Frontier::of_stream(reached_, now_), [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        const std::string_view key = rows_.key(entry);
        const RowState state = plan_.lets_rows_go() ? RowState::retracted : rows_.get(entry, state_);
        for (uint32_t copy = 0; copy < rows_.get(entry, count_); ++copy)
          writer_.add(key.substr(0, key.size() - sizeof(Instant)), state);
      }
      rows_.erase(entries);
      out.give(writer_.take());
    });
  }

  const ClockFilter& plan_;
  EvaluatorPtr bound_;
  bool turns_past_value_;
  StateLayout layout_;
  FieldSlot<uint32_t> count_;
  FieldSlot<RowState> state_;
  StateTable& rows_;
  StoredRowWriter writer_;
  std::string key_;

  Instant now_ = start_of_time;
  Instant reached_ = start_of_time;
  /// The last answer of `first_reaching`.
  mutable Instant known_turn_ = end_of_time;
  mutable Instant known_due_ = end_of_time;
};

}  // namespace

/// It has one key group, so that a replaced row's two halves stay in order. Its rows go on changing after its input
/// ends.
KeyedStep make_keyed_step(const ClockFilter& filter, const StepPlace& place) {
  const auto only_clock = [](std::span<const Frontier> inputs) {
    return Frontier::of_stream(start_of_time, inputs[0].clock);
  };
  KeyedStep step{
      {},
      [&filter, place](StateShard& state) { return std::make_unique<ClockFilterOperator>(filter, place, state); },
      only_clock,
      only_clock,
      TimeBasis::processing};
  step.exchanges.push_back(
      exchange_for(filter.input, {{packed(kept_columns(filter.input, place.input_leaves())), filter.value}}));
  return step;
}

}  // namespace weir

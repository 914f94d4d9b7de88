#include <cmath>

#include "executor/expression/packing.h"
#include "executor/operator/net_changes.h"
#include "executor/operator/stored_rows.h"
#include "executor/state/sorted_maps.h"

namespace weir {
namespace {

/// The bytes by which a record sorts. No two values' bytes start alike unless the values are equal.
std::string_view sorted_part(std::string_view record) { return {record.begin(), values_of_record(record).begin()}; }

/// A record whose bytes compare as `value` does in SQL, which does not tell the two zeros apart.
Expr comparable_record(Expr value, std::vector<Expr> values = {}) {
  if (const SqlType type = value.type; type.is_floating())
    value = Expr::call("+", {std::move(value), Expr::constant(0.0, type)}, type);
  return ranked_record({{std::move(value)}}, std::move(values));
}

std::string comparable_constant(const Expr& value) {
  ValueErrors errors;
  return std::string(sorted_part(std::get<std::string>(evaluate_constant(comparable_record(value), errors))));
}

/// Decides a `Threshold`'s comparison from the bytes of its two sides.
class ByteComparison {
 public:
  explicit ByteComparison(const Threshold& plan)
      : if_less_(plan.comparison.starts_with('<')),
        if_equal_(plan.comparison.ends_with('=')),
        if_greater_(plan.comparison.find('>') != std::string::npos),
        null_(comparable_constant(Expr::constant({}, plan.value.type))),
        not_a_number_(plan.value.type.is_floating() ? comparable_constant(Expr::constant(std::nan(""), plan.value.type))
                                                    : null_),
        missing_bound_(comparable_constant(plan.missing_bound)) {}

  std::optional<bool> operator()(std::string_view value, std::string_view bound) const {
    if (value == null_ || bound == null_) return std::nullopt;
    if (value == not_a_number_ || bound == not_a_number_) return if_less_ && if_greater_;
    return value < bound ? if_less_ : value == bound ? if_equal_ : if_greater_;
  }

  /// Whether comparing with `bound` goes by the order of the bytes.
  bool is_ordered(std::string_view bound) const { return bound != null_ && bound != not_a_number_; }
  std::string_view missing_bound() const { return missing_bound_; }

 private:
  bool if_less_;
  bool if_equal_;
  bool if_greater_;
  std::string null_;
  std::string not_a_number_;
  std::string missing_bound_;
};

/// Each key has its bound, and its rows in the order of their values, each with how often it is there.
class ThresholdOperator final : public KeyedOperator {
 public:
  ThresholdOperator(const Threshold& plan, const StepPlace& place, StateShard& state, bool moves_rows)
      : plan_(plan),
        compare_(plan),
        moves_rows_(moves_rows),
        batch_rows_(place.batch_rows),
        layout_(layout_keyed_by(plan.inputs[0])),
        bound_(layout_.add_blob()),
        row_count_(layout_.add_field<int64_t>()),
        keys_(state.declare(layout_)),
        rows_(state, layout_.key_bytes),
        writer_(plan.inputs[0], place.input_leaves(), place.batch_rows, std::array{Storage::int64}) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& /*out*/) override {
    if (input.port == 0) return changes_.add(input, begin, end);
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      new_bounds_[input.key(row)] =
          input.sign(row) > 0 ? sorted_part(input.inputs[0]->values<std::string_view>()[i]) : "";
    }
  }

  void advance(Frontier time, Output& out) override {
    const std::vector<NetChange> all = changes_.take();
    for (std::span<const NetChange> rest = all; !rest.empty();) {
      const std::span<const NetChange> changes = take_first_key(rest);
      const auto bound = new_bounds_.extract(changes[0].key);
      change_key(changes[0].key, changes, bound ? std::optional{bound.mapped()} : std::nullopt, out);
    }
    for (const auto& [key, bound] : std::exchange(new_bounds_, {})) change_key(key, {}, bound, out);
    visit_due(keys_, false, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries)
        finish(std::string(keys_.key(entry)), or_missing(keys_.blob(entry, bound_)), out);
    });
    give_rows(out);
  }

  Instant next_due() const override { return end_of_time; }

 private:
  std::string or_missing(std::string_view bound) const {
    return std::string(bound.empty() ? compare_.missing_bound() : bound);
  }

  /// The rows that go are shown under the old bound, and those that come under the new one.
  void change_key(std::string_view key, std::span<const NetChange> changes, std::optional<std::string_view> bound,
                  Output& out) {
    const EntryId entry = keys_.insert(key).entry;
    const std::string before = or_missing(keys_.blob(entry, bound_));
    if (bound) keys_.set_blob(entry, bound_, *bound);
    const std::string after = or_missing(keys_.blob(entry, bound_));
    int64_t count = keys_.get(entry, row_count_);
    for (const NetChange& change : changes) count += change.count;
    keys_.set(entry, row_count_, count);
    if (count == 0 && keys_.blob(entry, bound_).empty()) keys_.erase(entry);

    change_rows(key, changes, false, before, out);
    if (before != after) move_bound(key, before, after, out);
    change_rows(key, changes, true, after, out);
  }

  void change_rows(std::string_view key, std::span<const NetChange> changes, bool adds, std::string_view bound,
                   Output& out) {
    std::vector<std::string_view> records;
    std::vector<int64_t> counts;
    for (const NetChange& change : changes) {
      if ((change.count > 0) != adds) continue;
      records.push_back(change.record);
      counts.push_back(change.count);
      show(change.record, std::abs(change.count), bound, adds ? RowState::open : RowState::retracted, out);
    }
    std::string stored;
    rows_.update(key, records, [&](size_t i, std::optional<std::string_view> old) -> std::optional<std::string_view> {
      const int64_t count = (old ? copies_in(*old) : 0) + counts[i];
      if (count < 0) throw std::logic_error("a step lost a row that it lacks");
      append_bytes(stored.erase(), count);
      return count > 0 ? std::optional<std::string_view>{stored} : std::nullopt;
    });
  }

  static int64_t copies_in(std::string_view stored) {
    const auto copies = ByteReader(stored).fixed<int64_t>();
    if (copies <= 0 || copies > std::numeric_limits<Row>::max()) throw DamagedRecord();
    return copies;
  }

  void move_bound(std::string_view key, std::string_view before, std::string_view after, Output& out) {
    const bool is_ordered = compare_.is_ordered(before) && compare_.is_ordered(after);
    rows_.ascend(key, is_ordered ? std::min(before, after) : "", [&](std::string_view record, std::string_view stored) {
      const std::string_view value = sorted_part(record);
      if (is_ordered && value > std::max(before, after)) return false;
      if (compare_(value, before) == compare_(value, after)) return true;
      show(record, copies_in(stored), before, RowState::retracted, out);
      show(record, copies_in(stored), after, RowState::open, out);
      return true;
    });
  }

  void finish(std::string_view key, std::string_view bound, Output& out) {
    rows_.ascend(key, "", [&](std::string_view record, std::string_view stored) {
      for (const RowState state : {RowState::retracted, RowState::final})
        show(record, copies_in(stored), bound, state, out);
      return true;
    });
    rows_.erase_all(key);
  }

  void show(std::string_view record, int64_t copies, std::string_view bound, RowState state, Output& out) {
    const std::optional<bool> outcome = compare_(sorted_part(record), bound);
    for (int64_t i = 0; i < copies && (outcome == true || !plan_.filters); ++i) {
      const Row row = writer_.add(values_of_record(record), state);
      outcome ? writer_.further()[0].set(row, int64_t{*outcome ? 1 : 0}) : writer_.further()[0].set_null(row);
      if (++shown_ % batch_rows_ == 0) moves_rows_ ? out.yield() : give_rows(out);
    }
  }

  void give_rows(Output& out) { out.give(retractions_first(writer_.take())); }

  const Threshold& plan_;
  ByteComparison compare_;
  bool moves_rows_;
  size_t batch_rows_;
  StateLayout layout_;
  /// Empty while the second input has no row for the key.
  BlobSlot bound_;
  FieldSlot<int64_t> row_count_;
  StateTable& keys_;
  SortedMaps rows_;
  StoredRowWriter writer_;
  size_t shown_ = 0;
  // Scratch space, empty between epochs.
  NetChanges changes_;
  std::map<std::string_view, std::string_view> new_bounds_;
};

}  // namespace

KeyedStep make_keyed_step(const Threshold& threshold, const StepPlace& place) {
  const auto& [rows, bounds] = threshold.inputs;
  const bool moves_rows = rows.retracts && !rows.keys.empty();
  KeyedStep step{{},
                 [&threshold, place, moves_rows](StateShard& state) {
                   return std::make_unique<ThresholdOperator>(threshold, place, state, moves_rows);
                 },
                 least_of,
                 least_of,
                 TimeBasis::none,
                 moves_rows};
  step.exchanges.push_back(
      exchange_for(rows, {{comparable_record(threshold.value, kept_columns(rows, place.input_leaves()))}}));
  step.exchanges.push_back(exchange_for(bounds, {{comparable_record(threshold.bound)}}));
  return step;
}

}  // namespace weir

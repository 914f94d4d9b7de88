#include <deque>

#include "executor/column/retractions.h"
#include "executor/column/row_op.h"
#include "executor/expression/packing.h"
#include "executor/operator/keyed_step.h"
#include "executor/operator/stored_rows.h"
#include "executor/operator/timed_rows.h"
#include "executor/operator/versions.h"

namespace weir {
namespace {

/// The rows of the second input are each key's versions. A row of the first input is stored only while its partner can
/// still change. If it is shown meanwhile, its note is the partner that it was shown with.
class AsOfJoinOperator final : public KeyedOperator {
 public:
  AsOfJoinOperator(const AsOfJoin& plan, const StepPlace& place, StateShard& state, bool moves_rows)
      : plan_(plan),
        place_(place),
        moves_rows_(moves_rows),
        layout_(layout_keyed_by(plan.inputs[0])),
        row_count_(layout_.add_field<int64_t>()),
        present_(layout_.add_field<Present>()),
        keys_(state.declare(layout_)),
        rows_(state, layout_.key_bytes),
        versions_(state, layout_.key_bytes, plan.is_strict),
        writers_{StoredRowWriter(plan.inputs[0], place.input_leaves(0), place.batch_rows),
                 StoredRowWriter(plan.inputs[1], place.input_leaves(1), place.batch_rows)},
        no_partner_(plan.inputs[1].kept.size(), '\0') {}

  void expect(std::span<const Frontier> inputs) override {
    // Where only final rows are seen, a row need not wait for its own watermark.
    final_before_ = plan_.inputs[0].retracts ? start_of_time
                    : inputs[1].ended()      ? end_of_time
                    : layout_.timed ? expiry_frontier(inputs.subspan(plan_.is_one_off ? 1 : 0), plan_.lateness).seal
                                    : start_of_time;
  }

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    input.port == 0 ? push_rows(input, begin, end) : push_versions(input, begin, end);
    report_late(place_.late(input.port), input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    const std::vector<NetChange> versions = version_changes_.take();
    for (std::span<const NetChange> rest = versions; !rest.empty();) change_versions(take_first_key(rest), out);
    const std::vector<NetChange> rows = row_changes_.take();
    for (std::span<const NetChange> rest = rows; !rest.empty();) change_rows(take_first_key(rest), out);
    for (const FinalRows& each : final_rows_) show_final(*each.input, each.rows, out);
    final_rows_.clear();
    stored_values_.clear();
    visit_due(keys_, layout_.timed, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) finish(entry, time.seal, out);
    });
    if (time.ended()) versions_.clear();
    give_rows(out);
  }

  void resume(Frontier /*time*/) override { versions_.forget_answers(); }

  Instant next_due() const override { return layout_.timed ? keys_.next_due() : end_of_time; }

 private:
  using Partner = Versions::Partner;

  /// Rows of the first input whose partners can no longer change once this epoch's versions are in. They are never
  /// stored.
  struct FinalRows {
    const KeyedBatch* input;
    std::vector<Row> rows;
  };

  /// Of a table's key: whether it has a row, and the time of its last version or else of its latest delete.
  struct Present {
    enum class State : uint8_t { unknown, has_row, deleted };

    State state;
    Instant time;
  };

  /// No version is as early as a NULL, so such a row of the first input gets no partner.
  static Instant time_in(const Column& times, Row row) {
    return times.is_null(row) ? start_of_time : instant_at(times.values<int64_t>()[row]);
  }

  void push_rows(const KeyedBatch& input, Row begin, Row end) {
    std::vector<Row> final_rows;
    final_rows.reserve(end - begin);
    std::vector<Row> stored;
    sources_.clear();
    for (Row i = begin; i < end; ++i) {
      KeyedRow row = input.rows[i];
      row.time = time_in(*input.inputs[0], i);
      if (row.time != start_of_time && is_late(row, plan_.inputs[0], plan_.lateness)) {
        late_.push_back(i);
      } else if (row.time < final_before_) {
        final_rows.push_back(i);
      } else {
        stored.push_back(i);
        sources_.push_back(row.source);
      }
    }
    if (!final_rows.empty()) final_rows_.push_back({&input, std::move(final_rows)});
    if (stored.empty()) return;
    std::vector<const Column*> kept;
    kept.reserve(plan_.inputs[0].kept.size());
    for (const size_t leaf : plan_.inputs[0].kept) kept.push_back(input.source.columns[leaf].get());
    const EncodedRows& values = stored_values_.emplace_back(kept, sources_, Encoding::exact);
    for (size_t i = 0; i < stored.size(); ++i) {
      const KeyedRow& row = input.rows[stored[i]];
      row_changes_.add({input.key(row), values[i], input.sign(row), time_in(*input.inputs[0], stored[i]), row.hash});
    }
  }

  void push_versions(const KeyedBatch& input, Row begin, Row end) {
    for (Row i = begin; i < end; ++i) {
      KeyedRow row = input.rows[i];
      row.time = time_in(*input.inputs[0], i);
      const bool deletes = plan_.op && is_delete(input.source.columns[*plan_.op].get(), row.source);
      if (deletes) row.time = time_of_delete(input.key(row), row);
      if (row.time == start_of_time) continue;
      if (is_late(row, plan_.inputs[1], plan_.lateness)) {
        late_.push_back(i);
      } else if (!input.inputs[2] || input.inputs[2]->is_true(i)) {
        version_changes_.add(
            {input.key(row), input.inputs[1]->values<std::string_view>()[i], input.sign(row), row.time, row.hash});
        if (plan_.op) note_change(keys_.insert(input.key(row), row.hash).entry, row.time, deletes);
      }
    }
  }

  void note_change(EntryId entry, Instant time, bool deletes) {
    using enum Present::State;
    const Present before = keys_.get(entry, present_);
    const bool deletes_again = deletes && before.state == deleted;
    keys_.set(entry, present_, {deletes ? deleted : has_row, deletes_again ? std::max(before.time, time) : time});
  }

  /// A delete that says no time after that of the version it ends takes effect as soon as it can without being late.
  /// If the key has no row, a delete that is out of order ends whichever version held at its own time.
  Instant time_of_delete(std::string_view key, const KeyedRow& row) {
    const EntryId entry = keys_.find(key, row.hash);
    const Present present = entry != no_entry ? keys_.get(entry, present_) : Present{};
    if (present.state == Present::State::deleted && row.time != start_of_time &&
        !is_late(row, plan_.inputs[1], plan_.lateness))
      return row.time;
    const Instant ended = present.state != Present::State::unknown ? present.time : start_of_time;
    return row.time > ended ? row.time : std::max(ended, row.watermark);
  }

  static std::string note_for(Partner partner) { return partner ? '+' + std::string(*partner) : ""; }
  static Partner partner_in(std::string_view note) { return note.empty() ? std::nullopt : Partner{note.substr(1)}; }

  void change_versions(std::span<const NetChange> changes, Output& out) {
    const std::string_view key = changes[0].key;
    versions_.change(key, changes);
    // A query that ends drops old versions in larger steps, since no one looks at its state.
    if (layout_.timed)
      keys_.schedule(keys_.insert(key).entry, (plan_.is_one_off ? changes.back() : changes.front()).time + Duration{1});
    const EntryId entry = plan_.retracts ? keys_.find(key) : no_entry;
    if (entry == no_entry || keys_.get(entry, row_count_) == 0) return;
    Instant corrected_until = start_of_time;
    for (const NetChange& change : changes) {
      if (change.time >= corrected_until) corrected_until = correct_from(key, change.time, out);
    }
  }

  /// Gives their present partners to the rows from that time to the next version's, and returns that.
  Instant correct_from(std::string_view key, Instant from, Output& out) {
    const Instant until = versions_.next_after(key, from);
    std::deque<std::string> records;
    std::vector<NetChange> outdated;
    rows_.ascend(key, from, [&](const TimedRows::Item& row) {
      if (row.time <= until && partner_in(row.note) != versions_.at(key, row.time)) {
        show(row.record, partner_in(row.note), row.count, RowState::retracted, out);
        show(row.record, versions_.at(key, row.time), row.count, RowState::open, out);
        outdated.push_back({key, records.emplace_back(row.record), 0, row.time});
      }
      return row.time <= until;
    });
    rows_.change(key, outdated, [&](const NetChange& row, std::string_view /*note*/) -> std::string_view {
      return note_ = note_for(versions_.at(key, row.time));
    });
    return until;
  }

  void change_rows(std::span<const NetChange> changes, Output& out) {
    const std::string_view key = changes[0].key;
    const EntryId entry = keys_.insert(key).entry;
    int64_t count = keys_.get(entry, row_count_);
    for (const NetChange& change : changes) count += change.count;
    keys_.set(entry, row_count_, count);
    if (layout_.timed) keys_.schedule(entry, changes[0].time + Duration{1});
    if (!layout_.timed && count == 0) keys_.erase(entry);
    if (!plan_.retracts) return rows_.change(key, changes);
    // A row's replacement can sort before it, and must come after it.
    for (const NetChange& row : changes) {
      if (row.count < 0) show(row.record, versions_.at(key, row.time), -row.count, RowState::retracted, out);
    }
    rows_.change(key, changes, [&](const NetChange& row, std::string_view /*note*/) -> std::string_view {
      note_ = note_for(versions_.at(key, row.time));
      show(row.record, partner_in(note_), row.count, RowState::open, out);
      return note_;
    });
  }

  /// Gives the rows before the seal as final, and keeps only the last of the versions before it.
  void finish(EntryId entry, Instant seal, Output& out) {
    const std::string key(keys_.key(entry));
    Instant next = end_of_time;
    int64_t count = keys_.get(entry, row_count_);
    const auto take_row = [&](const TimedRows::Item& row) {
      if (row.time >= seal && seal != end_of_time) {
        next = row.time;
        return false;
      }
      if (plan_.retracts) show(row.record, partner_in(row.note), row.count, RowState::retracted, out);
      show(row.record, versions_.at(key, row.time), row.count, RowState::final, out);
      count -= row.count;
      return true;
    };
    if (count > 0) rows_.erase_while(key, std::cref(take_row));
    keys_.set(entry, row_count_, count);
    if (seal == end_of_time) return;
    const Instant next_version = versions_.drop_before(key, seal);
    if (!plan_.is_one_off) next = std::min(next, next_version);
    if (next != end_of_time) return keys_.schedule(entry, next + Duration{1});
    if (!plan_.op) keys_.erase(entry);
  }

  void show(std::string_view values, Partner partner, int64_t copies, RowState state, Output& out) {
    for (int64_t copy = 0; copy < copies && (partner || plan_.preserves); ++copy) {
      writers_[0].add(values, state);
      writers_[1].add(partner.value_or(no_partner_), state);
      count_shown(1, out);
    }
  }

  void show_final(const KeyedBatch& input, Rows rows, Output& out) {
    const Column& times = *input.inputs[0];
    for (Rows rest = rows; !rest.empty();) {
      sources_.clear();
      for (; !rest.empty() && shown_ + sources_.size() < place_.batch_rows; rest = rest.subspan(1)) {
        const KeyedRow& row = input.rows[rest[0]];
        const Partner partner = versions_.at(input.key(row), row.hash, time_in(times, rest[0]));
        if (!partner && !plan_.preserves) continue;
        writers_[1].add(partner.value_or(no_partner_), RowState::final);
        sources_.push_back(row.source);
      }
      if (!sources_.empty()) writers_[0].add(input.source, sources_, RowState::final);
      count_shown(sources_.size(), out);
    }
  }

  void count_shown(size_t rows, Output& out) {
    shown_ += rows;
    if (shown_ < place_.batch_rows) return;
    shown_ = 0;
    moves_rows_ ? out.yield() : give_rows(out);
  }

  void give_rows(Output& out) {
    shown_ = 0;
    std::vector<Batch> rows = writers_[0].take();
    const std::vector<Batch> partners = writers_[1].take();
    for (size_t i = 0; i < rows.size(); ++i)
      std::ranges::copy(partners[i].columns, std::back_inserter(rows[i].columns));
    out.give(moves_rows_ ? retractions_first(std::move(rows)) : std::move(rows));
  }

  const AsOfJoin& plan_;
  StepPlace place_;
  bool moves_rows_;
  StateLayout layout_;
  FieldSlot<int64_t> row_count_;
  FieldSlot<Present> present_;
  StateTable& keys_;
  TimedRows rows_;
  Versions versions_;
  std::array<StoredRowWriter, 2> writers_;
  std::string no_partner_;
  size_t shown_ = 0;

  // Of this epoch. The changes refer to its input.
  Instant final_before_ = start_of_time;
  std::vector<FinalRows> final_rows_;
  NetChanges row_changes_;
  std::deque<EncodedRows> stored_values_;
  NetChanges version_changes_;
  std::vector<Row> late_;
  std::vector<Row> sources_;
  std::string note_;
};

}  // namespace

KeyedStep make_keyed_step(const AsOfJoin& join, const StepPlace& place) {
  const auto& [rows, versions] = join.inputs;
  const bool moves_rows = rows.retracts && !rows.keys.empty();
  KeyedStep step{
      {},
      [&join, place, moves_rows](StateShard& state) {
        return std::make_unique<AsOfJoinOperator>(join, place, state, moves_rows);
      },
      [&join](std::span<const Frontier> inputs) { return expiry_frontier(inputs, join.lateness); },
      [&join](std::span<const Frontier> inputs) { return frontier_after_expiry(inputs, join.lateness, join.retracts); },
      TimeBasis::event,
      moves_rows};
  // The times are inputs, since an exchange would drop the rows that have none.
  const std::array<std::optional<Expr>, 1> of_rows{join.times[0]};
  const std::array<std::optional<Expr>, 3> of_versions{
      join.times[1], ranked_record(rankings_of(join.ties), kept_columns(versions, place.input_leaves(1))),
      can_match(versions)};
  step.exchanges.emplace_back(rows.keys, of_rows, std::nullopt, rows.expiry.has_value());
  step.exchanges.emplace_back(versions.keys, of_versions, std::nullopt, versions.expiry || join.op);
  return step;
}

}  // namespace weir

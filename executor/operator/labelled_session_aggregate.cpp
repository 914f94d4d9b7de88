#include <set>

#include "executor/operator/aggregation.h"
#include "executor/operator/group_writer.h"
#include "executor/operator/stored_rows.h"
#include "executor/window/sessions.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

/// Aggregates rows that an `AssignSessions` has given their bounds. A group's key is the query's keys and then those.
/// The frontier is in terms of `window_time`.
class LabelledSessionAggregate final : public KeyedOperator {
 public:
  LabelledSessionAggregate(const Aggregation& aggregation, StateShard& state)
      : aggregation_(aggregation),
        plan_(aggregation.plan),
        layout_(timed(aggregation.group_layout(sizeof(GroupWriter::Label)))),
        row_count_(layout_.add_field<int64_t>()),
        groups_(state.declare(layout_)),
        open_(state.declare({.key_bytes = layout_.key_bytes, .timed = true})),
        writer_(aggregation, state) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& /*out*/) override {
    std::vector<Update> updates;
    std::string key;
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      const auto bound = [&](size_t leaf) { return input.source.columns[leaf]->values<int64_t>()[row.source]; };
      append_bytes(key.assign(input.key(row)),
                   GroupWriter::Label{bound(plan_.assigned.value().first), bound(plan_.assigned.value().second)});
      const auto [entry, is_new] = groups_.insert(key);
      if (is_new) groups_.schedule(entry, due_of(key));
      if (is_new && plan_.retracts) open_.schedule(open_.insert(key).entry, due_of(key));
      groups_.set(entry, row_count_, groups_.get(entry, row_count_) + input.sign(row));
      updates.push_back({{&groups_, entry}, i, input.sign(row)});
      if (plan_.retracts || plan_.input_retracts) touched_.insert(entry);
      if (plan_.retracts && input.source.state(row.source) == RowState::closed) reopened_.insert(entry);
    }
    aggregation_.accumulators.add(input.inputs, updates);
  }

  void advance(Frontier time, Output& out) override {
    visit_due(open_, true, Frontier::of_stream(time.watermark, time.clock), [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) touched_.insert(groups_.find_existing(open_.key(entry)));
      open_.erase(entries);
    });
    correct(time, out);
    visit_due(groups_, true, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) show(entry, RowState::final);
      writer_.flush(out);
      groups_.erase(entries);
    });
    writer_.finish(out);
  }

  Instant next_due() const override { return std::min(open_.next_due(), groups_.next_due()); }

 private:
  static StateLayout timed(StateLayout layout) {
    layout.timed = true;
    return layout;
  }

  static GroupWriter::Label label_in(std::string_view key) {
    return load<GroupWriter::Label>(&key[key.size() - sizeof(GroupWriter::Label)]);
  }
  static std::string_view without_label(std::string_view key) {
    return key.substr(0, key.size() - sizeof(GroupWriter::Label));
  }
  static Instant due_of(std::string_view key) { return passing(instant_at(label_in(key)[1]) - window_time_lag, {}); }

  void show(EntryId entry, RowState state) {
    writer_.show(without_label(groups_.key(entry)), label_in(groups_.key(entry)), {&groups_, entry}, state);
  }

  void correct(Frontier time, Output& out) {
    std::vector<EntryId> empty;
    const std::set<EntryId> reopened = std::exchange(reopened_, {});
    for (const EntryId entry : std::exchange(touched_, {})) {
      const std::string_view key = groups_.key(entry);
      const bool is_closed = due_of(key) <= time.watermark;
      const bool is_visible = is_closed || plan_.emit == EmitMode::changes || reopened.contains(entry);
      if (groups_.get(entry, row_count_) == 0) {
        writer_.hide(without_label(key), label_in(key));
        erase_key(open_, key);
        empty.push_back(entry);
      } else if (plan_.retracts && due_of(key) > time.seal && is_visible) {
        show(entry, is_closed ? RowState::closed : RowState::open);
      }
    }
    writer_.flush(out);
    groups_.erase(empty);
  }

  const Aggregation& aggregation_;
  const Aggregate& plan_;
  StateLayout layout_;
  FieldSlot<int64_t> row_count_;
  /// Each is due when the seal makes it final.
  StateTable& groups_;
  /// The keys of the groups that the watermark has still to close.
  StateTable& open_;
  GroupWriter writer_;
  /// Empty between epochs.
  std::set<EntryId> touched_;
  /// The touched groups that replace a session that had closed. All rows of a session come again whenever it changes.
  std::set<EntryId> reopened_;
};

}  // namespace

std::unique_ptr<KeyedOperator> make_labelled_session_aggregate(const Aggregation& aggregation, StateShard& state) {
  return std::make_unique<LabelledSessionAggregate>(aggregation, state);
}

}  // namespace weir

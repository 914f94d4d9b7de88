#include <set>

#include "executor/column/retractions.h"
#include "executor/expression/packing.h"
#include "executor/operator/keyed_step.h"
#include "executor/operator/stored_rows.h"
#include "executor/operator/timed_rows.h"
#include "executor/window/sessions.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

/// Each key has its rows in order of time, and the sorted list of its sessions. Where sessions are shown before they
/// are final, one that a row touches is retracted whole, and shown again at the end of the epoch.
class AssignSessionsOperator final : public KeyedOperator {
 public:
  AssignSessionsOperator(const AssignSessions& plan, const StepPlace& place, StateShard& state, bool moves_rows)
      : plan_(plan),
        place_(place),
        gap_(plan.window.size),
        moves_rows_(moves_rows),
        layout_(layout_keyed_by(plan.input)),
        sessions_(layout_.add_blob()),
        keys_(state.declare(layout_)),
        rows_(state, layout_.key_bytes),
        writer_(plan.input, place.input_leaves(), place.batch_rows,
                std::array{Storage::int64, Storage::int64, Storage::int64}) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      if (!touch_session(input.key(row), row, input.sign(row) > 0, out)) {
        late_.push_back(i);
        continue;
      }
      changes_.add(input, i, i + 1);
      if (plan_.retracts) touched_.insert(input.key(row));
    }
    report_late(place_.late(), input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    watermark_ = time.watermark;
    store_changes();
    for (const std::string_view key : std::exchange(touched_, {})) show_again(keys_.find_existing(key), out);
    visit_due(keys_, true, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        finish(entry, time.seal, out);
        if (sessions_of(entry).empty()) keys_.erase(entry);
      }
    });
    give_rows(out);
  }

  void resume(Frontier time) override { watermark_ = time.watermark; }

  Instant next_due() const override { return keys_.next_due(); }

 private:
  struct Session {
    Instant start;
    Instant end;
    // Together these two are as wide as the rest, so that no padding is stored.
    int32_t is_shown;
    /// Whether it grew out of a session that had closed. Its rows are then marked as closed, so that an aggregate over
    /// them keeps the session in the view.
    int32_t replaces_closed;
  };

  std::span<const Session> sessions_of(EntryId entry) const {
    const std::string_view bytes = keys_.blob(entry, sessions_);
    return {reinterpret_cast<const Session*>(bytes.data()), bytes.size() / sizeof(Session)};
  }

  /// Puts `others` in the place of the sessions from `first` to `last`, and sets the key's timer.
  void replace(EntryId entry, size_t first, size_t last, std::span<const Session> others) {
    const size_t size = sessions_of(entry).size();
    const std::vector<Session> later(sessions_of(entry).begin() + static_cast<ptrdiff_t>(last),
                                     sessions_of(entry).end());
    const size_t count = size - (last - first) + others.size();
    const std::span all(reinterpret_cast<Session*>(keys_.resize_blob(entry, sessions_, count * sizeof(Session)).data()),
                        count);
    std::ranges::copy(later, std::ranges::copy(others, all.subspan(first).begin()).out);
    if (count > 0) keys_.schedule(entry, passing(all[0].end, {}));
  }

  /// Returns false if the row is late. The rules are those of the aggregate over sessions.
  bool touch_session(std::string_view key, const KeyedRow& row, bool adds, Output& out) {
    const Instant seal = delayed(row.watermark, plan_.lateness);
    if (plan_.merges_streams && row.time < seal) return false;
    const auto [entry, is_new] = keys_.insert(key, row.hash);
    const auto [first, last] = touched_sessions(sessions_of(entry), row.time, gap_, seal);
    if (first == last && row.time + gap_ < seal) {
      if (is_new) keys_.erase(entry);
      return false;
    }
    if (first == last && !adds) throw std::logic_error("a step lost a row that it lacks");
    // The row would lie among those of a session that its watermark has forgotten, so that one must go first.
    if (first > 0 && sessions_of(entry)[first - 1].end - gap_ >= row.time) {
      store_changes();
      finish(entry, seal, out);
      return touch_session(key, row, adds, out);
    }
    const std::span<const Session> parts = sessions_of(entry).subspan(first, last - first);
    Session joined{row.time, row.time + gap_, 0,
                   reopens(parts, row.watermark, watermark_, plan_.merges_streams) ? 1 : 0};
    for (const Session& part : parts) {
      if (part.is_shown != 0) show(key, part, RowState::retracted, out);
      joined.start = std::min(joined.start, part.start);
      joined.end = std::max(joined.end, part.end);
    }
    replace(entry, first, last, {&joined, 1});
    return true;
  }

  void store_changes() {
    const std::vector<NetChange> all = changes_.take();
    for (std::span<const NetChange> rest = all; !rest.empty();) {
      const std::span<const NetChange> changes = take_first_key(rest);
      rows_.change(changes[0].key, changes);
    }
  }

  /// A session that has lost rows can have shrunk, split or gone.
  void show_again(EntryId entry, Output& out) {
    const std::string key(keys_.key(entry));
    for (size_t i = sessions_of(entry).size(); i-- > 0;) {
      const Session whole = sessions_of(entry)[i];
      if (whole.is_shown != 0) continue;
      std::vector<Session> parts;
      rows_.ascend(key, whole.start, [&](const TimedRows::Item& row) {
        if (row.time + gap_ > whole.end) return false;
        // A part that starts this late has none of the rows of the session that had closed.
        const int32_t replaces_closed = row.time + gap_ < watermark_ ? whole.replaces_closed : 0;
        if (parts.empty() || parts.back().end < row.time) parts.push_back({row.time, {}, 1, replaces_closed});
        parts.back().end = row.time + gap_;
        return true;
      });
      for (const Session& part : parts)
        show(key, part, part.replaces_closed != 0 ? RowState::closed : RowState::open, out);
      replace(entry, i, i + 1, parts);
    }
    if (sessions_of(entry).empty()) keys_.erase(entry);
  }

  void finish(EntryId entry, Instant seal, Output& out) {
    const std::string key(keys_.key(entry));
    size_t count = 0;
    for (; count < sessions_of(entry).size() && sessions_of(entry)[count].end < seal; ++count) {
      const Session session = sessions_of(entry)[count];
      rows_.erase_while(key, [&](const TimedRows::Item& row) {
        if (row.time + gap_ > session.end) return false;
        if (session.is_shown != 0) write(row, session, RowState::retracted, out);
        write(row, session, RowState::final, out);
        return true;
      });
    }
    replace(entry, 0, count, {});
  }

  void show(std::string_view key, Session session, RowState state, Output& out) {
    rows_.ascend(key, session.start, [&](const TimedRows::Item& row) {
      if (row.time + gap_ <= session.end) write(row, session, state, out);
      return row.time + gap_ <= session.end;
    });
  }

  void write(const TimedRows::Item& item, const Session& session, RowState state, Output& out) {
    for (int64_t copy = 0; copy < item.count; ++copy) {
      const Row row = writer_.add(item.record, state);
      for (size_t i = 0; const Instant time : {session.start, session.end, session.end - window_time_lag})
        writer_.further()[i++].set(row, micros_of(time));
      if (++written_ % place_.batch_rows == 0) moves_rows_ ? out.yield() : give_rows(out);
    }
  }

  void give_rows(Output& out) { out.give(moves_rows_ ? retractions_first(writer_.take()) : writer_.take()); }

  const AssignSessions& plan_;
  StepPlace place_;
  Duration gap_;
  bool moves_rows_;
  StateLayout layout_;
  BlobSlot sessions_;
  StateTable& keys_;
  TimedRows rows_;
  StoredRowWriter writer_;
  size_t written_ = 0;
  Instant watermark_ = start_of_time;

  // Scratch space, which refers to the epoch's input.
  NetChanges changes_;
  std::set<std::string_view> touched_;
  std::vector<Row> late_;
};

}  // namespace

KeyedStep make_keyed_step(const AssignSessions& sessions, const StepPlace& place) {
  // Its sessions close when those of this aggregate would.
  Aggregate twin;
  twin.window = sessions.window;
  twin.time = sessions.input.expiry.value().time;
  twin.basis = sessions.basis;
  twin.lateness = sessions.lateness;
  twin.retracts = sessions.retracts;
  const bool moves_rows = sessions.input.retracts && !sessions.input.keys.empty();
  KeyedStep step{{},
                 [&sessions, place, moves_rows](StateShard& state) {
                   return std::make_unique<AssignSessionsOperator>(sessions, place, state, moves_rows);
                 },
                 [twin](std::span<const Frontier> inputs) { return window_frontier(twin, inputs[0]); },
                 [twin](std::span<const Frontier> inputs) { return output_frontier(twin, inputs[0]); },
                 sessions.basis,
                 moves_rows};
  step.exchanges.push_back(exchange_for(sessions.input, {{packed(kept_columns(sessions.input, place.input_leaves()))}},
                                        sessions.basis == TimeBasis::event));
  return step;
}

}  // namespace weir

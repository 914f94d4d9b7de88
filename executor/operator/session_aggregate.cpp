#include "executor/operator/group_writer.h"
#include "executor/window/sessions.h"

namespace weir {
namespace {

/// Session windows. Each key has a sorted list of intervals and one timer. The aggregates of its first session lie in
/// its own entry, and each later one has an entry for them. A row is judged by its own watermark, so it cannot matter
/// when the timers run.
class SessionAggregate final : public KeyedOperator {
 public:
  SessionAggregate(const Aggregation& aggregation, StateShard& state)
      : aggregation_(aggregation),
        plan_(aggregation.plan),
        key_layout_(key_layout(aggregation)),
        intervals_(key_layout_.add_blob()),
        key_state_(key_layout_.add_field<KeyState>()),
        keys_(state.declare(key_layout_)),
        groups_(state.declare(aggregation.group_layout(sizeof(Serial)))),
        writer_(aggregation, state) {}

  [[gnu::flatten]] void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row first = begin; first < end; first += StateTable::preloaded_keys) {
      const Row last = std::min<Row>(end, first + StateTable::preloaded_keys);
      const auto guesses = keys_.guess_keys(last - first, [&](size_t i) { return input.rows[first + i].hash; });
      preload_later_sessions({guesses.data(), last - first});
      for (Row i = first; i < last; ++i) {
        if (!extend_only_session(input, i, guesses[i - first])) add_row(input, i);
      }
    }
    apply_updates(input);
    if (!aggregation_.plan.reports_late_rows) late_.clear();
    report_late(aggregation_.late, input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    watermark_ = time.watermark;
    while (review_some(time, out)) {
      keys_.relieve();
      groups_.relieve();
    }
    writer_.finish(out);
  }

  void resume(Frontier time) override { watermark_ = time.watermark; }

  Instant next_close() const override {
    // Reading all keys from disk would take too long, and no session closes before the first timer.
    if (keys_.is_partial()) return keys_.next_due();
    Instant next = end_of_time;
    keys_.for_each([&](EntryId key) {
      for (const Session& session : sessions_of(key))
        next = session.end < watermark_ ? next : std::min(next, session.end);
    });
    return next;
  }

  Instant next_due() const override { return keys_.next_due(); }

  bool has_session_from(Instant start) override {
    bool found = false;
    keys_.scan([&](std::span<const EntryId> keys) {
      found = found || std::ranges::any_of(keys, [&](EntryId key) { return sessions_of(key)[0].start <= start; });
    });
    return found;
  }

 private:
  /// Tells apart the sessions of one key that are alive at once, whatever happens to their bounds.
  using Serial = uint32_t;

  struct Session {
    Instant start;
    Instant end;
    Serial serial;
    /// Where its aggregates were last found. Only a hint.
    EntryId group;
    /// `final` while no row is shown for these bounds.
    RowState shown;
    bool changed;
    /// Whether it grew out of a closed session, whose row it replaces at once.
    bool replaces_closed;
  };

  struct KeyState {
    Serial next_serial;
    bool touched;
  };

  static StateLayout key_layout(const Aggregation& aggregation) {
    StateLayout layout = aggregation.group_layout();
    layout.timed = true;
    layout.last_blob_room = sizeof(Session);
    return layout;
  }

  /// A key's entry has room for one session. A longer list, and the aggregates of the later ones, lie elsewhere.
  void preload_later_sessions(std::span<const EntryId> keys) {
    if (keys_.size() == 0 || groups_.size() <= StateTable::preloaded_keys) return;
    long_lists_.resize(std::max(long_lists_.size(), keys.size()));
    size_t count = 0;
    for (const EntryId key : keys) {
      const std::span<const Session> sessions = sessions_of(key == no_entry ? 0 : key);
      long_lists_[count] = sessions.data() + sessions.size();
      count += static_cast<size_t>(key != no_entry && sessions.size() > 1);
    }
    for (const Session* const end : std::span(long_lists_).first(count)) groups_.preload(end[-1].group);
  }

  std::span<const Session> sessions_of(EntryId key) const {
    const std::string_view bytes = keys_.blob(key, intervals_);
    return {reinterpret_cast<const Session*>(bytes.data()), bytes.size() / sizeof(Session)};
  }

  std::span<Session> edit_sessions(EntryId key) {
    const std::span<char> bytes = keys_.edit_blob(key, intervals_);
    return {reinterpret_cast<Session*>(bytes.data()), bytes.size() / sizeof(Session)};
  }

  std::span<Session> edit_sessions(EntryId key, size_t count) {
    return {reinterpret_cast<Session*>(keys_.resize_blob(key, intervals_, count * sizeof(Session)).data()), count};
  }

  void remove_sessions(EntryId key, std::span<Session> sessions, size_t first, size_t last) {
    if (first == last) return;
    std::ranges::copy(sessions.subspan(last), sessions.subspan(first).begin());
    edit_sessions(key, sessions.size() - (last - first));
  }

  std::string_view group_key(std::string_view key, Serial serial) {
    if (key_buffer_.size() < key.size() + sizeof serial) key_buffer_.resize(key.size() + sizeof serial);
    copy_bytes(key_buffer_.data(), key);
    store(key_buffer_.data() + key.size(), serial);
    return {key_buffer_.data(), key.size() + sizeof serial};
  }

  StateRef group_of(EntryId key, Session& session) {
    if (session.serial == 0) return {&keys_, key};
    const std::string_view wanted = group_key(keys_.key(key), session.serial);
    if (!groups_.holds(session.group, wanted)) session.group = groups_.insert(wanted).entry;
    return {&groups_, session.group};
  }

  void note_touch(EntryId key) {
    const KeyState state = keys_.get(key, key_state_);
    if (state.touched) return;
    keys_.set(key, key_state_, {state.next_serial, true});
    touched_.push_back(key);
  }

  void apply_updates(const KeyedBatch& input) {
    aggregation_.accumulators.add(input.inputs, updates_);
    updates_.clear();
  }

  /// The quick way for the usual row, whose key has one session, which the row joins. Returns false for any other.
  bool extend_only_session(const KeyedBatch& input, Row index, EntryId key) {
    const KeyedRow& row = input.rows[index];
    if (plan_.retracts || plan_.merges_streams || !keys_.holds(key, input.key(row))) return false;
    const std::span<Session> sessions = edit_sessions(key);
    if (sessions.size() != 1) return false;
    Session& only = sessions[0];
    if (only.end < std::max(row.time, row.watermark) || only.start > row.time + plan_.window.size) return false;
    only.start = std::min(only.start, row.time);
    only.end = std::max(only.end, row.time + plan_.window.size);
    add_update(updates_, group_of(key, only), index);
    return true;
  }

  void add_row(const KeyedBatch& input, Row index) {
    const KeyedRow& row = input.rows[index];
    const Instant seal = delayed(row.watermark, plan_.lateness);
    // Whether such a row still finds a session to join would depend on how its stream and the others were interleaved.
    if (plan_.merges_streams && row.time < seal) return late_.push_back(index);
    const auto [key, is_new] = keys_.insert(input.key(row), row.hash);
    const auto [first, last] = touched_sessions(sessions_of(key), row.time, plan_.window.size, seal);
    if (first == last && row.time + plan_.window.size < seal) {
      if (is_new) keys_.erase(key);
      late_.push_back(index);
      return;
    }
    Session& session = first == last ? open_session(key, first, row.time) : join_sessions(input, row, key, first, last);
    session.changed = true;
    add_update(updates_, group_of(key, session), index);
    if (plan_.retracts) note_touch(key);
  }

  Session& open_session(EntryId key, size_t place, Instant time) {
    KeyState state = keys_.get(key, key_state_);
    const std::span<Session> sessions = edit_sessions(key, sessions_of(key).size() + 1);
    std::shift_right(sessions.subspan(place).begin(), sessions.end(), 1);
    sessions[place] = {time, time + plan_.window.size, state.next_serial, no_entry, RowState::final, false, false};
    state.next_serial = state.next_serial % UINT32_MAX + 1;
    keys_.set(key, key_state_, state);
    // Growing a session leaves the timer early, and `review` sets it again.
    keys_.schedule(key, passing(sessions[place].end, plan_.retracts ? Duration{} : plan_.lateness));
    return sessions[place];
  }

  Session& join_sessions(const KeyedBatch& input, const KeyedRow& row, EntryId key, size_t first, size_t last) {
    const std::span<Session> sessions = edit_sessions(key);
    Session& joined = sessions[first];
    const Window bounds{std::min(joined.start, row.time),
                        std::max(sessions[last - 1].end, row.time + plan_.window.size)};
    if (bounds == Window{joined.start, joined.end}) return joined;
    const std::span<Session> parts = sessions.subspan(first, last - first);
    joined.replaces_closed = reopens(parts, row.watermark, watermark_, plan_.merges_streams);
    for (Session& part : parts) {
      if (part.shown != RowState::final) writer_.hide(input.key(row), GroupWriter::label_of({part.start, part.end}));
      if (&part == &joined) continue;
      apply_updates(input);
      const Merge merge{group_of(key, part), group_of(key, joined)};
      aggregation_.accumulators.merge({&merge, 1});
      if (part.serial != 0) groups_.erase(part.group);
    }
    joined.start = bounds.start;
    joined.end = bounds.end;
    joined.shown = RowState::final;
    if (last == first + 1) return joined;
    remove_sessions(key, sessions, first + 1, last);
    return edit_sessions(key)[first];
  }

  /// Reviews the keys that rows have touched and some that are due. Returns whether more may be due.
  [[gnu::flatten]] bool review_some(Frontier time, Output& out) {
    const std::vector<EntryId> due = keys_.take_due(time.watermark);
    preload_later_sessions(due);
    for (const EntryId key : due) note_touch(key);
    for (const EntryId key : touched_) review(key, time);
    writer_.flush(out);
    for (const EntryId key : std::exchange(outliving_, {})) move_home(key);
    groups_.erase(forgotten_);
    std::erase_if(touched_, [this](EntryId key) { return !sessions_of(key).empty(); });
    keys_.erase(touched_);
    touched_.clear();
    forgotten_.clear();
    return !due.empty();
  }

  /// Shows what has changed, closed or become final for one key, and sets its timer.
  void review(EntryId key, Frontier time) {
    keys_.set(key, key_state_, {keys_.get(key, key_state_).next_serial, false});
    const std::span<Session> sessions = edit_sessions(key);
    size_t forgotten = 0;
    Instant due = end_of_time;
    for (Session& session : sessions) {
      const RowState state = session.end < time.seal        ? RowState::final
                             : session.end < time.watermark ? RowState::closed
                                                            : RowState::open;
      const bool visible =
          plan_.retracts && (state == RowState::closed || plan_.emit == EmitMode::changes || session.replaces_closed);
      if (state == RowState::final || (visible && (session.changed || session.shown != state))) {
        writer_.show(keys_.key(key), GroupWriter::label_of({session.start, session.end}), group_of(key, session),
                     state);
        session.shown = state;
        session.changed = false;
      }
      if (state == RowState::final) {
        if (session.serial != 0) forgotten_.push_back(session.group);
        ++forgotten;
        continue;
      }
      due =
          std::min(due, passing(session.end, plan_.retracts && state == RowState::open ? Duration{} : plan_.lateness));
      if (!plan_.retracts) break;
    }
    if (forgotten < sessions.size()) keys_.schedule(key, due);
    remove_sessions(key, sessions, 0, forgotten);
    if (forgotten > 0 && forgotten + 1 == sessions.size()) outliving_.push_back(key);
  }

  /// Moves the aggregates of a key's last session into the key's own entry, where its rows find them sooner.
  void move_home(EntryId key) {
    const StateLayout& layout = aggregation_.accumulators.layout();
    Session& session = edit_sessions(key)[0];
    if (session.serial == 0 || layout.blobs > 0 || layout.member_sets > 0) return;
    const EntryId group = group_of(key, session).entry;
    keys_.copy_fields(key, groups_, group, layout.field_bytes);
    session.serial = 0;
    forgotten_.push_back(group);
  }

  const Aggregation& aggregation_;
  const Aggregate& plan_;
  StateLayout key_layout_;
  BlobSlot intervals_;
  FieldSlot<KeyState> key_state_;
  StateTable& keys_;
  StateTable& groups_;
  GroupWriter writer_;
  Instant watermark_ = start_of_time;

  // Scratch space, empty between epochs.
  std::vector<Update> updates_;
  std::vector<EntryId> touched_;
  std::vector<EntryId> forgotten_;
  /// The keys whose earlier sessions have just been forgotten, and that have one left.
  std::vector<EntryId> outliving_;
  std::vector<const Session*> long_lists_;
  std::vector<Row> late_;
  std::string key_buffer_;
};

}  // namespace

std::unique_ptr<KeyedOperator> make_session_aggregate(const Aggregation& aggregation, StateShard& state) {
  return std::make_unique<SessionAggregate>(aggregation, state);
}

}  // namespace weir

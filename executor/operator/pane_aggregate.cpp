#include "executor/operator/group_writer.h"
#include "executor/operator/sliding_merge.h"
#include "executor/operator/spilled_panes.h"
#include "executor/operator/stored_rows.h"
#include "executor/operator/window_corrections.h"

namespace weir {
namespace {

/// Tumbling, sliding, cumulative and global windows. A row updates one pane, and a window merges its panes when it is
/// shown. A row that missed some of its windows must not reach them, so they are emitted before it is added.
class PaneAggregate final : public KeyedOperator {
 public:
  PaneAggregate(const Aggregation& aggregation, StateShard& state)
      : aggregation_(aggregation),
        plan_(aggregation.plan),
        grid_(plan_.window),
        layout_(aggregation.group_layout()),
        row_count_(plan_.input_retracts ? layout_.add_field<int64_t>() : FieldSlot<int64_t>{}),
        is_touched_(plan_.retracts || plan_.input_retracts ? layout_.add_field<uint8_t>() : FieldSlot<uint8_t>{}),
        state_(state),
        groups_(state.declare_paned(layout_)),
        writer_(aggregation, state),
        corrections_(aggregation, grid_, groups_, writer_, {row_count_, is_touched_}),
        merged_(layout_) {
    if (aggregation.spills_panes) spilled_.emplace(aggregation.accumulators, layout_, state);
    if (has_one_row()) {
      StateTable& table = groups_.open({});
      note_touch({}, {&table, table.insert("").entry});
    }
  }

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    if (plan_.merges_streams) {
      for (Row i = begin; i < end; ++i) add_by_own_watermark(input, i);
      begin = end;
    }
    for (Row i = begin; i < end;) {
      if (const Instant watermark = input.rows[i].watermark; watermark >= next_forgetting_) {
        apply_updates(input);
        finish_windows(delayed(watermark, plan_.lateness), out);
      }
      if (plan_.assigned || plan_.input_retracts) {
        add_one(input, begin, i++, end);
      } else {
        i = add_some(input, i, end);
      }
    }
    apply_updates(input);
    if (!aggregation_.plan.reports_late_rows) late_.clear();
    report_late(aggregation_.late, input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    const WindowNumber first_open = std::max(first_open_, grid_.first_ending_after(time.watermark));
    finish_windows(time.seal, out);
    const bool holds = out.terms.may_hold_back && plan_.retracts && !corrections_.reaches_before(first_open);
    holds ? corrections_.set_aside(first_kept_) : correct(out);
    if (plan_.retracts) show_windows(first_open_, first_open, RowState::closed, out);
    first_open_ = std::max(first_open_, first_open);
    writer_.finish(out);
    if (spilled_) spill_if_short_of_memory();
  }

  void resume(Frontier time) override {
    if (spilled_) {
      for (const auto& pages : spilled_->panes()) groups_.open(pages.first);
    }
    check_panes();
    first_open_ = grid_.first_ending_after(time.watermark);
    forget_before(grid_.first_ending_after(time.seal));
    corrections_.resume();
  }

  bool holds_back() const override { return !corrections_.is_empty(); }

  void forget(std::string_view key) override {
    erase_key(groups_.open({}), key);
    writer_.forget(key);
  }

  Instant next_close() const override { return end_of(next_with_rows(first_open_)); }

  Instant next_due() const override {
    const Instant end = end_of(next_with_rows(first_kept_));
    return std::min(next_close(), end == end_of_time || plan_.lateness == forever ? end_of_time : end + plan_.lateness);
  }

 private:
  /// Where the rows of a slice go. With no table they are late, or fall between windows.
  struct Place {
    Slice slice;
    StateTable* table = nullptr;
    bool is_late = false;
  };

  using Panes = std::vector<std::pair<Pane, StateTable*>>;

  static constexpr WindowNumber no_window = INT64_MAX;

  bool has_one_row() const { return plan_.window.kind == WindowKind::global && plan_.keys.empty(); }
  /// If so, a later pane can start at an earlier window.
  bool has_cut_panes() const { return (plan_.merges_streams && !grid_.is_tumbling()) || corrections_.splits_panes(); }
  Instant end_of(WindowNumber number) const { return number == no_window ? end_of_time : grid_.bounds(number).end; }

  [[gnu::noinline]] Place open(const Slice& slice) {
    if (slice.first > slice.last) return {slice};
    if (slice.last < first_kept_) return {slice, nullptr, true};
    has_spoilt_sliding_ = has_spoilt_sliding_ || slice.first < first_kept_;
    return {slice, &groups_.open({slice.last, slice.first})};
  }

  /// Rows that are nearly in order alternate between two slices, so two are remembered.
  const Place& place_of(Instant time) {
    const Place& likely = recent_[static_cast<size_t>(recent_[1].slice.contains(time))];
    if (likely.slice.contains(time)) return likely;
    recent_[1] = recent_[0];
    return recent_[0] = open(grid_.slice_at(time));
  }

  Slice assigned_slice(const KeyedBatch& input, const KeyedRow& row) const {
    const auto bound = [&](size_t leaf) {
      return instant_at(input.source.columns[leaf]->values<int64_t>()[row.source]);
    };
    const auto [start, end] = plan_.assigned.value_or(std::pair<size_t, size_t>{});
    const WindowNumber number = grid_.number_of({bound(start), bound(end)});
    return {number, number};
  }

  /// The row comes once for each of its windows, and is late if the last of them is forgotten.
  const Place& assigned_place(const KeyedBatch& input, const KeyedRow& row) {
    recent_[0] = open(assigned_slice(input, row));
    recent_[0].is_late = recent_[0].is_late && recent_[0].slice.last == grid_.slice_at(row.time).last;
    return recent_[0];
  }

  /// Adds rows up to `end`, or to the first that forgets a window, and returns the next. It makes several passes, so
  /// that the cache misses of different rows overlap.
  [[gnu::flatten]] Row add_some(const KeyedBatch& input, Row begin, Row end) {
    struct Placed {
      StateTable* table;
      Row first;
      Row last;
      uint32_t hash;
      EntryId guessed;
    };
    std::array<Placed, StateTable::preloaded_keys> room;
    const KeyedRow* const rows = input.rows.data();
    const Instant next_forgetting = next_forgetting_;
    size_t count = 0;
    Row next = begin;
    do {
      const KeyedRow& row = rows[next];
      const Place& place = place_of(row.time);
      if (place.table != nullptr) {
        const Row first = next;
        // One task has all rows of a hot key, so those that follow each other share a lookup.
        while (next + 1 < end && rows[next + 1].key_offset == row.key_offset &&
               place.slice.contains(rows[next + 1].time) && rows[next + 1].watermark < next_forgetting)
          ++next;
        room[count++] = {place.table, first, next, row.hash, no_entry};
      } else if (place.is_late) {
        late_.push_back(next);
      }
    } while (++next < end && count < room.size() && rows[next].watermark < next_forgetting);

    const std::span<Placed> placed(room.data(), count);
    for (const Placed& each : placed) each.table->preload_index(each.hash);
    for (Placed& each : placed) each.guessed = each.table->guess(each.hash);
    for (const Placed& each : placed) each.table->preload(each.guessed);
    for (const auto& [table, first, last, hash, guessed] : placed) {
      const StateRef group{table, table->insert(input.key(rows[first]), hash, guessed).entry};
      for (Row index = first; index <= last; ++index) add_update(updates_, group, index);
      if (plan_.retracts) note_touch(pane_of(rows[first].time), group);
    }
    return next;
  }

  Pane pane_of(Instant time) {
    const Slice& slice = place_of(time).slice;
    return {slice.last, slice.first};
  }

  /// For input that can retract, or whose windows were assigned by an earlier step.
  void add_one(const KeyedBatch& input, Row begin, Row index, Row end) {
    const KeyedRow& row = input.rows[index];
    const Place& place = plan_.assigned ? assigned_place(input, row) : place_of(row.time);
    if (place.is_late) late_.push_back(index);
    if (place.table == nullptr) return;
    preload_ahead(*place.table, input, begin, index, end);
    add_to({place.slice.last, place.slice.first}, *place.table, input, index);
  }

  void add_to(Pane pane, StateTable& table, const KeyedBatch& input, Row index) {
    const KeyedRow& row = input.rows[index];
    const StateRef group{&table, table.insert(input.key(row), row.hash).entry};
    add_update(updates_, group, index, input.sign(row));
    if (plan_.input_retracts) group.set(row_count_, group.get(row_count_) + input.sign(row));
    note_touch(pane, group);
  }

  /// The row's stream may be ahead of the others, so it misses windows that are still open. They are cut from its pane.
  void add_by_own_watermark(const KeyedBatch& input, Row index) {
    const KeyedRow& row = input.rows[index];
    const Slice own = grid_.slice_at(row.time);
    Slice slice = plan_.assigned ? assigned_slice(input, row) : own;
    if (slice.first > slice.last) return;
    slice.first =
        std::max({slice.first, first_kept_, grid_.first_ending_after(delayed(row.watermark, plan_.lateness))});
    if (slice.first > slice.last) {
      if (slice.last == own.last) late_.push_back(index);
      return;
    }
    add_to({slice.last, slice.first}, groups_.open({slice.last, slice.first}), input, index);
  }

  /// Remembers a group whose shown rows may now be wrong, or that may now be empty.
  void note_touch(Pane pane, StateRef group) {
    if (plan_.input_retracts || (plan_.retracts && pane.first < first_hidden())) corrections_.note(pane, group);
  }

  /// The windows from this one on show no rows yet.
  WindowNumber first_hidden() const {
    return !plan_.retracts ? INT64_MIN : plan_.emit == EmitMode::changes ? no_window : first_open_;
  }

  void apply_updates(const KeyedBatch& input) {
    aggregation_.accumulators.add(input.inputs, updates_);
    updates_.clear();
  }

  void spill_if_short_of_memory() {
    if (!state_.should_spill(SIZE_MAX)) return;
    size_t bytes = 0;
    for (const auto& [pane, table] : groups_.panes) bytes += table.bytes();
    if (!state_.should_spill(bytes)) return;
    sliding_.reset();
    for (auto& [pane, table] : groups_.panes) spilled_->spill(pane, table);
  }

  WindowNumber next_with_rows(WindowNumber from) const {
    WindowNumber first = no_window;
    for (auto pane = groups_.panes.lower_bound({from, INT64_MIN}); pane != groups_.panes.end(); ++pane) {
      first = std::min(first, pane->first.first);
      if (!has_cut_panes() || first <= from) break;
    }
    return std::max(from, first);
  }

  /// A stored pane that claimed to be in billions of windows would take for ever to show. The bound leaves ample room
  /// for changes of the clocks.
  void check_panes() const {
    const WindowSpec& spec = plan_.window;
    const Int128 most_windows =
        spec.slide > Duration{} ? 2 * Int128{spec.size / spec.slide} + std::chrono::days{1} / spec.slide + 2 : 100'000;
    for (const auto& [pane, table] : groups_.panes) {
      if (Int128{std::max(pane.first, pane.last)} - std::min(pane.first, pane.last) > most_windows)
        throw DamagedRecord();
    }
  }

  Panes panes_of(WindowNumber number) {
    Panes panes;
    for (auto pane = groups_.panes.lower_bound({number, INT64_MIN});
         pane != groups_.panes.end() && (pane->first.first <= number || has_cut_panes()); ++pane) {
      if (pane->first.first <= number) panes.emplace_back(pane->first, &pane->second);
    }
    return panes;
  }

  /// Shows the windows that the seal makes final, and forgets them. The others can wait for the end of the epoch.
  void finish_windows(Instant seal, Output& out) {
    const WindowNumber first_kept = grid_.first_ending_after(seal);
    if (first_kept <= first_kept_) return;
    // A window about to be shown in full needs no correction first, unless rows can vanish from it.
    if (plan_.input_retracts && corrections_.reaches_before(first_kept)) correct(out);
    corrections_.set_aside(first_kept);
    show_windows(first_kept_, first_kept, RowState::final, out);
    first_open_ = std::max(first_open_, first_kept);
    forget_before(first_kept);
  }

  void correct(Output& out) {
    corrections_.correct({first_kept_, first_open_, first_hidden()}, out);
    recent_ = {};
  }

  void forget_before(WindowNumber first_kept) {
    if (first_kept == first_kept_) return;
    first_kept_ = first_kept;
    groups_.panes.erase(groups_.panes.begin(), groups_.panes.lower_bound({first_kept_, INT64_MIN}));
    if (spilled_) spilled_->forget_before({first_kept_, INT64_MIN});
    recent_ = {};
    if (groups_.panes.empty()) sliding_.reset();
    const Instant end = end_of(first_kept_);
    next_forgetting_ = end == end_of_time ? end : end + plan_.lateness;
  }

  void show_windows(WindowNumber from, WindowNumber until, RowState state, Output& out) {
    if (from >= until) return;
    for (WindowNumber number = next_with_rows(from); number < until; number = next_with_rows(number + 1)) {
      if (grid_.repeats_previous(number)) continue;
      const Panes panes = panes_of(number);
      const GroupWriter::Label label = corrections_.label_of(number);
      const auto show_all = [&](StateTable& groups) {
        groups.scan([&](std::span<const EntryId> entries) {
          for (const EntryId entry : entries) writer_.show(groups.key(entry), label, {&groups, entry}, state);
          writer_.flush(out);
        });
      };
      if (spilled_ && spilled_->has_any_of(panes)) {
        spilled_->merge(panes, show_all);
      } else if (state == RowState::final && slides(panes)) {
        sliding_->merge(panes, [&](auto rows) {
          for (const auto& [key, total] : rows) writer_.show(key, label, total, state);
          writer_.flush(out);
        });
      } else {
        show_all(panes.size() == 1 ? *panes[0].second : merge_all(panes));
        merged_.clear();
      }
    }
  }

  /// Whether to merge the next window from the one before. While rows keep coming for old panes, that would only add
  /// work, and distinct values would be held once for each pane.
  bool slides(const Panes& panes) {
    constexpr size_t least_panes = 4;
    if (std::exchange(has_spoilt_sliding_, false) || panes.size() < least_panes || plan_.input_retracts ||
        has_cut_panes() || layout_.member_sets > 0 || !state_.has_room_to_spare()) {
      sliding_.reset();
    } else if (!sliding_) {
      sliding_ = std::make_unique<SlidingMerge>(aggregation_.accumulators, layout_);
    }
    return sliding_ != nullptr;
  }

  StateTable& merge_all(const Panes& panes) {
    std::vector<Merge> merges;
    for (const auto& numbered : panes) {
      StateTable* const pane = numbered.second;
      pane->scan([&](std::span<const EntryId> entries) {
        merges.clear();
        const std::vector<EntryId> totals = merged_.insert_keys_of(*pane, entries);
        for (size_t i = 0; i < entries.size(); ++i) add_merge(merges, {pane, entries[i]}, {&merged_, totals[i]});
        aggregation_.accumulators.merge(merges);
      });
    }
    return merged_;
  }

  const Aggregation& aggregation_;
  const Aggregate& plan_;
  WindowGrid grid_;
  StateLayout layout_;
  FieldSlot<int64_t> row_count_;
  FieldSlot<uint8_t> is_touched_;
  const StateShard& state_;
  PanedTable& groups_;
  GroupWriter writer_;
  WindowCorrections corrections_;
  std::optional<SpilledPanes> spilled_;

  WindowNumber first_open_ = INT64_MIN;
  WindowNumber first_kept_ = INT64_MIN;
  /// The watermark that forgets `first_kept_`. At first, any real one will do.
  Instant next_forgetting_ = plan_.lateness == forever ? end_of_time : start_of_time + Duration{1};

  /// Null unless the last final window was merged by it.
  std::unique_ptr<SlidingMerge> sliding_;
  /// Whether a row has come since then for a pane that was in it.
  bool has_spoilt_sliding_ = false;
  /// Emptied whenever panes are forgotten, since it points at them.
  std::array<Place, 2> recent_;

  // Scratch space, empty between epochs.
  StateTable merged_;
  std::vector<Update> updates_;
  std::vector<Row> late_;
};

}  // namespace

std::unique_ptr<KeyedOperator> make_pane_aggregate(const Aggregation& aggregation, StateShard& state) {
  return std::make_unique<PaneAggregate>(aggregation, state);
}

}  // namespace weir

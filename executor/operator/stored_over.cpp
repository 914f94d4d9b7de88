#include "executor/expression/packing.h"
#include "executor/operator/net_changes.h"
#include "executor/operator/over_segment.h"
#include "executor/operator/stored_rows.h"
#include "executor/state/sorted_maps.h"

namespace weir {
namespace {

/// Copies of consecutive rows of one key.
struct LoadedRows {
  std::vector<std::string_view> records;
  /// What each row shows, and then its ranks if the step has any. Empty for a row that is not shown yet.
  std::vector<std::string_view> shown;
  /// Whether they include the key's first row, and its last.
  bool has_first = true;
  bool has_last = true;
  /// The rows from `changes_start` to `changes_end` lie among those that have just come or gone.
  size_t changes_start = 0;
  size_t changes_end = 0;
  StringArena text;
  Reservation room;
};

/// Each key has its rows in order, each with the results that it shows. After a change it reads the rows around that,
/// and more until it has all whose results can differ. It gives only those that do.
class StoredOverOperator final : public KeyedOperator {
 public:
  StoredOverOperator(const StoredOverLayout& shared, const StepPlace& place, StateShard& state, bool moves_rows)
      : shared_(shared),
        plan_(shared.plan),
        moves_rows_(moves_rows),
        batch_rows_(place.batch_rows),
        budget_(state.budget()),
        layout_(key_layout()),
        row_count_(layout_.add_field<int64_t>()),
        keys_(state.declare(layout_)),
        rows_(state, layout_.key_bytes),
        scratch_(shared.accumulators.layout()),
        writer_(plan_.input, place.input_leaves(), place.batch_rows, shared.results) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& /*out*/) override { changes_.add(input, begin, end); }

  void advance(Frontier time, Output& out) override {
    const std::vector<NetChange> all = changes_.take();
    for (std::span<const NetChange> rest = all; !rest.empty();) {
      const std::span<const NetChange> changes = take_first_key(rest);
      if (store(changes, out) && plan_.retracts) refresh(changes, out);
      keys_.relieve();
    }
    visit_due(keys_, layout_.timed, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) finish(std::string(keys_.key(entry)), out);
      keys_.erase(entries);
    });
    give_rows(out);
  }

  Instant next_due() const override { return layout_.timed ? keys_.next_due() : end_of_time; }

 private:
  static constexpr size_t all_rows_of_key = SIZE_MAX / 8;

  StateLayout key_layout() const {
    StateLayout layout = shared_.keeps_totals ? shared_.accumulators.layout() : StateLayout{};
    layout.key_bytes = layout_keyed_by(plan_.input).key_bytes;
    layout.timed = plan_.input.expiry.has_value();
    return layout;
  }

  /// Returns whether the key has rows left.
  bool store(std::span<const NetChange> changes, Output& out) {
    std::vector<std::string_view> records(changes.size());
    std::ranges::transform(changes, records.begin(), &NetChange::record);
    rows_.update(changes[0].key, records, [&](size_t i, std::optional<std::string_view> shown) {
      if (changes[i].count != (shown ? -1 : 1))
        throw std::logic_error("the rows of an OVER are not told apart by their key");
      if (shown && !shown->empty()) show(records[i], *shown, RowState::retracted, out);
      return shown ? std::nullopt : std::optional<std::string_view>{""};
    });

    const StateRef totals{&keys_, keys_.insert(changes[0].key).entry};
    const std::vector<ColumnPtr> columns = shared_.keeps_totals ? shared_.decode(records) : std::vector<ColumnPtr>{};
    for (size_t i = 0; i < changes.size(); ++i) {
      totals.set(row_count_, totals.get(row_count_) + changes[i].count);
      if (shared_.keeps_totals) shared_.accumulate(columns, i, i + 1, totals, static_cast<int32_t>(changes[i].count));
    }
    if (layout_.timed) keys_.schedule(totals.entry, changes[0].time + plan_.input.expiry.value().kept_for);
    if (totals.get(row_count_) > 0) return true;
    keys_.erase(totals.entry);
    return false;
  }

  /// The rows from the record `first` to the record `last`, and up to so many before and after them.
  LoadedRows load(std::string_view key, std::string_view first, std::string_view last, size_t before, size_t after) {
    LoadedRows loaded;
    loaded.room = Reservation(budget_);
    size_t bytes = 0;
    const auto keep = [&](std::string_view record, std::string_view shown) {
      // They are held as they are stored, as columns, and as results.
      bytes += 2 * (record.size() + shown.size()) + 200;
      constexpr size_t step_bytes = size_t{1} << 20U;
      if (bytes > loaded.room.bytes() + step_bytes && !loaded.room.try_resize(bytes))
        throw budget_->exceeded("the rows of one partition of an OVER");
      loaded.records.push_back(loaded.text.copy(record));
      loaded.shown.push_back(loaded.text.copy(shown));
      return true;
    };
    loaded.has_first = rows_.descend(key, first, [&](std::string_view record, std::string_view shown) {
      return loaded.records.size() < before && keep(record, shown);
    });
    std::ranges::reverse(loaded.records);
    std::ranges::reverse(loaded.shown);
    loaded.changes_start = loaded.changes_end = loaded.records.size();
    loaded.has_last = rows_.ascend(key, first, [&](std::string_view record, std::string_view shown) {
      if (record <= last) return keep(record, shown) && ++loaded.changes_end > 0;
      return loaded.records.size() - loaded.changes_end < after && keep(record, shown);
    });
    return loaded;
  }

  std::string_view results_in(std::string_view shown) const {
    return shown.substr(0, shown.size() - (shared_.has_ranks ? std::min(shown.size(), sizeof(Ranks)) : 0));
  }

  Ranks ranks_in(std::string_view shown) const {
    return ByteReader(shown.substr(results_in(shown).size())).fixed<Ranks>();
  }

  void refresh(std::span<const NetChange> changes, Output& out) {
    constexpr size_t first_margin = 4;
    size_t before = shared_.needs_all_rows ? all_rows_of_key : first_margin;
    bool alters_all_later = shared_.needs_all_rows || shared_.keeps_totals;
    for (size_t after = first_margin;;) {
      const LoadedRows loaded = load(changes[0].key, changes.front().record, changes.back().record, before,
                                     alters_all_later ? all_rows_of_key : after);
      const size_t size = loaded.records.size();
      const OverSegment segment(shared_, loaded.records,
                                shared_.has_ranks && !loaded.has_first ? ranks_in(loaded.shown[0]) : Ranks{});
      // A row can differ if it depends on a row that is among the changes or next to them.
      size_t first = 0;
      while (!shared_.needs_all_rows && first + 1 < size && segment.reach(first).last + 1 < loaded.changes_start)
        ++first;
      size_t last = size - 1;
      while (!alters_all_later && last > first && segment.reach(last).first > loaded.changes_end) --last;

      if (!loaded.has_first && segment.reach(first).first == 0) {
        before *= 4;
      } else if (!loaded.has_last && segment.reach(last).last == size - 1) {
        after *= 4;
      } else if (shared_.has_ranks && last + 1 < size && segment.ranks(last) != ranks_in(loaded.shown[last])) {
        alters_all_later = true;
      } else {
        return show_differences(changes[0].key, loaded, segment, first, last + 1, out);
      }
    }
  }

  std::vector<std::string> results_of(const OverSegment& segment, size_t first, size_t end, Output& out) {
    const EntryId entry = scratch_.insert("").entry;
    std::vector<std::string> results = segment.results(first, end, {&scratch_, entry}, out);
    scratch_.erase(entry);
    return results;
  }

  void show_differences(std::string_view key, const LoadedRows& loaded, const OverSegment& segment, size_t first,
                        size_t end, Output& out) {
    std::vector<std::string> results = shared_.keeps_totals
                                           ? segment.results(first, end, {&keys_, keys_.find_existing(key)}, out)
                                           : results_of(segment, first, end, out);
    std::vector<std::string_view> records;
    std::vector<std::string_view> shown;
    for (size_t row = first; row < end; ++row) {
      std::string& now = results[row - first];
      if (shared_.has_ranks) append_bytes(now, segment.ranks(row));
      const std::string_view old = loaded.shown[row];
      if (now == old) continue;
      records.push_back(loaded.records[row]);
      shown.emplace_back(now);
      if (!old.empty() && results_in(old) == results_in(now)) continue;
      if (!old.empty()) show(loaded.records[row], old, RowState::retracted, out);
      show(loaded.records[row], now, RowState::open, out);
    }
    rows_.update(key, records, [&shown](size_t i, std::optional<std::string_view>) { return shown[i]; });
  }

  void finish(std::string_view key, Output& out) {
    if (plan_.retracts) {
      rows_.ascend(key, "", [&](std::string_view record, std::string_view shown) {
        for (const RowState state : {RowState::retracted, RowState::final}) show(record, shown, state, out);
        return true;
      });
    } else {
      const LoadedRows loaded = load(key, "", "", 0, all_rows_of_key);
      const std::vector<std::string> results = results_of({shared_, loaded.records, {}}, 0, loaded.records.size(), out);
      for (size_t row = 0; row < results.size(); ++row) show(loaded.records[row], results[row], RowState::final, out);
    }
    rows_.erase_all(key);
  }

  /// `results` may go on with anything.
  void show(std::string_view record, std::string_view results, RowState state, Output& out) {
    std::string_view values = values_of_record(record);
    const Row row = writer_.add(take_value<std::string_view>(values).value_or(""), state);
    decode_row(results, writer_.further(), row);
    if (++shown_ % batch_rows_ == 0) moves_rows_ ? out.yield() : give_rows(out);
  }

  void give_rows(Output& out) { out.give(retractions_first(writer_.take())); }

  const StoredOverLayout& shared_;
  const StoredOver& plan_;
  bool moves_rows_;
  size_t batch_rows_;
  std::shared_ptr<MemoryBudget> budget_;
  StateLayout layout_;
  FieldSlot<int64_t> row_count_;
  StateTable& keys_;
  SortedMaps rows_;
  size_t shown_ = 0;
  // Scratch space, empty between epochs.
  StateTable scratch_;
  StoredRowWriter writer_;
  NetChanges changes_;
};

}  // namespace

KeyedStep make_keyed_step(const StoredOver& over, const StepPlace& place) {
  const auto shared = std::make_shared<const StoredOverLayout>(over, place.input_leaves());
  const bool moves_rows = over.input.retracts && !over.input.keys.empty();
  KeyedStep step{{},
                 [shared, place, moves_rows](StateShard& state) {
                   return std::make_unique<StoredOverOperator>(*shared, place, state, moves_rows);
                 },
                 [](std::span<const Frontier> inputs) { return expiry_frontier(inputs, {}); },
                 [&over](std::span<const Frontier> inputs) { return frontier_after_expiry(inputs, {}, over.retracts); },
                 TimeBasis::event,
                 moves_rows};
  step.exchanges.push_back(exchange_for(over.input, {{shared->record}}, false));
  return step;
}

}  // namespace weir

#include "executor/operator/window_corrections.h"

namespace weir {

WindowCorrections::WindowCorrections(const Aggregation& aggregation, const WindowGrid& grid, PanedTable& groups,
                                     GroupWriter& writer, Fields fields)
    : aggregation_(aggregation),
      plan_(aggregation.plan),
      grid_(grid),
      groups_(groups),
      writer_(writer),
      fields_(fields),
      has_one_pane_a_window_(grid.is_tumbling() || plan_.assigned),
      // Merging such panes again for each change would cost as much as they have values.
      splits_panes_(!has_one_pane_a_window_ && aggregation.keeps_values && plan_.retracts &&
                    plan_.emit == EmitMode::changes && !plan_.input_retracts),
      totals_(aggregation.accumulators) {}

bool WindowCorrections::reaches_before(WindowNumber number) const {
  const auto starts_before = [number](const auto& each) { return each.first.first < number; };
  return std::ranges::any_of(touched_, starts_before) || std::ranges::any_of(owed_, starts_before);
}

void WindowCorrections::set_aside(WindowNumber first_kept) {
  for (const auto& [pane, group] : touched_) {
    if (pane.last >= first_kept) owed_[pane].emplace_back(group.key());
  }
  touched_.clear();
  owed_.erase(owed_.begin(), owed_.lower_bound({first_kept, INT64_MIN}));
}

void WindowCorrections::resume() {
  touched_.clear();
  if (!aggregation_.may_hold_back || !plan_.retracts) return;
  for (auto& numbered : groups_.panes) {
    StateTable& table = numbered.second;
    table.scan([&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        if (table.get(entry, fields_.is_touched) != 0) owed_[numbered.first].emplace_back(table.key(entry));
      }
    });
  }
}

bool WindowCorrections::is_empty(StateRef group) const {
  const bool has_one_row = plan_.window.kind == WindowKind::global && plan_.keys.empty();
  return plan_.input_retracts && !has_one_row && group.get(fields_.row_count) == 0;
}

GroupWriter::Label WindowCorrections::label_of(WindowNumber number) const {
  return plan_.window.has_bounds() ? GroupWriter::label_of(grid_.bounds(number)) : GroupWriter::Label{};
}

void WindowCorrections::show(std::string_view key, const WindowTotals::Part& total, const Shown& shown) {
  for (WindowNumber number = std::max(total.first, shown.first); number <= total.last && number < shown.first_hidden;
       ++number) {
    if (!has_one_pane_a_window_ && grid_.repeats_previous(number)) continue;
    total.group.table == nullptr ? writer_.hide(key, label_of(number))
                                 : writer_.show(key, label_of(number), total.group, shown.state_of(number));
  }
}

void WindowCorrections::correct(const Shown& shown, Output& out) {
  if (is_empty()) return;
  if (splits_panes_) split_panes(shown, out);
  for (const auto& [pane, keys] : std::exchange(owed_, {})) {
    StateTable& table = groups_.open(pane);
    for (const std::string& key : keys) touched_.emplace_back(pane, StateRef{&table, table.find_existing(key)});
  }
  for (const auto& [pane, group] : touched_) {
    group.set(fields_.is_touched, uint8_t{0});
    if (has_one_pane_a_window_) show(group.key(), {pane.first, pane.last, is_empty(group) ? StateRef{} : group}, shown);
  }
  writer_.flush(out);
  if (!has_one_pane_a_window_) recompute(shown, out);
  for (const auto& [pane, group] : touched_) {
    if (is_empty(group)) group.table->erase(group.entry);
  }
  touched_.clear();
}

void WindowCorrections::split_panes(const Shown& shown, Output& out) {
  set_aside(shown.first);
  std::vector<std::pair<Pane, StateTable*>> shared;
  for (auto& [pane, table] : groups_.panes) {
    if (pane.first < pane.last) shared.emplace_back(pane, &table);
  }
  std::ranges::sort(shared, {}, [](const auto& each) { return each.first.first; });
  std::vector<std::pair<Pane, StateTable*>> in_window;
  auto next = shared.begin();
  for (WindowNumber number = shown.first; next != shared.end() || !in_window.empty(); ++number) {
    if (in_window.empty()) number = std::max(number, next->first.first);
    for (; next != shared.end() && next->first.first <= number; ++next) in_window.push_back(*next);
    std::erase_if(in_window, [number](const auto& each) { return each.first.last < number; });
    if (!in_window.empty() && !grid_.repeats_previous(number)) merge_into(number, in_window, shown, out);
  }
  for (const auto& [pane, table] : shared) {
    owed_.erase(pane);
    table->clear();
    groups_.panes.erase(pane);
  }
}

void WindowCorrections::merge_into(WindowNumber number, std::span<const std::pair<Pane, StateTable*>> panes,
                                   const Shown& shown, Output& out) {
  StateTable& window = groups_.open({number, number});
  std::vector<EntryId> changed;
  std::vector<Merge> merges;
  for (const auto& numbered : panes) {
    StateTable* const pane = numbered.second;
    pane->scan([&](std::span<const EntryId> entries) {
      merges.clear();
      for (const EntryId entry : entries)
        merges.push_back({{pane, entry}, {&window, changed.emplace_back(window.insert(pane->key(entry)).entry)}});
      aggregation_.accumulators.merge(merges);
    });
  }
  std::ranges::sort(changed);
  changed.erase(std::ranges::unique(changed).begin(), changed.end());
  for (const EntryId entry : changed) show(window.key(entry), {number, number, {&window, entry}}, shown);
  writer_.flush(out);
  window.relieve();
}

std::vector<WindowTotals::Part> WindowCorrections::parts_of(std::string_view key, WindowNumber first,
                                                            WindowNumber last) {
  const auto hash = static_cast<uint32_t>(hash_bytes(key));
  std::vector<WindowTotals::Part> parts;
  for (auto each = groups_.panes.lower_bound({first, INT64_MIN}); each != groups_.panes.end(); ++each) {
    auto& [pane, table] = *each;
    if (pane.first > last && !plan_.merges_streams) break;
    const StateRef group{&table, pane.first <= last ? table.find(key, hash) : no_entry};
    if (group.entry != no_entry && !is_empty(group)) parts.push_back({pane.first, pane.last, group});
  }
  return parts;
}

/// Computes each key's run of changed windows from its panes.
void WindowCorrections::recompute(const Shown& shown, Output& out) {
  // Finding an entry can move the others of its table, keys and all.
  std::vector<std::tuple<std::string, WindowNumber, WindowNumber>> runs;
  runs.reserve(touched_.size());
  for (const auto& [pane, group] : touched_)
    runs.emplace_back(group.key(), std::max(pane.first, shown.first), std::min(pane.last + 1, shown.first_hidden));
  std::ranges::sort(runs);
  size_t queued = 0;
  const auto give = [&] {
    totals_.merge();
    writer_.flush(out);
    totals_.clear();
    queued = 0;
  };
  for (auto run = runs.begin(); run != runs.end();) {
    const std::string& key = std::get<0>(*run);
    WindowNumber first = std::get<1>(*run);
    WindowNumber end = first;
    for (; run != runs.end() && std::get<1>(*run) <= end && std::get<0>(*run) == key; ++run)
      end = std::max(end, std::get<2>(*run));
    while (first < end) {
      // Totals that hold values are too large to have many at once.
      const WindowNumber last = aggregation_.keeps_values ? first : end - 1;
      for (const WindowTotals::Part& total : totals_.plan(parts_of(key, first, last), first, last))
        show(key, total, shown);
      queued += static_cast<size_t>(last + 1 - std::exchange(first, last + 1));
      if (queued >= (aggregation_.keeps_values ? 1 : StateTable::chunk_entries)) give();
    }
  }
  give();
}

}  // namespace weir

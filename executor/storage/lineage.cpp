#include "executor/storage/lineage.h"

#include <algorithm>

#include "executor/platform/random_name.h"

namespace weir {
namespace {

/// Every checkpoint holds them all, so the oldest are forgotten.
constexpr size_t most_runs = 1000;

}  // namespace

std::string Lineage::new_run_name(const std::string& history) { return history + '.' + random_name(); }

void Lineage::begin(std::string run, LogPosition first) {
  std::erase_if(runs_, [first](const Run& other) { return other.first >= first; });
  if (runs_.size() == most_runs) runs_.erase(runs_.begin());
  runs_.push_back({std::move(run), first});
}

std::string Lineage::run_at(LogPosition position) const {
  const auto after = std::ranges::upper_bound(runs_, position, {}, &Run::first);
  return after == runs_.begin() ? "" : std::prev(after)->name;
}

std::string Lineage::run_from(LogPosition position) const {
  return !runs_.empty() && runs_.back().first == position ? runs_.back().name : "";
}

bool Lineage::includes(const std::string& run, LogPosition position) const {
  // Every run has come from position 0.
  if (position == LogPosition{}) return std::ranges::count(runs_, run, &Run::name) > 0;
  return !run.empty() && run_at(position) == run;
}

std::optional<LogPosition> Lineage::last_shared(const std::string& run, LogPosition position) const {
  std::optional<LogPosition> shared;
  for (size_t i = 0; i + 1 < runs_.size(); ++i) {
    const LogPosition last{static_cast<uint64_t>(runs_[i + 1].first) - 1};
    // The server whose savepoint was restored may have been started again afterwards, in a run that is not listed.
    const std::string_view history = history_of(runs_[i].name);
    const bool was_left_for_restore = history == history_of(run) && history != history_of(runs_[i + 1].name);
    if (runs_[i].name == run) return std::min(position, last);
    if (was_left_for_restore && position >= last) shared = last;
  }
  return shared;
}

bool Lineage::is_fading(LogPosition position) const {
  return runs_.size() > most_runs / 2 && position < runs_[runs_.size() - most_runs / 2].first;
}

void Lineage::write(ByteWriter& out) const {
  out.count(runs_.size());
  for (const auto& [name, first] : runs_) {
    out.text(name);
    out.fixed(first);
  }
}

Lineage Lineage::read(ByteReader& in) {
  Lineage lineage;
  for (size_t left = in.count(); left > 0; --left) {
    std::string name = in.string();
    lineage.begin(std::move(name), in.fixed<LogPosition>());
  }
  return lineage;
}

}  // namespace weir

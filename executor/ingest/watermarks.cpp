#include "executor/ingest/watermarks.h"

#include <fmt/core.h>

#include <utility>

#include "parser/user_error.h"

namespace weir {

void Watermarks::set(Partition partition, Instant watermark, bool idle) {
  Entry& entry = partitions_[partition];
  if (entry.state.watermark == watermark && entry.state.idle == idle) return;
  // The node is used again, because a merge of files comes here for almost every row.
  auto node = active_.extract({entry.state.watermark, partition});
  if (!idle && node) {
    node.value().first = watermark;
    active_.insert(std::move(node));
  } else if (!idle) {
    active_.emplace(watermark, partition);
  }
  entry.state.watermark = watermark;
  entry.state.idle = idle;
  if (!std::exchange(entry.changed, true)) changed_.push_back(partition);
}

Watermarks::Partition Watermarks::wake(const std::string& name, Duration elapsed) {
  if (by_name_.size() >= max_partitions && !by_name_.contains(name) && name != default_partition) {
    throw UserError(ErrorCode::limit, fmt::format("a stream can have at most {} partitions at once", max_partitions),
                    {}, "with 'scan.watermark.idle-timeout', those that are idle make room for new ones");
  }
  const auto [found, is_new] =
      by_name_.try_emplace(name, unused_.empty() ? static_cast<Partition>(partitions_.size()) : unused_.back());
  const Partition partition = found->second;
  if (is_new) {
    unused_.empty() ? partitions_.resize(partitions_.size() + 1) : unused_.pop_back();
    partitions_[partition] = {{name, start_of_time, true}};
  }
  partitions_[partition].state.is_gone = false;
  partitions_[partition].last_input = elapsed;
  set(partition, std::max(of(partition), watermark_), false);
  return partition;
}

Watermarks::Rank Watermarks::lowest_besides(Partition partition) const {
  const auto other = std::ranges::find_if(active_, [partition](const Rank& rank) { return rank.second != partition; });
  return other == active_.end() ? no_rank : *other;
}

void Watermarks::raise(Partition partition, Instant to) {
  set(partition, std::max(of(partition), to), false);
  watermark_ = std::max(watermark_, lowest().first);
}

void Watermarks::lift(Instant to) {
  watermark_ = std::max(watermark_, to);
  while (!active_.empty() && lowest().first < watermark_) set(lowest().second, watermark_, false);
}

void Watermarks::see_empty(std::span<const std::string> names, Duration elapsed) {
  for (const std::string& name : names) {
    if (const auto found = by_name_.find(name); found != by_name_.end())
      partitions_[found->second].seen_empty = elapsed;
  }
}

Duration Watermarks::all_seen_empty_at() const {
  Duration earliest = forever;
  for (const auto& [name, partition] : by_name_) earliest = std::min(earliest, partitions_[partition].seen_empty);
  return earliest;
}

void Watermarks::idle_if_quiet_for(Duration timeout, std::optional<Duration> now) {
  std::vector<Partition> quiet;
  for (const auto& [watermark, partition] : active_) {
    const Entry& entry = partitions_[partition];
    if (entry.last_input <= now.value_or(entry.seen_empty) - timeout && !backlog_.contains(entry.state.name))
      quiet.push_back(partition);
  }
  let_go(quiet);
}

void Watermarks::set_backlog(std::span<const std::string> names, Duration elapsed) {
  backlog_ = {names.begin(), names.end()};
  for (const std::string& name : names) wake(name, elapsed);
}

void Watermarks::drop(const std::string& name) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return;
  Entry& entry = partitions_[found->second];
  if (!entry.state.idle) let_go({&found->second, 1});
  entry.state.is_gone = true;
  if (!std::exchange(entry.changed, true)) changed_.push_back(found->second);
}

void Watermarks::drop_quiet_since(Duration elapsed, bool idle_too) {
  std::vector<Partition> quiet;
  for (const auto& [name, partition] : by_name_) {
    const Entry& entry = partitions_[partition];
    if (entry.last_input <= elapsed || (idle_too && entry.state.idle)) quiet.push_back(partition);
  }
  let_go(quiet);
  for (const Partition partition : quiet) drop(partitions_[partition].state.name);
}

void Watermarks::let_go(std::span<const Partition> partitions) {
  if (partitions.empty()) return;
  for (const Partition partition : partitions) set(partition, of(partition), true);
  if (!active_.empty()) return lift(lowest().first);
  // With none left to wait for, the order in which they fell silent must not matter.
  for (const Entry& entry : partitions_) watermark_ = std::max(watermark_, entry.state.watermark);
}

std::vector<PartitionState> Watermarks::take_changes() {
  std::vector<PartitionState> changes;
  for (const Partition partition : std::exchange(changed_, {})) {
    partitions_[partition].changed = false;
    changes.push_back(partitions_[partition].state);
    if (!changes.back().is_gone) continue;
    by_name_.erase(changes.back().name);
    unused_.push_back(partition);
  }
  return changes;
}

void Watermarks::restore(std::span<const PartitionState> changed, Instant watermark) {
  for (const PartitionState& state : changed) {
    set(wake(state.name, {}), state.watermark, state.idle);
    if (state.is_gone) drop(state.name);
  }
  watermark_ = watermark;
  take_changes();
}

void Watermarks::resume(Duration elapsed) {
  for (Entry& entry : partitions_) entry.last_input = elapsed;
}

}  // namespace weir

#pragma once

#include <map>
#include <optional>
#include <set>

#include "executor/storage/commit.h"

namespace weir {

inline constexpr size_t max_partitions = 100'000;
/// The partition of a request that names none. It is allowed even at the limit of `max_partitions`.
inline constexpr std::string_view default_partition = "default";

/// A stream's watermark, and those of its partitions. Idleness is measured in `Clock::elapsed`.
class Watermarks {
 public:
  /// Partitions are numbered in the order in which they appear, until one is dropped.
  using Partition = uint32_t;
  using Rank = std::pair<Instant, Partition>;

  Instant stream() const { return watermark_; }
  Instant of(Partition partition) const { return partitions_[partition].state.watermark; }
  Instant of(const std::string& name) const { return by_name_.contains(name) ? of(by_name_.at(name)) : watermark_; }

  /// Notes that a partition has input. One that is new or was idle starts at the stream's watermark.
  /// Throws a UserError, having changed nothing, if there would be too many.
  Partition wake(const std::string& name, Duration elapsed);

  /// Of the partitions that are not idle, the one that holds the stream back; the earliest of equals.
  Rank lowest() const { return active_.empty() ? no_rank : *active_.begin(); }
  Rank lowest_besides(Partition partition) const;

  void raise(Partition partition, Instant to);
  /// Moves the stream and all its partitions forward.
  void lift(Instant to);

  /// Names all partitions that have rows waiting, and so cannot go idle. It wakes them, and throws as `wake` does.
  void set_backlog(std::span<const std::string> names, Duration elapsed);
  void end_backlog(const std::string& name) { backlog_.erase(name); }
  bool has_backlog() const { return !backlog_.empty(); }
  /// The partition goes idle now, and is forgotten at the next `take_changes`.
  void drop(const std::string& name);

  /// Drops the partitions that have had no input since `elapsed`. With `idle_too`, it also drops all idle ones.
  void drop_quiet_since(Duration elapsed, bool idle_too);
  size_t count() const { return by_name_.size(); }
  /// Makes the partitions idle that have had no input for `timeout`, and have no backlog. Without `now`, each one's
  /// silence counts only until it was last seen empty.
  void idle_if_quiet_for(Duration timeout, std::optional<Duration> now);
  void see_empty(std::span<const std::string> names, Duration elapsed);
  Duration all_seen_empty_at() const;

  bool has_changes() const { return !changed_.empty(); }
  std::vector<PartitionState> take_changes();
  void restore(std::span<const PartitionState> changed, Instant watermark);
  /// Counts every partition's quiet time from `elapsed`.
  void resume(Duration elapsed);

 private:
  struct Entry {
    PartitionState state;
    Duration last_input{};
    bool changed = false;
    Duration seen_empty{};
  };

  static constexpr Rank no_rank{end_of_time, UINT32_MAX};

  void let_go(std::span<const Partition> partitions);
  void set(Partition partition, Instant watermark, bool idle);

  Instant watermark_ = start_of_time;
  std::vector<Entry> partitions_;
  std::map<std::string, Partition> by_name_;
  std::set<Rank> active_;
  std::vector<Partition> changed_;
  std::set<std::string> backlog_;
  std::vector<Partition> unused_;
};

}  // namespace weir

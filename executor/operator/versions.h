#pragma once

#include "executor/operator/timed_rows.h"

namespace weir {

/// Stores the versions of each key of an as-of join. Consecutive rows mostly get the same version, so this caches each
/// key's last answer, with the range of times for which the answer holds.
class Versions {
 public:
  /// The values of a version, which are valid until the next call.
  using Partner = std::optional<std::string_view>;

  /// If `is_strict` is set, a version holds only after its time, and not at it.
  Versions(StateShard& state, size_t key_bytes, bool is_strict);

  /// `changes` must be sorted by time and then by record.
  void change(std::string_view key, std::span<const NetChange> changes);

  /// Returns the version that holds at `time`. `hash` is the key's hash, as `StateTable::find` takes it.
  Partner at(std::string_view key, uint32_t hash, Instant time) {
    if (time == start_of_time) return std::nullopt;
    const EntryId entry = answers_.find(key, hash);
    const Answer answer = entry != no_entry ? answers_.get(entry, answer_) : Answer{};
    if (time - lag_ < answer.from || time - lag_ >= answer.until) return look_up(key, hash, time);
    return answer.from != start_of_time ? Partner{answers_.blob(entry, values_)} : std::nullopt;
  }
  Partner at(std::string_view key, Instant time) { return at(key, static_cast<uint32_t>(hash_bytes(key)), time); }

  /// Returns the time of the first version after `time`, or `end_of_time`.
  Instant next_after(std::string_view key, Instant time);
  /// Drops all versions before `seal` except the last of them. Returns the time of the first version at or after
  /// `seal`.
  Instant drop_before(std::string_view key, Instant seal);

  void clear();
  /// Empties the cache. Call it when the state has been restored.
  void forget_answers() { answers_.clear(); }

 private:
  struct Answer {
    Instant from{};
    Instant until{};
  };

  Partner look_up(std::string_view key, uint32_t hash, Instant time);

  TimedRows rows_;
  Duration lag_;
  StateLayout layout_;
  FieldSlot<Answer> answer_ = layout_.add_field<Answer>();
  BlobSlot values_ = layout_.add_blob();
  /// The cache. Its size is bounded, and no checkpoint has it.
  StateTable answers_{layout_};
};

}  // namespace weir

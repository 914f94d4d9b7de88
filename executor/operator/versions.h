#pragma once

#include "executor/operator/timed_rows.h"

namespace weir {

/// The versions of each key of an as-of join. Rows that come one after another mostly get the same version, so it
/// remembers each key's last answer and the times for which that holds.
class Versions {
 public:
  /// The values of a version, which are valid until the next call.
  using Partner = std::optional<std::string_view>;

  /// If it `is_strict`, a version holds only after its time.
  Versions(StateShard& state, size_t key_bytes, bool is_strict);

  /// `changes` are in order.
  void change(std::string_view key, std::span<const NetChange> changes);

  /// `hash` is as `StateTable::find` takes it.
  Partner at(std::string_view key, uint32_t hash, Instant time) {
    if (time == start_of_time) return std::nullopt;
    const EntryId entry = answers_.find(key, hash);
    const Answer answer = entry != no_entry ? answers_.get(entry, answer_) : Answer{};
    if (time - lag_ < answer.from || time - lag_ >= answer.until) return look_up(key, hash, time);
    return answer.from != start_of_time ? Partner{answers_.blob(entry, values_)} : std::nullopt;
  }
  Partner at(std::string_view key, Instant time) { return at(key, static_cast<uint32_t>(hash_bytes(key)), time); }

  /// The time of the first version after that one.
  Instant next_after(std::string_view key, Instant time);
  /// Keeps only the last of the versions before the seal, and returns the time of the first that is not before it.
  Instant drop_before(std::string_view key, Instant seal);

  void clear();
  /// For when the state has been replaced.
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
  /// Scratch space of a bounded size.
  StateTable answers_{layout_};
};

}  // namespace weir

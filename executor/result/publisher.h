#pragma once

#include "executor/result/audiences.h"

namespace weir {

/// Hands a result's changes to its subscribers and sinks. For the result's thread.
class Publisher {
 public:
  explicit Publisher(std::shared_ptr<MemoryBudget> budget) : budget_(std::move(budget)) {}

  /// The queue gets `snapshot`, and then all changes that are sent.
  void add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot);
  bool has_readers();
  bool has_subscribers() const { return !audiences_.is_empty() || !subscribers_.is_empty(); }

  void set_watermark(Instant watermark);
  void set_notices(std::vector<std::string> notices);
  /// Whether the watermark or the notices have changed since the subscribers last heard of them.
  bool has_news() const { return announced_ != watermark_ || owes_notices_ || audiences_.owes_news(); }
  /// Sends the subscribers the new watermark and notices, in a change set with no rows.
  void announce(LogPosition position, uint64_t sequence);

  /// The position and sequence of `changes` must already be set.
  void send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks);
  /// Makes all readers fall behind, because an epoch had too many changes to send.
  void leave_readers_behind();
  /// Ends all readers, also those that come later.
  void close(const UserError& error);
  const std::optional<UserError>& closed() const { return closed_; }

 private:
  /// Sets the watermark and reserves memory for `changes`. Returns the bytes that they count for in a queue.
  size_t stamp(ChangeSet& changes) const;
  Audiences::Deliver deliverer(LogPosition position, uint64_t sequence) const;
  bool is_short_of_memory() const { return budget_ && !budget_->has_room_for(0); }
  std::vector<QueueList> take_queues();

  std::shared_ptr<MemoryBudget> budget_;
  QueueList sinks_;
  /// The subscribers that want all rows.
  QueueList subscribers_;
  Audiences audiences_;
  Instant watermark_ = start_of_time;
  Instant announced_ = start_of_time;
  std::vector<std::string> notices_;
  bool owes_notices_ = false;
  std::optional<UserError> closed_;
};

}  // namespace weir

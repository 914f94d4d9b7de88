#pragma once

#include "executor/result/audiences.h"

namespace weir {

/// Hands a result's changes to its subscribers and sinks. For the result's thread.
class Publisher {
 public:
  explicit Publisher(std::shared_ptr<MemoryBudget> budget) : budget_(std::move(budget)) {}

  /// It gets `snapshot`, and then all that is sent.
  void add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot);
  bool has_readers();
  bool has_subscribers() const { return !audiences_.is_empty() || !std::ranges::all_of(readers_, &Reader::is_sink); }

  void set_watermark(Instant watermark);
  void set_notices(std::vector<std::string> notices);
  /// Whether the watermark or the notices have changed since the subscribers last heard of them.
  bool has_news() const { return announced_ != watermark_ || owes_notices_ || audiences_.owes_news(); }
  /// Tells them of that, in a change set with no changes.
  void announce(LogPosition position, uint64_t sequence);

  /// `changes` must have its position and sequence.
  void send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks);
  /// For changes that were too many to send.
  void leave_readers_behind();
  /// Ends all readers, also those that come later.
  void close(const UserError& error);
  const std::optional<UserError>& closed() const { return closed_; }

 private:
  struct Reader {
    std::weak_ptr<ChangeQueue> queue;
    bool is_sink = false;
  };

  /// Returns how much a queue counts for it.
  size_t stamp(ChangeSet& changes) const;
  Audiences::Deliver deliverer(LogPosition position, uint64_t sequence) const;
  bool is_short_of_memory() const { return budget_ && !budget_->has_room_for(0); }
  Audiences::Queues take_queues();

  std::shared_ptr<MemoryBudget> budget_;
  /// Those that want all rows.
  std::vector<Reader> readers_;
  Audiences audiences_;
  Instant watermark_ = start_of_time;
  Instant announced_ = start_of_time;
  std::vector<std::string> notices_;
  bool owes_notices_ = false;
  std::optional<UserError> closed_;
};

}  // namespace weir

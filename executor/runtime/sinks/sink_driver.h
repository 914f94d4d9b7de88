#pragma once

#include <functional>
#include <mutex>

#include "executor/runtime/sinks/sink_session.h"

namespace weir {

/// Keeps one sink's target up to date, on a thread of its own. After a failure it waits, reconnects, and catches up
/// from the position that the target has reached, so nothing is skipped.
class SinkDriver {
 public:
  struct Status {
    enum class State : uint8_t { starting, running, retrying, held, stopped };

    State state = State::starting;
    uint64_t rows_written = 0;
    /// The result's `sequence` that the target holds.
    uint64_t sequence = 0;
    std::optional<UserError> last_error;
    /// The number of failures since the last success.
    size_t failures = 0;
  };

  struct Setup {
    std::unique_ptr<Sink> sink;
    SinkFeed feed;
    SinkOrigin origin;
    SinkRecord record;
    std::unique_ptr<SinkKeys> keys;
  };

  /// Call it on the apply thread.
  SinkDriver(Setup setup, SinkServices services);
  SinkDriver(const SinkDriver&) = delete;
  SinkDriver& operator=(const SinkDriver&) = delete;
  ~SinkDriver() { stop(); }

  /// Connects the sink to its view. Call it on the apply thread before the next commit, in a replay too.
  void attach();
  /// Starts the sink's thread. `recovered_sequence` is the result's sequence after a replay. Leave it out for a sink
  /// that has never run.
  void start(Mandate mandate, std::optional<uint64_t> recovered_sequence = {});
  /// Ends the sink's thread. A write that is waiting for a service is broken off, and any other write is finished. Once
  /// the sink has started, never call this on the apply thread.
  void stop();

  /// Records the choice of an `ALTER SINK`, also in a replay.
  void set_choice(ExistingRows choice);
  /// Makes a running sink act on the choice from `set_choice`.
  void act_on_choice();
  /// Waits until the sink has acted on its latest mandate or has failed to, and returns the failure. It also returns
  /// when `is_cancelled` says so.
  std::optional<UserError> await_mandate(const std::function<bool()>& is_cancelled);

  const SinkTraits& traits() const { return traits_; }
  Status status() const;
  SinkRecord record() const;

  // For the apply thread.
  const SinkFeed& feed() const { return feed_; }
  ResultTable& result() const { return feed_.result(); }
  SinkKeys& keys() { return *keys_; }
  /// Returns the record of the sink that replaces this one at `position`, and fills that sink's `keys`.
  SinkRecord hand_over(LogPosition position, SinkKeys& keys);

  // These wait until the target has all that the view has given so far. Any thread may call them.

  /// Throws the sink's error if it is held or keeps failing.
  void catch_up();
  /// Returns whether the target has caught up by the deadline. It does not wait for a sink that is failing.
  bool catches_up_by(std::chrono::steady_clock::time_point deadline);

 private:
  /// Shared with the queue, which the apply thread may hold for a moment longer than the driver lives.
  struct Signal {
    std::mutex mutex;
    std::condition_variable_any changed;
    bool has_news = false;
  };

  void run();
  SinkControl control();
  /// For the apply thread.
  SinkSituation situation(Target target);
  std::shared_ptr<ChangeQueue> new_queue();
  bool follow();
  bool pass_on(ChangeQueue& queue, SinkSession& session);
  void note_written(const SinkSession::Written& written, uint64_t sequence, LogPosition position);
  void forget_retired_rows();
  bool wait_for_news();
  void sleep(Duration time);
  void pause_after(const UserError& error, Duration at_least);
  void fail(UserError error, Status::State state);
  bool must_start_again() const;
  uint64_t present_sequence();
  // These need the signal's mutex.
  void hurry_to(uint64_t sequence);
  bool holds(uint64_t sequence) const {
    return status_.state == Status::State::running && status_.sequence >= sequence;
  }

  SinkFeed feed_;
  std::unique_ptr<Sink> sink_;
  SinkTraits traits_ = sink_->traits();
  SinkOrigin origin_;
  std::unique_ptr<SinkKeys> keys_;
  SinkServices services_;
  std::shared_ptr<SinkProgress> progress_ = std::make_shared<SinkProgress>();
  /// The changes since `attach`, for a sink that takes each commit.
  std::shared_ptr<ChangeQueue> early_queue_;
  std::shared_ptr<Signal> signal_ = std::make_shared<Signal>();

  // Guarded by the signal's mutex.
  Status status_;
  SinkRecord record_;
  bool is_memory_exact_ = false;
  Mandate mandate_ = Mandate::none;
  /// Mandates are numbered. These are the latest one given, the one that the present attempt began with, and the latest
  /// one with which an attempt has succeeded or failed.
  uint64_t mandates_given_ = 0;
  uint64_t mandate_in_use_ = 0;
  uint64_t mandate_tried_ = 0;
  /// The sink skips its pauses between writes until the target has reached this sequence.
  uint64_t awaited_ = 0;

  std::stop_source stopping_;
  std::thread thread_;
};

}  // namespace weir

#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "executor/commit/commit_queue.h"
#include "executor/commit/stream_claims.h"
#include "executor/commit/stream_writer.h"
#include "executor/commit/ticker.h"
#include "executor/ingest/arrival_clock.h"
#include "executor/platform/outcome.h"
#include "executor/state/state_store.h"
#include "executor/storage/lineage.h"
#include "executor/storage/log.h"

namespace weir {

/// The one writer of the log, with a thread of its own. It passes requests through their gates, syncs them,
/// acknowledges them and queues them for the apply thread. It runs no operator. Requests that arrive while it is busy
/// share the next commit, and so one sync.
///
/// If a write to the log fails, it refuses all writes until it has reopened the log and written that commit again. It
/// cannot drop the commit, because the gates have already taken its rows.
class Committer {
 public:
  struct Options {
    /// Rows are refused while the disk has less room than this, so that all else goes on working.
    uint64_t reserved_bytes = 0;
    /// How long a request waits for views that have fallen behind.
    Duration timeout{};
  };

  Committer(Log& log, StateStore& state, const Lineage& lineage, CommitQueue& queue, ArrivalClock& clock,
            Ticker& ticker, TaskRunner& pool, Options options);

  struct Request {
    /// This may be an error, because a repeated request gets its first reply even if its rows would now be refused.
    Outcome<ScreenedRows> rows;
    std::string partition;
    /// Set for a request with an idempotency key. Its reply is filled in later.
    std::optional<Receipt> receipt{};
    SourceProgress progress{};
  };

  /// The ticks and watermarks that the apply side was waiting for after the commit at `position`.
  struct Demands {
    LogPosition position{};
    /// When a commit is next needed although no input comes.
    Instant next_tick = end_of_time;
    /// The streams for whose watermarks a window is waiting.
    std::set<StreamId> awaited{};
    /// See `Commit::settles_views`.
    bool settles_views = false;
  };

  // Any thread may call these.

  template <class Work>
  auto call(Work work, const Cancellation* cancellation = nullptr) {
    return thread_.call(std::move(work), cancellation);
  }
  /// `refusal` is null if there is room.
  using RoomTask = std::function<void(const UserError* refusal)>;
  struct Patience {
    bool has_no_timeout = false;
    std::optional<Cancellation> cancellation{};
    /// If set, the task also waits while this stream is claimed.
    StreamWriterPtr stream{};
  };
  /// Runs `task` on the commit thread once the views are not too far behind. Tasks run in the order of the calls. A
  /// task gets a refusal if its timeout passes, if it is cancelled while it waits, or if the engine is closing.
  void when_there_is_room(RoomTask task, Patience patience);
  /// Waits for room with no timeout, runs `work` on the commit thread, and returns when it is done.
  void call_when_there_is_room(const std::function<void()>& work, const std::optional<Cancellation>& cancellation = {});
  StreamClaims& claims() { return claims_; }
  /// Adds the stops to the next commit, and makes that commit soon.
  void log_stops(std::vector<ViewStop> stops);
  /// Runs `work` on the apply thread once every commit has been applied, and makes no commit meanwhile. So `work` may
  /// use everything that belongs to the commit thread. `then` runs on the apply thread right after it, when commits are
  /// being made again.
  void pause(const std::function<void()>& work, const Cancellation& cancellation,
             const std::function<void()>& then = {});
  /// Why commits are stuck, if they are.
  std::optional<UserError> trouble() const;
  /// Throws a UserError if the disk has so little room that a query which spills could soon leave none for rows, or
  /// if state cannot be evicted.
  void check_room_to_spill() const;
  bool is_failing() const { return is_failing_; }
  /// From now on, a request that would have to wait for room is refused.
  void stop_waiting();
  void stop() { thread_.stop(); }

  // The rest is for the commit thread, or for a pause.

  const std::vector<StreamWriterPtr>& writers() const;
  void set_writers(std::vector<StreamWriterPtr> writers);
  /// Call this when a replay has ended. The next commit follows `position`.
  void resume_at(LogPosition position);

  /// Passes rows through their gate. `done` is called when they are in the log, or have been refused.
  void admit(StreamWriter& stream, Request request, Done<IngestReply> done);
  /// Throws a UserError if the log has failed, or `stream` has been dropped.
  void check_writable(const StreamWriter* stream = nullptr) const;
  /// Throws what `admit` would answer for a stream that takes no rows now, or for a disk with no room for `bytes`.
  void check_admissible(StreamWriter& stream, uint64_t bytes) const;
  /// Commits the requests that are waiting.
  void flush();

  // Each of these commits before it returns, or throws a UserError.

  void advance_watermark(StreamWriter& stream, Instant to);
  /// Logs an update that has passed another gate than the stream's own, as the copy of a file has.
  void copy(const StreamWriter& stream, StreamUpdate update);
  /// Logs a definition, which must be in its stored form. Call it only in a pause, and apply the returned commit there.
  Commit define(Definition definition, std::vector<ViewStart> starts);

  /// Commits any changes that the passing of time has caused, and returns how long the next tick can wait. Unless
  /// `exact` is set, a watermark that advances only through idle time is committed seldom, and only while a window
  /// waits for it.
  Duration tick(const Demands& demands, bool exact);
  /// For the commit thread: runs the tasks that waited for a stream which is no longer claimed.
  void release_deferred();

 private:
  struct Waiting {
    IngestReply reply;
    Done<IngestReply> done;
  };
  struct Held {
    RoomTask task;
    Patience patience;
    std::chrono::steady_clock::time_point since;
  };

  void check_owner() const;
  /// Throws a UserError unless the disk has room for `bytes` as well as the reserve, and state can grow.
  void check_room(uint64_t bytes = 0) const;
  void take_room(const ScreenedRows& rows);
  std::optional<IngestReply> earlier_reply(StreamWriter& stream, const Receipt& receipt);
  IngestReply pass_gate(StreamWriter& stream, Request request);
  void fail(const std::exception& error);
  void set_failure(std::optional<UserError> failure);
  void try_to_mend();
  Moment group_time();
  Commit begin_commit();
  void append(const Commit& commit);
  void append_and_queue(Commit commit);

  bool must_hold() const { return is_pausing_ || queue_.is_full(); }
  void release_held();
  void run_or_defer(Held held);
  bool gives_up(const Held& held, const std::function<UserError()>& timed_out) const;
  UserError views_are_behind() const;
  bool hold_until_applied(std::chrono::milliseconds patience, const Cancellation& cancellation);
  void end_pause();

  void poll(StreamWriter& stream);
  void follow_clock(const Demands& demands, bool exact);

  Log& log_;
  StateStore& state_;
  const Lineage& lineage_;
  CommitQueue& queue_;
  ArrivalClock& clock_;
  Ticker& ticker_;
  TaskRunner& pool_;
  Options options_;

  std::vector<StreamWriterPtr> writers_;
  /// The position of the last commit in the log.
  LogPosition position_{};
  /// All rows of one commit arrive at one time.
  std::optional<Moment> group_time_;
  std::vector<Waiting> waiting_;
  uint64_t waiting_bytes_ = 0;
  std::vector<ViewStop> stops_;
  Duration next_gain_{};

  /// Requests that have not come to their gates yet.
  std::deque<Held> held_;
  /// Requests that have had room, and wait for a claimed stream.
  std::deque<Held> deferred_;
  bool is_pausing_ = false;
  bool is_closing_ = false;
  std::timed_mutex pause_mutex_;
  /// Whether the apply thread is doing the work of a pause. Only the apply thread uses this flag.
  bool is_lent_ = false;

  std::optional<UserError> failure_;
  std::atomic<bool> is_failing_ = false;
  /// The commit that the log failed to write, kept for a retry. It is unset if only a restart can mend the failure.
  std::optional<Commit> unwritten_;
  Duration next_mending_{};

  StreamClaims claims_;
  WorkQueue thread_{1};
};

}  // namespace weir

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
#include "executor/storage/lineage.h"
#include "executor/storage/log.h"

namespace weir {

/// The one writer of the log, with a thread of its own. It passes requests through their gates, syncs them,
/// acknowledges them and queues them for the apply thread. It runs no operator. Requests that reach it while it is busy
/// share the next commit, and so one sync.
///
/// After the log has failed it refuses every write, until it has reopened the log and written that commit again: the
/// gates have taken its rows, and cannot give them back.
class Committer {
 public:
  struct Options {
    /// Rows are refused while the disk has less room than this, so that all else goes on working.
    uint64_t reserved_bytes = 0;
    /// How long a request waits for views that have fallen behind.
    Duration timeout{};
  };

  Committer(Log& log, const Lineage& lineage, CommitQueue& queue, ArrivalClock& clock, Ticker& ticker, TaskRunner& pool,
            Options options);

  struct Request {
    /// The repeat of a request gets the first reply even if its rows would now be refused.
    Outcome<ScreenedRows> rows;
    std::string partition;
    /// With no reply yet.
    std::optional<Receipt> receipt{};
    SourceProgress progress{};
  };

  /// What the apply side needs of the clock, as it was after one commit.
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
  /// Runs `task` on the commit thread once the views are not too far behind, in the order of the calls. The task gets
  /// an error if they still are after the timeout, if it is cancelled meanwhile, or if the engine is closing.
  using RoomTask = std::function<void(const UserError* refusal)>;
  struct Patience {
    bool has_no_timeout = false;
    std::optional<Cancellation> cancellation{};
  };
  void when_there_is_room(RoomTask task, Patience patience);
  /// Waits for that with no timeout, and then for `work`.
  void call_when_there_is_room(const std::function<void()>& work, const std::optional<Cancellation>& cancellation = {});
  StreamClaims& claims() { return claims_; }
  /// Adds them to the log soon.
  void log_stops(std::vector<ViewStop> stops);
  /// Runs `work` on the apply thread when every commit has been applied, and makes no commit meanwhile. So `work` may
  /// use all that belongs to the commit thread. `then` follows at once on the apply thread, while commits are made
  /// again.
  void pause(const std::function<void()>& work, const Cancellation& cancellation,
             const std::function<void()>& then = {});
  /// Why commits are stuck, if they are.
  std::optional<UserError> trouble() const;
  /// Throws a UserError if the disk has so little room that a query which spills could soon leave none for rows.
  void check_room_to_spill() const;
  bool is_failing() const { return is_failing_; }
  /// No request waits for room from here on.
  void stop_waiting();
  void stop() { thread_.stop(); }

  // The rest is for the commit thread, or for a pause.

  const std::vector<StreamWriterPtr>& writers() const;
  void set_writers(std::vector<StreamWriterPtr> writers);
  /// Ends a replay.
  void resume_at(LogPosition position);

  /// Passes rows through their gate, and is done when they are in the log.
  void admit(StreamWriter& stream, Request request, Done<IngestReply> done);
  /// Throws a UserError if the log has failed, or `stream` has been dropped.
  void check_writable(const StreamWriter* stream = nullptr) const;
  /// Throws what `admit` would answer for a stream that takes no rows now, or for a disk with no room for `bytes`.
  void check_admissible(StreamWriter& stream, uint64_t bytes) const;
  /// Commits the requests that are waiting.
  void flush();

  // Each of these commits before it returns, or throws a UserError.

  void advance_watermark(StreamWriter& stream, Instant to);
  /// An update from a gate other than the stream's own.
  void copy(const StreamWriter& stream, StreamUpdate update);
  /// Only in a pause, whose work must apply the commit itself. `definition` is in its stored form.
  Commit define(Definition definition, std::vector<ViewStart> starts);

  /// Records what the passing of time has done, if anything, and returns how long the clock can then be left alone.
  /// Unless it must be `exact`, a watermark that only gains idle time is recorded seldom, and only while a window
  /// waits.
  Duration tick(const Demands& demands, bool exact);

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
  /// For `bytes` beside the reserve.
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
  UserError views_are_behind() const;
  bool hold_until_applied(std::chrono::milliseconds patience, const Cancellation& cancellation);
  void end_pause();

  void poll(StreamWriter& stream);
  void follow_clock(const Demands& demands, bool exact);

  Log& log_;
  const Lineage& lineage_;
  CommitQueue& queue_;
  ArrivalClock& clock_;
  Ticker& ticker_;
  TaskRunner& pool_;
  Options options_;

  std::vector<StreamWriterPtr> writers_;
  /// Of the last commit in the log.
  LogPosition position_{};
  /// All rows of one commit arrive at one time.
  std::optional<Moment> group_time_;
  std::vector<Waiting> waiting_;
  uint64_t waiting_bytes_ = 0;
  std::vector<ViewStop> stops_;
  Duration next_gain_{};

  /// Requests that have not come to their gates yet.
  std::deque<Held> held_;
  bool is_pausing_ = false;
  bool is_closing_ = false;
  std::timed_mutex pause_mutex_;
  /// Whether the apply thread, to which this belongs, is doing the work of a pause.
  bool is_lent_ = false;

  std::optional<UserError> failure_;
  std::atomic<bool> is_failing_ = false;
  /// What the log failed to write, unless only a restart can mend the failure.
  std::optional<Commit> unwritten_;
  Duration next_mending_{};

  StreamClaims claims_;
  WorkQueue thread_{1};
};

}  // namespace weir

#pragma once

#include <functional>
#include <mutex>

#include "executor/platform/outcome.h"
#include "executor/result/change_queue.h"
#include "executor/result/recent_rows.h"
#include "executor/session/running_queries.h"
#include "planner/shape/result_layout.h"

namespace weir {

class ResultTable;

/// One reader's view of a result: a snapshot, then every change, with no gap or overlap. It ends when it is destroyed.
/// For one thread at a time.
class Subscription {
 public:
  /// The reader must clear its table. The present rows follow as inserts.
  struct Reset {};
  /// The reader has caught up.
  struct Ready {
    std::string cursor;
    Instant watermark = start_of_time;
  };
  /// `cursor` is empty while the reader is still catching up.
  struct Changes {
    ChangeSetPtr set;
    std::string cursor;
  };
  /// A UserError is the last event.
  using Event = std::variant<Reset, Changes, Ready, UserError>;

  struct Origin {
    Schema columns;
    TimeZone zone;
    std::vector<std::string> notices;
    /// A cursor is this prefix followed by a log position.
    std::string cursor_prefix;
    std::optional<RecentRows> recent{};
    std::shared_ptr<ChangeQueue> queue{};
    /// Both queue a task without blocking, and keep the result alive until it has run. `post` runs it on the result's
    /// thread, and `post_reading` on a thread that may read the result's snapshots.
    std::function<void(std::function<void(ResultTable&)>)> post{};
    std::function<void(std::function<void()>)> post_reading{};
    std::shared_ptr<RunningQuery> running{};
    std::function<void()> wake{};
    ResultLayout layout{};
    /// Counts the subscription against its scope's limit. Null unless the token is scoped.
    std::shared_ptr<void> turn{};
  };

  explicit Subscription(Origin origin)
      : origin_(std::move(origin)), on_cancelling_(origin_.running->cancellation.token(), origin_.wake) {}

  const Schema& columns() const { return origin_.columns; }
  const ResultLayout& layout() const { return origin_.layout; }
  /// The zone to print in.
  const TimeZone& zone() const { return origin_.zone; }
  const std::vector<std::string>& notices() const { return origin_.notices; }

  /// Returns the next event without waiting. After it has returned nothing, the request's `wake` is called when there
  /// is more.
  std::optional<Event> poll();

 private:
  /// A snapshot's pages are made on another thread, one ahead of the reader.
  struct Pages {
    ChangeSource source;
    std::mutex mutex{};
    std::optional<Outcome<ChangeSetPtr>> next{};
  };

  std::optional<Event> next_event();
  std::optional<Event> event_for(ChangeQueue::Item item);
  ChangeSetPtr narrowed(const ChangeSetPtr& changes, Instant watermark);
  void ask_for_page();
  std::optional<Event> next_of_snapshot();
  std::string cursor_at(LogPosition position) const;

  Origin origin_;
  std::stop_callback<std::function<void()>> on_cancelling_;
  /// The snapshot that is being read.
  std::shared_ptr<Pages> pages_;
  LogPosition snapshot_position_{};
  Instant snapshot_watermark_;
};

}  // namespace weir

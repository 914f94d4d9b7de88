#pragma once

#include <functional>

#include "executor/platform/strand.h"
#include "executor/runtime/backfill.h"
#include "executor/runtime/query_feeds.h"
#include "executor/session/running_queries.h"

namespace weir {

/// The query of one or more subscriptions. It runs on the read side at its own pace, so it holds nothing else up. If it
/// falls behind a stream, it catches up from the log. If it falls behind a view, its subscribers must start again.
class LiveQuery : public std::enable_shared_from_this<LiveQuery> {
 public:
  /// The parts of the engine that every live query uses.
  struct Surroundings {
    Registry& registry;
    StreamReader& reader;
    QueryFeeds& feeds;
    Ticker& ticker;
    ArrivalClock& clock;
    std::shared_ptr<WorkQueue> threads;
    /// The size limit of each query's inbox. Inboxes share their rows and do not copy them.
    size_t inbox_bytes = 0;
  };

  /// Starts a query, which ends when the last copy of the returned pointer is destroyed. If `may_copy` is false, files
  /// are read in place and not copied to the log. Call it on the apply thread.
  static std::shared_ptr<LiveQuery> start(const Surroundings& surroundings, LiveView::Setup setup, bool may_copy);
  /// Use `start` instead. This is public only for `std::make_shared`.
  LiveQuery(const Surroundings& surroundings, LiveView::Setup setup, bool may_copy);

  // Any thread may call these.

  const PhysicalPlan& plan() const { return view_.plan(); }
  const std::vector<LiveView::Input>& inputs() const { return view_.inputs(); }
  bool ages_by_clock() const { return view_.ages_by_clock(); }
  bool has_ended() const { return view_.cancellation().is_cancelled(); }
  std::shared_ptr<MemoryBudget> account() const { return view_.budget(); }
  /// Runs `task` between two epochs, once the query has caught up for the first time. The task must not throw.
  void post(std::function<void(LiveView&)> task);
  /// Like `post`, but also waits until the query has taken everything that is in its inbox now.
  void post_when_up_to_date(std::function<void(LiveView&)> task) { post_after(inbox_->added(), std::move(task)); }

  // Only a posted task may call these.

  /// Tells the apply side when the query next needs a tick, and whether it waits for a watermark.
  void note_needs();
  std::vector<std::string> notices() const { return backfill_.notices(); }

 private:
  void connect();
  void post_after(uint64_t items, std::function<void(LiveView&)> task);
  void guarded(void (LiveQuery::*step)());
  void catch_up();
  void take_from_inbox();
  void follow_clock(Instant clock);
  void run_epoch(QueryInbox::Delivery& delivery);

  Surroundings surroundings_;
  bool may_copy_;
  std::shared_ptr<Strand> strand_;
  Backfill backfill_;
  LiveView& view_ = *backfill_.view();
  std::shared_ptr<QueryInbox> inbox_;
  std::optional<std::stop_callback<std::function<void()>>> on_cancelling_;
};

/// Lets equal subscriptions share one query. For the apply thread.
class LiveQueries {
 public:
  explicit LiveQueries(LiveQuery::Surroundings surroundings) : surroundings_(std::move(surroundings)) {}

  /// Returns a running query that gives the same rows, or starts one. `request` must be equal for two subscriptions
  /// exactly when they ask for the same thing.
  std::shared_ptr<LiveQuery> find_or_start(const std::string& request, LiveView::Setup setup, bool may_copy);

 private:
  bool would_give_the_same(const LiveQuery& running, const PhysicalPlan& plan) const;

  LiveQuery::Surroundings surroundings_;
  std::unordered_map<std::string, std::weak_ptr<LiveQuery>> queries_;
  size_t next_sweep_ = 0;
};

}  // namespace weir

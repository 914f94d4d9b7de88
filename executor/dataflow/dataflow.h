#pragma once

#include <mutex>

#include "executor/dataflow/live_view.h"

namespace weir {

/// Returns the empty epoch that an input needs when a commit brings it no rows. Returns nothing if the view has no work
/// at this time.
std::optional<Epoch> clock_epoch(const LiveView& view, size_t input, Instant clock);

/// The graph of running views. Each commit is one epoch, which passes through every level before any is published.
/// It does not own the views: one leaves when its last owner lets go. For one thread.
class Dataflow {
 public:
  /// Returns how much of a stream has been trimmed.
  using TrimmedRows = std::function<InputGap(StreamId)>;

  explicit Dataflow(TrimmedRows trimmed_rows) : trimmed_rows_(std::move(trimmed_rows)) {}

  /// Adds a view that has read all input before `position`. It must join after its predecessor and after the views that
  /// it reads.
  void join(const std::shared_ptr<LiveView>& view, LogPosition position, Instant clock);
  /// Like `join`, for a view that was restored from a checkpoint.
  void rejoin(const std::shared_ptr<LiveView>& view);

  /// Hears all that each view gives in an epoch. It may be called on one of the pool's threads, but never on two at
  /// once.
  using Observer = std::function<void(const LiveView&, Scan::Source, const Epoch&)>;
  void run(const Commit& commit, const Observer& observer, bool is_replay);
  /// Describes the view that is running now, if one is. Any thread may call it.
  std::string view_at_work() const;
  /// Cancels the running view, if `is_meant` is true for it and the epoch has taken longer than `patience`. The view
  /// then stops. Any thread may call it.
  void interrupt(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant,
                 const UserError& why) const;
  /// Returns the input that all of these streams have trimmed, which is the least of their gaps.
  InputGap trimmed_from(const std::set<StreamId>& streams) const;

  /// Returns the views in the order in which they joined.
  std::vector<std::shared_ptr<LiveView>> views() const;

  /// Stops the views that read `stream` or `view`, directly or through others.
  void cut_off(StreamId stream, const UserError& why);
  void cut_off(LiveView& view, const UserError& why);

  /// Holds the views that read a held view, directly or through others.
  void spread_holds() const;
  /// Returns a held view for which the rows of `stream` must be kept, or null.
  std::shared_ptr<LiveView> held_reader_of(StreamId stream) const;

  Instant next_tick() const;
  bool holds_back() const;
  bool awaits_watermark(StreamId stream) const;

 private:
  class Edges;

  void note_at_work(const LiveView* view);

  TrimmedRows trimmed_rows_;
  std::vector<std::weak_ptr<LiveView>> views_;
  mutable std::mutex at_work_mutex_;
  CatalogEntryPtr at_work_;
  Cancellation cancellation_at_work_;
  std::chrono::steady_clock::time_point at_work_since_;
};

}  // namespace weir

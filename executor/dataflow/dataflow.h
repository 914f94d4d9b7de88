#pragma once

#include <mutex>

#include "executor/dataflow/live_view.h"

namespace weir {

/// What a commit that brings one input of a view no rows must still give it, if anything.
std::optional<Epoch> clock_epoch(const LiveView& view, size_t input, Instant clock);

/// The graph of running views. Each commit is one epoch, which passes through every level before any is published.
/// It does not own the views: one leaves when its last owner lets go. For one thread.
class Dataflow {
 public:
  /// What a stream has trimmed.
  using TrimmedRows = std::function<InputGap(StreamId)>;

  explicit Dataflow(TrimmedRows trimmed_rows) : trimmed_rows_(std::move(trimmed_rows)) {}

  /// `view` must have had all input before `position`, and comes after its predecessor and the view that it reads.
  void join(const std::shared_ptr<LiveView>& view, LogPosition position, Instant clock);
  /// The same for a view of a checkpoint.
  void rejoin(const std::shared_ptr<LiveView>& view);

  /// Hears all that each view gives in an epoch. It may be called on one of the pool's threads, but never on two at
  /// once.
  using Observer = std::function<void(const LiveView&, Scan::Source, const Epoch&)>;
  void run(const Commit& commit, const Observer& observer, bool is_replay);
  /// Describes the view that is running now, if one is. Any thread may call it.
  std::string view_at_work() const;
  /// Cancels that view, so that it stops, if it `is_meant` and the epoch has taken longer than `patience`. Any thread
  /// may call it.
  void interrupt(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant,
                 const UserError& why) const;
  /// What all of these streams have lost.
  InputGap trimmed_from(const std::set<StreamId>& streams) const;

  /// In the order in which they joined.
  std::vector<std::shared_ptr<LiveView>> views() const;

  /// Stops the views that read `stream` or `view`, at any remove.
  void cut_off(StreamId stream, const UserError& why);
  void cut_off(LiveView& view, const UserError& why);

  /// Holds the views that read a held view, at any remove.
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

#pragma once

#include "executor/dataflow/live_view.h"

namespace weir {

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

  void run(const Commit& commit);

  /// In the order in which they joined.
  std::vector<std::shared_ptr<LiveView>> views() const;

  /// Stops the views that read `stream` or `view`, at any remove.
  void cut_off(StreamId stream, const UserError& why);
  void cut_off(LiveView& view, const UserError& why);
  /// Stops the queries of subscriptions that name this object, at any remove.
  void cut_off_subscriptions(std::string_view name, const UserError& why);

  /// Holds the views that read a held view, at any remove.
  void spread_holds() const;
  /// Returns a held view for which the rows of `stream` must be kept, or null.
  std::shared_ptr<LiveView> held_reader_of(StreamId stream) const;

  Instant next_tick() const;
  bool awaits_watermark(StreamId stream) const;

 private:
  void end_epoch(LiveView& view, bool everything, Instant clock);

  TrimmedRows trimmed_rows_;
  std::vector<std::weak_ptr<LiveView>> views_;
};

}  // namespace weir

#pragma once

#include "executor/dataflow/live_view.h"

namespace weir {

/// The graph of running views. Each commit is one epoch, which passes through every level before any is published.
/// It does not own the views: one leaves when its last owner lets go. For one thread.
class Dataflow {
 public:
  /// `view` must have had all input before `position`.
  void join(const std::shared_ptr<LiveView>& view, LogPosition position);

  void run(const Commit& commit);

  /// Stops the views that read `stream` or `view`, at any remove.
  void cut_off(StreamId stream, const UserError& why);
  void cut_off(LiveView& view, const UserError& why);

  Instant next_tick() const;
  bool awaits_watermark(StreamId stream) const;

 private:
  /// Each comes after the one that it reads.
  std::vector<std::shared_ptr<LiveView>> views() const;
  void spread_failures();

  std::vector<std::weak_ptr<LiveView>> views_;
};

}  // namespace weir

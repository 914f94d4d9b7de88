#pragma once

#include <deque>

#include "executor/operator/exchange.h"
#include "executor/window/window_grid.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// A sample of the rows that have recently reached a view's windows, for `sys.timeline`. If rows come slowly, all are
/// kept. The sample is not stored, and no result depends on it. For one thread.
class Timeline {
 public:
  struct Event {
    Instant arrival;
    Instant time;
    /// The watermark as it stood before the row.
    Instant watermark;

    bool operator==(const Event&) const = default;
  };

  /// The arguments must outlive the timeline. `late` is null if no late rows are to be sampled.
  Timeline(const WindowSpec& window, const LateOutput* late) : window_(window), grid_(window), late_output_(late) {}

  /// Samples one epoch's rows, and those of them that were late.
  void add(std::span<const KeyedBatch> rows, std::span<const Batch> late, Instant clock);

  /// Returns the late or the on-time sample, oldest first.
  const std::deque<Event>& events(bool late) const { return (late ? late_ : on_time_).events; }
  /// Returns the last window that contains this time. For sessions, it is the session that such a row would have alone.
  std::optional<Window> window_at(Instant time) const;

 private:
  struct Sample {
    /// Picks evenly spaced places among `count` rows. The more time has passed since the last pick, the more it picks.
    std::vector<size_t> choose(size_t count, Instant clock);
    void keep(const Event& event);

    std::deque<Event> events;
    /// Each sampled row uses up some time. The time before this has been used up.
    Instant spent_until = start_of_time;
  };

  const WindowSpec& window_;
  WindowGrid grid_;
  const LateOutput* late_output_;
  Sample on_time_;
  Sample late_;
};

}  // namespace weir

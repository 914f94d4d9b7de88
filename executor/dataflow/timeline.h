#pragma once

#include <deque>

#include "executor/operator/exchange.h"
#include "executor/window/window_grid.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// A sample of the rows that have lately reached a view's windows, to show how time is going there. Rows that trickle
/// in are all kept. It is not stored, and no result depends on it. For one thread.
class Timeline {
 public:
  struct Event {
    Instant arrival;
    Instant time;
    /// As it stood before the row.
    Instant watermark;

    bool operator==(const Event&) const = default;
  };

  /// Both must outlive it. `late` is null where no row can be.
  Timeline(const WindowSpec& window, const LateOutput* late) : window_(window), grid_(window), late_output_(late) {}

  /// One epoch's rows, and those of them that were late.
  void add(std::span<const KeyedBatch> rows, std::span<const Batch> late, Instant clock);

  /// Oldest first.
  const std::deque<Event>& events(bool late) const { return (late ? late_ : on_time_).events; }
  /// The last window that a row of this time is in. For a session, that which it would have alone.
  std::optional<Window> window_at(Instant time) const;

 private:
  struct Sample {
    /// Evenly spaced places among `count` rows, as many as the time since the last ones allows.
    std::vector<size_t> choose(size_t count, Instant clock);
    void keep(const Event& event);

    std::deque<Event> events;
    /// The time before this has been spent.
    Instant spent_until = start_of_time;
  };

  const WindowSpec& window_;
  WindowGrid grid_;
  const LateOutput* late_output_;
  Sample on_time_;
  Sample late_;
};

}  // namespace weir

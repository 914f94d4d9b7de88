#pragma once

#include "planner/plan/window_spec.h"

namespace weir {

/// The clock that windows are aligned to. It never goes back.
///
/// Long windows use the local clock. For short windows, a change of the local clock, such as to summer time, counts
/// only by its remainder after whole window periods. So they keep their length, and still start at round local times.
class WindowClock {
 public:
  explicit WindowClock(const WindowSpec& spec);

  Duration reading_at(Instant time) const;

  /// The first instant with this reading or a later one.
  Instant first_reaching(Duration reading) const;

  /// Whether it never jumps or stands still.
  bool is_steady() const { return kind_ == Kind::steady; }

 private:
  enum class Kind : uint8_t { steady, local, realigned };

  static Kind kind_for(const WindowSpec& spec);
  Duration lead_at(Instant time) const;
  Instant change_between(Instant before, Instant after) const;

  TimeZone zone_;
  Kind kind_;
  Duration period_;
  Duration standard_;
};

}  // namespace weir

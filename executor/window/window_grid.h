#pragma once

#include "executor/window/window_clock.h"

namespace weir {

struct Window {
  Instant start;
  Instant end;

  bool operator==(const Window&) const = default;
};

/// Windows are numbered in order of time.
using WindowNumber = int64_t;

/// The instants `[from, until)`, which are all in exactly the windows `first` to `last`: none, if `first > last`.
struct Slice {
  WindowNumber first = 0;
  WindowNumber last = -1;
  Instant from = end_of_time;
  Instant until = start_of_time;

  bool contains(Instant time) const { return time >= from && time < until; }
};

/// The arithmetic of tumbling, sliding and cumulative windows, and of the global window, which is number 0.
class WindowGrid {
 public:
  explicit WindowGrid(WindowSpec spec);

  Window bounds(WindowNumber number) const;

  /// Returns the first window that a watermark at `time` has not closed. `time` may be `start_of_time` or
  /// `end_of_time`.
  WindowNumber first_ending_after(Instant time) const;

  Slice slice_at(Instant time) const;

  WindowNumber number_of(Window window) const;

  /// Whether a window has the same bounds as the one before, as it can where clocks go forward. Such a window must be
  /// skipped.
  bool repeats_previous(WindowNumber number) const;

  /// Whether no two windows overlap.
  bool is_tumbling() const { return spec_.size == spec_.slide; }

 private:
  /// Positions are microseconds on `clock_`, less the offset.
  int64_t position_of(Instant time) const;
  Instant instant_of(int64_t position) const;
  WindowNumber last_starting_by(int64_t position) const;

  WindowSpec spec_;
  WindowClock clock_;
};

}  // namespace weir

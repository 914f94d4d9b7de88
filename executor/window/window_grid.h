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

  /// A watermark at `time` has closed the windows before this one. Takes both ends of time too.
  WindowNumber first_ending_after(Instant time) const;

  Slice slice_at(Instant time) const;

  WindowNumber number_of(Window window) const;

  /// Where clocks go forward, a window can have the bounds of the one before. It does not count.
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

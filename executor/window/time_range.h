#pragma once

#include <algorithm>

#include "parser/value/instant.h"

namespace weir {

/// The instants from `first` to `last`, both included.
struct TimeRange {
  Instant first = start_of_time;
  Instant last = end_of_time;

  /// The range that holds nothing, to be stretched by `add`.
  static TimeRange none() { return {end_of_time, start_of_time}; }

  bool is_unbounded() const { return first == start_of_time && last == end_of_time; }
  bool overlaps(const TimeRange& other) const { return first <= other.last && other.first <= last; }
  void add(const TimeRange& other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

}  // namespace weir

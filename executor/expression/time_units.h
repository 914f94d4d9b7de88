#pragma once

#include "planner/plan/expr.h"

namespace weir {

/// A fixed duration or a number of months. One of the two is zero.
struct TimeUnit {
  Duration length{};
  int64_t months = 0;

  /// Days and longer follow the local clock.
  bool is_local() const { return months != 0 || length >= std::chrono::days{1}; }
};

/// Returns the unit that the argument at `index` names. Throws a UserError unless it is a constant such as 'HOUR'.
TimeUnit unit_argument(const Expr& call, size_t index);

Instant start_of(TimeUnit unit, Instant time, const TimeZone& zone, std::chrono::weekday first_day);
/// Moves `time` by `count` units, which must be less than 20,000 years. The result may be outside the range of
/// timestamps.
Instant moved_by(TimeUnit unit, int64_t count, Instant time, const TimeZone& zone);

/// Like `moved_by`, for an amount of an interval type. Returns `end_of_time` if the amount is too large.
Instant moved_by_interval(Instant time, int64_t amount, const SqlType& type, const TimeZone& zone);

}  // namespace weir

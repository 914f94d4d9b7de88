#pragma once

#include "planner/plan/expr.h"

namespace weir {

/// A length of the clock or of the calendar. One of the two is zero.
struct TimeUnit {
  Duration length{};
  int64_t months = 0;

  /// Days and longer follow the local clock.
  bool is_local() const { return months != 0 || length >= std::chrono::days{1}; }
};

/// That argument must be a constant such as 'HOUR'. Throws a UserError otherwise.
TimeUnit unit_argument(const Expr& call, size_t index);

Instant start_of(TimeUnit unit, Instant time, const TimeZone& zone, std::chrono::weekday first_day);
/// The result need not be a timestamp. `count` units must be less than 20,000 years.
Instant moved_by(TimeUnit unit, int64_t count, Instant time, const TimeZone& zone);

/// The same for an amount of an interval type. It gives an end of time if the amount is too large.
Instant moved_by_interval(Instant time, int64_t amount, const SqlType& type, const TimeZone& zone);

}  // namespace weir

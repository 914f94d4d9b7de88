#pragma once

#include <algorithm>
#include <string>

#include "parser/value/time_zone.h"

namespace weir {

enum class WindowKind : uint8_t { global, tumble, hop, cumulate, session, count };

/// The shape of a query's windows. Fields that a kind lacks are zero.
struct WindowSpec {
  WindowKind kind = WindowKind::global;
  /// A session's gap is its size.
  Duration size{};
  /// A hop's slide, a cumulative window's step, or a tumbling window's size again.
  Duration slide{};
  Duration offset{};
  /// The size of a tumbling window of the calendar, in place of `size`.
  int64_t months = 0;
  int64_t size_rows = 0;
  int64_t slide_rows = 0;
  TimeZone zone;

  bool has_bounds() const { return kind != WindowKind::global && kind != WindowKind::count; }

  /// Whether the bounds are readings of a local clock, so that daylight saving changes a window's length.
  bool follows_local_clock() const {
    return !zone.is_utc() && (months != 0 || std::max(size, slide) > std::chrono::hours{1});
  }

  /// The time from one start to the next.
  Duration period() const { return kind == WindowKind::cumulate ? size : slide; }

  /// Whether the zone's offset, from `first_year` on, ever differs from its standard offset by other than a multiple of
  /// the period.
  bool shifts_within_period(int first_year) const;

  bool operator==(const WindowSpec&) const = default;
};

/// Which clock closes the windows over a timestamp column. With `none`, only the end of the input does.
enum class TimeBasis : uint8_t { none, event, processing };

std::string to_string(const WindowSpec& window);

}  // namespace weir

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "parser/value/instant.h"

namespace weir {

/// What a wall clock shows, counted from its 1970-01-01 00:00.
using LocalTime = std::chrono::local_time<Duration>;

/// A zone of the system's tz database, or a fixed offset. The default is UTC. Cheap to copy and thread-safe.
class TimeZone {
 public:
  /// Takes `Europe/Berlin`, `UTC`, `+05:30` or `GMT+05:30`.
  static std::optional<TimeZone> find(std::string_view name);

  bool is_utc() const { return rules_ == nullptr; }
  std::string name() const;
  bool operator==(const TimeZone& other) const { return name() == other.name(); }

  LocalTime to_local(Instant instant) const {
    return LocalTime{instant.time_since_epoch() + (is_utc() ? Duration{} : offset_at(instant))};
  }

  /// A repeated time means its first occurrence. A skipped one is read with the offset that held before the gap.
  Instant to_instant(LocalTime time) const { return is_utc() ? Instant{time.time_since_epoch()} : resolve(time); }

  /// The first instant at which the clock shows `time` or later.
  Instant first_reaching(LocalTime time) const;

  /// The latest time that the clock has shown by `instant`. It stands still while an hour is repeated.
  LocalTime latest_shown(Instant instant) const;

  /// Returns how far the local clock is ahead of UTC.
  Duration offset_at(Instant instant) const;
  /// Returns the zone's abbreviation, such as `EST`.
  std::string abbreviation_at(Instant instant) const;

  /// Returns the offset outside daylight saving. It is taken from the year 2025, so it is a constant of the zone.
  Duration standard_offset() const;

 private:
  struct Rules;

  Instant resolve(LocalTime time) const;

  std::shared_ptr<const Rules> rules_;
};

/// Returns the same day and time `months` later. If that month is too short, the day becomes its last.
LocalTime add_months(LocalTime time, int64_t months);

}  // namespace weir

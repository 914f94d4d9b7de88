#include "executor/window/window_clock.h"

namespace weir {

WindowClock::WindowClock(const WindowSpec& spec)
    : zone_(spec.zone), kind_(kind_for(spec)), period_(spec.period()), standard_(zone_.standard_offset()) {}

WindowClock::Kind WindowClock::kind_for(const WindowSpec& spec) {
  if (spec.follows_local_clock()) return Kind::local;
  return spec.shifts_within_period(1970) ? Kind::realigned : Kind::steady;
}

/// What a realigned clock is ahead of UTC: the standard offset, and less than a period more.
Duration WindowClock::lead_at(Instant time) const {
  const Duration beyond = zone_.offset_at(time) - standard_;
  return standard_ + (beyond % period_ + period_) % period_;
}

/// The first instant with the lead that `after` has.
Instant WindowClock::change_between(Instant before, Instant after) const {
  const Duration old_lead = lead_at(before);
  while (after - before > Duration{1}) {
    const Instant middle = before + (after - before) / 2;
    (lead_at(middle) == old_lead ? before : after) = middle;
  }
  return after;
}

Duration WindowClock::reading_at(Instant time) const {
  if (kind_ == Kind::steady) return time.time_since_epoch() + standard_;
  if (kind_ == Kind::local) return zone_.latest_shown(time).time_since_epoch();
  const Duration lead = lead_at(time);
  const Duration old_lead = lead_at(time - period_);
  if (old_lead <= lead) return time.time_since_epoch() + lead;
  return std::max(time + lead, change_between(time - period_, time) - Duration{1} + old_lead).time_since_epoch();
}

Instant WindowClock::first_reaching(Duration reading) const {
  if (kind_ == Kind::local) return zone_.first_reaching(LocalTime{reading});
  const Instant latest{reading - standard_};
  if (kind_ == Kind::steady) return latest;
  const Instant by_old_lead{reading - lead_at(latest - period_)};
  const Instant by_new_lead{reading - lead_at(latest)};
  if (by_old_lead == by_new_lead) return by_old_lead;
  const Instant change = change_between(latest - period_, latest);
  return by_old_lead < change ? by_old_lead : std::max(change, by_new_lead);
}

}  // namespace weir

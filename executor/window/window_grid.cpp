#include "executor/window/window_grid.h"

#include <algorithm>

namespace weir {
namespace {

int64_t months_since_1970(int64_t position) {
  const std::chrono::year_month_day date{std::chrono::floor<std::chrono::days>(instant_at(position))};
  return int64_t{static_cast<int>(date.year()) - 1970} * 12 + static_cast<unsigned>(date.month()) - 1;
}

int64_t start_of_month(int64_t months) { return add_months(LocalTime{}, months).time_since_epoch().count(); }

}  // namespace

WindowGrid::WindowGrid(WindowSpec spec) : spec_(std::move(spec)), clock_(spec_) {}

int64_t WindowGrid::position_of(Instant time) const { return (clock_.reading_at(time) - spec_.offset).count(); }

Instant WindowGrid::instant_of(int64_t position) const {
  return clock_.first_reaching(Duration{position} + spec_.offset);
}

Window WindowGrid::bounds(WindowNumber number) const {
  if (spec_.kind == WindowKind::global) return {start_of_time, end_of_time};
  if (spec_.months != 0) {
    return {instant_of(start_of_month(number * spec_.months)), instant_of(start_of_month((number + 1) * spec_.months))};
  }
  const int64_t size = spec_.size.count();
  const int64_t slid = number * spec_.slide.count();
  if (spec_.kind == WindowKind::cumulate)
    return {instant_of(floor_divide(slid, size) * size), instant_of(slid + spec_.slide.count())};
  return {instant_of(slid), instant_of(slid + size)};
}

WindowNumber WindowGrid::first_ending_after(Instant time) const {
  if (time == end_of_time) return INT64_MAX;
  if (spec_.kind == WindowKind::global) return 0;
  if (time == start_of_time) return INT64_MIN;
  const int64_t position = position_of(time);
  if (spec_.months != 0) return last_starting_by(position);
  if (spec_.kind == WindowKind::cumulate) return floor_divide(position, spec_.slide.count());
  return floor_divide(position - spec_.size.count(), spec_.slide.count()) + 1;
}

WindowNumber WindowGrid::last_starting_by(int64_t position) const {
  if (spec_.months != 0) return floor_divide(months_since_1970(position), spec_.months);
  if (spec_.kind != WindowKind::cumulate) return floor_divide(position, spec_.slide.count());
  return (floor_divide(position, spec_.size.count()) + 1) * (spec_.size / spec_.slide) - 1;
}

Slice WindowGrid::slice_at(Instant time) const {
  if (spec_.kind == WindowKind::global) return {0, 0, start_of_time, end_of_time};
  const WindowNumber first = first_ending_after(time);
  const WindowNumber last = last_starting_by(position_of(time));
  return {first, last, std::max(bounds(first - 1).end, bounds(last).start),
          std::min(bounds(first).end, bounds(last + 1).start)};
}

WindowNumber WindowGrid::number_of(Window window) const {
  WindowNumber number = first_ending_after(window.end - Duration{1});
  while (bounds(number).start < window.start) ++number;
  return number;
}

bool WindowGrid::repeats_previous(WindowNumber number) const {
  return !clock_.is_steady() && bounds(number) == bounds(number - 1);
}

}  // namespace weir

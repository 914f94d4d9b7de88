#include "planner/plan/window_spec.h"

#include <fmt/core.h>

#include "parser/value/interval_text.h"

namespace weir {

bool WindowSpec::shifts_within_period(int first_year) const {
  using std::chrono::days, std::chrono::sys_days, std::chrono::year;
  if (zone.is_utc() || period() == Duration{}) return false;
  const Duration standard = zone.standard_offset();
  for (Instant time = sys_days{year{first_year} / 1 / 1}; time < sys_days{year{2040} / 1 / 1}; time += days{30}) {
    if ((zone.offset_at(time) - standard) % period() != Duration{}) return true;
  }
  return false;
}

std::string to_string(const WindowSpec& window) {
  const std::string size = window.months != 0 ? to_string(Interval{window.months, true}) : to_string(window.size);
  std::string alignment = window.offset == Duration{} ? "" : ", offset " + to_string(window.offset);
  if (!window.zone.is_utc()) alignment += ", in " + window.zone.name();
  switch (window.kind) {
    case WindowKind::tumble:
      return fmt::format("TUMBLE(size {}{})", size, alignment);
    case WindowKind::hop:
      return fmt::format("HOP(slide {}, size {}{})", to_string(window.slide), size, alignment);
    case WindowKind::cumulate:
      return fmt::format("CUMULATE(step {}, size {}{})", to_string(window.slide), size, alignment);
    case WindowKind::session:
      return fmt::format("SESSION(gap {})", size);
    case WindowKind::count:
      return fmt::format("COUNT_WINDOW(size {}, slide {})", window.size_rows, window.slide_rows);
    default:
      return "global";
  }
}

}  // namespace weir

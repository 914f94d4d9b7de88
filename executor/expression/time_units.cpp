#include "executor/expression/time_units.h"

#include "parser/value/interval_text.h"
#include "parser/value/text.h"

namespace weir {

using namespace std::chrono;

TimeUnit unit_argument(const Expr& call, size_t index) {
  const Expr& argument = call.arguments[index];
  const auto* name = std::get_if<std::string>(&argument.value);
  const std::optional<Interval> unit =
      name != nullptr && name->size() > 2 && !is_digit((*name)[0]) ? parse_interval("1 " + *name) : std::nullopt;
  if (unit && unit->count > 0) return unit->in_months ? TimeUnit{{}, unit->count} : TimeUnit{Duration{unit->count}};
  throw UserError(ErrorCode::invalid, "this must name a unit of time", argument.span,
                  "choose from YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND");
}

Instant start_of(TimeUnit unit, Instant time, const TimeZone& zone, weekday first_day) {
  const LocalTime local = zone.to_local(time);
  if (!unit.is_local()) {
    const int64_t micros = local.time_since_epoch().count();
    return time - Duration{micros - floor_divide(micros, unit.length.count()) * unit.length.count()};
  }
  const auto day = floor<days>(local);
  if (unit.months == 0) return zone.first_reaching(unit.length == days{1} ? day : day - (weekday{day} - first_day));
  const year_month_day date{day};
  const auto step = static_cast<unsigned>(unit.months);
  return zone.first_reaching(
      local_days{date.year() / month{(static_cast<unsigned>(date.month()) - 1) / step * step + 1} / 1});
}

Instant moved_by(TimeUnit unit, int64_t count, Instant time, const TimeZone& zone) {
  if (!unit.is_local()) return time + count * unit.length;
  const LocalTime local = zone.to_local(time);
  return zone.to_instant(unit.months != 0 ? add_months(local, count * unit.months) : local + count * unit.length);
}

Instant moved_by_interval(Instant time, int64_t amount, const SqlType& type, const TimeZone& zone) {
  if (type.is(TypeKind::months))
    return std::abs(amount) > most_months ? end_of_time : moved_by({{}, 1}, amount, time, zone);
  if (!type.counts_days() || amount / micros_per_day == 0) return time + Duration{amount};
  return moved_by({days{1}}, amount / micros_per_day, time, zone) + Duration{amount % micros_per_day};
}

}  // namespace weir

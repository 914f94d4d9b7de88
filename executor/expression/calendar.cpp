// The parts of a time, and distances between times, by the clock of the zone in force.

#include <map>

#include "executor/expression/simple_function.h"
#include "executor/expression/time_units.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using namespace std::chrono;

struct Reading {
  Instant instant;
  local_days day;
  Duration time;

  year_month_day date() const { return year_month_day{day}; }
  int64_t year() const { return static_cast<int>(date().year()); }
  int64_t month() const { return static_cast<unsigned>(date().month()); }
  int64_t day_of_year() const { return (day - local_days{date().year() / 1 / 1}).count() + 1; }
  /// An ISO week is of the year that its Thursday is in.
  Reading thursday() const { return {instant, day - (weekday{day} - Monday) + days{3}, time}; }
};

using Part = int64_t (*)(const Reading&);

const std::map<std::string, Part>& parts() {
  static const std::map<std::string, Part> all{
      {"MILLENNIUM", [](const Reading& at) { return (at.year() + 999) / 1000; }},
      {"CENTURY", [](const Reading& at) { return (at.year() + 99) / 100; }},
      {"DECADE", [](const Reading& at) { return at.year() / 10; }},
      {"YEAR", [](const Reading& at) { return at.year(); }},
      {"ISOYEAR", [](const Reading& at) { return at.thursday().year(); }},
      {"QUARTER", [](const Reading& at) { return (at.month() + 2) / 3; }},
      {"MONTH", [](const Reading& at) { return at.month(); }},
      {"WEEK", [](const Reading& at) { return (at.thursday().day_of_year() + 6) / 7; }},
      {"DOY", [](const Reading& at) { return at.day_of_year(); }},
      {"DAY", [](const Reading& at) -> int64_t { return static_cast<unsigned>(at.date().day()); }},
      {"DOW", [](const Reading& at) -> int64_t { return weekday{at.day}.c_encoding() + 1; }},
      {"ISODOW", [](const Reading& at) -> int64_t { return weekday{at.day}.iso_encoding(); }},
      {"HOUR", [](const Reading& at) { return at.time / 1h; }},
      {"MINUTE", [](const Reading& at) { return at.time % 1h / 1min; }},
      {"SECOND", [](const Reading& at) { return at.time % 1min / 1s; }},
      {"MILLISECOND", [](const Reading& at) { return at.time % 1s / 1ms; }},
      {"MICROSECOND", [](const Reading& at) { return at.time % 1s / 1us; }},
      {"EPOCH", [](const Reading& at) { return micros_of(at.instant); }},
  };
  return all;
}

/// Where `date_part` follows PostgreSQL, and `EXTRACT` follows Flink.
const std::map<std::string, Part>& postgresql_parts() {
  static const std::map<std::string, Part> all{
      {"DOW", [](const Reading& at) -> int64_t { return weekday{at.day}.c_encoding(); }},
      {"MILLISECOND", [](const Reading& at) { return at.time % 1min / 1ms; }},
      {"MICROSECOND", [](const Reading& at) { return at.time % 1min / 1us; }}};
  return all;
}

/// In capitals, and in the singular.
std::string part_name(const Expr& call) {
  const std::string* written = constant_text(call, 0);
  std::string name = written != nullptr ? upper_case(*written) : "";
  if (name.ends_with('S')) name.pop_back();
  return name;
}

template <class Kind>
Kind part_among(const std::map<std::string, Kind>& known, const Expr& call, const std::string& whole) {
  if (const auto found = known.find(part_name(call)); found != known.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const auto& [name, part] : known) names.push_back(name);
  throw UserError(ErrorCode::invalid, "this must name a part of " + whole, call.arguments[0].span,
                  "choose from " + joined(names, ", "));
}

Part part_argument(const Expr& call) {
  const std::string name = part_name(call);
  if (call.function == "DATE_PART" && postgresql_parts().contains(name)) return postgresql_parts().at(name);
  return part_among(parts(), call, "a timestamp");
}

/// An interval has either months or a length. The other is zero.
using IntervalPart = int64_t (*)(int64_t month_count, Duration length);

IntervalPart interval_part_argument(const Expr& call) {
  static const std::map<std::string, IntervalPart> all{
      {"YEAR", [](int64_t count, Duration) { return count / 12; }},
      {"MONTH", [](int64_t count, Duration) { return count % 12; }},
      {"DAY", [](int64_t, Duration length) { return length / 24h; }},
      {"HOUR", [](int64_t, Duration length) { return length % 24h / 1h; }},
      {"MINUTE", [](int64_t, Duration length) { return length % 1h / 1min; }},
      {"SECOND", [](int64_t, Duration length) { return length % 1min / 1s; }},
      // As in PostgreSQL, a year has 365.25 days and a month has 30.
      {"EPOCH", [](int64_t count, Duration length) { return (count / 12 * 8766h + count % 12 * 720h + length) / 1us; }},
  };
  return part_among(all, call, "an interval");
}

EvaluatorPtr make_interval_part(const Expr& call, Arguments arguments) {
  arguments.erase(arguments.begin());
  return map_rows<int64_t, int64_t>(
      call, std::move(arguments),
      [part = interval_part_argument(call),
       in_months = call.arguments[1].type.is(TypeKind::months)](int64_t amount) -> Checked<int64_t> {
        if (!in_months) return part(0, Duration{amount});
        if (amount < -most_months || amount > most_months) return ValueError::overflow;
        return part(amount, {});
      });
}

EvaluatorPtr make_part(const Expr& call, EvaluatorPtr time, Part part) {
  Arguments arguments;
  arguments.push_back(std::move(time));
  return map_rows<int64_t, int64_t>(call, std::move(arguments), [part, zone = call.zone](int64_t micros) {
    const LocalTime local = zone.to_local(instant_at(micros));
    return part({instant_at(micros), floor<days>(local), local - floor<days>(local)});
  });
}

Function extract(std::string about) {
  Signature signature = fixed_signature(std::move(about), {TypeKind::string, TypeKind::timestamp}, TypeKind::bigint);
  signature.resolve = [of_time = signature.resolve](ArgumentTypes types) {
    const bool is_of_interval = types.size() == 2 && types[0].is(TypeKind::string) && types[1].is_interval();
    return is_of_interval ? Overload{{types[0], types[1]}, {TypeKind::bigint}} : of_time(types);
  };
  signature.check = [](Expr& call) {
    call.arguments[1].type.is_interval() ? void(interval_part_argument(call)) : void(part_argument(call));
    // Its units are microseconds.
    if (part_name(call) == "EPOCH") call.type = SqlType::decimal(max_narrow_precision, 6);
  };
  return {signature, [](const Expr& call, Arguments arguments) {
            if (call.arguments[1].type.is_interval()) return make_interval_part(call, std::move(arguments));
            return make_part(call, std::move(arguments[1]), part_argument(call));
          }};
}

Function part_function(std::string about, const char* part) {
  return {fixed_signature(std::move(about), {TypeKind::timestamp}, TypeKind::bigint),
          [part](const Expr& call, Arguments arguments) {
            return make_part(call, std::move(arguments[0]), parts().at(part));
          }};
}

EvaluatorPtr make_addition(const Expr& call, Arguments arguments) {
  arguments.erase(arguments.begin());
  const TimeUnit unit = unit_argument(call, 0);
  const int64_t most = longest_interval / (unit.length + unit.months * days{28});
  return map_rows<int64_t, int64_t, int64_t>(
      call, std::move(arguments),
      [unit, most, zone = call.zone, precision = call.type.precision](int64_t count,
                                                                      int64_t micros) -> Checked<int64_t> {
        const Instant moved =
            count >= -most && count <= most ? moved_by(unit, count, instant_at(micros), zone) : end_of_time;
        return is_timestamp(moved) ? Checked{micros_of(truncated(moved, precision))} : ValueError::overflow;
      });
}

/// Whether `time` is computed from what a clock in `zone` shows.
bool is_reading_in(const Expr& time, const Expr& zone) {
  if (time.function.ends_with(" TIME ZONE")) return time.function == "AT TIME ZONE" && time.arguments[1] == zone;
  return std::ranges::any_of(
      time.arguments, [&zone](const Expr& each) { return each.type.is_temporal() && is_reading_in(each, zone); });
}

/// Every timestamp is an instant. So this gives the instant at which the clock of the zone in force shows what that of
/// the other zone shows at `time`. Applied to its own result, it becomes `FROM TIME ZONE`, which goes
/// the other way, as PostgreSQL does.
Function at_time_zone(std::string spelling) {
  Signature signature =
      fixed_signature(std::move(spelling), {TypeKind::timestamp, TypeKind::string}, TypeKind::timestamp);
  signature.about.clear();
  signature.check = [](Expr& call) {
    call.type = call.arguments[0].type;
    if (is_reading_in(call.arguments[0], call.arguments[1])) call.function = "FROM TIME ZONE";
    if (const std::string* name = constant_text(call, 1); name != nullptr && !TimeZone::find(*name))
      throw UserError(ErrorCode::unknown_name, "no time zone " + shown(*name), call.arguments[1].span,
                      "name one as in 'Europe/Berlin'");
  };
  return {signature, [](const Expr& call, Arguments arguments) {
            return map_rows<int64_t, int64_t, Text>(
                call, std::move(arguments),
                [own = call.zone, goes_back = call.function == "FROM TIME ZONE", name = std::string(),
                 other = std::optional<TimeZone>()](int64_t micros, Text wanted) mutable -> Checked<int64_t> {
                  if (wanted != name) other = TimeZone::find(name = wanted);
                  if (!other) return ValueError::failed_cast;
                  const Instant moved =
                      (goes_back ? *other : own).to_instant((goes_back ? own : *other).to_local(instant_at(micros)));
                  return is_timestamp(moved) ? Checked{micros_of(moved)} : ValueError::overflow;
                });
          }};
}

int64_t whole_months(LocalTime from, LocalTime to) {
  if (to < from) return -whole_months(to, from);
  const auto month_of = [](LocalTime time) {
    const year_month_day date{floor<days>(time)};
    return date.year() / date.month();
  };
  const int64_t most = (month_of(to) - month_of(from)).count();
  return add_months(from, most) > to ? most - 1 : most;
}

EvaluatorPtr make_difference(const Expr& call, Arguments arguments) {
  arguments.erase(arguments.begin());
  return map_rows<int64_t, int64_t, int64_t>(
      call, std::move(arguments), [unit = unit_argument(call, 0), zone = call.zone](int64_t from, int64_t to) {
        if (!unit.is_local()) return (to - from) / unit.length.count();
        const LocalTime first = zone.to_local(instant_at(from));
        const LocalTime last = zone.to_local(instant_at(to));
        return unit.months != 0 ? whole_months(first, last) / unit.months : (last - first) / unit.length;
      });
}

}  // namespace

std::vector<Function> calendar_functions() {
  using enum TypeKind;
  Signature add =
      fixed_signature("TIMESTAMPADD(DAY, count, time): so many units later", {string, bigint, timestamp}, timestamp);
  add.check = [](Expr& call) {
    call.type.precision = unit_argument(call, 0).length == 1us ? 6 : std::max(3, call.arguments[2].type.precision);
  };
  Signature difference = fixed_signature("TIMESTAMPDIFF(MINUTE, from, to): how many whole units lie between",
                                         {string, timestamp, timestamp}, bigint);
  difference.check = [](Expr& call) { unit_argument(call, 0); };
  return {
      extract("EXTRACT(HOUR FROM time): that part of it; also DOW (Sunday is 1), ISODOW, DOY, ISOYEAR, and EPOCH, "
              "which is seconds with their fraction. An interval has EPOCH and the parts from YEAR to SECOND"),
      newer(extract("DATE_PART('hour', time): the same as EXTRACT, but in dow Sunday is 0, and milliseconds and "
                    "microseconds include the seconds")),
      at_time_zone("AT TIME ZONE"),
      at_time_zone("FROM TIME ZONE"),
      {add, make_addition},
      {difference, make_difference},
      part_function("YEAR(time): its year", "YEAR"),
      part_function("QUARTER(time): 1 to 4", "QUARTER"),
      part_function("MONTH(time): 1 to 12", "MONTH"),
      part_function("WEEK(time): its ISO week, 1 to 53", "WEEK"),
      part_function("DAYOFYEAR(time): 1 to 366", "DOY"),
      part_function("DAYOFMONTH(time): 1 to 31", "DAY"),
      part_function("DAYOFWEEK(time): 1 for Sunday to 7", "DOW"),
      part_function("HOUR(time): 0 to 23", "HOUR"),
      part_function("MINUTE(time): 0 to 59", "MINUTE"),
      part_function("SECOND(time): 0 to 59", "SECOND"),
  };
}

}  // namespace weir

// Times to and from numbers and text, and the clock.

#include <cmath>

#include "executor/expression/simple_function.h"
#include "parser/value/text.h"
#include "parser/value/time_pattern.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

std::optional<Overload> resolve_instant(ArgumentTypes types) {
  if (!types.empty() && types.size() <= 3 && types[0].is(TypeKind::string) && all_are(types, TypeKind::string))
    return uniform(types, {TypeKind::string}, SqlType::timestamp(3));
  const auto is_whole = [](const SqlType& type) { return type.is_integer() || type.is(TypeKind::null); };
  if (types.empty() || types.size() > 2 || !(is_whole(types[0]) || types[0].is_numeric())) return std::nullopt;
  if (types.size() == 2 && !is_whole(types[1])) return std::nullopt;
  Overload overload = uniform(types, {TypeKind::bigint}, SqlType::timestamp(3));
  if (!is_whole(types[0])) overload.parameters[0] = {TypeKind::double_precision};
  return overload;
}

void check_from_epoch(Expr& call) {
  const auto* digits = call.arguments.size() == 2 ? std::get_if<int64_t>(&call.arguments[1].value) : nullptr;
  if (digits != nullptr && *digits != 0 && *digits != 3)
    throw UserError(ErrorCode::invalid, "the precision must be 0 for seconds, or 3 for milliseconds",
                    call.arguments[1].span);
}

template <class Number>
Checked<int64_t> from_epoch(Number number, int64_t digits) {
  if (digits != 0 && digits != 3) return ValueError::failed_cast;
  // Every millisecond that a timestamp can have is exact as a double, but as seconds it can be a little less.
  const auto given = static_cast<double>(number);
  const double millis = std::floor(digits == 0 ? std::nextafter(given * 1000, HUGE_VAL) : given);
  if (!(std::abs(millis) < 1e15)) return ValueError::overflow;
  const int64_t micros = static_cast<int64_t>(millis) * 1000;
  return is_timestamp(instant_at(micros)) ? Checked{micros} : ValueError::overflow;
}

EvaluatorPtr make_from_epoch(const Expr& call, Arguments arguments) {
  if (arguments.size() == 1) arguments.push_back(compile(Expr::constant(int64_t{3}, {TypeKind::bigint})));
  if (call.arguments[0].type.is_floating())
    return map_rows<int64_t, double, int64_t>(call, std::move(arguments), from_epoch<double>);
  return map_rows<int64_t, int64_t, int64_t>(call, std::move(arguments), from_epoch<int64_t>);
}

constexpr Text usual_pattern = "yyyy-MM-dd HH:mm:ss";

/// Null if it is not valid. It is kept until this thread asks for another.
const TimePattern* pattern_for(Text text, TimePattern::Use use) try {
  thread_local std::array<std::optional<TimePattern>, 2> latest;
  std::optional<TimePattern>& pattern = latest.at(static_cast<size_t>(use));
  if (!pattern || pattern->text() != text) pattern = TimePattern(text, use);
  return &*pattern;
} catch (const std::invalid_argument&) {
  return nullptr;
}

Function with_pattern(TimePattern::Use use, Function function) {
  function.signature.check = [use](Expr& call) {
    try {
      if (const std::string* pattern = constant_text(call, 1)) static_cast<void>(TimePattern(*pattern, use));
    } catch (const std::invalid_argument& fault) {
      throw UserError(ErrorCode::invalid, "the pattern " + printable(fault.what()), call.arguments[1].span);
    }
  };
  return function;
}

Checked<Text> date_format(Scratch& scratch, Instant time, Text pattern) {
  const TimePattern* layout = pattern_for(pattern, TimePattern::Use::writing);
  if (layout == nullptr) return ValueError::failed_cast;
  scratch.text.clear();
  layout->write(scratch.text, time, scratch.zone);
  return Text(scratch.text);
}

/// Rows that follow each other are mostly of one minute, for which a pattern with no seconds gives one text.
EvaluatorPtr make_date_format(const Expr& call, Arguments arguments) {
  const std::string* constant = constant_text(call, 1);
  const bool goes_by_minutes = constant != nullptr && constant->find_first_of("sS%") == std::string::npos &&
                               pattern_for(*constant, TimePattern::Use::writing) != nullptr;
  return map_rows<Text, int64_t, Text>(
      call, std::move(arguments),
      [goes_by_minutes, scratch = Scratch{call.zone}, last = std::optional<std::pair<int64_t, int64_t>>()](
          int64_t micros, Text pattern) mutable {
        constexpr int64_t minute = 60'000'000;
        const std::pair minutes{
            floor_divide(micros, minute),
            floor_divide<int64_t>(scratch.zone.to_local(instant_at(micros)).time_since_epoch().count(), minute)};
        const bool is_known = goes_by_minutes && std::exchange(last, minutes) == minutes;
        return is_known ? Checked<Text>(scratch.text) : date_format(scratch, instant_at(micros), pattern);
      });
}

Checked<Instant> to_timestamp(Scratch& scratch, Text text, Text pattern) {
  const TimePattern* layout = pattern.empty() ? nullptr : pattern_for(pattern, TimePattern::Use::reading);
  const auto written = pattern.empty()     ? read_written_time(trimmed(text))
                       : layout != nullptr ? layout->read(trimmed(text))
                                           : std::nullopt;
  const std::optional<Instant> time = written ? written->instant(scratch.zone) : std::nullopt;
  return time ? Checked{*time} : ValueError::failed_cast;
}

Checked<Instant> to_instant(Scratch& scratch, Text text, Text pattern, Text zone_name) {
  const std::optional<TimeZone> zone = TimeZone::find(zone_name);
  if (!zone) return ValueError::failed_cast;
  scratch.zone = *zone;
  return to_timestamp(scratch, text, pattern);
}

/// Flink's one name for reading a number, and for reading text.
Function to_timestamp_ltz() {
  const Function of_text =
      with_pattern(TimePattern::Use::reading, simple("", to_instant, {std::string(), std::string("UTC")}));
  const auto is_of_text = [](const Expr& call) { return call.arguments[0].type.is(TypeKind::string); };
  return {{"TO_TIMESTAMP_LTZ",
           "a number since 1970, and 0 if it is seconds or 3 if milliseconds; or text, a pattern and a zone",
           resolve_instant,
           "TO_TIMESTAMP_LTZ(number [, 0 or 3]): that many seconds, or by default milliseconds, after 1970. "
           "TO_TIMESTAMP_LTZ(text [, pattern [, zone]]) reads text, by default in UTC",
           [=](Expr& call) { is_of_text(call) ? of_text.signature.check(call) : check_from_epoch(call); }},
          [=](const Expr& call, Arguments arguments) {
            return is_of_text(call) ? of_text.make(call, std::move(arguments))
                                    : make_from_epoch(call, std::move(arguments));
          }};
}

/// PostgreSQL's one name for reading seconds, and for reading text.
Function to_timestamp_function() {
  const Function of_text = with_pattern(
      TimePattern::Use::reading,
      simple("TO_TIMESTAMP(text [, pattern]): the time that it spells. TO_TIMESTAMP(seconds) is that long after 1970",
             to_timestamp, {std::string()}));
  Signature signature = of_text.signature;
  signature.takes += ", or a number of seconds";
  signature.resolve = [of_text](ArgumentTypes types) {
    // The units of this type are microseconds.
    return types.size() == 1 && types[0].is_numeric() ? Overload{{SqlType::decimal(max_narrow_precision, 6)},
                                                                 SqlType::timestamp(types[0].is_integer() ? 3 : 6)}
                                                      : of_text.signature.resolve(types);
  };
  return {signature, [of_text](const Expr& call, Arguments arguments) {
            if (call.arguments[0].type.is(TypeKind::string)) return of_text.make(call, std::move(arguments));
            return map_rows<int64_t, int64_t>(call, std::move(arguments), [](int64_t micros) {
              return is_timestamp(instant_at(micros)) ? Checked{micros} : ValueError::overflow;
            });
          }};
}

Checked<Day> to_date(Scratch& scratch, Text text, Text pattern) {
  const Checked<Instant> time = to_timestamp(scratch, text, pattern);
  if (time.error != ValueError::none) return time.error;
  return Day{std::chrono::floor<std::chrono::days>(scratch.zone.to_local(time.value)).time_since_epoch()};
}

Checked<int64_t> unix_timestamp(Scratch& scratch, Text text, Text pattern) {
  const Checked<Instant> time = to_timestamp(scratch, text, pattern);
  return time.error != ValueError::none ? time.error : Checked{floor_divide<int64_t>(micros_of(time.value), 1'000'000)};
}

Checked<Text> from_unixtime(Scratch& scratch, int64_t seconds, Text pattern) {
  const Checked<int64_t> time = from_epoch(seconds, 0);
  return time.error != ValueError::none ? time.error : date_format(scratch, instant_at(time.value), pattern);
}

Checked<Text> convert_zone(Scratch& scratch, Text text, Text from, Text to) {
  const std::optional<TimeZone> source = TimeZone::find(from);
  const std::optional<TimeZone> target = TimeZone::find(to);
  const std::optional<Instant> time = source && target ? parse_timestamp(trimmed(text), *source) : std::nullopt;
  if (!time) return ValueError::failed_cast;
  scratch.text.clear();
  append_sql_timestamp(scratch.text, target->to_local(*time), 0);
  return Text(scratch.text);
}

/// The binder makes every reading of the clock a constant, or else a call of this.
Function clock(std::string about) {
  return {fixed_signature(std::move(about), {}, TypeKind::timestamp), [](const Expr& call, Arguments arguments) {
            return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
              invocation.result.fill(invocation.rows, micros_of(truncated(invocation.batch.arrival, 3)));
            });
          }};
}

Function current_watermark() {
  Signature signature =
      fixed_signature("CURRENT_WATERMARK(time): the watermark that stood before the row, or NULL if there was none",
                      {TypeKind::timestamp}, TypeKind::timestamp);
  signature.check = [](Expr& call) { call.type = call.arguments[0].type; };
  return {signature, [](const Expr& call, Arguments arguments) {
            return make_kernel(
                call, std::move(arguments), [precision = call.type.precision](const Invocation& invocation) {
                  for (const Row row : invocation.rows) {
                    const std::span<const WatermarkStep> steps = invocation.batch.watermarks;
                    const auto next = std::ranges::upper_bound(steps, row, {}, &WatermarkStep::from);
                    const Instant watermark = next == steps.begin() ? start_of_time : std::prev(next)->watermark;
                    is_timestamp(watermark) ? invocation.result.set(row, micros_of(truncated(watermark, precision)))
                                            : invocation.result.set_null(row);
                  }
                });
          }};
}

}  // namespace

std::vector<Function> time_functions() {
  using enum TimePattern::Use;
  const Function now = clock(
      "NOW(): when the statement began; in a continuous query, the clock in a comparison, and else when the row "
      "arrived");
  return {
      to_timestamp_ltz(),
      with_pattern(writing,
                   {fixed_signature("DATE_FORMAT(time, pattern): as text, by a pattern such as 'yyyy-MM-dd HH:mm'",
                                    {TypeKind::timestamp, TypeKind::string}, TypeKind::string),
                    make_date_format}),
      with_pattern(writing, simple("FROM_UNIXTIME(seconds [, pattern]): that time as text", from_unixtime,
                                   {std::string(usual_pattern)})),
      to_timestamp_function(),
      with_pattern(reading, simple("TO_DATE(text [, pattern]): the date that it spells", to_date, {std::string()})),
      with_pattern(
          reading,
          simple("UNIX_TIMESTAMP([text [, pattern]]): the time that it spells, or else NOW(), in seconds after 1970",
                 unix_timestamp, {std::string()})),
      simple("CONVERT_TZ(text, from, to): a time of one zone as text of another", convert_zone),
      clock("PROCTIME(): when the row arrived"),
      clock("CURRENT_DATE: the date of NOW()"),
      clock("CURRENT_TIMESTAMP: the same as NOW()"),
      clock("LOCALTIMESTAMP: the same as NOW()"),
      now,
      clock("CURRENT_ROW_TIMESTAMP(): in a continuous query, when the row arrived; otherwise the same as NOW()"),
      newer(current_watermark()),
  };
}

}  // namespace weir

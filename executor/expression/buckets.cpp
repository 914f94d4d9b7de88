// Functions that put times and numbers into buckets of one width.
#include <cmath>

#include "executor/expression/evaluator.h"
#include "executor/expression/simple_function.h"
#include "planner/bind/literals.h"

namespace weir {
namespace {

/// The start of the bucket that `time` is in. Buckets of days, weeks and months go by the local clock.
Checked<int64_t> bucket_of(int64_t width, const SqlType& type, Instant time, LocalTime origin, const TimeZone& zone) {
  if (width <= 0) return ValueError::division_by_zero;
  const LocalTime local = zone.to_local(time);
  Instant start;
  if (type.is(TypeKind::months)) {
    const auto month_of = [](LocalTime at) {
      const std::chrono::year_month_day date{std::chrono::floor<std::chrono::days>(at)};
      return int64_t{static_cast<int>(date.year())} * 12 + static_cast<unsigned>(date.month());
    };
    int64_t months =
        floor_divide(month_of(local) - month_of(origin), std::min(width, most_months)) * std::min(width, most_months);
    if (add_months(origin, months) > local) months -= std::min(width, most_months);
    start = zone.first_reaching(add_months(origin, months));
  } else {
    const int64_t since = (local - origin).count();
    const Duration into{since - floor_divide(since, width) * width};
    start = Duration{width} > std::chrono::hours{1} ? zone.first_reaching(local - into) : time - into;
  }
  return is_timestamp(start) ? Checked{micros_of(start)} : ValueError::overflow;
}

/// The arguments are the width, the time, and then an origin, an offset or a zone.
EvaluatorPtr make_time_bucket(const Expr& call, Arguments arguments) {
  using namespace std::chrono;
  const std::string* zone_name = constant_text(call, 2);
  const bool has_origin = arguments.size() > 2 && call.arguments[2].type.is(TypeKind::timestamp);
  if (zone_name != nullptr) arguments.pop_back();
  if (arguments.size() == 2) arguments.push_back(compile(bigint_constant(0)));
  const SqlType& type = call.arguments[0].type;
  const LocalTime usual =
      type.is(TypeKind::months) ? LocalTime{local_days{year{2000} / 1 / 1}} : LocalTime{first_monday};
  return map_rows<int64_t, int64_t, int64_t, int64_t>(
      call, std::move(arguments),
      [type = type, usual, has_origin, zone = zone_name != nullptr ? TimeZone::find(*zone_name).value() : call.zone](
          int64_t width, int64_t time, int64_t third) {
        return bucket_of(width, type, instant_at(time),
                         has_origin ? zone.to_local(instant_at(third)) : usual + Duration{third}, zone);
      });
}

EvaluatorPtr make_date_bin(const Expr& call, Arguments arguments) {
  return map_rows<int64_t, int64_t, int64_t, int64_t>(
      call, std::move(arguments), [](int64_t width, int64_t time, int64_t origin) -> Checked<int64_t> {
        if (width <= 0) return ValueError::division_by_zero;
        const int64_t start = origin + floor_divide(time - origin, width) * width;
        return is_timestamp(instant_at(start)) ? Checked{start} : ValueError::overflow;
      });
}

bool is_time_or_text(const SqlType& type) {
  return type.is_temporal() || type.is(TypeKind::string) || type.is(TypeKind::null);
}
SqlType as_timestamp(const SqlType& type) {
  return type.is_temporal() ? SqlType::timestamp(type.precision) : SqlType::timestamp(6);
}

/// A width can be a plain string, as in PostgreSQL.
std::optional<Overload> resolve_bucket(ArgumentTypes types, bool needs_origin) {
  if (types.size() < (needs_origin ? 3 : 2) || types.size() > 3 || !is_time_or_text(types[1]) ||
      !(types[0].is_interval() || types[0].is(TypeKind::string)))
    return std::nullopt;
  Overload overload{{types[0], as_timestamp(types[1])},
                    SqlType::timestamp(std::max(3, as_timestamp(types[1]).precision))};
  if (types.size() == 2) return overload;
  const bool is_offset_or_zone = !needs_origin && (types[2].is(TypeKind::interval) || types[2].is(TypeKind::string));
  overload.parameters.push_back(is_offset_or_zone ? types[2] : as_timestamp(types[2]));
  return is_offset_or_zone || is_time_or_text(types[2]) ? std::optional{overload} : std::nullopt;
}

void check_bucket(Expr& call) {
  Expr& width = call.arguments[0];
  if (const std::string* text = constant_text(call, 0))
    width = bind_literal({ast::Literal::Kind::interval, *text}, width.span, {});
  const auto* amount = width.is_constant() ? std::get_if<int64_t>(&width.value) : nullptr;
  if (!width.type.is_interval() || (amount != nullptr && *amount <= 0) ||
      (call.function == "DATE_BIN" && width.type.is(TypeKind::months)))
    throw UserError(ErrorCode::invalid, "the width must be a positive interval, which for DATE_BIN cannot be in months",
                    width.span);
  if (amount != nullptr && width.type.is(TypeKind::interval) && *amount % 1000 != 0) call.type.precision = 6;
  if (call.arguments.size() < 3 || !call.arguments[2].type.is(TypeKind::string)) return;
  if (const std::string* zone = constant_text(call, 2); zone == nullptr || !TimeZone::find(*zone))
    throw UserError(ErrorCode::invalid, "this must be a TIMESTAMP, an INTERVAL, or the constant name of a time zone",
                    call.arguments[2].span);
}

Checked<int32_t> width_bucket(Scratch& /*scratch*/, double x, double low, double high, int64_t count) {
  if (count <= 0 || count >= INT32_MAX || low == high || !std::isfinite(high - low) || std::isnan(x))
    return ValueError::failed_cast;
  if (low < high ? x < low : x > low) return 0;
  if (low < high ? x >= high : x <= high) return static_cast<int32_t>(count + 1);
  // A decimal on the edge of a bucket can be a little short of it as a double.
  const double place =
      static_cast<double>(count) * (x - low) / (high - low) * (1 + 4 * std::numeric_limits<double>::epsilon());
  return static_cast<int32_t>(std::min(static_cast<int64_t>(place) + 1, count));
}

/// Returns NULL unless the argument is a literal, which may have been converted.
Value literal_argument(const Expr& call, size_t index) {
  const Expr& argument = call.arguments[index];
  ValueErrors errors;
  const bool is_literal = (argument.function == "CAST" ? argument.arguments[0] : argument).is_constant();
  return is_literal ? evaluate_constant(argument, errors) : Value{};
}

Function width_bucket_function() {
  Function function = simple(
      "WIDTH_BUCKET(x, low, high, count): which of so many equal buckets it is in, from 1; 0 below them, and count + 1 "
      "above",
      width_bucket);
  function.signature.check = [](Expr& call) {
    const auto place_of = [&call](size_t index) {
      const Expr& argument = call.arguments[index];
      return argument.function == "CAST" ? argument.arguments[0].span : argument.span;
    };
    if (const Value low = literal_argument(call, 1); !is_null(low) && low == literal_argument(call, 2))
      throw UserError(ErrorCode::invalid, "the two bounds of WIDTH_BUCKET must differ", place_of(2));
    if (const Value count = literal_argument(call, 3); !is_null(count) && std::get<int64_t>(count) <= 0)
      throw UserError(ErrorCode::invalid, "WIDTH_BUCKET needs at least one bucket", place_of(3));
  };
  return function;
}

}  // namespace

std::vector<Function> bucket_functions() {
  return {
      newer({{"TIME_BUCKET", "an interval, a time, and perhaps an origin, an offset or a zone",
              [](ArgumentTypes types) { return resolve_bucket(types, false); },
              "TIME_BUCKET(width, time [, origin, offset or zone]): the start of its bucket by the local clock. Weeks "
              "start on Monday",
              check_bucket},
             make_time_bucket}),
      newer({{"DATE_BIN", "an interval, a time and an origin",
              [](ArgumentTypes types) { return resolve_bucket(types, true); },
              "DATE_BIN(width, time, origin): the start of its bucket, where a day is 24 hours", check_bucket},
             make_date_bin}),
      newer(width_bucket_function()),
  };
}

}  // namespace weir

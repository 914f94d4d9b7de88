#include "parser/value/written_time.h"

#include "parser/value/time_scanner.h"

namespace weir {
namespace {

using namespace std::chrono;
using Date = std::optional<local_days>;

int number_of(std::optional<month> name) { return name ? static_cast<int>(static_cast<unsigned>(*name)) : -1; }

/// What stands between a month's name and a number.
bool take_gap(TimeScanner& in) {
  const bool has_sign = in.any_of("-/.,");
  return in.spaces() || has_sign;
}

int take_day(TimeScanner& in) {
  const int day = in.number(1, 2);
  for (const std::string_view suffix : {"st", "nd", "rd", "th"}) {
    if (in.literal(suffix)) break;
  }
  return day;
}

Date take_week_date(TimeScanner& in, int y) {
  const int week = in.number(2, 2);
  in.any_of("-");
  const int day = in.number(1, 1);
  const local_days fourth{year{y} / January / 4};
  const local_days monday = fourth - (weekday{fourth} - Monday) + weeks{week - 1};
  const bool is_in_year = year_month_day{monday + days{3}}.year() == year{y};
  return week >= 1 && day >= 1 && day <= 7 && is_in_year ? Date{monday + days{day - 1}} : std::nullopt;
}

Date take_ordinal_date(TimeScanner& in, int y) {
  const local_days date = local_days{year{y} / January / 1} + days{in.number(3, 3) - 1};
  return year_month_day{date}.year() == year{y} ? Date{date} : std::nullopt;
}

Date take_year_first(TimeScanner& in) {
  const int y = in.number(4, 4);
  // Bare digits would also be an epoch number, so the basic forms need their time.
  if (const size_t digits = in.digits_ahead(); digits > 0) {
    const int m = digits == 4 ? in.number(2, 2) : -1;
    const Date date = digits == 3 ? take_ordinal_date(in, y) : make_date(y, m, in.number(2, 2));
    return TimeScanner(in).any_of("Tt") ? date : std::nullopt;
  }
  const bool has_dash = in.any_of("-");
  if (in.any_of("W")) return take_week_date(in, y);
  if (has_dash && in.digits_ahead() == 3) return take_ordinal_date(in, y);
  if (!has_dash && !take_gap(in)) return std::nullopt;
  const bool is_named = in.digits_ahead() == 0;
  const int m = is_named ? number_of(in.month()) : in.number(1, 2);
  return (is_named ? take_gap(in) : in.any_of("-/.")) ? make_date(y, m, in.number(1, 2)) : std::nullopt;
}

Date in_order(int first, int second, int y, DayOrder order) {
  const Date by_day = make_date(y, second, first);
  const Date by_month = make_date(y, first, second);
  if (order == DayOrder::evident && (!by_day || !by_month || by_day == by_month)) return by_day ? by_day : by_month;
  return order == DayOrder::day_first ? by_day : order == DayOrder::month_first ? by_month : std::nullopt;
}

Date take_year_last(TimeScanner& in, DayOrder order, bool has_weekday) {
  const int first = take_day(in);
  take_gap(in);
  if (in.digits_ahead() > 0) {
    const int second = in.number(1, 2);
    return in.any_of("-/.") ? in_order(first, second, in.number(4, 4), order) : std::nullopt;
  }
  const int m = number_of(in.month());
  take_gap(in);
  if (in.digits_ahead() != 2 || !has_weekday) return make_date(in.number(4, 4), m, first);
  // HTTP's old form. Only its weekday shows that the year is not the first number.
  const int y = in.number(2, 2);
  return make_date(y + (y < 70 ? 2000 : 1900), m, first);
}

std::optional<WrittenTime> with_time(TimeScanner& in, Date date) {
  if (!date) return std::nullopt;
  WrittenTime written{*date};
  return in.time_and_zone(written) ? std::optional{std::move(written)} : std::nullopt;
}

/// `Jun 1, 2025 9:00`, or as C and `date` have it, `Jun  1 09:00:00 UTC 2025`.
std::optional<WrittenTime> read_month_first(TimeScanner& in, Date& date) {
  const int m = number_of(in.month());
  take_gap(in);
  const int day = take_day(in);
  if (m < 0 || !take_gap(in)) return std::nullopt;
  if (in.digits_ahead() == 4) return with_time(in, date = make_date(in.number(4, 4), m, day));
  WrittenTime written{{}, true};
  const std::optional<Duration> time = in.time_of_day(false);
  in.spaces();
  if (in.digits_ahead() == 0 && !(in.zone(written) && in.spaces())) return std::nullopt;
  date = make_date(in.number(4, 4), m, day);
  if (!date || !time || !in.at_end()) return std::nullopt;
  written.time = *date + *time;
  return written;
}

}  // namespace

std::optional<Instant> WrittenTime::instant(const TimeZone& fallback) const {
  const Instant found =
      offset ? Instant{time.time_since_epoch() - *offset} : (zone ? *zone : fallback).to_instant(time);
  return is_timestamp(found) ? std::optional{found} : std::nullopt;
}

std::optional<int64_t> WrittenTime::date() const {
  const auto midnight = floor<days>(time);
  return midnight == time ? std::optional<int64_t>{midnight.time_since_epoch().count()} : std::nullopt;
}

std::optional<WrittenTime> read_written_time(std::string_view text, DayOrder order) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  TimeScanner in(text);
  const std::optional<weekday> named_day = in.digits_ahead() == 0 ? in.weekday() : std::nullopt;
  if (named_day) take_gap(in);
  const size_t digits = in.digits_ahead();
  Date date;
  if (digits > 0) date = digits >= 4 ? take_year_first(in) : take_year_last(in, order, named_day.has_value());
  std::optional<WrittenTime> written = digits > 0 ? with_time(in, date) : read_month_first(in, date);
  return date && (!named_day || weekday{*date} == named_day) ? written : std::nullopt;
}

}  // namespace weir

#include "parser/value/time_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "parser/value/text.h"
#include "parser/value/time_scanner.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

std::string_view java_spelling_of(char conversion) {
  static const std::map<char, std::string_view> spellings{
      {'Y', "yyyy"}, {'y', "yy"}, {'m', "MM"}, {'b', "MMM"}, {'B', "MMMM"},       {'d', "dd"},      {'e', "d"},
      {'H', "HH"},   {'I', "hh"}, {'M', "mm"}, {'S', "ss"},  {'f', "SSSSSS"},     {'p', "a"},       {'a', "E"},
      {'A', "EEEE"}, {'z', "Z"},  {'Z', "X"},  {'%', "%"},   {'F', "yyyy-MM-dd"}, {'T', "HH:mm:ss"}};
  const auto found = spellings.find(conversion);
  if (found == spellings.end()) throw std::invalid_argument(fmt::format("has %{}, which is not known", conversion));
  return found->second;
}

/// A leap day can lie eight years back.
int latest_year_for(int month, int day, Duration time_of_day, Instant now) {
  const Instant latest = now + 24h;
  const int first_tried =
      static_cast<int>(std::chrono::year_month_day{std::chrono::floor<std::chrono::days>(latest)}.year());
  for (int year = first_tried; year >= first_tried - 8; --year) {
    const auto date = make_date(year, month, day);
    if (date && date->time_since_epoch() + time_of_day <= latest.time_since_epoch()) return year;
  }
  return -1;
}

}  // namespace

struct TimePattern::Reading {
  TimeScanner in;
  /// From the year to the second.
  std::array<int, 6> numbers{-1, -1, -1, 0, 0, 0};
  Duration fraction{};
  std::optional<bool> is_pm{};
  WrittenTime written{};
};

TimePattern::TimePattern(std::string_view pattern, Use use) : text_(pattern), use_(use) {
  if (pattern.find('%') == std::string_view::npos) {
    add_java_parts(pattern);
  } else {
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '%' || i + 1 == pattern.size()) {
        parts_.push_back({Field::literal, 0, {pattern[i]}});
      } else {
        const bool is_unpadded = pattern[i + 1] == '-' && i + 2 < pattern.size();
        i += is_unpadded ? 2U : 1U;
        add_java_parts(java_spelling_of(pattern[i]));
        Part& last = parts_.back();
        if (is_unpadded && last.width == 2 && last.field != Field::year) last.width = 1;
      }
    }
  }
  if (use != Use::writing && (!has(Field::month) || !has(Field::day) || (use == Use::reading && !has_year())))
    throw std::invalid_argument(fmt::format("needs {}a month and a day; MM is the month, and mm the minute",
                                            use == Use::reading ? "a year, " : ""));
}

void TimePattern::add_java_parts(std::string_view pattern) {
  for (bool is_quoted = false; !pattern.empty();) {
    const char c = pattern[0];
    size_t size = 1;
    if (pattern.starts_with("''")) {
      parts_.push_back({Field::literal, 0, "'"});
      size = 2;
    } else if (c == '\'') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && c != 'T' && is_letter(c)) {
      size = add_letters(pattern);
    } else if (!is_quoted && (c == '[' || c == ']')) {
      parts_.push_back({c == '[' ? Field::optional_start : Field::optional_end});
    } else {
      parts_.push_back({Field::literal, 0, {c}});
    }
    pattern.remove_prefix(size);
  }
}

/// Also takes PostgreSQL's `YYYY`, `DD`, `HH24`, `MI` and `SS`. Returns how many letters it has used.
size_t TimePattern::add_letters(std::string_view pattern) {
  static constexpr std::array<std::string_view, 10> letters{"yuY", "ML", "dD", "Hh", "m", "s", "S", "a", "E", "XxZzVO"};
  const size_t run = std::min(pattern.find_first_not_of(pattern[0]), pattern.size());
  const auto* found =
      std::ranges::find_if(letters, [&](std::string_view each) { return each.find(pattern[0]) < each.size(); });
  if (found == letters.end())
    throw std::invalid_argument(
        fmt::format("has the letter {}, which is no part of a time; put it in quotes", pattern[0]));
  if (pattern[0] == 'D' && run != 2)
    throw std::invalid_argument("has D, the day of the year; use DAYOFYEAR, or d for the day of the month");
  Part part{static_cast<Field>(found - letters.begin()), run, {}, pattern[0]};
  if (pattern.starts_with("MI")) part = {Field::minute, 2};
  if (part.field == Field::fraction && !has(Field::second) && (use_ != Use::writing || run == 2))
    part.field = Field::second;
  if (use_ != Use::writing && has(part.field))
    throw std::invalid_argument(
        fmt::format("has {} twice; MM is the month, and mm the minute", pattern.substr(0, run)));
  parts_.push_back(part);
  return pattern.starts_with("HH24") ? 4 : part.width;
}

size_t TimePattern::place_of(Field field) const {
  return static_cast<size_t>(std::ranges::find(parts_, field, &Part::field) - parts_.begin());
}

DayOrder TimePattern::day_order() const {
  const size_t month = place_of(Field::month);
  if (place_of(Field::year) < month || parts_[month].width > 2) return DayOrder::evident;
  return place_of(Field::day) < month ? DayOrder::day_first : DayOrder::month_first;
}

bool TimePattern::take(size_t index, Reading& reading) const {
  const auto& [field, width, literal, letter] = parts_[index];
  TimeScanner& in = reading.in;
  if (field == Field::literal) return literal == " " ? in.spaces() : in.literal(literal);
  if (field == Field::zone) return in.zone(reading.written);
  if (field == Field::weekday) return in.weekday().has_value();
  if (field == Field::half_of_day) return (reading.is_pm = in.half_of_day()).has_value();
  // After a colon it is a count like the others, which may lack its leading zeros.
  if (field == Field::fraction && width == 3 && index > 0 && parts_[index - 1].literal == ":") {
    reading.fraction = in.number(1, 3) * 1ms;
    return reading.fraction >= Duration{};
  }
  if (field == Field::fraction) {
    const std::optional<Duration> fraction = in.fraction_of(1s);
    reading.fraction = fraction.value_or(Duration{});
    return fraction.has_value();
  }
  int& number = reading.numbers.at(static_cast<size_t>(field));
  reading.written.has_time = reading.written.has_time || field == Field::hour;
  if (field == Field::month && width > 2) {
    const auto month = in.month();
    number = month ? static_cast<int>(static_cast<unsigned>(*month)) : -1;
  } else if (field == Field::year) {
    number = width == 2 ? in.number(2, 2) : in.number(4, 4);
    if (width == 2 && number >= 0) number += number < 70 ? 2000 : 1900;
  } else {
    number = in.number(1, 2);
  }
  return number >= 0;
}

void TimePattern::write(std::string& out, Instant time, const TimeZone& zone) const {
  using namespace std::chrono;
  const LocalTime local = zone.to_local(time);
  const year_month_day date{floor<days>(local)};
  const Duration clock = local - floor<days>(local);
  const int64_t offset = (local.time_since_epoch() - time.time_since_epoch()) / 1min;
  const std::array<int64_t, 6> numbers{static_cast<int>(date.year()),
                                       static_cast<unsigned>(date.month()),
                                       static_cast<unsigned>(date.day()),
                                       clock / 1h,
                                       clock % 1h / 1min,
                                       clock % 1min / 1s};
  for (const auto& [field, width, literal, letter] : parts_) {
    if (field >= Field::literal) {
      out += literal;
    } else if (field == Field::weekday || (field == Field::month && width > 2)) {
      const std::string_view name = field == Field::weekday ? weekday_names.at(weekday{date}.c_encoding())
                                                            : month_names.at(static_cast<unsigned>(date.month()) - 1);
      out += name.substr(0, width > 3 ? name.size() : 3);
    } else if (field == Field::half_of_day) {
      out += clock < 12h ? "AM" : "PM";
    } else if (field == Field::fraction) {
      out += fmt::format("{:06}000", (clock % 1s).count()).substr(0, width);
    } else if (field == Field::zone) {
      out += letter == 'z' || letter == 'V' ? zone.name()
             : letter == 'X' && offset == 0
                 ? "Z"
                 : fmt::format("{}{:02}{}{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 60,
                               width > 2 && letter != 'Z' ? ":" : "", std::abs(offset) % 60);
    } else {
      const int64_t number = numbers.at(static_cast<size_t>(field));
      const std::string digits = std::to_string(letter == 'h'                        ? (number + 11) % 12 + 1
                                                : field == Field::year && width == 2 ? number % 100
                                                                                     : number);
      out.append(width - std::min(width, digits.size()), '0') += digits;
    }
  }
}

std::optional<WrittenTime> TimePattern::read(std::string_view text, Instant now) const {
  Reading reading{TimeScanner(text)};
  std::vector<Reading> before_optional;
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (parts_[i].field == Field::optional_start) {
      before_optional.push_back(reading);
    } else if (parts_[i].field == Field::optional_end) {
      if (!before_optional.empty()) before_optional.pop_back();
    } else if (!take(i, reading)) {
      if (before_optional.empty()) return std::nullopt;
      reading = before_optional.back();
      for (size_t open = 1; i + 1 < parts_.size(); ++i) {
        open += parts_[i + 1].field == Field::optional_start ? 1U : 0U;
        if (parts_[i + 1].field == Field::optional_end && --open == 0) break;
      }
    }
  }
  auto [year, month, day, hour, minute, second] = reading.numbers;
  if (reading.is_pm) hour = hour_of_day(hour, *reading.is_pm);
  if (!has_year()) year = latest_year_for(month, day, hour * 1h + minute * 1min + second * 1s, now);
  const auto date = make_date(year, month, day);
  if (!date || hour < 0 || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  WrittenTime& written = reading.written;
  written.time = *date + hour * 1h + minute * 1min + second * 1s + reading.fraction;
  const bool is_whole = written.has_time ? reading.in.at_end() : reading.in.time_and_zone(written);
  return is_whole ? std::optional{std::move(written)} : std::nullopt;
}

}  // namespace weir

#include "parser/value/time_scanner.h"

#include <algorithm>
#include <array>

#include "parser/value/decimal.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

/// Those that mean one offset all over the world, unlike CST, IST and BST.
constexpr std::array<std::pair<std::string_view, int>, 20> zone_abbreviations{
    {{"Z", 0},    {"UT", 0},   {"UTC", 0},  {"GMT", 0},  {"EST", -5},  {"EDT", -4}, {"CDT", -5},
     {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}, {"WET", 0},   {"WEST", 1}, {"CET", 1},
     {"CEST", 2}, {"EET", 2},  {"EEST", 3}, {"JST", 9},  {"AEST", 10}, {"AEDT", 11}}};

}  // namespace

std::optional<std::chrono::local_days> make_date(int year, int month, int day) {
  if ((year | month | day) < 0) return std::nullopt;
  const auto date = std::chrono::year{year} / month / day;
  return date.ok() ? std::optional{std::chrono::local_days{date}} : std::nullopt;
}

int hour_of_day(int hour, bool is_pm) { return hour < 1 || hour > 12 ? -1 : hour % 12 + (is_pm ? 12 : 0); }

size_t TimeScanner::digits_ahead() const {
  return static_cast<size_t>(std::ranges::find_if_not(text_, is_digit) - text_.begin());
}

std::string_view TimeScanner::word() const { return {text_.begin(), std::ranges::find_if_not(text_, is_letter)}; }

int TimeScanner::number(size_t least, size_t most) {
  int value = 0;
  size_t count = 0;
  for (; count < std::min(most, text_.size()) && is_digit(text_[count]); ++count)
    value = value * 10 + (text_[count] - '0');
  if (count < least) return -1;
  text_.remove_prefix(count);
  return value;
}

bool TimeScanner::any_of(std::string_view signs) {
  if (text_.empty() || std::ranges::find(signs, text_[0]) == signs.end()) return false;
  text_.remove_prefix(1);
  return true;
}

bool TimeScanner::literal(std::string_view text) {
  if (text_.size() < text.size() || to_lower(text_[0]) != to_lower(text[0])) return false;
  if (!same_name(text_.substr(0, text.size()), text)) return false;
  text_.remove_prefix(text.size());
  return true;
}

bool TimeScanner::spaces() {
  const size_t before = text_.size();
  for (bool more = true; more;) more = any_of(" \t") || literal("\u00A0") || literal("\u202F");
  return text_.size() < before;
}

std::optional<Duration> TimeScanner::fraction_of(Duration unit) {
  const size_t count = digits_ahead();
  if (count == 0) return std::nullopt;
  const size_t used = std::min<size_t>(count, 9);
  const int64_t share = number(used, used);
  text_.remove_prefix(count - used);
  return unit * share / static_cast<int64_t>(power_of_ten(static_cast<int>(used)));
}

std::optional<size_t> TimeScanner::name_among(std::span<const std::string_view> names) {
  const std::string_view found = word();
  for (size_t i = 0; i < names.size() && found.size() >= 3; ++i) {
    if (!same_name(names[i].substr(0, found.size()), found)) continue;
    text_.remove_prefix(found.size());
    if (text_.starts_with(". ")) text_.remove_prefix(1);
    return i;
  }
  return std::nullopt;
}

std::optional<std::chrono::month> TimeScanner::month() {
  const auto index = name_among(month_names);
  return index ? std::optional{std::chrono::month{static_cast<unsigned>(*index) + 1}} : std::nullopt;
}

std::optional<std::chrono::weekday> TimeScanner::weekday() {
  const auto index = name_among(weekday_names);
  return index ? std::optional{std::chrono::weekday{static_cast<unsigned>(*index)}} : std::nullopt;
}

std::optional<bool> TimeScanner::half_of_day() {
  TimeScanner ahead = *this;
  ahead.spaces();
  const bool is_pm = ahead.any_of("pP");
  if (!is_pm && !ahead.any_of("aA")) return std::nullopt;
  if (!(ahead.literal(".m.") || ahead.any_of("mM")) || !ahead.word().empty()) return std::nullopt;
  *this = ahead;
  return is_pm;
}

std::optional<Duration> TimeScanner::time_of_day(bool follows_t) {
  const bool is_basic = digits_ahead() > 2;
  std::array<int, 3> parts{number(1, 2), 0, 0};
  size_t count = 1;
  while (count < parts.size() && (is_basic ? digits_ahead() > 0 : any_of(":"))) parts.at(count++) = number(2, 2);
  auto [hour, minute, second] = parts;

  // Elsewhere `9.30` is more likely half past nine.
  static constexpr std::array<Duration, 3> units{1h, 1min, 1s};
  const bool has_fraction = (count == 3 || follows_t) && any_of(".,");
  const std::optional<Duration> fraction = has_fraction ? fraction_of(units.at(count - 1)) : Duration{};
  const std::optional<bool> is_pm = half_of_day();
  if (is_pm) hour = hour_of_day(hour, *is_pm);
  if ((hour | minute | second) < 0 || minute > 59 || second > 60 || !fraction) return std::nullopt;
  if (count == 1 && !is_pm && !follows_t) return std::nullopt;
  const Duration time = hour * 1h + minute * 1min + second * 1s + *fraction;
  return hour < 24 || time == 24h ? std::optional{time} : std::nullopt;
}

std::optional<Duration> TimeScanner::offset() {
  TimeScanner ahead = *this;
  const bool is_west = ahead.any_of("-") || ahead.literal("\u2212");
  if (!is_west && !ahead.any_of("+")) return std::nullopt;
  const int hour = ahead.digits_ahead() == 3 ? -1 : ahead.number(1, 2);
  const int minute = ahead.any_of(":") || ahead.digits_ahead() > 0 ? ahead.number(2, 2) : 0;
  const int second = ahead.any_of(":") ? ahead.number(2, 2) : 0;
  if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  *this = ahead;
  return (is_west ? -1 : 1) * (hour * 1h + minute * 1min + second * 1s);
}

std::optional<TimeZone> TimeScanner::zone_name() {
  constexpr size_t longest = 40;
  TimeScanner ahead = *this;
  const bool is_bracketed = ahead.any_of("[");
  const std::string_view name = ahead.text_.substr(0, ahead.text_.find_first_of("] "));
  if (name.size() > longest || (!is_bracketed && name.find('/') == std::string_view::npos)) return std::nullopt;
  ahead.text_.remove_prefix(name.size());
  std::optional<TimeZone> zone = is_bracketed == ahead.any_of("]") ? TimeZone::find(name) : std::nullopt;
  if (zone) *this = ahead;
  return zone;
}

bool TimeScanner::zone(WrittenTime& into) {
  const std::string_view name = word();
  const auto* known =
      std::ranges::find_if(zone_abbreviations, [&](const auto& each) { return same_name(each.first, name); });
  if (known != zone_abbreviations.end()) {
    text_.remove_prefix(name.size());
    into.offset = known->second * 1h;
  }
  if (into.offset.value_or(Duration{}) == Duration{}) {
    if (const auto given = offset()) into.offset = given;
  }
  if (at_end()) return into.offset.has_value();
  if (!into.offset) return (into.zone = zone_name()).has_value();

  // Java, Go and JavaScript each add the zone's name to its offset.
  TimeScanner ahead = *this;
  ahead.spaces();
  const bool is_remark = ahead.text_.starts_with('(') && ahead.text_.ends_with(')');
  const bool is_abbreviation = ahead.word() == ahead.text_ && ahead.text_.size() >= 3 && ahead.text_.size() <= 5;
  if (is_remark || is_abbreviation) {
    text_ = {};
  } else if (ahead.zone_name()) {
    *this = ahead;
  }
  return true;
}

bool TimeScanner::time_and_zone(WrittenTime& into) {
  if (at_end()) return true;
  const bool follows_t = any_of("Tt");
  if (!follows_t) {
    const bool has_sign = any_of(":,_");
    if (!spaces() && !has_sign) return false;
    if (literal("at ") || literal("- ")) spaces();
  }
  const std::optional<Duration> time = time_of_day(follows_t);
  if (!time) return false;
  into.time += *time;
  into.has_time = true;
  spaces();
  return at_end() || (zone(into) && at_end());
}

}  // namespace weir

#include "parser/value/interval_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/decimal.h"
#include "parser/value/text.h"

namespace weir {
namespace {

struct Unit {
  std::array<std::string_view, 3> spellings;
  Interval size;
};

/// From the largest. The first spelling is the one printed; a spelling of several letters also takes a plural `s`.
constexpr std::array<Unit, 10> units{{
    {{"year"}, {12, true}},
    {{"quarter"}, {3, true}},
    {{"month"}, {1, true}},
    {{"week"}, {7 * micros_per_day}},
    {{"d", "day"}, {micros_per_day}},
    {{"h", "hour"}, {3'600'000'000}},
    {{"min", "minute", "m"}, {60'000'000}},
    {{"s", "second", "sec"}, {1'000'000}},
    {{"ms", "millisecond", "milli"}, {1000}},
    {{"us", "microsecond", "micro"}, {1}},
}};

const Unit* find_unit(const std::string& name) {
  const auto* unit = std::ranges::find_if(units, [&](const Unit& candidate) {
    return std::ranges::any_of(candidate.spellings, [&](std::string_view spelling) {
      return !spelling.empty() && (name == spelling || (spelling.size() > 2 && name == std::string(spelling) + 's'));
    });
  });
  return unit == units.end() ? nullptr : unit;
}

}  // namespace

std::optional<Interval> parse_interval(std::string_view text) {
  constexpr int scale = 9;
  text = trimmed(text);
  const size_t split = std::min(text.find_first_not_of("+-.0123456789"), text.size());
  const ParsedDecimal amount = parse_decimal(text.substr(0, split), 25, scale);
  const Unit* unit = find_unit(lower_case(trimmed(text.substr(split))));
  if (amount.status != ParsedDecimal::Status::exact || unit == nullptr) return std::nullopt;
  const Int128 scaled = amount.value * unit->size.count;
  const Int128 count = scaled / power_of_ten(scale);
  const int64_t most = unit->size.in_months ? most_months : longest_interval.count();
  if (scaled % power_of_ten(scale) != 0 || count > most || count < -most) return std::nullopt;
  return Interval{static_cast<int64_t>(count), unit->size.in_months};
}

std::optional<Duration> parse_duration(std::string_view text) {
  const bool bare = !text.empty() && is_digit(text.back());
  const auto interval = parse_interval(std::string(text) + (bare ? " ms" : ""));
  if (!interval || interval->in_months || interval->count < 0) return std::nullopt;
  return Duration{interval->count};
}

std::string to_string(Interval interval) {
  if (interval.count == 0) return "0 s";
  const auto* unit = std::ranges::find_if(units, [&](const Unit& candidate) {
    return candidate.size.in_months == interval.in_months && interval.count % candidate.size.count == 0;
  });
  return fmt::format("{} {}", interval.count / unit->size.count, unit->spellings[0]);
}

}  // namespace weir

#include "parser/value/interval_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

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
    {{"month", "mon"}, {1, true}},
    {{"week"}, {7 * micros_per_day}},
    {{"d", "day"}, {micros_per_day}},
    {{"h", "hour", "hrs"}, {3'600'000'000}},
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

/// Such as `1 02:30 DAY TO MINUTE`. Each part but the first is less than one of the unit before it.
std::optional<Interval> parse_several_units(std::string_view text) {
  struct Part {
    std::string_view unit;
    char then;
  };
  static constexpr std::array<Part, 6> parts{
      {{"YEAR", '-'}, {"MONTH", 0}, {"DAY", ' '}, {"HOUR", ':'}, {"MINUTE", ':'}, {"SECOND", 0}}};
  const auto take_word = [&text] {
    const size_t space = text.rfind(' ');
    const std::string_view word = text.substr(space + 1);
    text = text.substr(0, space);
    return std::ranges::find(parts, word, &Part::unit);
  };
  const Part* last = take_word();
  take_word();
  const Part* first = take_word();
  if (first >= last || last == parts.end()) return std::nullopt;
  text = trimmed(text);
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative || text.starts_with('+') ? 1 : 0);
  Interval total;
  int64_t bound = INT64_MAX;
  for (const Part& part : std::span(first, last + 1)) {
    const size_t end = &part == last ? text.size() : text.find(part.then);
    if (end == std::string_view::npos || text.empty() || !is_digit(text[0])) return std::nullopt;
    const auto amount = parse_interval(fmt::format("{} {}", text.substr(0, end), part.unit));
    if (!amount || amount->count >= bound || (part.then == 0 && &part != last)) return std::nullopt;
    total = {total.count + amount->count, amount->in_months};
    bound = parse_interval(fmt::format("1 {}", part.unit)).value().count;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return Interval{is_negative ? -total.count : total.count, total.in_months};
}

/// Takes an amount and its unit, or a time such as `02:30:00`, off the front of `text`.
std::optional<Interval> take_interval_part(std::string_view& text, WrittenInterval& written) {
  const std::string_view amount = text.substr(0, text.find_first_not_of("+-.:0123456789"));
  text = trimmed(text.substr(amount.size()));
  if (const auto colons = std::ranges::count(amount, ':'); colons > 0)
    return parse_several_units(fmt::format("{} HOUR TO {}", amount, colons == 1 ? "MINUTE" : "SECOND"));
  const std::string_view name(text.begin(), std::ranges::find_if_not(text, is_letter));
  text = trimmed(text.substr(name.size()));
  if (const Unit* unit = find_unit(lower_case(name)); unit != nullptr && !unit->size.in_months) {
    written.has_days = unit->size.count >= micros_per_day;
    written.has_weeks = unit->size.count > micros_per_day;
  }
  return parse_interval(fmt::format("{} {}", amount, name));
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

std::optional<WrittenInterval> read_interval_text(std::string_view text) {
  WrittenInterval written;
  text = trimmed(text);
  const bool has_range_of_units = text.find(" TO ") != std::string_view::npos;
  written.has_days = has_range_of_units && text.find(" DAY TO ") != std::string_view::npos;
  do {
    WrittenInterval own;
    const std::optional<Interval> part =
        has_range_of_units ? parse_several_units(std::exchange(text, {})) : take_interval_part(text, own);
    if (!part) return std::nullopt;
    if (!has_range_of_units && !own.has_days && !part->in_months) written.clock_micros += part->count;
    written.has_days = written.has_days || own.has_days;
    written.has_weeks = written.has_weeks || own.has_weeks;
    written.has_months = written.has_months || part->in_months;
    (part->in_months ? written.months : written.micros) += part->count;
    if (std::abs(written.months) > most_months ||
        std::max(std::abs(written.micros), std::abs(written.clock_micros)) > longest_interval.count())
      return std::nullopt;
  } while (!text.empty());
  return written;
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

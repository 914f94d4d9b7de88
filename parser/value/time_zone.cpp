#include "parser/value/time_zone.h"

#include <absl/time/time.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {

struct TimeZone::Rules {
  std::string name;
  absl::TimeZone zone;

  absl::TimeZone::TimeInfo look_up(LocalTime time) const {
    return zone.At(absl::CivilSecond(1970) + std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count());
  }
};

namespace {

Instant from_absl(absl::Time time) { return instant_at(absl::ToUnixMicros(time)); }

Duration fraction_of(LocalTime time) { return time - std::chrono::floor<std::chrono::seconds>(time); }

/// Abseil also takes file paths and "localtime", which would make results depend on the machine.
bool is_database_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '_' || c == '-' || c == '+';
  };
  return !name.empty() && std::isupper(static_cast<unsigned char>(name[0])) != 0 && std::ranges::all_of(name, allowed);
}

/// The names in the system's database, by their spelling in lower case.
const std::map<std::string, std::string>& database_names() {
  static const std::map<std::string, std::string> names = [] {
    const std::filesystem::path root = "/usr/share/zoneinfo";
    std::map<std::string, std::string> all;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator file(root, error), end; !error && file != end;
         file.increment(error)) {
      const std::string name = file->path().lexically_relative(root).string();
      all.emplace(lower_case(name), name);
    }
    return all;
  }();
  return names;
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  TimeZone found;
  if (name == "UTC" || name == "utc" || name == "GMT" || name == "Z") return found;
  absl::TimeZone zone;
  const bool prefixed = name.starts_with("GMT") || name.starts_with("UTC");
  if (const auto offset = parse_utc_offset(name.substr(prefixed ? 3 : 0))) {
    zone = absl::FixedTimeZone(static_cast<int>(*offset / std::chrono::seconds{1}));
  } else if (!is_database_name(name) || !absl::LoadTimeZone(std::string(name), &zone)) {
    const auto spelling = database_names().find(lower_case(name));
    return spelling != database_names().end() && spelling->second != name ? find(spelling->second) : std::nullopt;
  }
  found.rules_ = std::make_shared<Rules>(Rules{std::string(name), zone});
  return found;
}

std::string TimeZone::name() const { return is_utc() ? "UTC" : rules_->name; }

Duration TimeZone::offset_at(Instant instant) const {
  if (is_utc()) return {};
  return std::chrono::seconds{rules_->zone.At(absl::FromUnixMicros(micros_of(instant))).offset};
}

std::string TimeZone::abbreviation_at(Instant instant) const {
  return is_utc() ? "UTC" : rules_->zone.At(absl::FromUnixMicros(micros_of(instant))).zone_abbr;
}

Instant TimeZone::resolve(LocalTime time) const { return from_absl(rules_->look_up(time).pre) + fraction_of(time); }

Instant TimeZone::first_reaching(LocalTime time) const {
  if (is_utc()) return to_instant(time);
  const auto info = rules_->look_up(time);
  return info.kind == absl::TimeZone::TimeInfo::SKIPPED ? from_absl(info.trans)
                                                        : from_absl(info.pre) + fraction_of(time);
}

LocalTime TimeZone::latest_shown(Instant instant) const {
  const LocalTime shown = to_local(instant);
  if (is_utc()) return shown;
  const auto info = rules_->look_up(shown);
  const bool second_pass = info.kind == absl::TimeZone::TimeInfo::REPEATED && instant >= from_absl(info.trans);
  return second_pass ? to_local(from_absl(info.trans) - Duration{1}) : shown;
}

Duration TimeZone::standard_offset() const {
  using std::chrono::sys_days, std::chrono::year;
  return std::min(offset_at(sys_days{year{2025} / 1 / 1}), offset_at(sys_days{year{2025} / 7 / 1}));
}

LocalTime add_months(LocalTime time, int64_t months) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  std::chrono::year_month_day date = std::chrono::year_month_day{midnight} + std::chrono::months{months};
  if (!date.ok()) date = date.year() / date.month() / std::chrono::last;
  return std::chrono::local_days{date} + (time - midnight);
}

}  // namespace weir

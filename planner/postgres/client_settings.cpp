#include "planner/postgres/client_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "parser/value/value.h"

namespace weir::postgres {
namespace {

const ClientSetting* setting_named(std::string_view name) {
  const auto found =
      std::ranges::find_if(client_settings(), [name](const ClientSetting& each) { return same_name(each.name, name); });
  return found != client_settings().end() ? &*found : nullptr;
}

/// A bare number is of milliseconds.
std::optional<Duration> as_timeout(const std::string& value) {
  return parse_duration(std::ranges::all_of(value, is_digit) ? value + " ms" : value);
}

bool means_default(const ClientSetting& setting, const std::string& value) {
  std::string letters = lower_case(value);
  std::erase_if(letters, [](char c) { return c == '-' || c == '\''; });
  if (setting.name == "client_encoding") return letters == "utf8" || letters == "unicode" || letters == "sql_ascii";
  if (setting.name == "DateStyle") return letters.starts_with("iso");
  return same_name(value, setting.default_value) || (setting.default_value == "on" && parse_boolean(value) == true);
}

}  // namespace

std::span<const ClientSetting> client_settings() {
  using enum ClientSetting::Freedom;
  static constexpr auto all = std::to_array<ClientSetting>({
      {"application_name", "", any, true},
      {"bytea_output", "hex", any},
      {"client_encoding", "UTF8", none, true},
      {"client_min_messages", "notice", any},
      {"database", "weir"},
      {"DateStyle", "ISO, MDY", none, true},
      {"default_table_access_method", "heap"},
      {"default_transaction_isolation", "read committed"},
      {"default_transaction_read_only", "off", boolean, true},
      {"extra_float_digits", "1", any},
      {"idle_in_transaction_session_timeout", "0", any},
      {"in_hot_standby", "off", none, true},
      {"integer_datetimes", "on", none, true},
      {"IntervalStyle", "postgres", none, true},
      {"is_superuser", "off", none, true},
      {"lock_timeout", "0", any},
      {"max_identifier_length", "63"},
      {"max_index_keys", "32"},
      {"search_path", "\"$user\", public", any},
      {"server_encoding", "UTF8", none, true},
      {"server_version", "15.0 (Weir)", none, true},
      {"server_version_num", "150000"},
      {"session_authorization", "weir", none, true},
      {"standard_conforming_strings", "on", none, true},
      {"statement_timeout", "0", duration},
      {"TimeZone", "UTC", any, true},
      {"transaction_isolation", "read committed"},
      {"transaction_read_only", "off"},
  });
  return all;
}

std::optional<std::string> find_setting(const Settings& settings, std::string_view name) {
  if (same_name(name, "timezone")) return settings.zone.name();
  if (const auto own = settings.client.find(lower_case(name)); own != settings.client.end()) return own->second;
  const ClientSetting* known = setting_named(name);
  return known != nullptr ? std::optional{std::string(known->default_value)} : std::nullopt;
}

UserError no_setting(const ast::Name& name) {
  std::vector<std::string> names{"STREAMS", "TABLES", "VIEWS", "SINKS", "AGGREGATES", "FUNCTIONS"};
  for (const ClientSetting& setting : client_settings()) names.emplace_back(setting.name);
  return UserError(ErrorCode::unknown_name, "no setting " + shown(name.text), name.span, suggestion(name.text, names))
      .with_sql_state("42704");
}

void set_for_client(Settings& settings, const ast::Name& name, const std::string& value) {
  using enum ClientSetting::Freedom;
  constexpr size_t most_settings = 100;
  constexpr size_t most_bytes = 4096;
  if (same_name(name.text, "timezone"))
    return void(settings.set({{std::string(Settings::zone_key), name.span}, {value, name.span}}));
  const ClientSetting* known = setting_named(name.text);
  if (known == nullptr && name.text.find('.') == std::string::npos) throw no_setting(name);
  if (settings.client.size() >= most_settings || name.text.size() + value.size() > most_bytes)
    throw UserError(ErrorCode::limit,
                    fmt::format("a session can have {} settings, each of up to {} bytes", most_settings, most_bytes),
                    name.span);
  const ClientSetting::Freedom freedom = known != nullptr ? known->freedom : any;
  const std::optional<bool> flag =
      same_name(value, "on") || same_name(value, "off") ? std::optional{same_name(value, "on")} : parse_boolean(value);
  if (freedom == none && !means_default(*known, value))
    throw UserError(ErrorCode::unsupported,
                    fmt::format("{} is always {} in Weir", known->name, shown(known->default_value)), name.span);
  if ((freedom == duration && !as_timeout(value)) || (freedom == boolean && !flag))
    throw UserError(ErrorCode::invalid, fmt::format("{} is not a valid value of {}", shown(value), known->name),
                    name.span)
        .with_sql_state("22023");
  if (freedom != none)
    settings.client[lower_case(name.text)] = freedom != boolean ? value : flag == true ? "on" : "off";
}

std::optional<std::string> notice_if_ignored(std::string_view name, const std::string& value) {
  const std::vector<std::string> schemas = split_trimmed(replaced(lower_case(value), "\"", ""), ',');
  if (same_name(name, "search_path") && std::ranges::count(schemas, "public") == 0)
    return "search_path does nothing, since all objects are in the schema public";
  if ((same_name(name, "lock_timeout") || same_name(name, "idle_in_transaction_session_timeout")) &&
      as_timeout(value) != Duration{})
    return fmt::format("{} does nothing in Weir", name);
  return std::nullopt;
}

Duration statement_timeout(const Settings& settings) {
  const auto found = settings.client.find("statement_timeout");
  return found != settings.client.end() ? as_timeout(found->second).value_or(Duration{}) : Duration{};
}

}  // namespace weir::postgres

#pragma once

#include "planner/catalog/settings.h"

namespace weir::postgres {

struct ClientSetting {
  /// The values that a client may set. `none` allows only the default.
  enum class Freedom : uint8_t { none, any, duration, boolean };

  /// The name, in the letter case in which it is reported.
  std::string_view name;
  std::string_view default_value;
  Freedom freedom = Freedom::none;
  /// Whether the server reports the value to a client at login and after each change.
  bool is_reported = false;
};

std::span<const ClientSetting> client_settings();

// Names ignore letter case. A client can make up settings of its own, whose names must contain a dot.

/// Nothing if there is no such setting.
std::optional<std::string> find_setting(const Settings& settings, std::string_view name);
/// Throws a UserError if there is no such setting, or it cannot have that value.
void set_for_client(Settings& settings, const ast::Name& name, const std::string& value);
UserError no_setting(const ast::Name& name);
/// Returns a notice if a client may set this value, but Weir does not act on it.
std::optional<std::string> notice_if_ignored(std::string_view name, const std::string& value);

/// Returns zero if there is no timeout.
Duration statement_timeout(const Settings& settings);

}  // namespace weir::postgres

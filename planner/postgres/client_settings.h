#pragma once

#include "planner/catalog/settings.h"

namespace weir::postgres {

struct ClientSetting {
  /// What a client may set it to.
  enum class Freedom : uint8_t { none, any, duration, boolean };

  /// In the letter case in which it is reported.
  std::string_view name;
  std::string_view default_value;
  Freedom freedom = Freedom::none;
  /// Whether a client is told of its value, at the start and when that changes.
  bool is_reported = false;
};

std::span<const ClientSetting> client_settings();

// Names ignore letter case. One with a dot is the client's own.

/// Nothing if there is no such setting.
std::optional<std::string> find_setting(const Settings& settings, std::string_view name);
/// Throws a UserError if there is no such setting, or it cannot have that value.
void set_for_client(Settings& settings, const ast::Name& name, const std::string& value);
UserError no_setting(const ast::Name& name);

/// Zero for none.
Duration statement_timeout(const Settings& settings);

}  // namespace weir::postgres

#pragma once

#include "parser/ast.h"
#include "parser/value/time_zone.h"

namespace weir {

/// What `SET` changes. It lasts for a script, and is stored with what is created under it.
struct Settings {
  static constexpr std::string_view zone_key = "table.local-time-zone";

  TimeZone zone;

  /// Throws a UserError for an unknown key or a bad value.
  void set(const ast::Option& setting);
};

}  // namespace weir

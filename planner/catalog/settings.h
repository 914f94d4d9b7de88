#pragma once

#include <map>

#include "parser/ast.h"
#include "parser/value/time_zone.h"

namespace weir {

/// What `SET` changes. It lasts for a script, and is stored with what is created under it.
struct Settings {
  static constexpr std::string_view zone_key = "table.local-time-zone";
  static constexpr std::string_view counting_key = "sys.count-files";
  static constexpr std::string_view lifetime_key = "table.exec.state.ttl";
  static std::vector<std::string> keys() {
    return {std::string(zone_key), std::string(counting_key), std::string(lifetime_key)};
  }

  TimeZone zone;
  /// Whether a query on `sys.*` first reads the finite inputs that no statement has read yet. Nothing stored depends on
  /// this.
  bool counts_files = true;
  /// When the statement began. It is not stored, because continuous queries do not read it.
  Instant now{};
  /// How long a continuous query remembers a key that gets no new rows. Zero means forever.
  Duration state_lifetime{};
  /// The PostgreSQL settings that a client has set, by their names in lower case. Nothing stored depends on them.
  std::map<std::string, std::string> client{};

  /// Throws a UserError for an unknown key or a bad value. Returns false for a key that only tunes Flink.
  bool set(const ast::Option& setting);
};

}  // namespace weir

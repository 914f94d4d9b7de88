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
  /// Whether `sys.*` first reads the input that ends and that no statement has read. Nothing stored depends on it.
  bool counts_files = true;
  /// When the statement began. It is not stored either, since only a statement that ends reads it.
  Instant now{};
  /// How long a continuous query remembers a key that no row touches. Zero is for good.
  Duration state_lifetime{};
  /// Those of PostgreSQL's that a client has set, in lower case. Nothing stored depends on them.
  std::map<std::string, std::string> client{};

  /// Throws a UserError for an unknown key or a bad value. Returns false for a key that only tunes Flink.
  bool set(const ast::Option& setting);
};

}  // namespace weir

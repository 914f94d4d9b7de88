#pragma once

#include "executor/connector/postgres/remote_table.h"

namespace weir::postgres {

/// Tells whether two rows of a followed table can have the same primary key in Weir.
enum class KeyRisk : uint8_t {
  /// A unique index rules it out.
  none,
  /// No unique index covers the key, so PostgreSQL can hold it twice.
  repeats,
  /// Weir's types can also make different keys equal, as `DECIMAL(5, 2)` does with 1.001 and 1.002.
  merges,
};

KeyRisk key_risk(Connection& connection, const RemoteTable& table, const StreamDefinition& stream);

/// Says that several rows of a followed table have one key.
class RepeatedKey : public Obstacle {
 public:
  RepeatedKey(const RemoteTable& table, const std::string& key);
};

}  // namespace weir::postgres

#pragma once

#include <set>

#include "executor/engine/core.h"

/// The stored form of all that runs, which checkpoints and savepoints share. For the coordinator.
namespace weir {

struct RegistryRecord {
  /// All that is in no `StateSpace`.
  std::string bytes;
  /// What has changed in those since they were last written.
  std::vector<StoreBatch> state;
  /// Where they are in the store.
  std::set<std::string> prefixes;
};

/// In one that is `portable`, relative paths start wherever the engine that restores it starts them. Throws a UserError
/// if a restart would mend something that the record would keep broken.
RegistryRecord record_registry(Core& core, bool portable);

/// The one part of that record which changes between commits.
std::string record_sink_memories(const Registry& registry);

}  // namespace weir

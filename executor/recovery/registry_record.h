#pragma once

#include "executor/runtime/engine_options.h"
#include "executor/runtime/registry.h"

namespace weir {

/// The stored form of all that runs, which checkpoints and savepoints share.
struct RegistryRecord {
  /// All that is in no `StateSpace`.
  std::string bytes;
  /// The rest: what the commit thread uses too, and what only the apply thread does.
  std::vector<StateSpace*> shared_state;
  std::vector<StateSpace*> applied_state;
  /// A replaced view lives only as long as its last reader, and must outlast the saving of its state.
  std::vector<std::shared_ptr<LiveView>> views;
  /// Where the state is in the store.
  std::set<std::string> prefixes;
};

/// For a pause of the committer. In a record that is `portable`, relative paths start wherever the engine that restores
/// it starts them. Throws a UserError if a restart would mend something that the record would keep broken.
RegistryRecord record_registry(Registry& registry, const EngineOptions& options, bool portable);

/// The one part of that record which changes between commits.
std::string record_sink_memories(const Registry& registry);

}  // namespace weir

#pragma once

#include "executor/runtime/engine_options.h"
#include "executor/runtime/registry.h"

namespace weir {

/// The stored form of the registry's objects, which checkpoints and savepoints share.
struct RegistryRecord {
  /// Everything that no `StateSpace` holds.
  std::string bytes;
  /// `shared_state` is the state that the commit thread also uses. Only the apply thread uses `applied_state`.
  std::vector<StateSpace*> shared_state;
  std::vector<StateSpace*> applied_state;
  /// Keeps the views alive until their state is saved. A replaced view would otherwise end with its last reader.
  std::vector<std::shared_ptr<LiveView>> views;
  /// Where the state is in the store.
  std::set<std::string> prefixes;
};

/// Call it in a pause of the committer. In a `portable` record, relative paths start in the base folder of the engine
/// that restores it. Throws a UserError if a view has stopped for a cause that a restart may mend, since the record
/// would make the stop permanent.
RegistryRecord record_registry(Registry& registry, const EngineOptions& options, bool portable);

/// Encodes how far each sink has come. That is the only part of the record that changes between commits.
std::string record_sink_memories(const Registry& registry);

}  // namespace weir

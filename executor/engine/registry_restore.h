#pragma once

#include <set>
#include <string>
#include <vector>

#include "executor/storage/stored_registry.h"

namespace weir {

struct Core;

struct RestoredRegistry {
  /// Where its state is in the store.
  std::set<std::string> prefixes;
  /// What the log should say about definitions that were rewritten and views that were rebuilt.
  std::vector<std::string> notes;
};

/// For the coordinator of a new core whose store has the state. It starts no sink. A view whose stored state this
/// release cannot use is rebuilt if all its input is retained, and otherwise held.
RestoredRegistry restore_registry(Core& core, const StoredRegistry& stored);

}  // namespace weir

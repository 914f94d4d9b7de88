#pragma once

#include "executor/runtime/stream_reader.h"

namespace weir {

struct RestoredRegistry {
  /// The prefixes under which the store has the registry's state.
  std::set<std::string> prefixes;
  /// What the log should say about definitions that were rewritten and views that were rebuilt.
  std::vector<std::string> notes;
};

/// Fills `registry` from `stored`, and starts no sink. Call it in a pause of a new engine whose store has the state. If
/// this release cannot use a view's stored state, the view is rebuilt if all its input is retained, and is held
/// otherwise.
RestoredRegistry restore_registry(const StoredRegistry& stored, Registry& registry, ObjectFactory& factory,
                                  StreamReader& reader, const Log& log);

}  // namespace weir

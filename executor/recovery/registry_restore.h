#pragma once

#include "executor/runtime/stream_reader.h"

namespace weir {

struct RestoredRegistry {
  /// Where its state is in the store.
  std::set<std::string> prefixes;
  /// What the log should say about definitions that were rewritten and views that were rebuilt.
  std::vector<std::string> notes;
};

/// For a pause of a new engine whose store has the state. It starts no sink. A view whose stored state this
/// release cannot use is rebuilt if all its input is retained, and otherwise held.
RestoredRegistry restore_registry(const StoredRegistry& stored, Registry& registry, ObjectFactory& factory,
                                  StreamReader& reader, const Log& log);

}  // namespace weir

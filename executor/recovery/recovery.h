#pragma once

#include <functional>

#include "executor/runtime/applier.h"
#include "executor/storage/rocksdb_store.h"

namespace weir {

/// Brings a new engine to where the last one was.
class Recovery {
 public:
  Recovery(const Log& log, Committer& committer, Registry& registry, Applier& applier, ArrivalClock& clock)
      : log_(log), committer_(committer), registry_(registry), applier_(applier), clock_(clock) {}

  /// Calls `restore` to load `checkpoint` with `restore`, unless its id is 0; replays the commits after it; and starts
  /// the sinks. Throws a UserError if the log cannot be used. A view that takes longer than `patience` for one commit
  /// is stopped until the next start. Nobody could drop it otherwise, since nothing is served before the replay has
  /// ended.
  void run(const StoredCheckpoint& checkpoint, const std::function<std::vector<std::string>()>& restore,
           Duration patience);

 private:
  const Log& log_;
  Committer& committer_;
  Registry& registry_;
  Applier& applier_;
  ArrivalClock& clock_;
};

}  // namespace weir

#pragma once

#include <functional>

#include "executor/commit/committer.h"
#include "executor/recovery/registry_record.h"

namespace weir {

/// Puts all state, as it is after one commit, into the store. Requests wait only while their gates' keys are copied
/// out. Views wait only while their changes are copied out. The caller's thread does the writing. Thread-safe.
class StateCutter {
 public:
  StateCutter(Committer& committer, Registry& registry, StateStore& state, const EngineOptions& options,
              TaskRunner& pool)
      : committer_(committer), registry_(registry), state_(state), options_(options), pool_(pool) {}

  struct Cut {
    RegistryRecord registry;
    /// The size of the state that had changed.
    uint64_t bytes = 0;
    /// How long the cut held up the apply thread.
    Duration pause{};
  };

  /// `begin` is called in a pause of the committer, and returns whether a cut is wanted. `use` then gets the store, to
  /// which nothing else writes until it returns.
  void cut(bool portable, const Cancellation& cancellation, const std::function<bool()>& begin,
           const std::function<void(Store&, const Cut&)>& use);

 private:
  void save(std::span<StateSpace* const> spaces, Cut& cut);

  Committer& committer_;
  Registry& registry_;
  StateStore& state_;
  const EngineOptions& options_;
  TaskRunner& pool_;
  std::timed_mutex mutex_;
};

}  // namespace weir

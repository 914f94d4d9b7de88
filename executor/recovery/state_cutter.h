#pragma once

#include <functional>

#include "executor/commit/committer.h"
#include "executor/recovery/registry_record.h"

namespace weir {

/// Gets all state, as it is after one commit, into the store. Requests wait only while their gates' keys are copied
/// out, and views while their changes are. Writing those is left to the caller's thread. Thread-safe.
class StateCutter {
 public:
  StateCutter(Committer& committer, Registry& registry, StateStore& state, const EngineOptions& options,
              TaskRunner& pool)
      : committer_(committer), registry_(registry), state_(state), options_(options), pool_(pool) {}

  struct Cut {
    RegistryRecord registry;
    /// Of the state that had changed.
    uint64_t bytes = 0;
    /// How long the apply thread took for it.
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

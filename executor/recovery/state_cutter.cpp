#include "executor/recovery/state_cutter.h"

namespace weir {

void StateCutter::save(std::span<StateSpace* const> spaces, Cut& cut) {
  std::atomic<uint64_t> bytes = 0;
  const BatchSink add = [&](StoreBatch batch) {
    bytes += batch.bytes();
    state_.add_to_cut(std::move(batch));
  };
  for (StateSpace* space : spaces) space->save(add, pool_);
  cut.bytes += bytes;
}

void StateCutter::cut(bool portable, const Cancellation& cancellation, const std::function<bool()>& begin,
                      const std::function<void(Store&, const Cut&)>& use) {
  const auto only_one = lock_unless_cancelled(mutex_, cancellation);
  std::optional<Cut> cut;
  Duration start{};
  const auto save_shared_state = [&] {
    committer_.check_writable();
    if (!begin()) return;
    start = options_.clock->elapsed();
    cut = {record_registry(registry_, options_, portable)};
    state_.begin_cut();
    save(cut->registry.shared_state, *cut);
  };
  const auto save_applied_state = [&] {
    if (!cut) return;
    save(cut->registry.applied_state, *cut);
    cut->registry.views.clear();
    cut->pause = options_.clock->elapsed() - start;
  };
  const auto thaw = [](StateStore* state) { state->end_cut(); };
  const std::unique_ptr<StateStore, decltype(thaw)> at_end(&state_, thaw);
  committer_.pause(save_shared_state, cancellation, save_applied_state);
  if (cut) use(state_.for_reading(), *cut);
}

}  // namespace weir

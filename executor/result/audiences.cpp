#include "executor/result/audiences.h"

namespace weir {

void Audiences::index(const KeySelection& selection, Audience& audience) {
  turns_.push_back(&audience);
  KeyRouter<Audience*>& router = routers_[selection.leaves];
  for (const std::string& value : selection.values) router.add(value, &audience);
}

void Audiences::deliver_to(Audience& audience, const Deliver& deliver) {
  // A delivery visits departed queues too, so a large one brings the next sweep nearer.
  constexpr size_t queues_worth_a_call = 16;
  calls_until_sweep_ -= std::min(calls_until_sweep_, audience.queues.size() / queues_worth_a_call);
  deliver(audience.queues, std::exchange(audience.rows, {}));
}

void Audiences::sweep_if_due() {
  if (calls_until_sweep_-- > 0) return;
  calls_until_sweep_ = 16;
  size_t gone = 0;
  for (Audience* audience : turns_) {
    audience->queues.forget_departed();
    calls_until_sweep_ += audience->queues.size();
    gone += audience->queues.is_empty() ? 1U : 0U;
  }
  if (gone == 0 || gone < turns_.size() / 4) return;
  std::erase_if(all_, [](const auto& each) { return each.second.queues.is_empty(); });
  routers_.clear();
  turns_.clear();
  for (auto& [selection, audience] : all_) index(*selection, audience);
  if (owes_news()) owe_news();
}

void Audiences::add(const std::shared_ptr<ChangeQueue>& queue) {
  sweep_if_due();
  const auto [found, is_new] = all_.try_emplace(queue->selection);
  if (is_new) index(*found->first, found->second);
  if (is_new && owes_news()) ++unannounced_;
  found->second.queues.add(queue);
}

std::vector<QueueList> Audiences::take_all() {
  std::vector<QueueList> queues;
  queues.reserve(turns_.size());
  for (Audience* audience : turns_) queues.push_back(std::move(audience->queues));
  *this = {};
  return queues;
}

void Audiences::route(std::span<const Batch> changes, const Deliver& deliver) {
  sweep_if_due();
  std::vector<Audience*> touched;
  const auto note = [&touched](Audience* audience, const Batch& rows) {
    if (audience->rows.empty()) touched.push_back(audience);
    audience->rows.push_back(rows);
  };
  for (auto& [leaves, router] : routers_) {
    for (const Batch& batch : changes) router.route(batch, leaves, note);
  }
  for (Audience* audience : touched) deliver_to(*audience, deliver);
}

void Audiences::announce(const Deliver& deliver) {
  constexpr size_t most_at_once = 500;
  sweep_if_due();
  for (size_t told = 0; told < most_at_once && unannounced_ > 0; ++told, --unannounced_) {
    next_turn_ %= turns_.size();
    deliver_to(*turns_[next_turn_++], deliver);
  }
}

}  // namespace weir

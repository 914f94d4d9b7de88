#include "executor/result/audiences.h"

namespace weir {

void Audiences::index(const KeySelection& selection, Audience& audience) {
  turns_.push_back(&audience);
  KeyRouter<Audience*>& router = routers_[selection.leaves];
  for (const std::string& value : selection.values) router.add(value, &audience);
}

void Audiences::sweep_if_due() {
  if (calls_until_sweep_-- > 0) return;
  size_t gone = 0;
  for (Audience* audience : turns_) {
    std::erase_if(audience->queues, std::mem_fn(&std::weak_ptr<ChangeQueue>::expired));
    gone += audience->queues.empty() ? 1U : 0U;
  }
  calls_until_sweep_ = turns_.size() - gone + 16;
  if (gone == 0 || gone < turns_.size() / 4) return;
  std::erase_if(all_, [](const auto& each) { return each.second.queues.empty(); });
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
  Queues& queues = found->second.queues;
  std::erase_if(queues, [&queue](const auto& other) {
    return other.expired() || (!other.owner_before(queue) && !queue.owner_before(other));
  });
  queues.push_back(queue);
}

Audiences::Queues Audiences::take_all() {
  Queues queues;
  for (const Audience* audience : turns_) queues.insert(queues.end(), audience->queues.begin(), audience->queues.end());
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
  for (Audience* audience : touched) deliver(audience->queues, std::exchange(audience->rows, {}));
}

void Audiences::announce(const Deliver& deliver) {
  constexpr size_t most_at_once = 500;
  sweep_if_due();
  for (size_t told = 0; told < most_at_once && unannounced_ > 0; ++told, --unannounced_)
    deliver(turns_[next_turn_++ % turns_.size()]->queues, {});
}

}  // namespace weir

#pragma once

#include <map>

#include "executor/result/change_queue.h"
#include "executor/result/key_router.h"

namespace weir {

/// The subscribers of a result that each want only a selection of its keys. Those with equal selections are one
/// audience, and a change costs only the audiences that it is for. For the result's thread.
class Audiences {
 public:
  using Queues = std::vector<std::weak_ptr<ChangeQueue>>;
  /// Gets an audience, and its own rows.
  using Deliver = std::function<void(const Queues&, std::vector<Batch>)>;

  /// The queue must have a selection.
  void add(const std::shared_ptr<ChangeQueue>& queue);
  bool is_empty() const { return all_.empty(); }
  /// Forgets them all.
  Queues take_all();

  void route(std::span<const Batch> changes, const Deliver& deliver);

  /// Each is to hear of a new watermark.
  void owe_news() { unannounced_ = turns_.size(); }
  bool owes_news() const { return unannounced_ > 0; }
  /// Delivers no rows to the next few. With very many audiences, telling all at once would hold their changes up.
  void announce(const Deliver& deliver);

 private:
  struct Audience {
    Queues queues{};
    /// Empty between calls.
    std::vector<Batch> rows{};
  };
  using Selection = std::shared_ptr<const KeySelection>;
  struct ByContent {
    bool operator()(const Selection& a, const Selection& b) const {
      return std::tie(a->leaves, a->values) < std::tie(b->leaves, b->values);
    }
  };

  void index(const KeySelection& selection, Audience& audience);
  /// Every so often, forgets those who have left. Its cost is spread over the calls in between.
  void sweep_if_due();

  std::map<Selection, Audience, ByContent> all_;
  std::map<std::vector<size_t>, KeyRouter<Audience*>> routers_;
  std::vector<Audience*> turns_;
  size_t next_turn_ = 0;
  size_t unannounced_ = 0;
  size_t calls_until_sweep_ = 0;
};

}  // namespace weir

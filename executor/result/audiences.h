#pragma once

#include <map>

#include "executor/result/key_router.h"
#include "executor/result/queue_list.h"

namespace weir {

/// The subscribers of a result that want only some of its keys. Subscribers with equal selections form one audience. A
/// change does work only for the audiences that want it. For the result's thread.
class Audiences {
 public:
  /// Is called with the queues of one audience, and the rows for that audience.
  using Deliver = std::function<void(const QueueList&, std::vector<Batch>)>;

  /// The queue must have a selection.
  void add(const std::shared_ptr<ChangeQueue>& queue);
  bool is_empty() const { return all_.empty(); }
  /// Removes all audiences, and returns the queues of each.
  std::vector<QueueList> take_all();

  void route(std::span<const Batch> changes, const Deliver& deliver);

  /// Notes that every audience must be told of a new watermark.
  void owe_news() { unannounced_ = turns_.size(); }
  bool owes_news() const { return unannounced_ > 0; }
  /// Tells the next few audiences of the watermark, by delivering no rows. Telling very many at once would delay their
  /// changes.
  void announce(const Deliver& deliver);

 private:
  struct Audience {
    QueueList queues{};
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
  void deliver_to(Audience& audience, const Deliver& deliver);
  /// Now and then, forgets the subscribers that have left. A sweep visits every queue, so the next one waits for as
  /// many calls as there are queues.
  void sweep_if_due();

  std::map<Selection, Audience, ByContent> all_;
  std::map<std::vector<size_t>, KeyRouter<Audience*>> routers_;
  std::vector<Audience*> turns_;
  size_t next_turn_ = 0;
  size_t unannounced_ = 0;
  size_t calls_until_sweep_ = 0;
};

}  // namespace weir

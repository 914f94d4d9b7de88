#include "executor/result/publisher.h"

namespace weir {

void Publisher::add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot) {
  if (closed_) return queue->close(*closed_);
  if (queue->selection) {
    audiences_.add(queue);
  } else {
    (is_sink ? sinks_ : subscribers_).add(queue);
  }
  owes_notices_ = owes_notices_ || !notices_.empty();
  snapshot.watermark = watermark_;
  queue->restart(std::move(snapshot));
}

bool Publisher::has_readers() {
  sinks_.forget_departed();
  subscribers_.forget_departed();
  return !sinks_.is_empty() || has_subscribers();
}

void Publisher::set_watermark(Instant watermark) {
  if (std::exchange(watermark_, watermark) != watermark) audiences_.owe_news();
  if (sinks_.is_empty() && subscribers_.is_empty()) announced_ = watermark_;
}

void Publisher::set_notices(std::vector<std::string> notices) {
  owes_notices_ = owes_notices_ || notices != notices_;
  notices_ = std::move(notices);
}

void Publisher::announce(LogPosition position, uint64_t sequence) {
  if (audiences_.owes_news()) audiences_.announce(deliverer(position, sequence));
  if (announced_ == watermark_ && !owes_notices_) return;
  const auto news = std::make_shared<ChangeSet>();
  news->position = position;
  news->sequence = sequence;
  if (std::exchange(owes_notices_, false)) news->notices = notices_;
  send(news, false);
}

size_t Publisher::stamp(ChangeSet& changes) const {
  const size_t bytes = sizeof(ChangeSet) + count_bytes(changes.batches);
  changes.watermark = watermark_;
  changes.room = Reservation(budget_);
  changes.room.resize(has_subscribers() ? 2 * bytes : bytes);
  return bytes;
}

Audiences::Deliver Publisher::deliverer(LogPosition position, uint64_t sequence) const {
  return [this, position, sequence, is_short = is_short_of_memory()](const QueueList& queues, std::vector<Batch> rows) {
    const auto changes = std::make_shared<ChangeSet>();
    changes->position = position;
    changes->sequence = sequence;
    changes->batches = std::move(rows);
    const size_t bytes = stamp(*changes);
    queues.for_each([&](ChangeQueue& queue) { queue.push(changes, bytes, is_short); });
  };
}

void Publisher::send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks) {
  announced_ = watermark_;
  if (!audiences_.is_empty()) audiences_.route(changes->batches, deliverer(changes->position, changes->sequence));
  const bool is_short = is_short_of_memory();
  const size_t bytes = stamp(*changes);
  if (to_sinks) sinks_.for_each([&](ChangeQueue& queue) { queue.push(changes, bytes); });
  subscribers_.for_each([&](ChangeQueue& queue) { queue.push(changes, bytes, is_short); });
}

std::vector<QueueList> Publisher::take_queues() {
  std::vector<QueueList> queues = audiences_.take_all();
  queues.push_back(std::exchange(sinks_, {}));
  queues.push_back(std::exchange(subscribers_, {}));
  return queues;
}

void Publisher::leave_readers_behind() {
  for (const QueueList& queues : take_queues()) queues.for_each([](ChangeQueue& queue) { queue.fall_behind(); });
}

void Publisher::close(const UserError& error) {
  closed_ = error;
  for (const QueueList& queues : take_queues()) queues.for_each([&error](ChangeQueue& queue) { queue.close(error); });
}

}  // namespace weir

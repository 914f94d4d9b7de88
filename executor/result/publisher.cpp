#include "executor/result/publisher.h"

namespace weir {

void Publisher::add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot) {
  if (closed_) return queue->close(*closed_);
  if (queue->selection) {
    audiences_.add(queue);
  } else {
    std::erase_if(readers_, [&](const Reader& other) {
      return !other.queue.owner_before(queue) && !queue.owner_before(other.queue);
    });
    readers_.push_back({queue, is_sink});
  }
  owes_notices_ = !notices_.empty();
  snapshot.watermark = watermark_;
  queue->restart(std::move(snapshot));
}

bool Publisher::has_readers() {
  std::erase_if(readers_, [](const Reader& reader) { return reader.queue.expired(); });
  return !readers_.empty() || !audiences_.is_empty();
}

void Publisher::set_watermark(Instant watermark) {
  if (std::exchange(watermark_, watermark) != watermark) audiences_.owe_news();
  if (readers_.empty()) announced_ = watermark_;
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
  return [this, position, sequence, is_short = is_short_of_memory()](const Audiences::Queues& queues,
                                                                     std::vector<Batch> rows) {
    const auto changes = std::make_shared<ChangeSet>();
    changes->position = position;
    changes->sequence = sequence;
    changes->batches = std::move(rows);
    const size_t bytes = stamp(*changes);
    for (const std::weak_ptr<ChangeQueue>& weak : queues) {
      if (const auto queue = weak.lock()) queue->push(changes, bytes, is_short);
    }
  };
}

void Publisher::send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks) {
  announced_ = watermark_;
  if (!audiences_.is_empty()) audiences_.route(changes->batches, deliverer(changes->position, changes->sequence));
  const bool is_short = is_short_of_memory();
  const size_t bytes = stamp(*changes);
  for (const Reader& reader : readers_) {
    if (const auto queue = reader.queue.lock(); queue && (to_sinks || !reader.is_sink))
      queue->push(changes, bytes, is_short && !reader.is_sink);
  }
}

Audiences::Queues Publisher::take_queues() {
  Audiences::Queues queues = audiences_.take_all();
  std::ranges::transform(std::exchange(readers_, {}), std::back_inserter(queues), &Reader::queue);
  return queues;
}

void Publisher::leave_readers_behind() {
  for (const std::weak_ptr<ChangeQueue>& weak : take_queues()) {
    if (const auto queue = weak.lock()) queue->fall_behind();
  }
}

void Publisher::close(const UserError& error) {
  closed_ = error;
  for (const std::weak_ptr<ChangeQueue>& weak : take_queues()) {
    if (const auto queue = weak.lock()) queue->close(error);
  }
}

}  // namespace weir

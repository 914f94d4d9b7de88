#include "executor/result/publisher.h"

namespace weir {

void Publisher::add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot) {
  if (closed_) return queue->close(*closed_);
  std::erase_if(readers_, [&](const Reader& other) {
    return !other.queue.owner_before(queue) && !queue.owner_before(other.queue);
  });
  readers_.push_back({queue, is_sink});
  owes_notices_ = !notices_.empty();
  snapshot.watermark = watermark_;
  queue->restart(std::move(snapshot));
}

bool Publisher::has_readers() {
  std::erase_if(readers_, [](const Reader& reader) { return reader.queue.expired(); });
  return !readers_.empty();
}

void Publisher::set_watermark(Instant watermark) {
  watermark_ = watermark;
  if (readers_.empty()) announced_ = watermark_;
}

void Publisher::set_notices(std::vector<std::string> notices) {
  owes_notices_ = owes_notices_ || notices != notices_;
  notices_ = std::move(notices);
}

std::shared_ptr<ChangeSet> Publisher::take_news() {
  auto news = std::make_shared<ChangeSet>();
  if (std::exchange(owes_notices_, false)) news->notices = notices_;
  return news;
}

void Publisher::send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks) {
  changes->watermark = announced_ = watermark_;
  const size_t bytes = sizeof(ChangeSet) + count_bytes(changes->batches);
  const bool is_short_of_memory = budget_ && !budget_->has_room_for(0);
  changes->room = Reservation(budget_);
  changes->room.resize(has_subscribers() ? 2 * bytes : bytes);
  for (const Reader& reader : readers_) {
    if (const auto queue = reader.queue.lock(); queue && (to_sinks || !reader.is_sink))
      queue->push(changes, bytes, is_short_of_memory && !reader.is_sink);
  }
}

void Publisher::leave_readers_behind() {
  for (const Reader& reader : std::exchange(readers_, {})) {
    if (const auto queue = reader.queue.lock()) queue->fall_behind();
  }
}

void Publisher::close(const UserError& error) {
  closed_ = error;
  for (const Reader& reader : std::exchange(readers_, {})) {
    if (const auto queue = reader.queue.lock()) queue->close(error);
  }
}

}  // namespace weir

#include "executor/connector/kafka/consumer.h"

#include <fmt/core.h>

namespace weir::kafka {
namespace {

using std::chrono::steady_clock;

/// librdkafka's limit is for each queue, and it rests for up to a second when one is full.
size_t queue_kibibytes(size_t partitions) {
  return std::clamp<size_t>(262'144 / std::max<size_t>(partitions, 1), 1024, 32'768);
}

Duration time_since(steady_clock::time_point then) {
  return std::chrono::duration_cast<Duration>(steady_clock::now() - then);
}

}  // namespace

Consumer::Consumer(SourceSettings settings, Offsets stored, const std::stop_token& stop)
    : settings_(std::move(settings)), stored_(std::move(stored)), stop_(stop) {
  const auto connect = [&](size_t partitions) {
    Properties properties = settings_.properties;
    properties["queued.max.messages.kbytes"] = std::to_string(queue_kibibytes(partitions));
    properties["queued.min.messages"] = std::to_string(queue_kibibytes(partitions) * 4);
    client_.emplace(RD_KAFKA_CONSUMER, properties, stop);
    return look_for_partitions();
  };
  Leaders found = connect(stored_.size());
  if (queue_kibibytes(found.size()) != queue_kibibytes(stored_.size())) found = connect(found.size());
  add_partitions(found);
  if (!stored_.empty()) confirm_quiet({});
}

/// The client's threads may outlast it.
Consumer::~Consumer() {
  for (const Partition& partition : partitions_)
    rd_kafka_queue_cb_event_enable(partition.queue.get(), nullptr, nullptr);
}

Leaders Consumer::look_for_partitions() {
  Leaders found;
  for (const std::string& topic : settings_.topics) found.merge(client_->partitions_of(topic));
  last_look_ = steady_clock::now();
  return found;
}

void Consumer::add_partitions(const Leaders& found) {
  Offsets fresh;
  for (const auto& [id, leader] : found) {
    if (!stored_.contains(id)) fresh[id] = RD_KAFKA_OFFSET_BEGINNING;
  }
  // The partitions that are known already can wait for their brokers, while the others are read.
  const Offsets ends = client_->offsets_at(all_at(fresh, RD_KAFKA_OFFSET_END));
  Offsets starts =
      stored_.empty() && partitions_.empty() ? settings_.first_offsets(*client_, ends) : client_->offsets_at(fresh);
  for (const auto& [id, leader] : found) {
    const int64_t next = stored_.contains(id) ? starts[id] = stored_.at(id) : starts.at(id);
    Partition& partition =
        partitions_.emplace_back(Partition{id, next, ends.contains(id) ? ends.at(id) : next + 1, leader});
    partition.queue.reset(rd_kafka_queue_get_partition(client_->get(), id.topic.c_str(), id.number));
    rd_kafka_queue_forward(partition.queue.get(), nullptr);
    const auto wake = [](rd_kafka_t*, void* consumer) {
      auto& self = *static_cast<Consumer*>(consumer);
      const std::lock_guard lock(self.mutex_);
      self.has_fetched_ = true;
      self.fetched_.notify_all();
    };
    rd_kafka_queue_cb_event_enable(partition.queue.get(), wake, this);
  }
  client_->assign(starts);
}

void Consumer::tend() {
  constexpr Duration interval_in_doubt = std::chrono::seconds{1};
  client_->check_not_stopped();
  // Only the replies to commits come this way.
  while (Message(rd_kafka_consumer_poll(client_->get(), 0))) {
  }
  const bool is_in_doubt = !std::ranges::all_of(partitions_, &Partition::can_be_read);
  if (!client_->take_trouble() &&
      time_since(last_look_) < (is_in_doubt ? interval_in_doubt : settings_.discovery_interval))
    return;
  Leaders found = look_for_partitions();
  for (Partition& partition : partitions_) {
    const auto known = found.extract(partition.id);
    if (!known) throw client_->failure(fmt::format("the partition {} is gone", partition.id.name()));
    partition.leader = known.mapped();
  }
  if (!found.empty() && settings_.discovery_interval != forever) add_partitions(found);
  confirm_quiet({});
}

std::vector<std::string> Consumer::confirm_quiet(Duration interval) {
  // Asking a broker that is away holds up the reading of the others, so that is done seldom.
  constexpr Duration pause_when_away = std::chrono::seconds{2};
  std::map<int32_t, Offsets> by_leader;
  for (const Partition& partition : partitions_) {
    const Duration wait = partition.is_in_reach ? interval : pause_when_away;
    if (partition.leader >= 0 && steady_clock::now() >= last_probes_[partition.leader] + wait)
      by_leader[partition.leader][partition.id] = RD_KAFKA_OFFSET_END;
  }
  std::vector<std::string> quiet;
  for (const auto& [leader, asked] : by_leader) {
    const std::optional<Offsets> ends = client_->probe_ends(asked);
    last_probes_[leader] = steady_clock::now();
    for (Partition& partition : partitions_) {
      if (!asked.contains(partition.id)) continue;
      partition.is_in_reach = ends.has_value();
      if (!ends) continue;
      const int64_t end = ends->at(partition.id);
      partition.is_at_end = partition.is_at_end && end <= partition.end;
      partition.end = end;
      if (!is_behind(partition)) quiet.push_back(partition.id.name());
    }
  }
  return quiet;
}

bool Consumer::is_behind(Partition& partition) const {
  int64_t first = 0;
  int64_t end = -1;
  rd_kafka_get_watermark_offsets(client_->get(), partition.id.topic.c_str(), partition.id.number, &first, &end);
  // That is what the last fetch has said, which may be older than what the broker has been asked since.
  if (end >= 0) partition.end = end < partition.next ? end : std::max(end, partition.end);
  // The last offsets can be those of a transaction that is open, and then no message is there.
  return !partition.can_be_read() || rd_kafka_queue_length(partition.queue.get()) > 0 ||
         (!partition.is_at_end && partition.next != partition.end);
}

Consumer::Taken Consumer::take(Partition& partition, size_t most_bytes, Duration patience) {
  Taken taken;
  auto timeout_ms = static_cast<int>(patience / std::chrono::milliseconds{1});
  while (taken.bytes < most_bytes && taken.messages.size() < max_batch_rows && !taken.loss) {
    Message message(rd_kafka_consume_queue(partition.queue.get(), std::exchange(timeout_ms, 0)));
    if (!message) break;
    partition.is_in_reach = true;
    partition.is_at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      taken.loss = pass_gap(partition);
    } else if (partition.is_at_end) {
      partition.next = std::max(partition.next, message->offset);
    } else if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw client_->failure(fmt::format("in {}: {}", partition.id.name(), rd_kafka_message_errstr(message.get())));
    } else {
      partition.next = message->offset + 1;
      taken.bytes += message->len + message->key_len + 1;
      taken.messages.push_back(std::move(message));
    }
  }
  return taken;
}

std::string Consumer::pass_gap(Partition& partition) {
  const Offsets first = client_->offsets_at({{partition.id, RD_KAFKA_OFFSET_BEGINNING}});
  client_->assign(first, true);
  const int64_t wanted = std::exchange(partition.next, first.at(partition.id));
  if (wanted < partition.next)
    return fmt::format("the offsets {} to {} of {} were gone from Kafka before they were read", wanted,
                       partition.next - 1, partition.id.name());
  return fmt::format("{} ends before the offset {}, so it was cut back or made anew; it is read again from {}",
                     partition.id.name(), wanted, partition.next);
}

void Consumer::await_messages(Duration patience) {
  std::unique_lock lock(mutex_);
  fetched_.wait_for(lock, stop_, patience, [this] { return has_fetched_; });
  has_fetched_ = false;
}

void Consumer::commit() {
  // The same offsets are sent again too, since a commit can fail and a group can expire.
  const Duration waited = time_since(last_commit_);
  if (waited < std::chrono::seconds{1}) return;
  Offsets offsets;
  for (const Partition& partition : partitions_) offsets[partition.id] = partition.next;
  if (offsets == committed_ && waited < std::chrono::seconds{5}) return;
  rd_kafka_commit(client_->get(), list_of(offsets).get(), 1);
  committed_ = std::move(offsets);
  last_commit_ = steady_clock::now();
}

}  // namespace weir::kafka

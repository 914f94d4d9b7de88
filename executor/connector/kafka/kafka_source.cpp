#include <fmt/core.h>

#include "executor/connector/connectors.h"
#include "executor/connector/kafka/consumer.h"
#include "executor/connector/kafka/message_decoder.h"
#include "executor/platform/wait_scope.h"
#include "parser/value/text.h"
#include "planner/shape/keys.h"

namespace weir {
namespace {

using kafka::Consumer;

struct Setup {
  const StreamDefinition& stream;
  PathPolicy paths;
  /// A run that keeps nothing leaves the group's offsets alone.
  bool commits;
  /// How long a partition may give nothing before a new consumer is made. It doubles each time, since passing over an
  /// aborted transaction takes as long again.
  std::shared_ptr<Duration> patience = std::make_shared<Duration>(std::chrono::seconds{10});
};

/// While one partition has no leader, a request about its last broker's partitions fails for them all. So that
/// partition is the likelier cause.
std::string why_unreadable(const std::vector<Consumer::Partition*>& partitions, const Consumer::Partition& unreadable) {
  const auto orphan = std::ranges::find_if(partitions, [](const auto* each) { return each->leader < 0; });
  return orphan != partitions.end()
             ? fmt::format("the Kafka partition {} has no leader", (*orphan)->id.name())
             : fmt::format("the Kafka partition {} is on a broker that cannot be reached", unreadable.id.name());
}

/// A round reads each partition as far as it reached when the round began, in passes. A pass takes from the partitions
/// whose watermarks are lowest until it has enough for one commit. So a backlog is read in the order of its time, and
/// no window is held open by a partition that waits its turn.
class KafkaReader final : public FollowingReader {
 public:
  KafkaReader(Setup setup, const InputSchema& schema, const SourceOffsets& offsets, std::stop_token stop)
      : setup_(std::move(setup)), stop_(std::move(stop)), decoder_(setup_.stream, schema, stop_) {
    for (const auto& [name, offset] : offsets) {
      const size_t hyphen = name.rfind('-');
      stored_[{name.substr(0, hyphen), std::stoi(name.substr(hyphen + 1))}] = std::stoll(offset);
    }
    hold_all();
  }

  std::optional<FollowedRows> read(TaskRunner& runner) override {
    if (steps_.empty() && failure_) throw *failure_;
    try {
      while (steps_.empty()) {
        if (!pass(runner)) return std::nullopt;
      }
    } catch (const UserError& error) {
      failure_ = error;
      steps_.clear();
      hold_all();
    }
    FollowedRows step = std::move(steps_.front());
    steps_.pop_front();
    step.has_companion = !steps_.empty();
    return step;
  }

  std::optional<std::string> trouble() const override { return trouble_; }

  void note_watermark(const std::string& partition, Instant watermark) override {
    turns_[partition].watermark = watermark;
  }

 private:
  struct Turn {
    Instant watermark = start_of_time;
    /// Of this round.
    int64_t first = 0;
    int64_t goal = 0;
    /// Whether waiting for it was in vain, so that it is not to hold the others up.
    bool is_slow = false;
  };

  /// While Kafka is out of reach, a partition that is silent is not idle.
  void hold_all() {
    backlog_.clear();
    for (const auto& [id, offset] : stored_) backlog_.push_back(id.name());
    steps_.emplace_back().progress.backlog = backlog_;
  }

  /// Returns false at the end of a round.
  bool pass(TaskRunner& runner) {
    texts_.clear();
    if (!consumer_) consumer_.emplace(kafka::SourceSettings(setup_.stream, setup_.paths), stored_, stop_);
    consumer_->tend();
    if (store_new_partitions()) return true;
    if (setup_.commits) consumer_->commit();
    vouch_for_quiet_partitions();
    if (!is_in_round_) begin_round();

    const std::vector<Consumer::Partition*> waiting = find_backlog();
    const auto unread = std::ranges::find_if(waiting, [this](const Consumer::Partition* each) {
      return !each->can_be_read() || each->next < turn_of(*each).goal;
    });
    const bool is_read = unread == waiting.end();
    if (std::exchange(is_in_round_, true) && steps_.empty() && (is_read || !(*unread)->can_be_read())) {
      trouble_ = is_read ? std::nullopt : std::optional{why_unreadable(waiting, **unread)};
      return is_in_round_ = false;
    }
    if (!is_read && std::chrono::steady_clock::now() - last_message_ > *setup_.patience) {
      *setup_.patience = std::min<Duration>(2 * *setup_.patience, std::chrono::hours{1});
      throw UserError(ErrorCode::io, fmt::format("the Kafka partition {} gives no messages", (*unread)->id.name()));
    }
    if (!take_from(waiting, runner) && steps_.empty() && !waiting.empty()) consumer_->await_messages(short_wait);
    return true;
  }

  /// Their first offsets are stored before any row, since a restart could not find them again. Those that a topic
  /// has lost by being made anew no longer hold the watermark.
  bool store_new_partitions() {
    if (std::exchange(known_partitions_, consumer_->partitions().size()) == known_partitions_) return false;
    FollowedRows& step = steps_.emplace_back();
    const bool is_first = stored_.empty();
    std::vector<std::string> empty;
    for (const Consumer::Partition& partition : consumer_->partitions()) {
      if (!stored_.emplace(partition.id, partition.next).second) continue;
      step.progress.offsets[backlog_.emplace_back(partition.id.name())] = std::to_string(partition.next);
      if (partition.next == partition.end) empty.push_back(partition.id.name());
    }
    for (const auto& stored : stored_) {
      if (std::ranges::count(consumer_->partitions(), stored.first, &Consumer::Partition::id) == 0)
        std::erase(backlog_, step.progress.gone.emplace_back(stored.first.name()));
    }
    step.progress.backlog = backlog_;
    if (is_first && setup_.stream.event_time && !setup_.stream.idle_timeout && !empty.empty() &&
        empty.size() < stored_.size()) {
      step.rows.notices.insert(fmt::format(
          "the partition {} has no messages, and until it has, no window closes; see 'scan.watermark.idle-timeout'",
          empty[0]));
    }
    return true;
  }

  /// The stream counts a partition's silence only up to the last time that it was seen to be empty.
  void vouch_for_quiet_partitions() {
    const Duration patience =
        std::min(setup_.stream.idle_timeout.value_or(forever), setup_.stream.idle_advance.value_or(forever));
    if (patience == forever) return;
    std::vector<std::string> quiet =
        consumer_->confirm_quiet(std::clamp<Duration>(patience / 4, short_wait, std::chrono::seconds{1}));
    if (!quiet.empty()) steps_.emplace_back().progress.seen_empty = std::move(quiet);
  }

  void begin_round() {
    const auto has_messages = [this](Consumer::Partition& each) {
      return each.can_be_read() && consumer_->is_behind(each);
    };
    if (std::ranges::none_of(consumer_->partitions(), has_messages)) consumer_->await_messages(short_wait);
    for (Consumer::Partition& partition : consumer_->partitions()) {
      Turn& turn = turn_of(partition);
      turn.first = partition.next;
      // An end before the next offset is a gap, which the round must stay to hear of.
      turn.goal = !consumer_->is_behind(partition) ? partition.next
                  : partition.end < partition.next ? partition.next + 1
                                                   : partition.end;
    }
    last_message_ = std::chrono::steady_clock::now();
  }

  /// In the order in which they are to be read. If they are others than before, a step says so.
  std::vector<Consumer::Partition*> find_backlog() {
    std::vector<Consumer::Partition*> waiting;
    std::vector<std::string> names;
    for (Consumer::Partition& partition : consumer_->partitions()) {
      if (consumer_->is_behind(partition)) names.push_back(waiting.emplace_back(&partition)->id.name());
    }
    if (names != backlog_) steps_.emplace_back().progress.backlog = backlog_ = std::move(names);
    std::ranges::sort(waiting, {}, [this](const Consumer::Partition* partition) {
      const Turn& turn = turn_of(*partition);
      const double share_done =
          static_cast<double>(partition->next - turn.first + 1) / static_cast<double>(turn.goal - turn.first + 1);
      return std::tuple{!partition->can_be_read(), turn.watermark, share_done};
    });
    return waiting;
  }

  /// Returns whether any has come further.
  bool take_from(const std::vector<Consumer::Partition*>& waiting, TaskRunner& runner) {
    constexpr size_t bytes_a_commit = size_t{1} << 20U;
    constexpr Duration patience = std::chrono::milliseconds{1200};
    size_t bytes = 0;
    bool has_moved = false;
    for (Consumer::Partition* partition : waiting) {
      if (bytes >= bytes_a_commit / 2) break;
      Turn& turn = turn_of(*partition);
      const int64_t before = partition->next;
      const bool is_awaited = !has_moved && !turn.is_slow && partition->can_be_read() && partition->next < turn.goal;
      const Consumer::Taken taken = consumer_->take(*partition, bytes_a_commit, is_awaited ? patience : Duration{});
      turn.is_slow = partition->next == before && !partition->is_at_end && (is_awaited || turn.is_slow);
      if (partition->next == before && !taken.loss) continue;
      has_moved = true;
      bytes += taken.bytes;
      if (taken.loss) turn.goal = turn.first = partition->next;
      add_step(*partition, taken, runner);
    }
    if (has_moved) last_message_ = std::chrono::steady_clock::now();
    return has_moved;
  }

  void add_step(Consumer::Partition& partition, const Consumer::Taken& taken, TaskRunner& runner) {
    const std::string name = partition.id.name();
    FollowedRows& step =
        steps_.emplace_back(FollowedRows{name, name, decoder_.decode(taken.messages, texts_.emplace_back(), runner)});
    step.progress.offsets[name] = std::to_string(partition.next);
    step.progress.has_more = consumer_->is_behind(partition);
    if (!step.progress.has_more) std::erase(backlog_, name);
    step.loss = taken.loss;
    if (taken.loss) step.rows.bad.push_back({static_cast<size_t>(partition.next), 0, *taken.loss, ""});
  }

  Turn& turn_of(const Consumer::Partition& partition) { return turns_[partition.id.name()]; }

  static constexpr Duration short_wait = std::chrono::milliseconds{200};

  Setup setup_;
  std::stop_token stop_;
  kafka::MessageDecoder decoder_;
  /// Of each partition that the stream knows, where this reader began.
  kafka::Offsets stored_;
  std::optional<Consumer> consumer_;
  size_t known_partitions_ = 0;
  std::map<std::string, Turn> turns_;
  bool is_in_round_ = false;
  std::chrono::steady_clock::time_point last_message_;

  /// As the stream has been told.
  std::vector<std::string> backlog_;
  std::deque<FollowedRows> steps_;
  std::deque<Messages> texts_;
  std::optional<std::string> trouble_;
  std::optional<UserError> failure_;
};

class KafkaSource final : public FollowedSource {
 public:
  explicit KafkaSource(Setup setup) : setup_(std::move(setup)) {}

  void check() const override {
    const StreamDefinition& stream = setup_.stream;
    InputSchema schema{stream.input, {}, {}, stream.zone, stream.text};
    schema.key_fields = key_fields(stream);
    kafka::MessageDecoder(stream, schema, WaitScope::token()).check();
    const Consumer trial({stream, setup_.paths}, {}, {});
  }

  std::unique_ptr<FollowingReader> open(const InputSchema& schema, const SourceOffsets& offsets,
                                        const std::stop_token& stop) const override {
    return std::make_unique<KafkaReader>(setup_, schema, offsets, stop);
  }

 private:
  Setup setup_;
};

Source make_source(const StreamDefinition& stream, const ConnectorContext& context) {
  return {nullptr, nullptr, std::make_shared<KafkaSource>(Setup{stream, context.paths, context.is_durable})};
}

}  // namespace

Connector kafka_source_connector() {
  return {{.name = "kafka",
           .options = kafka::with_registry_options(
               {"topic", "properties.*", "value.format", "value.fields-include", "key.format", "key.fields",
                "key.fields-prefix", "scan.startup.mode", "scan.startup.timestamp-millis",
                "scan.startup.specific-offsets", "scan.topic-partition-discovery.interval"}),
           .is_followed = true,
           .metadata = kafka::message_metadata(),
           .has_messages = true},
          make_source};
}

Connector upsert_kafka_source_connector() {
  Connector connector = kafka_source_connector();
  connector.signature.name = "upsert-kafka";
  connector.signature.needs_key = true;
  return connector;
}

}  // namespace weir

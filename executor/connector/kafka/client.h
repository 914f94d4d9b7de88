#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <stop_token>

#include "executor/connector/kafka/properties.h"

namespace weir::kafka {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

using Message = std::unique_ptr<rd_kafka_message_t, Destroyer<rd_kafka_message_destroy>>;
using Queue = std::unique_ptr<rd_kafka_queue_t, Destroyer<rd_kafka_queue_destroy>>;
using OffsetList = std::unique_ptr<rd_kafka_topic_partition_list_t, Destroyer<rd_kafka_topic_partition_list_destroy>>;

struct PartitionId {
  std::string topic;
  int32_t number = 0;

  /// As Kafka's own tools spell it.
  std::string name() const { return topic + '-' + std::to_string(number); }
  auto operator<=>(const PartitionId&) const = default;
};

using Offsets = std::map<PartitionId, int64_t>;
using Leaders = std::map<PartitionId, int32_t>;

OffsetList list_of(const Offsets& offsets);

/// A librdkafka consumer or producer, with the requests that both make. For one thread. Failures are UserErrors.
class Client {
 public:
  /// `on_delivery` hears of each message that a producer has sent or given up.
  Client(rd_kafka_type_t type, const Properties& properties, std::stop_token stop,
         std::function<void(const rd_kafka_message_t&)> on_delivery = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  rd_kafka_t* get() const { return handle_.get(); }

  /// Returns each partition with the id of its leader, or -1 if it has none. For a topic that does not exist, the
  /// error's code is `unknown_name`.
  Leaders partitions_of(const std::string& topic);

  /// Returns each partition's first offset at or after the given time, or -1 if it has none. A time is in milliseconds,
  /// or is `RD_KAFKA_OFFSET_BEGINNING` or `RD_KAFKA_OFFSET_END`.
  Offsets offsets_at(const Offsets& times);
  /// Asks once, and briefly, where these partitions end. It gives nothing unless all their leaders answer.
  std::optional<Offsets> probe_ends(const Offsets& partitions);
  /// Returns the committed offsets of the consumer's group. An offset is negative where the group has none.
  Offsets committed(const Offsets& partitions);

  /// Adds these partitions to a consumer, starting at these offsets. With `is_anew`, they are already assigned and
  /// start again.
  void assign(const Offsets& offsets, bool is_anew = false);

  /// Why a connection has failed since the last call, if one has.
  std::optional<UserError> take_trouble();

  UserError failure(std::string_view cause) const;
  void check_not_stopped() const;

 private:
  void ask(const std::function<rd_kafka_resp_err_t(int timeout_ms)>& question);
  rd_kafka_resp_err_t try_offsets(const Offsets& given, decltype(rd_kafka_committed) question, int timeout_ms,
                                  Offsets& found);
  Offsets ask_offsets(const Offsets& given, decltype(rd_kafka_committed) question);
  void hear(rd_kafka_resp_err_t error, std::string_view reason);

  std::string servers_;
  /// Added to every failure, if the properties ask for something that this librdkafka does only in part.
  std::string caveat_;
  std::stop_token stop_;
  std::function<void(const rd_kafka_message_t&)> on_delivery_;
  std::optional<std::string> trouble_;
  bool are_all_down_ = false;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> handle_;
};

}  // namespace weir::kafka

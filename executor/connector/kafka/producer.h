#pragma once

#include <deque>

#include "executor/connector/kafka/client.h"
#include "executor/connector/sink.h"

namespace weir::kafka {

struct Record {
  std::optional<std::string> key;
  /// A record with no value is a tombstone.
  std::optional<std::string> value;
  std::vector<std::pair<std::string, std::string>> headers{};

  size_t bytes() const;
};

/// Sends records to one topic, in order and in bounded memory. While Kafka is unreachable or refuses a record, it waits
/// and reports why through `control`. Unless it upserts, a record that was refused can arrive after later ones. For one
/// thread. It cannot be used again after it has thrown a UserError.
class Producer {
 public:
  /// Throws if the topic cannot be reached. If it `upserts`, only the last record of a key counts.
  Producer(Properties properties, std::string topic, bool upserts, SinkControl control);

  void send(const Record& record);
  /// Returns when the brokers have every record that was sent.
  void flush();
  /// The offsets after the last messages that it has delivered.
  const Offsets& delivered_ends() const { return delivered_ends_; }
  /// Call this while there is nothing to send, so that the client's events do not pile up.
  void rest() { client_.take_trouble(); }

 private:
  void enqueue(const Record& record);
  void wait();
  void drain();
  void resend_some();
  void hold_for(const Record& record, std::string_view limit);
  void hear(const rd_kafka_message_t& message);
  UserError refusal(rd_kafka_resp_err_t error) const;

  std::string topic_;
  bool upserts_;
  SinkControl control_;
  /// The records that Kafka has refused, and that no later record with the same key has replaced.
  std::deque<Record> refused_;
  rd_kafka_resp_err_t last_refusal_{};
  Offsets delivered_ends_;
  /// The limit on bytes in flight, which bounds the size of a batch. It is lowered when a broker finds a batch too
  /// large.
  size_t most_bytes_ = SIZE_MAX;
  size_t bytes_under_way_ = 0;
  std::chrono::steady_clock::time_point last_progress_;
  std::optional<UserError> trouble_;
  Client client_;
};

}  // namespace weir::kafka

#pragma once

#include <deque>

#include "executor/connector/kafka/client.h"
#include "executor/connector/sink.h"

namespace weir::kafka {

struct Record {
  std::optional<std::string> key;
  /// With none, it is a tombstone.
  std::optional<std::string> value;
  std::vector<std::pair<std::string, std::string>> headers{};

  size_t bytes() const;
};

/// Sends records to one topic, in order and in bounded memory. It waits for as long as Kafka is away or refuses one,
/// and has `control` show why. Unless it upserts, a record that was refused can follow later ones. For one thread.
/// After it has thrown a UserError it is of no more use.
class Producer {
 public:
  /// Throws if the topic cannot be reached. If it `upserts`, only the last record of a key counts.
  Producer(Properties properties, std::string topic, bool upserts, SinkControl control);

  void send(const Record& record);
  /// Returns when the brokers have them all.
  void flush();
  /// The offsets after the last messages that it has delivered.
  const Offsets& delivered_ends() const { return delivered_ends_; }
  /// For when there is nothing to send.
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
  /// Those that Kafka has refused, and that no later record of their key has made needless.
  std::deque<Record> refused_;
  rd_kafka_resp_err_t last_refusal_{};
  Offsets delivered_ends_;
  /// Only so many bytes are on their way at once, which bounds a batch. It falls when a broker finds a batch too large.
  size_t most_bytes_ = SIZE_MAX;
  size_t bytes_under_way_ = 0;
  std::chrono::steady_clock::time_point last_progress_;
  std::optional<UserError> trouble_;
  Client client_;
};

}  // namespace weir::kafka

#pragma once

#include "executor/connector/kafka/client.h"

namespace weir::kafka {

/// Returns the value of a message's header, or an empty text.
std::string_view header_of(const rd_kafka_message_t& message, const char* name);

/// Reads what a sink's topic holds now. For one thread.
class TopicReader {
 public:
  TopicReader(Properties properties, std::string topic, const std::string& sink, const std::stop_token& stop);

  /// The offsets after the last messages, as they were when the reader was made.
  const Offsets& ends() const { return ends_; }
  bool is_empty() const { return starts_ == ends_; }
  /// Visits the messages from these offsets on. A partition that `from` lacks is read from its beginning. Returns false
  /// if the sink is not allowed to read the topic. Call it only once.
  bool read(const Offsets& from, const std::function<void(const rd_kafka_message_t&)>& visit);

 private:
  std::string topic_;
  Client client_;
  Offsets starts_;
  Offsets ends_;
};

}  // namespace weir::kafka

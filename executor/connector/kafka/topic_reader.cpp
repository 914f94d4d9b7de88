#include "executor/connector/kafka/topic_reader.h"

#include "executor/connector/kafka/source_settings.h"

namespace weir::kafka {
namespace {

Properties for_reading(Properties properties, const std::string& sink) {
  properties.insert({{"group.id", "weir-" + sink}, {"fetch.wait.max.ms", "100"}});
  properties["enable.auto.commit"] = "false";
  properties["enable.partition.eof"] = "true";
  properties["auto.offset.reset"] = "earliest";
  return properties;
}

}  // namespace

std::string_view header_of(const rd_kafka_message_t& message, const char* name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    rd_kafka_header_get_last(headers, name, &value, &size);
  return {static_cast<const char*>(value), size};
}

TopicReader::TopicReader(Properties properties, std::string topic, const std::string& sink, const std::stop_token& stop)
    : topic_(std::move(topic)), client_(RD_KAFKA_CONSUMER, for_reading(std::move(properties), sink), stop) {
  for (const auto& [id, leader] : client_.partitions_of(topic_)) ends_[id] = RD_KAFKA_OFFSET_END;
  starts_ = client_.offsets_at(all_at(ends_, RD_KAFKA_OFFSET_BEGINNING));
  ends_ = client_.offsets_at(ends_);
}

bool TopicReader::read(const Offsets& from, const std::function<void(const rd_kafka_message_t&)>& visit) {
  constexpr int most_silent_polls = 60;
  Offsets unread = starts_;
  for (auto& [id, offset] : unread) offset = std::max(offset, from.contains(id) ? from.at(id) : 0);
  std::erase_if(unread, [this](const auto& start) { return start.second >= ends_.at(start.first); });
  if (!unread.empty()) client_.assign(unread);
  for (int silent_polls = 0; !unread.empty();) {
    client_.check_not_stopped();
    const Message message(rd_kafka_consumer_poll(client_.get(), 250));
    silent_polls = message ? 0 : silent_polls + 1;
    if (silent_polls == most_silent_polls)
      throw client_.take_trouble().value_or(client_.failure("it gives no messages"));
    if (!message || message->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) continue;
    if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return false;
    const bool is_at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_at_end)
      throw client_.failure(rd_kafka_message_errstr(message.get()));
    const PartitionId id{topic_, message->partition};
    if (is_at_end || message->offset + 1 >= ends_.at(id)) unread.erase(id);
    if (!is_at_end) visit(*message);
  }
  return true;
}

}  // namespace weir::kafka

#include "executor/connector/kafka/live_keys.h"

#include <spdlog/spdlog.h>

#include <charconv>

#include "executor/connector/kafka/source_settings.h"
#include "executor/connector/row_key.h"
#include "parser/value/text.h"

namespace weir::kafka {
namespace {

std::string_view header_of(const rd_kafka_message_t& message, const char* name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    rd_kafka_header_get_last(headers, name, &value, &size);
  return {static_cast<const char*>(value), size};
}

bool is_unspared_row(const rd_kafka_message_t& message, const std::string& sink, const Rebuild& rebuild) {
  const std::string_view time = header_of(message, time_header);
  int64_t micros = 0;
  const bool has_time = std::from_chars(time.begin(), time.end(), micros).ec == std::errc{};
  return message.payload != nullptr && same_name(header_of(message, sink_header), sink) &&
         !is_spared(rebuild, has_time ? std::optional{instant_at(micros)} : std::nullopt);
}

}  // namespace

std::unordered_set<std::string> live_keys(Properties properties, const std::string& topic, const std::string& sink,
                                          const Rebuild& rebuild, const std::stop_token& stop) {
  properties.insert({"group.id", "weir-" + sink});
  properties.insert({{"enable.auto.commit", "false"}, {"enable.partition.eof", "true"}, {"fetch.wait.max.ms", "100"}});
  properties["auto.offset.reset"] = "earliest";
  Client client(RD_KAFKA_CONSUMER, properties, stop);
  Offsets ends;
  for (const auto& [id, has_leader] : client.partitions_of(topic)) ends[id] = RD_KAFKA_OFFSET_END;
  ends = client.offsets_at(ends);
  std::erase_if(ends, [](const auto& end) { return end.second == 0; });
  std::unordered_set<std::string> keys;
  if (!ends.empty()) client.assign(all_at(ends, RD_KAFKA_OFFSET_BEGINNING));

  constexpr int most_silent_polls = 60;
  for (int silent_polls = 0; !ends.empty();) {
    client.check_not_stopped();
    const Message message(rd_kafka_consumer_poll(client.get(), 250));
    silent_polls = message ? 0 : silent_polls + 1;
    if (silent_polls == most_silent_polls) throw client.take_trouble().value_or(client.failure("it gives no messages"));
    if (!message || message->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) continue;
    if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
      spdlog::warn("sink {} may not read its topic, so it cannot delete rows that an earlier sink has left there",
                   shown(sink));
      return {};
    }
    const bool is_at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_at_end)
      throw client.failure(rd_kafka_message_errstr(message.get()));
    const auto end = ends.find({topic, message->partition});
    if (end != ends.end() && (is_at_end || message->offset + 1 >= end->second)) ends.erase(end);
    if (is_at_end || message->key == nullptr) continue;
    const std::string key(static_cast<const char*>(message->key), message->key_len);
    is_unspared_row(*message, sink, rebuild) ? void(keys.insert(key)) : void(keys.erase(key));
  }
  return keys;
}

}  // namespace weir::kafka

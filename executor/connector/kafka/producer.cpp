#include "executor/connector/kafka/producer.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "parser/value/text.h"

namespace weir::kafka {
namespace {

using std::chrono::steady_clock;

Properties for_producing(Properties properties) {
  // Keys then go to the partitions that Java's clients would choose.
  properties.insert({{"enable.idempotence", "true"}, {"partitioner", "murmur2_random"}});
  if (properties["enable.idempotence"] != "true") properties["max.in.flight"] = "1";
  properties["message.timeout.ms"] = "0";
  properties["queue.buffering.max.kbytes"] = "32768";
  properties.erase("auto.offset.reset");
  return properties;
}

std::optional<std::string> text_at(const void* bytes, size_t size) {
  return bytes != nullptr ? std::optional{std::string(static_cast<const char*>(bytes), size)} : std::nullopt;
}

Record record_of(const rd_kafka_message_t& message) {
  Record record{text_at(message.key, message.key_len), text_at(message.payload, message.len)};
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return record;
  const char* name = nullptr;
  const void* value = nullptr;
  for (size_t i = 0, size = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
       ++i)
    record.headers.emplace_back(name, text_at(value, size).value_or(""));
  return record;
}

rd_kafka_resp_err_t produce(rd_kafka_t* client, const std::string& topic, const Record& record) {
  const auto bytes = [](rd_kafka_vtype_t type, const std::optional<std::string>& text) {
    return rd_kafka_vu_t{type, {.mem = {text ? const_cast<char*>(text->data()) : nullptr, text ? text->size() : 0}}};
  };
  // Given headers one by one, librdkafka 2.0 frees them twice when it fails.
  std::unique_ptr<rd_kafka_headers_t, Destroyer<rd_kafka_headers_destroy>> headers(
      rd_kafka_headers_new(record.headers.size()));
  for (const auto& [name, value] : record.headers)
    rd_kafka_header_add(headers.get(), name.c_str(), -1, value.data(), std::ssize(value));
  const std::array<rd_kafka_vu_t, 5> parts{{{RD_KAFKA_VTYPE_TOPIC, {.cstr = topic.c_str()}},
                                            {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
                                            bytes(RD_KAFKA_VTYPE_KEY, record.key),
                                            bytes(RD_KAFKA_VTYPE_VALUE, record.value),
                                            {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}}}};
  const std::unique_ptr<rd_kafka_error_t, Destroyer<rd_kafka_error_destroy>> error(
      rd_kafka_produceva(client, parts.data(), parts.size()));
  // The message owns them now.
  if (!error) static_cast<void>(headers.release());
  return rd_kafka_error_code(error.get());
}

}  // namespace

size_t Record::bytes() const {
  size_t total = (key ? key->size() : 0) + (value ? value->size() : 0);
  for (const auto& [name, text] : headers) total += name.size() + text.size();
  return total;
}

Producer::Producer(Properties properties, std::string topic, bool upserts, SinkControl control)
    : topic_(std::move(topic)),
      upserts_(upserts),
      control_(std::move(control)),
      client_(RD_KAFKA_PRODUCER, for_producing(std::move(properties)), control_.stop,
              [this](const rd_kafka_message_t& message) { hear(message); }) {
  client_.partitions_of(topic_);
}

void Producer::hear(const rd_kafka_message_t& message) {
  last_progress_ = steady_clock::now();
  trouble_.reset();
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    last_refusal_ = message.err;
    return refused_.push_back(record_of(message));
  }
  if (upserts_) delivered_ends_[{topic_, message.partition}] = message.offset + 1;
  if (!refused_.empty() && message.key != nullptr && upserts_) {
    std::erase_if(refused_,
                  [key = text_at(message.key, message.key_len)](const Record& record) { return record.key == key; });
  }
}

UserError Producer::refusal(rd_kafka_resp_err_t error) const {
  return client_.failure(fmt::format("a message for {} is refused: {}", shown(topic_), rd_kafka_err2str(error)));
}

void Producer::wait() {
  client_.check_not_stopped();
  rd_kafka_poll(client_.get(), 100);
  if (std::array<char, 512> why{};
      rd_kafka_fatal_error(client_.get(), why.data(), why.size()) != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw client_.failure(why.data());
  if (std::optional<UserError> trouble = client_.take_trouble()) trouble_ = std::move(trouble);
  if (steady_clock::now() - last_progress_ > std::chrono::seconds{trouble_ ? 1 : 5})
    control_.pause_after(trouble_.value_or(client_.failure("it does not take messages")), {});
}

void Producer::enqueue(const Record& record) {
  if (rd_kafka_outq_len(client_.get()) == 0) last_progress_ = steady_clock::now();
  while (const rd_kafka_resp_err_t error = produce(client_.get(), topic_, record)) {
    if (error == RD_KAFKA_RESP_ERR__QUEUE_FULL || error == RD_KAFKA_RESP_ERR__FATAL) {
      wait();
      continue;
    }
    if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      hold_for(record, "the sink's 'properties.message.max.bytes'");
      continue;
    }
    control_.pause_after(refusal(error), {});
    // The client goes on refusing a topic until it has heard of it again.
    client_.partitions_of(topic_);
  }
  bytes_under_way_ += record.bytes();
}

/// A sink that upserts starts again later, by when the row may have changed. One that appends waits with this record,
/// so that it does not send the earlier ones again.
void Producer::hold_for(const Record& record, std::string_view limit) {
  const Obstacle obstacle(fmt::format("the row {} makes a message of {} bytes, which is over {}",
                                      shown(record.key.value_or(record.value.value_or(""))), record.bytes(), limit),
                          "raise that limit, or replace the view with one whose rows are smaller");
  drain();
  if (upserts_) throw Obstacle(obstacle);
  control_.pause_after(obstacle, {});
}

void Producer::send(const Record& record) {
  if (!refused_.empty() || bytes_under_way_ + record.bytes() > most_bytes_) flush();
  enqueue(record);
}

void Producer::drain() {
  while (rd_kafka_outq_len(client_.get()) > 0) wait();
  bytes_under_way_ = 0;
}

/// Sends the first of the refused records again: as many as one batch may have, and at least one.
void Producer::resend_some() {
  std::deque<Record> waiting = std::exchange(refused_, {});
  size_t sent = 0;
  for (; !waiting.empty() && (sent == 0 || bytes_under_way_ + waiting.front().bytes() <= most_bytes_); ++sent) {
    enqueue(waiting.front());
    waiting.pop_front();
  }
  const size_t bytes = bytes_under_way_;
  drain();
  if (!refused_.empty() && last_refusal_ != RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    control_.pause_after(refusal(last_refusal_), {});
  } else if (!refused_.empty() && sent == 1) {
    hold_for(refused_.front(), "the topic's max.message.bytes");
    // It was that row which made the batches too large.
    most_bytes_ = SIZE_MAX;
  } else if (!refused_.empty()) {
    // A broker refuses a batch that is too large every time, so it has to be split.
    most_bytes_ = bytes / 2;
  }
  waiting.insert(waiting.begin(), refused_.begin(), refused_.end());
  refused_ = std::move(waiting);
}

void Producer::flush() {
  drain();
  if (!refused_.empty() && last_refusal_ != RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
    control_.pause_after(refusal(last_refusal_), {});
  while (!refused_.empty()) resend_some();
}

}  // namespace weir::kafka

#include "executor/connector/kafka/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>
#include <span>
#include <thread>
#include <utility>

#include "parser/value/text.h"

namespace weir::kafka {
namespace {

/// Closing a consumer would wait for its group's coordinator, which may be away. And librdkafka can wait for good for
/// its own threads, as when a partition has gone, so it is then left to them.
void destroy(rd_kafka_t* handle) {
  std::packaged_task<void()> task([handle] { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); });
  const std::future<void> done = task.get_future();
  std::thread thread(std::move(task));
  done.wait_for(std::chrono::seconds{3}) == std::future_status::ready ? thread.join() : thread.detach();
}

bool may_pass(rd_kafka_resp_err_t error) {
  static constexpr std::array passing{RD_KAFKA_RESP_ERR__TRANSPORT,
                                      RD_KAFKA_RESP_ERR__TIMED_OUT,
                                      RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
                                      RD_KAFKA_RESP_ERR__WAIT_COORD,
                                      RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN,
                                      RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                                      RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION};
  return std::ranges::count(passing, error) > 0;
}

/// Before 2.6.1, librdkafka repeats its own nonce in the last SCRAM message, which brokers refuse from 3.8.1 on.
std::string scram_caveat(const Properties& properties) {
  constexpr int first_right_version = 0x02060100;
  const auto mechanism = properties.find("sasl.mechanism");
  if (mechanism == properties.end() || !mechanism->second.starts_with("SCRAM") ||
      rd_kafka_version() >= first_right_version)
    return "";
  return fmt::format(
      ". Note that 'properties.sasl.mechanism' = '{}' is not supported with Kafka 3.8.1 and later, which includes "
      "Kafka 4, "
      "because this Weir uses librdkafka {}. Use PLAIN over TLS or a client certificate, or build Weir with librdkafka "
      "2.6.1 or later",
      mechanism->second, rd_kafka_version_str());
}

}  // namespace

OffsetList list_of(const Offsets& offsets) {
  OffsetList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [id, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), id.topic.c_str(), id.number)->offset = offset;
  return list;
}

Client::Client(rd_kafka_type_t type, const Properties& properties, std::stop_token stop,
               std::function<void(const rd_kafka_message_t&)> on_delivery)
    : servers_(properties.at("bootstrap.servers")),
      caveat_(scram_caveat(properties)),
      stop_(std::move(stop)),
      on_delivery_(std::move(on_delivery)),
      handle_(nullptr, destroy) {
  Properties all = properties;
  all.insert({{"client.id", "weir"},
              {"socket.timeout.ms", "15000"},
              {"socket.keepalive.enable", "true"},
              {"reconnect.backoff.max.ms", "2000"}});
  std::array<char, 512> why{};
  std::unique_ptr<rd_kafka_conf_t, Destroyer<rd_kafka_conf_destroy>> settings(rd_kafka_conf_new());
  for (const auto& [name, value] : all) {
    if (rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(), why.data(), why.size()) != RD_KAFKA_CONF_OK)
      throw UserError(ErrorCode::invalid, fmt::format("'properties.{}' is wrong: {}", name, trimmed(why.data())));
  }
  rd_kafka_conf_set_opaque(settings.get(), this);
  rd_kafka_conf_set_log_cb(settings.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  rd_kafka_conf_set_error_cb(settings.get(), [](rd_kafka_t*, int error, const char* reason, void* self) {
    static_cast<Client*>(self)->hear(static_cast<rd_kafka_resp_err_t>(error), reason);
  });
  if (on_delivery_) {
    rd_kafka_conf_set_dr_msg_cb(settings.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      static_cast<Client*>(self)->on_delivery_(*message);
    });
  }
  handle_.reset(rd_kafka_new(type, settings.get(), why.data(), why.size()));
  if (!handle_) throw UserError(ErrorCode::invalid, fmt::format("the Kafka properties are wrong: {}", why.data()));
  // The handle owns them now.
  static_cast<void>(settings.release());
}

void Client::hear(rd_kafka_resp_err_t error, std::string_view reason) {
  are_all_down_ = are_all_down_ || error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
  // The timings would make each report of one cause another text.
  if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || !trouble_) trouble_ = reason.substr(0, reason.find(" (after "));
}

UserError Client::failure(std::string_view cause) const {
  return {ErrorCode::io, fmt::format("Kafka at {}: {}{}", servers_, cause, caveat_)};
}

void Client::check_not_stopped() const {
  if (stop_.stop_requested()) throw UserError(ErrorCode::cancelled, "waiting for Kafka was cancelled");
}

std::optional<UserError> Client::take_trouble() {
  while (rd_kafka_poll(get(), 0) > 0) {
  }
  are_all_down_ = false;
  const std::optional<std::string> trouble = std::exchange(trouble_, std::nullopt);
  return trouble ? std::optional{failure(*trouble)} : std::nullopt;
}

/// A call cannot be broken off, so it is first made with little patience.
void Client::ask(const std::function<rd_kafka_resp_err_t(int)>& question) {
  constexpr int most_ms = 4000;
  for (int timeout_ms = 500;; timeout_ms *= 2) {
    check_not_stopped();
    const auto begun = std::chrono::steady_clock::now();
    const rd_kafka_resp_err_t error = question(timeout_ms);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (!may_pass(error)) throw failure(rd_kafka_err2str(error));
    rd_kafka_poll(get(), 0);
    if (are_all_down_ || timeout_ms >= most_ms) throw take_trouble().value_or(failure("it does not answer"));
    std::this_thread::sleep_until(begun + std::chrono::milliseconds{timeout_ms / 2});
  }
}

Leaders Client::partitions_of(const std::string& topic) {
  const std::unique_ptr<rd_kafka_topic_t, Destroyer<rd_kafka_topic_destroy>> handle(
      rd_kafka_topic_new(get(), topic.c_str(), nullptr));
  if (!handle) throw failure(rd_kafka_err2str(rd_kafka_last_error()));
  Leaders partitions;
  // A broker that makes a topic for a producer says at first that there is none.
  int chances = rd_kafka_type(get()) == RD_KAFKA_PRODUCER ? 2 : 0;
  ask([&](int timeout_ms) {
    const rd_kafka_metadata_t* raw = nullptr;
    if (const rd_kafka_resp_err_t error = rd_kafka_metadata(get(), 0, handle.get(), &raw, timeout_ms)) return error;
    const std::unique_ptr<const rd_kafka_metadata_t, Destroyer<rd_kafka_metadata_destroy>> answer(raw);
    if (raw->topic_cnt == 0 || raw->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
      if (chances-- > 0) return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
      throw UserError(ErrorCode::unknown_name, failure("there is no topic " + shown(topic)).what());
    }
    for (const auto& partition : std::span(raw->topics->partitions, static_cast<size_t>(raw->topics->partition_cnt)))
      partitions[{topic, partition.id}] = partition.leader;
    return raw->topics->err;
  });
  return partitions;
}

rd_kafka_resp_err_t Client::try_offsets(const Offsets& given, decltype(rd_kafka_committed) question, int timeout_ms,
                                        Offsets& found) {
  const OffsetList list = list_of(given);
  if (const rd_kafka_resp_err_t error = question(get(), list.get(), timeout_ms)) return error;
  for (const rd_kafka_topic_partition_t& each : std::span(list->elems, static_cast<size_t>(list->cnt))) {
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR) return each.err;
    found[{each.topic, each.partition}] = each.offset;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

Offsets Client::ask_offsets(const Offsets& given, decltype(rd_kafka_committed) question) {
  Offsets found;
  if (!given.empty()) ask([&](int timeout_ms) { return try_offsets(given, question, timeout_ms, found); });
  return found;
}

std::optional<Offsets> Client::probe_ends(const Offsets& partitions) {
  constexpr int timeout_ms = 1000;
  check_not_stopped();
  Offsets found;
  return try_offsets(partitions, rd_kafka_offsets_for_times, timeout_ms, found) == RD_KAFKA_RESP_ERR_NO_ERROR
             ? std::optional{found}
             : std::nullopt;
}

Offsets Client::offsets_at(const Offsets& times) { return ask_offsets(times, rd_kafka_offsets_for_times); }
Offsets Client::committed(const Offsets& partitions) { return ask_offsets(partitions, rd_kafka_committed); }

void Client::assign(const Offsets& offsets, bool is_anew) {
  const OffsetList list = list_of(offsets);
  const auto check = [this](rd_kafka_error_t* raw) {
    const std::unique_ptr<rd_kafka_error_t, Destroyer<rd_kafka_error_destroy>> error(raw);
    if (error) throw failure(rd_kafka_error_string(raw));
  };
  if (is_anew) check(rd_kafka_incremental_unassign(get(), list.get()));
  check(rd_kafka_incremental_assign(get(), list.get()));
}

}  // namespace weir::kafka

#include "executor/connector/kafka/properties.h"

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <re2/re2.h>

#include <array>
#include <memory>

#include "parser/value/text.h"

namespace weir::kafka {
namespace {

constexpr std::string_view prefix = "properties.";

std::vector<std::string> allowed_names() {
  return split_trimmed(
      "bootstrap.servers client.id client.rack group.id auto.offset.reset isolation.level fetch.max.bytes "
      "fetch.min.bytes "
      "fetch.wait.max.ms max.partition.fetch.bytes batch.size compression.type linger.ms message.max.bytes partitioner "
      "enable.idempotence request.timeout.ms socket.timeout.ms security.protocol sasl.mechanism sasl.username "
      "sasl.password "
      "sasl.jaas.config sasl.oauthbearer.method sasl.oauthbearer.client.id sasl.oauthbearer.client.secret "
      "sasl.oauthbearer.scope "
      "sasl.oauthbearer.extensions sasl.oauthbearer.token.endpoint.url ssl.ca.location ssl.ca.pem "
      "ssl.certificate.location "
      "ssl.certificate.pem ssl.key.location ssl.key.pem ssl.key.password ssl.keystore.location ssl.keystore.password "
      "ssl.endpoint.identification.algorithm enable.ssl.certificate.verification",
      ' ');
}

/// Where Java or librdkafka has a second name.
std::string usual_name(const std::string& name) {
  static const Properties others{{"sasl.mechanisms", "sasl.mechanism"},
                                 {"fetch.max.wait.ms", "fetch.wait.max.ms"},
                                 {"max.request.size", "message.max.bytes"},
                                 {"compression.codec", "compression.type"}};
  return others.contains(name) ? others.at(name) : name;
}

void take_login(const std::string& jaas, const Options& options, Properties& properties) {
  for (const std::string word : {"username", "password"}) {
    std::string value;
    if (!RE2::PartialMatch(jaas, word + R"re(\s*=\s*"((?:[^"\\]|\\.)*)")re", &value))
      throw options.error("properties.sasl.jaas.config",
                          R"('properties.sasl.jaas.config' needs username="…" and password="…")");
    RE2::GlobalReplace(&value, R"(\\(.))", R"(\1)");
    properties["sasl." + word] = value;
  }
}

bool can_fetch_tokens() {
  const std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)> settings(rd_kafka_conf_new(),
                                                                              rd_kafka_conf_destroy);
  std::array<char, 512> features{};
  size_t size = features.size();
  rd_kafka_conf_get(settings.get(), "builtin.features", features.data(), &size);
  return std::ranges::count(split_trimmed(features.data(), ','), "oidc") > 0;
}

void check_no_oauth(const Options& options) {
  for (const auto& [key, value] : options.all()) {
    const std::string name = lower_case(key.text);
    const bool names_it = name.starts_with("properties.sasl.mechanism") && same_name(value.text, "OAUTHBEARER");
    if (!names_it && !name.starts_with("properties.sasl.oauthbearer.")) continue;
    throw unsupported(
        fmt::format("OAUTHBEARER, which '{}' asks for,", key.text), key.span,
        fmt::format(
            "the librdkafka {} that this Weir uses cannot fetch tokens; use PLAIN over TLS or a client certificate",
            rd_kafka_version_str()));
  }
}

/// With none, librdkafka would use Kerberos, and run kinit.
void check_mechanism(const Options& options, Properties& properties) {
  if (!properties.contains("security.protocol") || !lower_case(properties["security.protocol"]).starts_with("sasl"))
    return;
  const std::string& mechanism = properties["sasl.mechanism"] = upper_case(properties["sasl.mechanism"]);
  if (mechanism != "PLAIN" && mechanism != "OAUTHBEARER" && !mechanism.starts_with("SCRAM-"))
    throw options.error(
        "properties.sasl.mechanism",
        "SASL needs a 'properties.sasl.mechanism' of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER");
}

}  // namespace

Properties properties_of(const Options& options, const PathPolicy& paths) {
  options.required("properties.bootstrap.servers");
  if (!can_fetch_tokens()) check_no_oauth(options);
  const std::vector<std::string> allowed = allowed_names();
  Properties properties;
  for (const auto& [key, value] : options.all()) {
    if (!lower_case(key.text).starts_with(prefix)) continue;
    const std::string name = usual_name(lower_case(key.text).substr(prefix.size()));
    if (std::ranges::count(allowed, name) == 0)
      throw UserError(ErrorCode::invalid,
                      fmt::format("{} is not among the Kafka properties that are passed on", shown(name)), key.span,
                      suggestion(name, allowed));
    if (name == "sasl.jaas.config") {
      take_login(value.text, options, properties);
    } else {
      properties[name] = name.ends_with(".location") ? paths.resolve(value.text).string() : value.text;
    }
  }
  check_mechanism(options, properties);
  return properties;
}

std::vector<std::string> topics_of(const Options& options) {
  std::vector<std::string> topics = split_trimmed(options.required("topic"), ';');
  for (const std::string& topic : topics) {
    if (!RE2::FullMatch(topic, "[-._a-zA-Z0-9]{1,249}") || std::ranges::count(topics, topic) > 1)
      throw options.error("topic",
                          "a topic's name has letters, digits, dots, hyphens and underscores, and is given once");
  }
  return topics;
}

}  // namespace weir::kafka

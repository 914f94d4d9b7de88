// Where Flink finds a stream's rows.

#include <fmt/core.h>

#include <filesystem>

#include "parser/value/text.h"
#include "planner/flink/sources.h"
#include "planner/flink/spelling.h"

namespace weir::flink {
namespace {

std::string glob_as_regex(std::string_view glob) {
  std::string regex;
  bool is_in_set = false;
  for (const char sign : glob) {
    is_in_set = sign == '[' || (is_in_set && sign != ']');
    const bool is_special = !is_in_set && std::string_view(".+()^${}|\\").find(sign) != std::string_view::npos;
    regex += sign == '*' ? "[^/]*" : sign == '?' ? "[^/]" : is_special ? std::string{'\\', sign} : std::string{sign};
  }
  return replaced(regex, "[!", "[^");
}

OptionList flink_file_options(const CatalogEntry& entry, Script& script) {
  const StreamDefinition& stream = *entry.stream();
  const std::string& given = stream.options.required("path");
  if (given == "-") throw cannot("reading standard input");
  const std::string path = (std::filesystem::path(entry.origin.folder) / given).lexically_normal();
  const size_t wildcard = path.find_first_of("*?[");
  OptionList options{
      {"path", "file://" + (wildcard == std::string::npos ? path : path.substr(0, path.rfind('/', wildcard)))}};
  if (wildcard != std::string::npos) options.emplace_back("source.path.regex-pattern", glob_as_regex(path));
  if (!stream.poll_interval) return options;
  options.emplace_back(
      "source.monitor-interval",
      fmt::format("{} ms", std::chrono::ceil<std::chrono::milliseconds>(*stream.poll_interval).count()));
  script.note(
      fmt::format("Flink reads each new file of {} once, so it must appear whole; and it has a watermark for each "
                  "reader, not for each file",
                  shown(stream.name)));
  return options;
}

std::string jaas_text(std::string_view text) { return replaced(replaced(text, "\\", "\\\\"), "\"", "\\\""); }

/// Java's client takes a login as JAAS, and certificates as stores.
OptionList kafka_options(const StreamDefinition& stream, Script& script) {
  const Options& given = stream.options;
  OptionList options;
  for (const auto& [name, value] : given.all()) {
    const std::string key = lower_case(name.text);
    if (key == "properties.ssl.ca.location") {
      options.insert(options.end(),
                     {{"properties.ssl.truststore.type", "PEM"}, {"properties.ssl.truststore.location", value.text}});
    } else if (key == "properties.sasl.username") {
      const bool is_plain = same_name(
          given.text("properties.sasl.mechanism", given.text("properties.sasl.mechanisms", "PLAIN")), "PLAIN");
      options.emplace_back(
          "properties.sasl.jaas.config",
          fmt::format(
              R"(org.apache.flink.kafka.shaded.org.apache.kafka.common.security.{}LoginModule required username="{}" password="{}";)",
              is_plain ? "plain.Plain" : "scram.Scram", jaas_text(value.text),
              jaas_text(given.text("properties.sasl.password", ""))));
    } else if (key == "properties.sasl.mechanisms") {
      options.emplace_back("properties.sasl.mechanism", value.text);
    } else if (key.starts_with("properties.ssl.") || key.starts_with("properties.sasl.oauth") ||
               key == "properties.enable.ssl.certificate.verification") {
      throw cannot(fmt::format("the option '{}' of {}", key, shown(stream.name)));
    } else if (key != "properties.sasl.password" &&
               (key == "topic" || key.starts_with("properties.") || key.starts_with("scan.startup.") ||
                key.starts_with("scan.topic-"))) {
      options.emplace_back(key, value.text);
    }
  }
  if (!given.has("properties.group.id")) options.emplace_back("properties.group.id", "weir-" + stream.name);
  if (!given.has("properties.group.id") && !given.has("scan.startup.mode"))
    options.emplace_back("scan.startup.mode", "earliest-offset");
  if (!given.has("properties.auto.offset.reset")) options.emplace_back("properties.auto.offset.reset", "earliest");
  script.note(
      "Flink needs flink-sql-connector-kafka in its lib folder, and passes over a gap in the offsets in silence");
  return options;
}

OptionList datagen_options(const StreamDefinition& stream, Script& script) {
  OptionList options;
  for (const auto& [key, value] : stream.options.all()) {
    if (key.text == "start-time" || key.text == "duplicate-rate" || key.text == "seed" || key.text.ends_with(".skew"))
      throw cannot(fmt::format("the option '{}' of {}", key.text, shown(stream.name)));
    if (key.text.starts_with("fields.") || key.text.find("rows") != std::string::npos)
      options.emplace_back(key.text, value.text);
  }
  script.note(fmt::format("Flink makes up other rows for {} than Weir does", shown(stream.name)));
  return options;
}

}  // namespace

OptionList connector_options(const CatalogEntry& stream, Script& script) {
  const StreamDefinition& definition = *stream.stream();
  const std::string& connector = definition.connector;
  if (connector.empty())
    throw cannot(fmt::format("reading {}, which is sent its rows,", shown(stream.name)), {},
                 "give it the connector 'kafka' or 'filesystem'");
  if (connector != "filesystem" && connector != "kafka" && connector != "datagen")
    throw cannot(fmt::format("reading {} with the connector '{}'", shown(stream.name), connector));
  OptionList options = connector == "filesystem" ? flink_file_options(stream, script)
                       : connector == "kafka"    ? kafka_options(definition, script)
                                                 : datagen_options(definition, script);
  options.emplace(options.begin(), "connector", connector);
  if (definition.idle_timeout) {
    const std::string timeout =
        fmt::format("{} ms", std::chrono::ceil<std::chrono::milliseconds>(*definition.idle_timeout).count());
    if (connector == "kafka") {
      options.emplace_back("scan.watermark.idle-timeout", timeout);
    } else {
      script.add("SET 'table.exec.source.idle-timeout' = " + string(timeout));
      script.note(
          "on Flink, the last idle timeout of a file stream holds for every stream that has none of Kafka's own");
    }
  }
  return options;
}

}  // namespace weir::flink

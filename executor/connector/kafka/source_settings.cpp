#include "executor/connector/kafka/source_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "executor/connector/variables.h"
#include "parser/value/text.h"

namespace weir::kafka {
namespace {

constexpr std::string_view millis_option = "scan.startup.timestamp-millis";
constexpr std::string_view offsets_option = "scan.startup.specific-offsets";

Offsets listed_offsets(const Options& options, const std::vector<std::string>& topics) {
  if (topics.size() > 1) throw options.error(offsets_option, "'specific-offsets' is for one topic");
  Offsets offsets;
  for (const std::string& item : split_trimmed(options.required(offsets_option), ';')) {
    int32_t partition = 0;
    int64_t offset = 0;
    if (!RE2::FullMatch(item, R"(partition:(\d+),\s*offset:(\d+))", &partition, &offset))
      throw options.error(
          offsets_option,
          fmt::format("'{}' must be like 'partition:0,offset:42;partition:1,offset:300'", offsets_option));
    offsets[{topics[0], partition}] = offset;
  }
  return offsets;
}

}  // namespace

Offsets all_at(const Offsets& partitions, int64_t value) {
  Offsets all = partitions;
  for (auto& [id, offset] : all) offset = value;
  return all;
}

SourceSettings::SourceSettings(const StreamDefinition& stream, const PathPolicy& paths) {
  const Options options = with_variables(stream.options);
  for (const char* key : {"encoding", "csv.header"}) {
    if (options.has(key))
      throw options.error(key, fmt::format("'{}' is not for Kafka, whose messages are rows in UTF-8", key));
  }
  topics = topics_of(options);
  properties = properties_of(options, paths);
  discovery_interval =
      options.duration("scan.topic-partition-discovery.interval", std::chrono::seconds{10}).value_or(Duration{});
  if (discovery_interval == Duration{}) discovery_interval = forever;

  static const std::array<std::string, 5> modes{"earliest-offset", "latest-offset", "group-offsets", "timestamp",
                                                "specific-offsets"};
  // A table that is read from the middle of its changes would lack rows.
  const bool has_group = properties.contains("group.id") && stream.connector != "upsert-kafka";
  start_ = static_cast<Start>(options.choice("scan.startup.mode", modes)
                                  .value_or(static_cast<size_t>(has_group ? Start::group : Start::earliest)));
  fallback_ = options.choice("properties.auto.offset.reset", std::array<std::string, 3>{"earliest", "latest", "none"})
                  .value_or(0);
  for (const auto& [key, mode] :
       {std::pair{millis_option, Start::timestamp}, std::pair{offsets_option, Start::specific}}) {
    if (start_ == mode) options.required(key);
    if (start_ != mode && options.has(key))
      throw options.error(
          key, fmt::format("'{}' needs 'scan.startup.mode' = '{}'", key, modes.at(static_cast<size_t>(mode))));
  }
  start_millis_ = options.integer(millis_option, 0).value_or(0);
  if (start_ == Start::specific) specific_offsets_ = listed_offsets(options, topics);

  properties.insert({{"group.id", "weir-" + stream.name}, {"fetch.wait.max.ms", "100"}});
  // It never joins its group. This is how long a commit waits for the coordinator, and so holds up the consumer's end.
  properties["session.timeout.ms"] = "500";
  properties["auto.offset.reset"] = "error";
  properties["enable.auto.commit"] = properties["enable.auto.offset.store"] = "false";
  properties["enable.partition.eof"] = properties["check.crcs"] = "true";
}

Offsets SourceSettings::first_offsets(Client& client, const Offsets& ends) const {
  if (start_ == Start::latest) return ends;
  Offsets first =
      client.offsets_at(all_at(ends, start_ == Start::timestamp ? start_millis_ : RD_KAFKA_OFFSET_BEGINNING));
  const bool has_list = start_ == Start::group || start_ == Start::specific;
  Offsets listed = has_list ? client.committed(ends) : first;
  for (const auto& [id, offset] : specific_offsets_) {
    if (!ends.contains(id) || offset > ends.at(id))
      throw client.failure(
          fmt::format("the partition {} has no offset {}, which '{}' names", id.name(), offset, offsets_option));
    listed[id] = offset;
  }
  for (auto& [id, offset] : first) {
    if (listed.at(id) >= 0) {
      offset = listed.at(id);
    } else if (!has_list || fallback_ == 1) {
      offset = ends.at(id);
    } else if (fallback_ == 2) {
      throw client.failure(
          fmt::format("the group {} has no offset for {}", shown(properties.at("group.id")), id.name()));
    }
  }
  return first;
}

}  // namespace weir::kafka

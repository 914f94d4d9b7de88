#include "executor/connector/kafka/topic_writer.h"

#include "executor/connector/variables.h"

namespace weir::kafka {

RowFormat value_format(const SinkDefinition& sink) {
  return {sink, sink.options.has("value.format") ? "value.format" : "format", TextFormat::json};
}

TopicWriter::TopicWriter(const SinkDefinition& sink, PathPolicy path_policy, std::optional<RowFormat> key_format)
    : definition(sink), paths(std::move(path_policy)), key(std::move(key_format)), value(value_format(sink)) {}

void TopicWriter::connect(const SinkControl& control) {
  const Options options = with_variables(definition.options);
  const std::vector<std::string> topics = topics_of(options);
  if (topics.size() > 1) throw options.error("topic", "a sink writes one topic");
  topic = topics[0];
  properties = properties_of(options, paths);
  producer.emplace(properties, topic, !definition.appends(), control);
}

Record TopicWriter::record_for(const Batch& batch, Row row, bool is_erased) {
  Record record;
  if (key) key->append(record.key.emplace(), batch, row);
  if (!is_erased) value.append(record.value.emplace(), batch, row);
  return record;
}

}  // namespace weir::kafka

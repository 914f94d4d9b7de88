#include "executor/connector/kafka/topic_writer.h"

#include "executor/connector/kafka/schema_registry.h"
#include "executor/connector/variables.h"

namespace weir::kafka {

RowFormat value_format(const SinkDefinition& sink) {
  std::optional<std::vector<size_t>> columns;
  if (sink.options.choice("value.fields-include", std::array<std::string, 2>{"ALL", "EXCEPT_KEY"}) == 1) {
    const std::vector<size_t> key =
        sink.appends() ? bind_listed_columns(sink.options, "key.fields", sink.shape.schema) : sink.key;
    columns.emplace();
    for (size_t column = 0; column < sink.shape.schema.size(); ++column) {
      if (std::ranges::count(key, column) == 0) columns->push_back(column);
    }
    if (columns->empty())
      throw sink.options.error("value.fields-include", "all columns are in the key, so the value would have none");
  }
  return {sink, sink.options.has("value.format") ? "value.format" : "format", FormatKind::json, columns};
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
  const auto start_for = [&](const RowFormat& format, std::string_view side) -> std::string {
    if (format.avro_schema().empty()) return {};
    SchemaRegistry registry(options, side, control.stop);
    if (!control.is_trial) return registry.add(topic, format.avro_schema());
    registry.check();
    return {};
  };
  if (key) key_start = start_for(*key, "key");
  value_start = start_for(value, "value");
}

Record TopicWriter::record_for(const Batch& batch, Row row, bool is_erased) {
  Record record;
  if (key) key->append(record.key.emplace(key_start), batch, row);
  if (!is_erased) value.append(record.value.emplace(value_start), batch, row);
  return record;
}

}  // namespace weir::kafka

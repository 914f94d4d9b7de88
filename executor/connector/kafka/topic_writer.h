#pragma once

#include "executor/connector/kafka/producer.h"
#include "executor/connector/row_format.h"

namespace weir::kafka {

/// What both Kafka sinks have: a topic, the formats of its messages, and a producer.
struct TopicWriter {
  /// `sink` must outlive it.
  TopicWriter(const SinkDefinition& sink, PathPolicy path_policy, std::optional<RowFormat> key_format);

  /// Throws a UserError if the options are wrong or the topic cannot be reached.
  void connect(const SinkControl& control);
  /// A row that is erased gives a tombstone.
  Record record_for(const Batch& batch, Row row, bool is_erased);

  const SinkDefinition& definition;
  PathPolicy paths;
  std::optional<RowFormat> key;
  RowFormat value;
  /// The bytes that each key and each value start with. For Avro they name the schema, and otherwise they are empty.
  std::string key_start;
  std::string value_start;
  std::string topic;
  Properties properties;
  std::optional<Producer> producer;
};

RowFormat value_format(const SinkDefinition& sink);

}  // namespace weir::kafka

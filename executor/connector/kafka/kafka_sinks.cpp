#include <fmt/core.h>

#include "executor/connector/connectors.h"
#include "executor/connector/kafka/live_keys.h"
#include "executor/connector/kafka/producer.h"
#include "executor/connector/row_format.h"
#include "executor/connector/variables.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Takes = ConnectorSignature::Takes;

std::optional<RowFormat> key_format(const SinkDefinition& sink) {
  const Options& options = sink.options;
  if (sink.takes == Takes::upserts && sink.has_unkeyed_rows())
    throw options.error("connector", "'upsert-kafka' needs rows that show their key",
                        "select all of it, or use 'kafka' for rows that are only added");
  if (sink.takes == Takes::upserts) return RowFormat(sink, "key.format", TextFormat::json, sink.key);
  if (!options.has("key.fields") && !options.has("key.format")) return std::nullopt;
  std::vector<size_t> columns;
  for (const std::string& name : split_trimmed(options.required("key.fields"), ';')) {
    const std::optional<size_t> column = find_field(sink.shape.schema, name);
    if (!column)
      throw options.error("key.fields", "no column " + shown(name), suggestion(name, names_of(sink.shape.schema)));
    columns.push_back(*column);
  }
  return RowFormat(sink, "key.format", TextFormat::json, columns);
}

/// Kafka holds no position, so it goes on from the one that Weir remembers.
class KafkaSink final : public Sink {
 public:
  KafkaSink(const SinkDefinition& sink, PathPolicy paths)
      : sink_(sink),
        upserts_(sink.takes == Takes::upserts),
        paths_(std::move(paths)),
        key_(key_format(sink)),
        value_(sink, sink.options.has("value.format") ? "value.format" : "format", TextFormat::json) {}

  SinkTraits traits() const override { return {.is_remote = true}; }

  std::optional<SinkPosition> open(const SinkControl& control) override {
    const Options options = with_variables(sink_.options);
    const std::vector<std::string> topics = kafka::topics_of(options);
    if (topics.size() > 1) throw options.error("topic", "a sink writes one topic");
    topic_ = topics[0];
    properties_ = kafka::properties_of(options, paths_);
    stop_ = control.stop;
    producer_.emplace(properties_, topic_, upserts_, control);
    return upserts_ ? control.remembered() : control.appended();
  }

  void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
             const SinkPosition& /*position*/) override {
    std::unordered_set<std::string> stale;
    if (rebuild && upserts_) stale = kafka::live_keys(properties_, topic_, sink_.name, *rebuild, stop_);
    while (const ChangeSetPtr set = changes()) {
      for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
        const kafka::Record record = record_for(batch, row, is_erased);
        if (!stale.empty()) stale.erase(record.key.value());
        producer_->send(record);
      });
    }
    for (const std::string& key : stale) producer_->send({key, std::nullopt});
    producer_->flush();
  }

  void rest() override { producer_->rest(); }

 private:
  kafka::Record record_for(const Batch& batch, Row row, bool is_erased) {
    kafka::Record record;
    if (key_) key_->append(record.key.emplace(), batch, row);
    if (is_erased) return record;
    value_.append(record.value.emplace(), batch, row);
    if (upserts_) record.headers.emplace_back(kafka::sink_header, sink_.name);
    if (upserts_ && sink_.time)
      record.headers.emplace_back(kafka::time_header,
                                  std::to_string(batch.columns[*sink_.time]->values<int64_t>()[row]));
    return record;
  }

  const SinkDefinition& sink_;
  bool upserts_;
  PathPolicy paths_;
  std::optional<RowFormat> key_;
  RowFormat value_;

  std::string topic_;
  kafka::Properties properties_;
  std::stop_token stop_;
  std::optional<kafka::Producer> producer_;
};

std::unique_ptr<Sink> make_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<KafkaSink>(sink, context.paths);
}

}  // namespace

Connector kafka_sink_connector() {
  return {{"kafka",
           ConnectorSignature::Role::sink,
           {"topic", "properties.*", "format", "value.format", "key.format", "key.fields"},
           Takes::appends},
          nullptr,
          make_sink};
}

Connector upsert_kafka_connector() {
  return {{"upsert-kafka",
           ConnectorSignature::Role::sink,
           {"topic", "properties.*", "format", "value.format", "key.format"},
           Takes::upserts},
          nullptr,
          make_sink};
}

}  // namespace weir

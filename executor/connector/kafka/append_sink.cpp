#include "executor/connector/connectors.h"
#include "executor/connector/kafka/schema_registry.h"
#include "executor/connector/kafka/topic_writer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

std::optional<RowFormat> listed_key_format(const SinkDefinition& sink) {
  const Options& options = sink.options;
  if (!options.has("key.fields") && !options.has("key.format")) return std::nullopt;
  options.required("key.fields");
  return RowFormat(sink, "key.format", FormatKind::json, bind_listed_columns(options, "key.fields", sink.shape.schema));
}

/// A topic holds no position, so the sink goes on from the one that Weir remembers.
class KafkaAppendSink final : public Sink {
 public:
  KafkaAppendSink(const SinkDefinition& sink, PathPolicy paths)
      : topic_(sink, std::move(paths), listed_key_format(sink)) {}

  SinkTraits traits() const override { return {.is_remote = true, .relies_on_memory = true}; }

  Target open(const SinkControl& control) override {
    topic_.connect(control);
    return {control.remembered()};
  }

  void write(const SinkWrite& write) override {
    while (const ChangeSetPtr set = write.changes())
      for_each_change(*set, [&](const Batch& batch, Row row, bool /*is_erased*/) {
        topic_.producer->send(topic_.record_for(batch, row, false));
      });
    topic_.producer->flush();
  }

  void rest() override { topic_.producer->rest(); }

 private:
  kafka::TopicWriter topic_;
};

std::unique_ptr<Sink> make_append_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<KafkaAppendSink>(sink, context.paths);
}

}  // namespace

Connector kafka_sink_connector() {
  return {{"kafka", ConnectorSignature::Role::sink,
           kafka::with_registry_options(
               {"topic", "properties.*", "format", "value.format", "value.fields-include", "key.format", "key.fields"}),
           ConnectorSignature::Takes::appends},
          nullptr,
          make_append_sink};
}

}  // namespace weir

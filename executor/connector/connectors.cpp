#include "executor/connector/connectors.h"

#include "executor/connector/table_versions.h"

namespace weir {
namespace {

std::vector<Connector> all_connectors() {
  return {blackhole_connector(),
          clickhouse_connector(),
          datagen_connector(),
          file_sink_connector(),
          file_source_connector(),
          kafka_sink_connector(),
          kafka_source_connector(),
          postgres_cdc_connector(),
          postgres_sink_connector("postgres"),
          postgres_sink_connector("jdbc"),
          postgres_source_connector("postgres"),
          postgres_source_connector("jdbc"),
          print_connector(),
          redis_connector(),
          sqlite_sink_connector(),
          sqlite_source_connector(),
          upsert_kafka_connector(),
          upsert_kafka_source_connector(),
          webhook_connector()};
}

using Role = ConnectorSignature::Role;

Connector connector_named(const std::string& name, Role role) {
  for (const Connector& connector : all_connectors()) {
    if (connector.signature.name == name && connector.signature.role == role) return connector;
  }
  throw std::logic_error("a definition names a connector that is not listed");
}

}  // namespace

std::vector<ConnectorSignature> connector_signatures() {
  std::vector<ConnectorSignature> signatures;
  for (const Connector& connector : all_connectors()) signatures.push_back(connector.signature);
  return signatures;
}

Source Connectors::make_source(const StreamDefinition& stream, const PathPolicy& paths, Instant now) {
  if (stream.connector.empty() || stream.is_write_only) return {};
  Source source =
      connector_named(stream.connector, Role::source).make_source(stream, context_for(stream.connector, paths, now));
  if (stream.copied_key && source.finite)
    return {nullptr, nullptr, follow_versions(std::move(source.finite), *stream.copied_key)};
  return source;
}

Probe Connectors::make_probe(const Options& options, const PathPolicy& paths, Instant now) {
  const std::string& name = options.required("connector");
  return connector_named(name, Role::source).make_probe(options, context_for(name, paths, now));
}

std::unique_ptr<Sink> Connectors::make_sink(const SinkDefinition& sink, const PathPolicy& paths, Instant now) {
  return connector_named(sink.connector, Role::sink).make_sink(sink, context_for(sink.connector, paths, now));
}

}  // namespace weir

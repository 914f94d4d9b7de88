#include "executor/connector/connectors.h"

namespace weir {
namespace {

std::vector<Connector> all_connectors() { return {datagen_connector(), filesystem_connector(), sqlite_connector()}; }

Connector connector_named(const std::string& name) {
  for (const Connector& connector : all_connectors()) {
    if (connector.signature.name == name) return connector;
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
  if (stream.connector.empty()) return {};
  return connector_named(stream.connector).make_source(stream, {files_, paths, now, shared_[stream.connector]});
}

Probe Connectors::make_probe(const Options& options, const PathPolicy& paths, Instant now) {
  const std::string& name = options.required("connector");
  return connector_named(name).make_probe(options, {files_, paths, now, shared_[name]});
}

std::unique_ptr<Sink> Connectors::make_sink(const SinkDefinition& sink, const PathPolicy& paths, Instant now) {
  return connector_named(sink.connector).make_sink(sink, {files_, paths, now, shared_[sink.connector]});
}

}  // namespace weir

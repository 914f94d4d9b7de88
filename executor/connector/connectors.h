#pragma once

#include <any>
#include <map>

#include "executor/connector/sink.h"
#include "executor/connector/source.h"
#include "executor/format/inference.h"
#include "executor/platform/path_policy.h"
#include "planner/catalog/builtins.h"
#include "planner/catalog/definitions.h"

namespace weir {

struct ConnectorContext {
  std::shared_ptr<FileSystem> files;
  PathPolicy paths;
  Instant now;
  /// Whether the engine keeps what it has read.
  bool is_durable = false;
  /// A slot for anything that one connector's sources and sinks share within an engine. It is empty at first.
  std::any& shared;
  std::optional<std::filesystem::path> data_folder{};
};

/// Finds the columns of a source that has none declared. Any thread may call it.
using Probe = std::function<InferredInput(const InferenceRequest&, TaskRunner&)>;

/// An outside system. Making a source or sink contacts nothing outside, and is done again at each start. So options
/// that can name environment variables are read only when the source or sink is opened.
struct Connector {
  ConnectorSignature signature;
  Source (*make_source)(const StreamDefinition& stream, const ConnectorContext& context) = nullptr;
  std::unique_ptr<Sink> (*make_sink)(const SinkDefinition& sink, const ConnectorContext& context) = nullptr;
  Probe (*make_probe)(const Options& options, const ConnectorContext& context) = nullptr;
};

/// Each folder defines one of these for each of its sources and sinks. To add a connector, add a folder and a line to
/// the list in connectors.cpp.
Connector blackhole_connector();
Connector clickhouse_connector();
Connector datagen_connector();
Connector file_sink_connector();
Connector file_source_connector();
Connector kafka_sink_connector();
Connector kafka_source_connector();
Connector postgres_cdc_connector();
/// These two are each listed as `postgres`, and again as `jdbc`, which is Flink's name.
Connector postgres_sink_connector(const std::string& name);
Connector postgres_source_connector(const std::string& name);
Connector print_connector();
Connector redis_connector();
Connector sqlite_sink_connector();
Connector sqlite_source_connector();
Connector upsert_kafka_connector();
Connector upsert_kafka_source_connector();
Connector webhook_connector();

std::vector<ConnectorSignature> connector_signatures();

/// Makes the sources and sinks of one engine. For one thread. Definitions must outlive what is made from them.
class Connectors {
 public:
  Connectors(std::shared_ptr<FileSystem> files, std::optional<std::filesystem::path> data_folder)
      : files_(std::move(files)), data_folder_(std::move(data_folder)) {}

  Source make_source(const StreamDefinition& stream, const PathPolicy& paths, Instant now);
  std::unique_ptr<Sink> make_sink(const SinkDefinition& sink, const PathPolicy& paths, Instant now);
  Probe make_probe(const Options& options, const PathPolicy& paths, Instant now);

 private:
  ConnectorContext context_for(const std::string& connector, const PathPolicy& paths, Instant now) {
    return {files_, paths, now, data_folder_.has_value(), shared_[connector], data_folder_};
  }

  std::shared_ptr<FileSystem> files_;
  std::optional<std::filesystem::path> data_folder_;
  std::map<std::string, std::any> shared_;
};

}  // namespace weir

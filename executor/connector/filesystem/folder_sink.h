#pragma once

#include "executor/connector/connectors.h"

namespace weir {

/// Whether a file sink with these options writes whole files and never appends. It does for Parquet, Avro, partitions
/// and S3.
bool writes_whole_files(const Options& options);

std::unique_ptr<Sink> make_folder_sink(const SinkDefinition& sink, const ConnectorContext& context);

}  // namespace weir

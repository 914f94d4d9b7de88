#pragma once

#include "executor/connector/connectors.h"

namespace weir {

/// Whether a file sink with these options writes each of its files whole, since it could not append to them, or has
/// many.
bool writes_whole_files(const Options& options);

std::unique_ptr<Sink> make_folder_sink(const SinkDefinition& sink, const ConnectorContext& context);

}  // namespace weir

#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// Fills in what the `WITH` list says. The stream must have its columns, its key and its event time.
void bind_stream_options(const Options& options, const Builtins& builtins, StreamDefinition& stream);

/// Returns the options that every stream has. `ALTER STREAM` can set these.
std::vector<std::string> alterable_option_names();

}  // namespace weir

#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// Fills in what the `WITH` list says. The stream must have its columns, its key and its event time.
void bind_stream_options(const Options& options, const Builtins& builtins, StreamDefinition& stream);

/// Those that any stream has, which `ALTER STREAM` can set.
std::vector<std::string> alterable_option_names();

}  // namespace weir

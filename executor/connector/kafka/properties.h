#pragma once

#include <map>

#include "executor/platform/file_system.h"
#include "planner/catalog/options.h"

namespace weir::kafka {

/// By librdkafka's names.
using Properties = std::map<std::string, std::string>;

/// The `'properties.*'` of some options. Only those of a list are taken, since others can load libraries and run
/// commands. Throws a UserError for any other, and for a file that is out of bounds.
Properties properties_of(const Options& options, const PathPolicy& paths);

/// Those that `'topic'` lists, with semicolons between them.
std::vector<std::string> topics_of(const Options& options);

}  // namespace weir::kafka

#pragma once

#include <map>

#include "executor/platform/file_system.h"
#include "executor/platform/path_policy.h"
#include "planner/catalog/options.h"

namespace weir::kafka {

/// Settings under the names that librdkafka gives them.
using Properties = std::map<std::string, std::string>;

/// Returns the `'properties.*'` among the options. Only listed properties are allowed, since others can load libraries
/// and run commands. Throws a UserError for any other property, and for a file that is out of bounds.
Properties properties_of(const Options& options, const PathPolicy& paths);

/// Returns the topics in the option `'topic'`, which separates them with semicolons.
std::vector<std::string> topics_of(const Options& options);

}  // namespace weir::kafka

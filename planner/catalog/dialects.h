#pragma once

#include <string>
#include <vector>

#include "planner/catalog/catalog.h"

namespace weir {

/// Makes a definition that an older release has stored mean in this release what it meant then. Returns a sentence for
/// the log about each change to its text.
std::vector<std::string> upgrade_definition(Definition& definition);

}  // namespace weir

#pragma once

#include <string>
#include <vector>

#include "planner/catalog/catalog.h"

namespace weir {

/// Makes a definition that an older release has stored mean in this release what it meant then. Returns a sentence for
/// the log about each change that concerns it.
///
/// Its text is rewritten where that is enough. Three rules cannot be said in text, because they decide types or stored
/// state, so the binder asks `Builtins::dialect` about them: the places of decimal products and quotients, the order of
/// joins, and ties among rows that can change.
std::vector<std::string> upgrade_definition(Definition& definition);

}  // namespace weir

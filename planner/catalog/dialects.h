#pragma once

#include <string>
#include <vector>

#include "planner/catalog/catalog.h"

namespace weir {

/// Upgrades a definition that an older release stored, so that it keeps its meaning. Returns a sentence for the log
/// about each change that affects it.
///
/// The text is rewritten where that is enough. Rules that decide types or stored state cannot be written as text, so
/// the binder checks `Builtins::dialect` for them. Examples are the scale of decimal products and the order of joins.
std::vector<std::string> upgrade_definition(Definition& definition);

}  // namespace weir

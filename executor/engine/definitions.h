#pragma once

#include <vector>

#include "planner/catalog/catalog.h"

namespace weir {

/// Returns what a `DROP` removes, each before those that it reads. Throws a UserError if it may not.
std::vector<CatalogEntryPtr> doomed_by(const ast::Drop& drop, const Catalog& catalog);

}  // namespace weir

#pragma once

#include <utility>

#include "planner/catalog/catalog.h"

namespace weir {

/// Returns the plain `CREATE TABLE` for a `CREATE TABLE … AS` whose query has `plan`, both as a tree and as text.
std::pair<ast::CreateStream, std::string> table_for(const ast::CreateTableAs& create, const PhysicalPlan& plan,
                                                    const Catalog& catalog);

}  // namespace weir

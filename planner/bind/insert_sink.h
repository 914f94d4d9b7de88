#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// Turns `INSERT INTO table query` into the equivalent `CREATE SINK`. Also returns the leaves that are the sink's key.
std::pair<ast::CreateSink, std::vector<size_t>> spelt_as_sink(ast::CreateSink insert, const Catalog& catalog,
                                                              const Settings& settings);

}  // namespace weir

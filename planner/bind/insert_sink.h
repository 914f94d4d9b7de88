#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// `INSERT INTO table query`, as the `CREATE SINK` that it stands for, and the key that its rows are to have.
std::pair<ast::CreateSink, std::vector<size_t>> spelt_as_sink(ast::CreateSink insert, const Catalog& catalog,
                                                              const Settings& settings);

}  // namespace weir

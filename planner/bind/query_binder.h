#pragma once

#include "planner/bind/query_context.h"

namespace weir {

/// Checks a query in full and plans it. Throws a UserError with a span. With a `key` of visible leaves, the plan keeps
/// only the latest row for each value of the key. With a `tail`, a continuous query keeps only that many of its last
/// rows.
PhysicalPlan plan_query(const ast::Query& query, const Catalog& catalog, const Settings& settings, QueryMode mode,
                        const std::vector<size_t>& key = {}, size_t tail = 0);

/// Returns `source` if it is a query, and otherwise `SELECT * FROM source`.
ast::QueryPtr as_query(const ast::TableSource& source);

/// If `source` is a materialized view or its late rows, returns their scan and shape. They can be followed without a
/// query.
std::optional<std::pair<Scan, Shape>> find_result(const ast::TableSource& source, const Catalog& catalog);

}  // namespace weir

#pragma once

#include "planner/bind/query_context.h"

namespace weir {

/// Checks a query in full and plans it. Throws a UserError with a span. Given a `key`, of visible leaves, it keeps only
/// the latest of the rows that agree in those. Given a `tail`, a continuous query keeps only so many of its last rows.
PhysicalPlan plan_query(const ast::Query& query, const Catalog& catalog, const Settings& settings, QueryMode mode,
                        const std::vector<size_t>& key = {}, size_t tail = 0);

/// `SELECT * FROM table`, or the query itself.
ast::QueryPtr as_query(const ast::TableSource& source);

/// If `source` is a materialized view or its late rows: that result, which can be followed with no further query.
std::optional<std::pair<Scan, Shape>> find_result(const ast::TableSource& source, const Catalog& catalog);

}  // namespace weir

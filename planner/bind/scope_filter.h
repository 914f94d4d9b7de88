#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// One condition of a token's scope, bound to a column. The column must have one of `values`.
struct FixedColumn {
  size_t column = 0;
  std::vector<Value> values;
};

/// Binds the conditions of `grant`. Throws `forbidden` for a missing column, and `unauthorized` for a value of the
/// wrong type.
std::vector<FixedColumn> fixed_columns(const TokenScope::Grant& grant, const Schema& columns);

/// Throws a UserError if a value of the scope is not of its column's type.
void check_types(const TokenScope& scope, const Catalog& catalog);

/// Filters `rows` to those that the catalog's scope may see, if it has a scope. Rewrites move no other step below that
/// filter.
LogicalNode within_scope(LogicalNode rows, const CatalogEntry& object, const Catalog& catalog);

/// Like `within_scope`, for the changes of a table that is looked up. On a keyed table, the scope may filter only by
/// the key.
LogicalNode changes_within_scope(LogicalNode changes, const CatalogEntry& table, const Catalog& catalog, Span span);

}  // namespace weir

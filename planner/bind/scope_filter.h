#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// A condition of a scope, fitted to its object.
struct FixedColumn {
  size_t column = 0;
  std::vector<Value> values;
};

/// Throws a UserError: `forbidden` for a column that the object lacks, and `unauthorized` for a value of another type.
std::vector<FixedColumn> fixed_columns(const TokenScope::Grant& grant, const Schema& columns);

/// Throws a UserError if a value of the scope is not of its column's type.
void check_types(const TokenScope& scope, const Catalog& catalog);

/// The rows of an object that the catalog's scope may see, or all if it has none. No later step can come before this.
LogicalNode within_scope(LogicalNode rows, const CatalogEntry& object, const Catalog& catalog);

/// The same for the changes of a table that is looked up.
LogicalNode changes_within_scope(LogicalNode changes, const CatalogEntry& table, const Catalog& catalog, Span span);

}  // namespace weir

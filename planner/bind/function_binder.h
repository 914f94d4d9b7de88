#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/catalog/catalog.h"

namespace weir {

/// Binds a `CREATE AGGREGATE`.
Signature bind_user_aggregate(const ast::CreateAggregate& create, const Catalog& catalog, const TimeZone& zone);
/// Binds a `CREATE FUNCTION`, and adds the user's functions that its body calls to `reads`.
FunctionDefinition bind_user_function(const ast::CreateFunction& create, const Catalog& catalog, const TimeZone& zone,
                                      std::vector<CatalogEntryPtr>& reads);

/// Returns the user's function that `expr` calls, or null if `expr` is no such call.
CatalogEntryPtr function_called_by(const ast::Expr& expr, const Catalog& catalog);
/// Returns a binder that refuses the user's own functions. Streams and aggregates use it, because they cannot be bound
/// again when a function is replaced.
ExpressionBinder with_built_ins_only(const Catalog& catalog, const TimeZone& zone, Scope scope);

}  // namespace weir

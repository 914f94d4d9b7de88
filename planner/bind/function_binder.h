#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/catalog/catalog.h"

namespace weir {

/// What a `CREATE AGGREGATE` defines.
Signature bind_user_aggregate(const ast::CreateAggregate& create, const Catalog& catalog, const TimeZone& zone);
/// What a `CREATE FUNCTION` defines. It adds the functions that the body calls to `reads`.
FunctionDefinition bind_user_function(const ast::CreateFunction& create, const Catalog& catalog, const TimeZone& zone,
                                      std::vector<CatalogEntryPtr>& reads);

/// The user's function that `expr` calls, if it is such a call.
CatalogEntryPtr function_called_by(const ast::Expr& expr, const Catalog& catalog);
/// A binder for definitions that cannot follow a function when it is replaced, and so may not call a user's.
ExpressionBinder with_built_ins_only(const Catalog& catalog, const TimeZone& zone, Scope scope);

}  // namespace weir

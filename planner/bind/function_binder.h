#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/catalog/catalog.h"
#include "planner/catalog/settings.h"

namespace weir {

/// Binds a `CREATE AGGREGATE`.
Signature bind_user_aggregate(const ast::CreateAggregate& create, const Catalog& catalog, const TimeZone& zone);
/// Binds a `CREATE FUNCTION`, and sets `reads` to the functions, streams and views that its body names.
FunctionDefinition bind_user_function(const ast::CreateFunction& create, const Catalog& catalog,
                                      const Settings& settings, std::vector<CatalogEntryPtr>& reads);
/// Returns the body of a user's function, which reads the parameters as columns. A body with a subquery is bound again
/// for each call, like a plain view, since its plan depends on the query that calls it.
Expr body_for_call(const Signature& function, const ast::Name& call, const Scope& scope);

/// Only a `SELECT` can hold a subquery. So if these `VALUES` call a function that has one, this returns them as a
/// `UNION ALL` with one `SELECT` for each row. Otherwise it returns null.
ast::QueryPtr values_as_selects(std::span<const ast::ValuesRow> rows, const Catalog& catalog);

/// Adds the user's aggregates that `operation` calls to `reads`.
void note_own_aggregates(const Operation& operation, const Catalog& catalog, std::vector<CatalogEntryPtr>& reads);
/// Returns the user's function that `expr` calls, or null if `expr` is no such call.
CatalogEntryPtr function_called_by(const ast::Expr& expr, const Catalog& catalog);
/// Returns a binder that refuses the user's own functions. Streams and aggregates use it, because they cannot be bound
/// again when a function is replaced.
ExpressionBinder with_built_ins_only(const Catalog& catalog, const TimeZone& zone, Scope scope);

}  // namespace weir

#pragma once

#include "planner/bind/expression_binder.h"

namespace weir::postgres {

/// Binds a call of one of the functions that PostgreSQL's clients use to look around. Each is spelt out as plain SQL,
/// with the answers of the catalog as it is now. Nothing if there is no such function.
std::optional<Bound> bind_function(const ast::Call& call, const ExpressionBinder& binder);

/// Whether it is one of those that need no brackets, such as `current_user`.
bool is_bare_function(std::string_view name);

}  // namespace weir::postgres

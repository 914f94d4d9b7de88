#pragma once

#include "planner/bind/expression_binder.h"

namespace weir::postgres {

/// Binds a call of one of the functions with which PostgreSQL's clients inspect a server. The call is expanded into
/// plain SQL, with the present catalog's answers as constants. Returns nothing if there is no such function.
std::optional<Bound> bind_function(const ast::Call& call, const ExpressionBinder& binder);

/// Whether `name` is a function that is called without brackets, such as `current_user`.
bool is_bare_function(std::string_view name);

}  // namespace weir::postgres

#pragma once

#include "executor/session/requests.h"

namespace weir {

/// The values of a JSON array. A number keeps its digits, and a string, an array or an object takes the type that its
/// use calls for. Throws a UserError if it is no array.
std::vector<ast::Parameter> parameters_in(std::string_view json);

/// The body of `/v1/sql`: SQL, or an object with `sql` and `params`. Throws a UserError for a bad object.
Script script_in(std::string body);

}  // namespace weir

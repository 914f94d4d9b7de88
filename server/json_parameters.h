#pragma once

#include "executor/session/requests.h"

namespace weir {

/// Turns a JSON array into parameters. A number keeps all its digits. A string, an array or an object gets its type
/// from its use in the statement. Throws a UserError if `json` is not an array.
std::vector<ast::Parameter> parameters_in(std::string_view json);

/// Reads the body of `/v1/sql`, which is SQL or an object with `sql` and `params`. Throws a UserError for a bad object.
Script script_in(std::string body);

}  // namespace weir

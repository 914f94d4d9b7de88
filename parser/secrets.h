#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parser/user_error.h"

namespace weir {

// A secret is the value of an option such as a password or a token, or the password or query of a URL. A value that is
// given as `${NAME}` is no secret, since the text has only the variable's name.

// `has_secrets` and `without_secrets` need valid SQL.
bool has_secrets(std::string_view script);
/// Puts `***` in place of each secret.
std::string without_secrets(std::string_view script);

/// Finds the parts of `script` that an error must not show. The text need not be valid SQL. In doubt, a part is
/// included.
std::vector<Span> possible_secrets(std::string_view script);

}  // namespace weir

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parser/user_error.h"

namespace weir {

// A secret is the value of an option such as a password or a token, or the password or query of a URL. A value that is
// given as `${NAME}` is no secret, since the text has only the variable's name.

// These two take valid SQL.
bool has_secrets(std::string_view script);
/// Puts `***` in place of each secret.
std::string without_secrets(std::string_view script);

/// Finds the parts of any text that an error must not show. It errs on the side of finding too many.
std::vector<Span> possible_secrets(std::string_view script);

}  // namespace weir

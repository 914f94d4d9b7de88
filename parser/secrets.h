#pragma once

#include <string>
#include <string_view>

namespace weir {

// A secret is the value of an option such as a password or a token, or the password or query of a URL. One that is
// given as `${NAME}` is none, since the text has only its name. The scripts need not be valid.

bool has_secrets(std::string_view script);

/// With `***` in place of each.
std::string without_secrets(std::string_view script);

/// With a `*` for each of their bytes, so that all else stays in its place.
std::string with_secrets_starred(std::string_view script);

}  // namespace weir

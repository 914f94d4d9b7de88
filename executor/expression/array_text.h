#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Converts an array as PostgreSQL writes it, such as `{1,"a b",NULL}`, to a JSON array of strings. The result refers
/// into `buffer`. Any other text is returned unchanged.
std::string_view with_json_brackets(std::string_view text, std::string& buffer);

}  // namespace weir

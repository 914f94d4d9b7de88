#pragma once

#include <string>
#include <string_view>

namespace weir {

/// If `text` is an array as PostgreSQL writes one, such as `{1,"a b",NULL}`, gives it as a JSON array of strings, which
/// refers into `buffer`. Otherwise it gives `text`.
std::string_view with_json_brackets(std::string_view text, std::string& buffer);

}  // namespace weir

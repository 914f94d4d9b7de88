#pragma once

#include <span>
#include <string>
#include <vector>

namespace weir {

/// Returns the keywords for completing and colouring SQL. The grammar has a few more, which are rare or refused.
std::vector<std::string> usual_keywords();
/// Returns the keywords that can be a name only in quotes.
std::span<const std::string_view> reserved_keywords();
std::vector<std::string> usual_type_names();

}  // namespace weir

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Returns a notice for each part of a valid statement that Weir accepts but does not act on: `TEMPORARY`, and hints
/// other than `OPTIONS`. They cannot be refused, because stored definitions have them.
std::vector<std::string> ignored_words(std::string_view statement);

}  // namespace weir

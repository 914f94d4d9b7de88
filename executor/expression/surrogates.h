#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// JavaScript can cut a string in the middle of a character, and JSON then has half a surrogate pair, such as `\ud83d`
/// alone. Returns `json` with `\ufffd` in place of each such half, or nothing if it has none. All offsets stay the
/// same.
std::optional<std::string> with_whole_surrogates(std::string_view json);

}  // namespace weir

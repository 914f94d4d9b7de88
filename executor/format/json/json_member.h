#pragma once

#include <optional>
#include <string_view>

namespace weir {

/// The text of the array that `object` has under `name`, without reading its values. Nothing if there is none, or the
/// object is broken. `object` needs `text_padding`.
std::optional<std::string_view> array_member(std::string_view object, std::string_view name);

}  // namespace weir

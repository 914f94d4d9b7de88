#pragma once

#include <optional>
#include <string_view>

#include "parser/user_error.h"

namespace weir::syntax {

/// If the grammar has stopped at `offset` because of a feature of another dialect, returns the error that names it.
std::optional<UserError> missing_feature_at(std::string_view script, size_t offset);

}  // namespace weir::syntax

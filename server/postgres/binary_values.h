#pragma once

#include "planner/postgres/types.h"

namespace weir::postgres {

/// Converts a binary parameter to text. Throws a UserError if the bytes are not a valid value of `type`, or Weir lacks
/// that type.
std::string text_of_binary(std::string_view bytes, Oid type);

}  // namespace weir::postgres

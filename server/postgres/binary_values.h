#pragma once

#include "planner/postgres/types.h"

namespace weir::postgres {

/// The text of a parameter that came in binary. Throws a UserError if it is none of that type, or Weir lacks the type.
std::string text_of_binary(std::string_view bytes, Oid type);

}  // namespace weir::postgres

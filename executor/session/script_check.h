#pragma once

#include "executor/session/requests.h"

namespace weir {

struct Backend;

/// Finds a script's statements, and the mistakes in them that show without running any. Throws a UserError for the
/// first.
std::vector<CheckedStatement> check_script(Backend& backend, const Script& script);

}  // namespace weir

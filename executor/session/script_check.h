#pragma once

#include "executor/session/requests.h"

namespace weir {

struct Backend;

/// Lists a script's statements without running them. Throws a UserError for the first mistake that it can find that
/// way.
std::vector<CheckedStatement> check_script(Backend& backend, const Script& script);

}  // namespace weir

#pragma once

#include "planner/plan/match_step.h"

namespace weir {

/// Sets `match.program`, `match.pattern` and the names in `match.variables`. Throws a UserError if the pattern can
/// match an empty sequence of rows, or is too large.
void compile_pattern(const ast::Pattern& pattern, Match& match);

std::optional<size_t> find_variable(const Match& match, std::string_view name);

}  // namespace weir

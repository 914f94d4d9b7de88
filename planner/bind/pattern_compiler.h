#pragma once

#include "planner/plan/match_step.h"

namespace weir {

/// Sets the `program`, the `pattern` and the names of the `variables`. Throws a UserError if the pattern can match no
/// rows at all, or is too large.
void compile_pattern(const ast::Pattern& pattern, Match& match);

std::optional<size_t> find_variable(const Match& match, std::string_view name);

}  // namespace weir

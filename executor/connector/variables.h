#pragma once

#include "planner/catalog/options.h"

namespace weir {

// `${NAME}` in an option of a service stands for that variable of the environment. Only the name is stored.

/// Returns the options with the variables' values filled in. Throws a UserError if a variable is not set.
Options with_variables(const Options& options);

/// Replaces the variables' values in the error's text with `${NAME}`.
void hide_variables(UserError& error, const Options& options);

}  // namespace weir

#pragma once

#include "planner/catalog/options.h"

namespace weir {

// `${NAME}` in an option of a service stands for that variable of the environment. Only the name is stored.

/// With the variables' values in their places. Throws a UserError if one is not set.
Options with_variables(const Options& options);

/// Puts their names back, wherever the error has their values.
void hide_variables(UserError& error, const Options& options);

}  // namespace weir

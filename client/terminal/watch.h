#pragma once

#include "client/subscription.h"

namespace weir::client {

/// Follows `target` until `options.is_cancelled` returns true. On a terminal, it shows a table that is redrawn in
/// place. Otherwise, or with `prints_changes`, it prints one change a line. Throws an `Error` if the server refuses or
/// ends the subscription.
void watch(const Options& options, const Target& target, bool prints_changes);

}  // namespace weir::client

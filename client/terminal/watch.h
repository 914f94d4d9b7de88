#pragma once

#include "client/subscription.h"

namespace weir::client {

/// Follows `target` until `options.is_cancelled`: on a terminal as a table that is redrawn in place, and else, or if it
/// `prints_changes`, as one change a line. Throws an `Error` if the server refuses or ends the subscription.
void watch(const Options& options, const Target& target, bool prints_changes);

}  // namespace weir::client

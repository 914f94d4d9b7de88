#pragma once

#include <functional>

#include "executor/column/change_set.h"

namespace weir {

/// Returns a source that gives only the changes for which `keeps` is true. `keeps` is called once for each change, in
/// order.
ChangeSource filtered(ChangeSource changes, std::function<bool(const Batch&, Row)> keeps);
void for_each_row(const ChangeSource& changes, const std::function<void(const Batch&, Row)>& visit);

}  // namespace weir

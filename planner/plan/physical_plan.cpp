#include "planner/plan/physical_plan.h"

namespace weir {
const LateSource* LateOutput::find(OperatorId step, size_t port) const {
  const auto found = std::ranges::find_if(
      sources, [&](const LateSource& source) { return source.step == step && source.port == port; });
  return found == sources.end() ? nullptr : &*found;
}

}  // namespace weir

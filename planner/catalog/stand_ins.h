#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"

namespace weir {

/// What a checkpoint stores of a view's plan. It is enough to read the view's rows if the plan cannot be made again.
struct PlanOutline {
  std::vector<Scan> inputs{};
  Shape output = numbered_rows({});
  std::optional<Shape> late{};
  std::optional<Duration> retention{};

  static PlanOutline of(const PhysicalPlan& plan);
  /// Whether the rows that were stored under this outline are laid out as those of `plan` are.
  bool describes(const PhysicalPlan& plan) const;
};

/// Makes an entry for a stored view, sink or aggregate that this release cannot bind as it was bound before. The entry
/// keeps the name, so that the object can be listed, replaced and dropped. With an `outline`, its rows can be read.
CatalogEntryPtr stand_in(ast::ObjectKind kind, std::string name, Definition origin, std::vector<CatalogEntryPtr> reads,
                         std::optional<PlanOutline> outline, std::string fault);

/// Returns the error for a statement that needs the real definition of the stand-in `entry`.
UserError cannot_be_used(const CatalogEntry& entry, std::optional<Span> span = {});

}  // namespace weir

#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"

namespace weir {

/// Applies `MATCH_RECOGNIZE` to `input`. `binder` supplies the functions and the time zone.
LogicalNode bind_match(LogicalNode input, const ast::Match& clause, const ExpressionBinder& binder, Timing timing,
                       QueryMode mode);

}  // namespace weir

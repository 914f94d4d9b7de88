#pragma once

#include <span>

#include "planner/flink/relation.h"
#include "planner/plan/expr.h"

namespace weir::flink {

/// Writes a call on arrays, maps or `JSON`, given the SQL of its arguments. Returns an empty string for any other call.
std::string nested_call(const Expr& call, const std::vector<std::string>& arguments);

/// `leaves` has the SQL for the leaves of several values of `type`, one value after another. Returns the SQL for each
/// value.
std::vector<std::string> element_values(const SqlType& type, std::span<const std::string> leaves);

}  // namespace weir::flink

#pragma once

#include <span>

#include "planner/flink/relation.h"
#include "planner/plan/expr.h"

namespace weir::flink {

/// Spells a call on arrays, maps or `JSON`, given its arguments' SQL. It is empty for any other call.
std::string nested_call(const Expr& call, const std::vector<std::string>& arguments);

/// The values of one type whose leaves these are, one after another.
std::vector<std::string> element_values(const SqlType& type, std::span<const std::string> leaves);

}  // namespace weir::flink

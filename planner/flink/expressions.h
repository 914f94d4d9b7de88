#pragma once

#include "planner/flink/relation.h"
#include "planner/plan/logical_plan.h"

namespace weir::flink {

// Each throws a UserError that names what Flink lacks.

/// Whether Flink has every leaf that it reads.
bool can_spell(const Expr& expr, const Leaves& leaves);
std::string expression(const Expr& expr, const Leaves& leaves);
std::vector<std::string> expressions(const std::vector<Expr>& all, const Leaves& leaves);

/// `over` is its `OVER` clause, if it has one.
std::string aggregate_call(const AggregateCall& call, const Leaves& leaves, Script& script,
                           const std::string& over = {});

/// The instant that a string spells in SQL's or ISO's way, or else an error or, if it `tries`, NULL.
std::string parsed_time(const std::string& text, const SqlType& type, const TimeZone& zone, bool tries);

/// A constant, which must be one of Java's.
std::string time_pattern(const std::string& pattern, std::optional<Span> span = {});

}  // namespace weir::flink

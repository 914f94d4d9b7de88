#pragma once

#include "planner/flink/relation.h"
#include "planner/plan/logical_plan.h"

namespace weir::flink {

// The functions that write SQL here throw a UserError for anything that Flink lacks.

/// Whether Flink has every leaf that `expr` reads.
bool can_spell(const Expr& expr, const Leaves& leaves);
std::string expression(const Expr& expr, const Leaves& leaves);
std::vector<std::string> expressions(const std::vector<Expr>& all, const Leaves& leaves);

/// Writes an aggregate call. `over` is the text of its `OVER` clause, if it has one.
std::string aggregate_call(const AggregateCall& call, const Leaves& leaves, Script& script,
                           const std::string& over = {});

/// Returns SQL that parses the string expression `text` as a SQL or ISO timestamp. Bad text gives NULL with `tries`,
/// and otherwise fails the job.
std::string parsed_time(const std::string& text, const SqlType& type, const TimeZone& zone, bool tries);

/// Returns `pattern` as a string literal. It must be in Java's notation, and have no zone.
std::string time_pattern(const std::string& pattern, std::optional<Span> span = {});

}  // namespace weir::flink

#pragma once

#include "parser/user_error.h"
#include "planner/flink/relation.h"
#include "planner/plan/physical_plan.h"

namespace weir::flink {

/// The context for writing one step of a query.
struct Writing {
  Script& script;
  /// The name of the view, for generated names and for notices.
  std::string owner;
  /// The leaves of the step's first input.
  const Schema& fields;

  Relation sealed(Relation rows) const { return script.sealed(std::move(rows), owner, fields); }
  /// Makes `rows` a view that also computes `values`, and returns the names of the columns that hold them.
  std::vector<std::string> seal_with(Relation& rows, const std::vector<std::string>& values) const;
};

/// Writes a plan's steps over `inputs`, and returns its output. Throws a UserError that names what Flink cannot do.
Relation write_plan(const PhysicalPlan& plan, std::vector<Relation> inputs, const std::string& owner, Script& script);

UserError cannot_look_up();

/// Returns how much further Flink must delay the watermarks of the plan's streams to count the same rows as Weir.
Duration watermark_delay(const PhysicalPlan& plan);

Relation write_step(const AssignWindows& assign, Relation rows, const Writing& writing);
Relation write_step(const Aggregate& aggregate, Relation rows, const Writing& writing);
Relation write_step(const Match& match, Relation rows, const Writing& writing);
Relation write_step(const AsOfJoin& join, Relation rows, Relation versions, const Writing& writing);

}  // namespace weir::flink

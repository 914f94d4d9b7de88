#pragma once

#include "parser/user_error.h"
#include "planner/flink/relation.h"
#include "planner/plan/physical_plan.h"

namespace weir::flink {

/// What the steps of one query are written with.
struct Writing {
  Script& script;
  /// The view, for names and notices.
  std::string owner;
  /// Of the step's first input.
  const Schema& fields;

  Relation sealed(Relation rows) const { return script.sealed(std::move(rows), owner, fields); }
  /// The same with these as further leaves, whose columns it gives.
  std::vector<std::string> seal_with(Relation& rows, const std::vector<std::string>& values) const;
};

/// The rows of a plan, given those of its inputs. Throws a UserError that names what Flink cannot do.
Relation write_plan(const PhysicalPlan& plan, std::vector<Relation> inputs, const std::string& owner, Script& script);

UserError cannot_look_up();

/// How much further the watermarks of its streams must be held back for Flink to count the same rows.
Duration watermark_delay(const PhysicalPlan& plan);

Relation write_step(const AssignWindows& assign, Relation rows, const Writing& writing);
Relation write_step(const Aggregate& aggregate, Relation rows, const Writing& writing);
Relation write_step(const Match& match, Relation rows, const Writing& writing);
Relation write_step(const AsOfJoin& join, Relation rows, Relation versions, const Writing& writing);

}  // namespace weir::flink

#pragma once

#include "executor/operator/operator.h"
#include "planner/plan/logical_plan.h"

namespace weir {

std::unique_ptr<RowOperator> make_values(const Values& values, const Schema& leaves);
std::unique_ptr<RowOperator> make_filter(const Filter& filter);
/// Makes a filter for rows that replace the last row of their key without retracting it. A row that fails the test
/// becomes a retraction, which deletes whatever row the result has for that key.
std::unique_ptr<RowOperator> make_deleting_filter(const Filter& filter);
std::unique_ptr<RowOperator> make_project(const Project& project);
std::unique_ptr<RowOperator> make_assign_windows(const AssignWindows& assign, size_t batch_rows);
/// `unnest` must outlive the operator.
std::unique_ptr<RowOperator> make_unnest(const Unnest& unnest, size_t batch_rows);

}  // namespace weir

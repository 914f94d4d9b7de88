#pragma once

#include "executor/column/batch.h"
#include "executor/column/value_errors.h"
#include "planner/plan/expr.h"

namespace weir {

/// A compiled expression. It has no state, so threads can share it.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// A column as long as the batch, in which only `rows` are meaningful.
  virtual ColumnPtr evaluate(const Batch& batch, Rows rows, ValueErrors& errors) const = 0;
};

using EvaluatorPtr = std::unique_ptr<const Evaluator>;

EvaluatorPtr compile(const Expr& expr);

/// The value of an expression that reads no column.
Value evaluate_constant(const Expr& expr, ValueErrors& errors);

/// Returns the rows among `rows` in which a boolean column is true.
std::vector<Row> rows_where(const Column& condition, Rows rows);

}  // namespace weir

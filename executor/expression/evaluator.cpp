#include "executor/expression/evaluator.h"

#include "executor/expression/functions.h"

namespace weir {
namespace {

class ColumnReference final : public Evaluator {
 public:
  explicit ColumnReference(size_t column) : column_(column) {}

  ColumnPtr evaluate(const Batch& batch, Rows /*rows*/, ValueErrors& /*errors*/) const override {
    return batch.columns[column_];
  }

 private:
  size_t column_;
};

class Constant final : public Evaluator {
 public:
  explicit Constant(const Expr& expr) : value_(expr.value), storage_(expr.type.storage()) {}

  ColumnPtr evaluate(const Batch& batch, Rows rows, ValueErrors& /*errors*/) const override {
    Column column(storage_, batch.size);
    column.fill(rows, value_);
    return share(std::move(column));
  }

 private:
  Value value_;
  Storage storage_;
};

EvaluatorPtr build(const Expr& expr) {
  if (expr.is_column()) return std::make_unique<ColumnReference>(expr.column);
  if (expr.is_constant()) return std::make_unique<Constant>(expr);
  Arguments arguments;
  for (const Expr& argument : expr.arguments) arguments.push_back(build(argument));
  return find_function(expr.function).make(expr, std::move(arguments));
}

/// A call that fails is left as it is, so that the failure is counted for each row.
void fold_constants(Expr& expr) {
  for (Expr& argument : expr.arguments) fold_constants(argument);
  if (expr.arguments.empty() || !std::ranges::all_of(expr.arguments, &Expr::is_constant)) return;
  ValueErrors errors;
  Value value = evaluate_constant(expr, errors);
  if (errors.total() == 0) expr = Expr::constant(std::move(value), expr.type);
}

}  // namespace

EvaluatorPtr compile(const Expr& expr) {
  Expr folded = expr;
  fold_constants(folded);
  return build(folded);
}

Value evaluate_constant(const Expr& expr, ValueErrors& errors) {
  return expr.is_constant() ? expr.value : build(expr)->evaluate(Batch{1}, all_rows(1), errors)->value_at(0);
}

std::vector<Row> rows_where(const Column& condition, Rows rows) {
  const auto* values = condition.values<int64_t>();
  std::vector<Row> kept(rows.size());
  size_t count = 0;
  for (const Row row : rows) {
    kept[count] = row;
    count += static_cast<size_t>(values[row] != 0) & static_cast<size_t>(!condition.is_null(row));
  }
  kept.resize(count);
  return kept;
}

}  // namespace weir

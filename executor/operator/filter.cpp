#include "executor/expression/evaluator.h"
#include "executor/operator/row_operators.h"

namespace weir {
namespace {

class FilterOperator final : public RowOperator {
 public:
  explicit FilterOperator(const Filter& filter) : condition_(compile(filter.condition)) {}

  void apply(Batch batch, Output& out) const override {
    batch.selection = rows_where(*condition_->evaluate(batch, batch.rows(), out.errors), batch.rows());
    if (!batch.rows().empty()) out.batches.push_back(std::move(batch));
  }

 private:
  EvaluatorPtr condition_;
};

class DeletingFilter final : public RowOperator {
 public:
  explicit DeletingFilter(const Filter& filter) : condition_(compile(filter.condition)) {}

  void apply(Batch batch, Output& out) const override {
    const ColumnPtr passes = condition_->evaluate(batch, batch.rows(), out.errors);
    batch.states.resize(batch.size, RowState::final);
    for (const Row row : batch.rows()) {
      if (!passes->is_true(row)) batch.states[row] = RowState::retracted;
    }
    out.batches.push_back(std::move(batch));
  }

 private:
  EvaluatorPtr condition_;
};

}  // namespace

std::unique_ptr<RowOperator> make_filter(const Filter& filter) { return std::make_unique<FilterOperator>(filter); }

std::unique_ptr<RowOperator> make_deleting_filter(const Filter& filter) {
  return std::make_unique<DeletingFilter>(filter);
}

}  // namespace weir

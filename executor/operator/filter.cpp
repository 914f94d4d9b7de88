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

}  // namespace

std::unique_ptr<RowOperator> make_filter(const Filter& filter) { return std::make_unique<FilterOperator>(filter); }

}  // namespace weir

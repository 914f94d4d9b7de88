#include "executor/expression/evaluator.h"
#include "executor/operator/row_operators.h"

namespace weir {
namespace {

class ValuesOperator final : public RowOperator {
 public:
  ValuesOperator(const Values& values, const Schema& leaves) : values_(values), leaves_(leaves) {}

  void apply(Batch /*batch*/, Output& out) const override {
    std::vector<std::vector<Value>> rows(values_.rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      for (const Expr& value : values_.rows[i]) rows[i].push_back(evaluate_constant(value, out.errors));
      rows[i].emplace_back(static_cast<int64_t>(i));
    }
    std::ranges::move(batches_of(leaves_, rows), std::back_inserter(out.batches));
  }

 private:
  const Values& values_;
  const Schema& leaves_;
};

}  // namespace

std::unique_ptr<RowOperator> make_values(const Values& values, const Schema& leaves) {
  return std::make_unique<ValuesOperator>(values, leaves);
}

}  // namespace weir

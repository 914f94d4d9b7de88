#include "executor/column/elements.h"
#include "executor/expression/evaluator.h"
#include "executor/operator/row_operators.h"

namespace weir {
namespace {

class UnnestOperator final : public RowOperator {
 public:
  UnnestOperator(const Unnest& plan, size_t batch_rows)
      : plan_(plan),
        value_(compile(plan.value)),
        input_leaves_(plan.given.size() - 1 - leaf_count(*plan.value.type.element)),
        request_{{plan.given.begin() + static_cast<ptrdiff_t>(input_leaves_), plan.given.end() - 1},
                 batch_rows,
                 plan.preserves} {}

  void apply(Batch batch, Output& out) const override {
    const ColumnPtr values = value_->evaluate(batch, batch.rows(), out.errors);
    batch.columns.resize(input_leaves_);
    for (size_t leaf = 0; leaf < input_leaves_; ++leaf) {
      if (!plan_.given[leaf]) batch.columns[leaf] = nullptr;
    }
    for_each_element(*values, plan_.value.type, batch.rows(), request_, [&](Elements& elements) {
      Batch rows = repeated_rows(batch, elements.sources);
      std::ranges::move(elements.batch.columns, std::back_inserter(rows.columns));
      rows.columns.push_back(plan_.given.back() ? column_of(elements.numbers) : nullptr);
      out.batches.push_back(std::move(rows));
      out.yield();
    });
  }

 private:
  static ColumnPtr column_of(const std::vector<int64_t>& numbers) {
    Column column(Storage::int64, numbers.size());
    std::ranges::copy(numbers, column.values<int64_t>());
    for (Row row = 0; row < numbers.size(); ++row) {
      if (numbers[row] == 0) column.set_null(row);
    }
    return share(std::move(column));
  }

  const Unnest& plan_;
  EvaluatorPtr value_;
  size_t input_leaves_;
  ElementRequest request_;
};

}  // namespace

std::unique_ptr<RowOperator> make_unnest(const Unnest& unnest, size_t batch_rows) {
  return std::make_unique<UnnestOperator>(unnest, batch_rows);
}

}  // namespace weir

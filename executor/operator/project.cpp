#include "executor/expression/evaluator.h"
#include "executor/operator/row_operators.h"

namespace weir {
namespace {

class ProjectOperator final : public RowOperator {
 public:
  explicit ProjectOperator(const Project& project) {
    for (const auto& column : project.columns) columns_.push_back(column ? compile(*column) : nullptr);
  }

  void apply(Batch batch, Output& out) const override {
    std::vector<ColumnPtr> columns;
    columns.reserve(columns_.size());
    for (const EvaluatorPtr& column : columns_)
      columns.push_back(column ? column->evaluate(batch, batch.rows(), out.errors) : nullptr);
    batch.columns = std::move(columns);
    out.batches.push_back(std::move(batch));
  }

 private:
  std::vector<EvaluatorPtr> columns_;
};

}  // namespace

std::unique_ptr<RowOperator> make_project(const Project& project) { return std::make_unique<ProjectOperator>(project); }

}  // namespace weir

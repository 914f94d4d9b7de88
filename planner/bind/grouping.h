#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"
#include "planner/rewrite/subquery_joins.h"

namespace weir {

/// Whether the query has `GROUP BY`, `HAVING` or an aggregate.
bool is_grouped(const ast::Query& query, const Builtins& builtins);

/// Builds a query's `Aggregate`. Expressions after grouping are bound with `binder()`, which collects the aggregates in
/// them; `rewrite` then makes them read the aggregate's output.
class Grouping {
 public:
  /// `input` binds over the rows before grouping, and must outlive this. `sorted_by` is their order, if they were
  /// sorted.
  Grouping(const ast::Query& query, const ExpressionBinder& input, std::vector<SortKey> sorted_by);

  ExpressionBinder binder();

  /// Throws if `expr` uses a column that is neither grouped nor aggregated.
  Expr rewrite(Expr expr) const;

  /// For a query with `FILL`, just before `finish`.
  Fill bind_fill(const ast::Fill& clause);

  /// Puts the aggregate over `input`. Nothing can be bound afterwards.
  LogicalNode finish(LogicalNode input, Timing timing, QueryContext& context, SubqueryJoins& subqueries);

 private:
  void add_window(const ast::Call& call, WindowKind kind);
  void add_keys(const ast::Expr& item, const ast::Query& query, std::vector<Expr>& set) const;
  std::vector<Expr> keys_of_all(const ast::Query& query) const;
  void lose_watermark();
  Bound bind_grouping(const ast::Call& call);
  void adopt_labelled_window(const RowWindow& labelled);
  bool fuse_window_function(LogicalNode& input) const;

  std::optional<Bound> bind_grouped(const ast::Expr& expr);
  Bound bind_aggregate(const ast::Call& call, const Signature& signature);
  Bound add_call(AggregateCall call, bool is_shared = true);
  Bound bind_accessor(const ast::Call& call, WindowKind kind, WindowRole role) const;
  /// Until `rewrite`, the outputs after the keys are numbered on from the input's leaves.
  Bound output(size_t index) const;
  const Shape& input_shape() const { return input_.scope().shape; }

  const ExpressionBinder& input_;
  const ast::Query& query_;
  std::vector<SortKey> sorted_by_;
  Aggregate aggregate_;
  /// The keys of each grouping set.
  std::vector<std::vector<Expr>> sets_;
  Shape shape_;
  Span window_span_;
  /// Whether the window is that of a table function, whose columns the input has.
  bool labelled_ = false;
  /// Whether those rows are no single events, but already a window's results.
  bool regroups_ = false;
};

}  // namespace weir

#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"
#include "planner/rewrite/subquery_joins.h"

namespace weir {

/// Whether the query has `GROUP BY`, `HAVING` or an aggregate.
bool is_grouped(const ast::Query& query, const Builtins& builtins);
/// Whether the query has an aggregate whose result depends on the order of its rows.
bool has_ordered_aggregate(const ast::Query& query, const Builtins& builtins);

/// Builds a query's `Aggregate`. Expressions after grouping are bound with `binder()`, which collects the aggregates in
/// them; `rewrite` then makes them read the aggregate's output.
class Grouping {
 public:
  /// `input` binds over `rows`, which are those before grouping, and must outlive this object. `event_time` is what
  /// `reveal_event_time` has found for them.
  Grouping(const ast::Query& query, const ExpressionBinder& input, const LogicalNode& rows,
           std::optional<size_t> event_time);

  ExpressionBinder binder();

  /// Throws if `expr` uses a column that is neither grouped nor aggregated.
  Expr rewrite(Expr expr) const;

  /// Binds a `FILL` clause. Call it just before `finish`.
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
  /// Refers to an output of the aggregate that follows its keys. Until `rewrite`, these are numbered after the input's
  /// leaves.
  Bound output(size_t index) const;
  const Shape& input_shape() const { return input_.scope().shape; }

  const ExpressionBinder& input_;
  const ast::Query& query_;
  /// The order of the input's rows is `sorted_by_` if they are sorted. Otherwise it follows from `ordered_shape_`.
  std::vector<SortKey> sorted_by_;
  Shape ordered_shape_;
  Aggregate aggregate_;
  /// The keys of each grouping set.
  std::vector<std::vector<Expr>> sets_;
  Shape shape_;
  Span window_span_;
  /// Whether the window comes from a table function such as `TUMBLE(TABLE …)`, so that the input has its columns.
  bool labelled_ = false;
  /// Whether the input's rows are already the results of windows, rather than single events.
  bool regroups_ = false;
};

}  // namespace weir

#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"
#include "planner/plan/step_expressions.h"

namespace weir {

/// Builds the steps for a query's calls with `OVER`. First bind expressions with `binder()`, which collects those calls
/// and leaves a placeholder for each. Then `finish` adds the steps, and `resolve` replaces the placeholders with their
/// results.
class OverCalls {
 public:
  /// `query` and `input` must outlive this object.
  OverCalls(const ast::Query& query, const ExpressionBinder& input) : query_(query), input_(input) {}

  ExpressionBinder binder();
  /// Visits every expression of the calls that reads the input rows.
  void for_each_input(const ExprEditor& edit);
  LogicalNode finish(LogicalNode input, Timing timing, const QueryContext& context);
  Expr resolve(Expr expr) const;

 private:
  struct Window {
    std::vector<Expr> partition;
    std::vector<Ranking> order;
    Frame frame{};
    /// Set for a `RANGE` that reaches back a fixed time.
    std::optional<Duration> range{};

    bool operator==(const Window&) const = default;
  };

  struct Call {
    Window window;
    std::variant<PositionCall, AggregateCall> function;
    /// Whether the call is an aggregate whose result depends on the window's order.
    bool follows_order = false;
    std::optional<size_t> leaf{};

    const PositionCall* position() const { return std::get_if<PositionCall>(&function); }
    bool is(PositionCall::Kind kind) const { return position() != nullptr && position()->kind == kind; }
  };

  /// The leaves of a window's `PARTITION BY` and `ORDER BY`.
  struct Keys {
    std::vector<size_t> partition;
    std::vector<SortKey> order;
  };

  ast::Over spelt_out(const ast::Over& over, size_t visible_windows) const;
  Window bind_window(const ast::Over& over) const;
  Bound bind_call(const ast::Call& call);

  static Keys keys_for(const Window& window, LogicalNode& rows);
  static bool follows_time(const Call& call, const Shape& rows);
  std::vector<AggregateCall> take_aggregates(const Window& window, std::span<const SortKey> order, Shape& shape);
  LogicalNode add_timed_step(LogicalNode input, const Window& window, Timing timing);
  LogicalNode add_stored_step(LogicalNode input, const Window& window, QueryMode mode);
  static void number_by_counting(Call& call, const Shape& rows);
  static LogicalNode add_numbering(LogicalNode input, Call& call, Timing timing, QueryMode mode);

  const ast::Query& query_;
  const ExpressionBinder& input_;
  std::vector<Call> calls_;
};

}  // namespace weir

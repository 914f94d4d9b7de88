#pragma once

#include "planner/bind/expression_binder.h"
#include "planner/bind/query_context.h"

namespace weir {

/// Builds the steps for a query's calls with `OVER`. Expressions are bound with `binder()`, which collects those calls
/// and leaves a stand-in for each. `finish` puts the steps over the rows, and `resolve` then makes an expression read
/// them.
class OverCalls {
 public:
  /// Makes an expression that `input` has bound one over the rows after grouping.
  using Rewrite = std::function<Expr(Expr)>;

  /// `query` and `input` must outlive it.
  OverCalls(const ast::Query& query, const ExpressionBinder& input) : query_(query), input_(input) {}

  ExpressionBinder binder();
  void rewrite(const Rewrite& rewrite);
  LogicalNode finish(LogicalNode input, Timing timing, const QueryContext& context);
  Expr resolve(Expr expr) const;

 private:
  struct Ordering {
    Expr key;
    bool descending = false;
    bool nulls_first = false;

    bool operator==(const Ordering&) const = default;
  };

  struct Window {
    std::vector<Expr> partition;
    std::vector<Ordering> order;
    bool has_peers = true;
    bool reaches_end = false;
    std::optional<int64_t> rows{};
    std::optional<Duration> range{};

    bool operator==(const Window&) const = default;
  };

  struct Call {
    Window window;
    /// The first is `ROW_NUMBER`.
    std::variant<std::monostate, AggregateCall, Lag> function;
    Span span;
    std::optional<size_t> leaf{};
  };

  ast::Over spelt_out(const ast::Over& over, size_t visible_windows) const;
  Window bind_window(const ast::Over& over) const;
  Lag bind_lag(const ast::Call& call) const;
  Bound bind_call(const ast::Call& call, Span span);
  LogicalNode add_step(LogicalNode input, size_t first_call, Timing timing, const QueryContext& context);
  static void follow_time(Over& over, Shape& shape, const Call& call, QueryMode mode);

  const ast::Query& query_;
  const ExpressionBinder& input_;
  std::vector<Call> calls_;
};

}  // namespace weir

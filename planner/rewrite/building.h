#pragma once

#include "planner/bind/query_context.h"

/// Small plans that the binder and the rewrites build.
namespace weir {

/// Returns column expressions for `count` leaves of `rows`, starting at `first`.
std::vector<Expr> leaves_from(const Shape& rows, size_t first, size_t count);
inline std::vector<Expr> all_leaves(const Shape& rows) { return leaves_from(rows, 0, rows.leaves.size()); }
/// Adds `first` to each column index in `expr`, as for an input whose leaves start at `first` in a join's rows.
Expr shifted(Expr expr, size_t first);

/// Puts a `Project` of `columns` over `input`. `shape` is the shape of the result.
LogicalNode projected(LogicalNode input, std::vector<Expr> columns, Shape shape);
/// Puts a `Filter` over `input`. Unlike `filtered`, this never pushes the condition down.
LogicalNode with_filter(LogicalNode input, Expr condition);
/// The leaf that holds `expr`. Unless it is a column, it is computed in a new hidden leaf.
size_t leaf_for(const Expr& expr, LogicalNode& rows);

/// Puts an aggregate with no window over `input`. Its leaves, which are all hidden, are the keys and then the calls.
LogicalNode grouped(LogicalNode input, std::vector<Expr> keys, std::vector<AggregateCall> calls, QueryMode mode);
/// One row for each value of `keys`. Its leaves are those keys, and then a constant TRUE.
LogicalNode distinct_values(LogicalNode input, std::vector<Expr> keys, QueryMode mode);
AggregateCall count_of_rows(std::optional<Expr> filter = {});
/// Returns a call of `function`, which is `MIN` or `MAX`.
AggregateCall extreme(std::string function, Expr value);
/// Returns an expression that gives `result` where `has_rows` is true, and elsewhere what `call` gives over no rows.
/// `result` must be NULL where there are no rows.
Expr result_or_empty(const AggregateCall& call, Expr has_rows, Expr result);

/// A join that never forgets a row. `conditions` read the leaves of both inputs.
LogicalNode regular_join(LogicalNode left, LogicalNode right, std::vector<Expr> conditions, bool preserves_left,
                         bool is_one_off);
/// A comparison in which NULL equals NULL.
Expr same_value(Expr a, Expr b);
/// Repeats each row once for each value of the series, in two more hidden leaves.
LogicalNode with_series(LogicalNode input, Series series);

/// Works out the key and the times of an `Unnest`'s rows from those of its input. Its leaves stay as they are.
void settle_unnest(LogicalNode& node);

}  // namespace weir

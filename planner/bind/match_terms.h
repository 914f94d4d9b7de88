#pragma once

#include <map>

#include "planner/bind/expression_binder.h"
#include "planner/plan/match_step.h"

namespace weir {

/// The leaf that holds the value of each call of `PREV`.
using PreviousLeaves = std::map<const ast::Call*, size_t>;

/// Binds `expr` over one row of the input, ignoring pattern variables such as the `A` of `A.price`. It stores the
/// variable in `variable`, and throws a UserError if `expr` names several.
Bound bind_over_row(const ast::Expr& expr, const Match& match, const ExpressionBinder& rows,
                    const PreviousLeaves& previous, std::optional<size_t>& variable);

/// Returns the 2 of `FIRST(x, 2)`, `LAST(x, 2)` or `PREV(x, 2)`, or `fallback` if the call has no offset.
int64_t offset_of(const ast::Call& call, int64_t fallback);

/// Binds the expressions of `DEFINE` or of `MEASURES`, and collects in `terms` what they read of a match.
class MatchTermsBinder {
 public:
  /// `rows` binds over the input of `match`. All arguments must outlive this object.
  MatchTermsBinder(const Match& match, MatchTerms& terms, const ExpressionBinder& rows, const PreviousLeaves& previous);

  /// For `DEFINE`, `defined` is the variable whose condition is being bound. That variable's last row is the row being
  /// tested.
  ExpressionBinder binder(std::optional<size_t> defined);

  /// Makes `expr`, an expression over the input, read the row of the match that `pick` selects.
  Expr at(RowPick pick, Expr expr);

  /// Returns the time at which the match became complete.
  Expr time() const { return Expr::column_at(width(), terms_.leaves[width()].type); }

 private:
  size_t width() const { return rows_.scope().shape.leaves.size(); }
  std::optional<Bound> bind_term(const ast::Expr& expr);
  Bound bind_at(RowPick pick, const ast::Expr& expr);
  Bound bind_aggregate(const ast::Call& call, const Signature& signature);

  const Match& match_;
  MatchTerms& terms_;
  const ExpressionBinder& rows_;
  const PreviousLeaves& previous_;
  std::optional<size_t> defined_;
};

}  // namespace weir

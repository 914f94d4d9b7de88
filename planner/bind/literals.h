#pragma once

#include "parser/ast.h"
#include "parser/value/interval_text.h"
#include "planner/plan/expr.h"

namespace weir {

/// Throws a UserError if the literal's text is not a valid value of its kind.
Expr bind_literal(const ast::Literal& literal, Span span, const TimeZone& zone);

/// Converts the literals in a comparison to suit the other operands. A quoted number beside a number becomes a number.
/// A decimal beside a `FLOAT` becomes the nearest `FLOAT`.
void fit_literals(std::vector<Expr>& operands);

/// Returns null unless `expr` is an `INTERVAL` literal, or a parameter of that type.
const ast::Literal* interval_literal(const ast::Expr& expr);
/// Reads the text of an `INTERVAL` literal. Throws a UserError if it is not valid.
WrittenInterval read_interval(std::string_view text, Span span);

/// The value of `INTERVAL '…' unit`, perhaps with a minus before it. `what` names it in errors.
Interval interval_argument(const ast::Expr& expr, std::string_view what);

/// Like `interval_argument`, but throws a UserError for months and years.
Duration duration_argument(const ast::Expr& expr, std::string_view what);

/// Returns the value of an integer literal, or nothing for any other expression.
std::optional<int64_t> integer_literal(const ast::Expr& expr);

}  // namespace weir

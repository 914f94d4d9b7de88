#pragma once

#include "parser/ast.h"
#include "parser/value/interval_text.h"
#include "planner/plan/expr.h"

namespace weir {

/// Throws a UserError if the text is no value of its kind.
Expr bind_literal(const ast::Literal& literal, Span span, const TimeZone& zone);

/// Gives the literals among the operands of a comparison the meaning that the other operands call for: a quoted number
/// beside a number is that number, and a fraction beside a `FLOAT` is the nearest `FLOAT`.
void fit_literals(std::vector<Expr>& operands);

/// Null unless `expr` is an `INTERVAL` literal.
const ast::Literal* interval_literal(const ast::Expr& expr);
/// Reads the text of one. Throws a UserError if it is not valid.
WrittenInterval read_interval(std::string_view text, Span span);

/// The value of `INTERVAL '…' unit`, perhaps with a minus before it. `what` names it in errors.
Interval interval_argument(const ast::Expr& expr, std::string_view what);

/// The same, where months and years make no sense.
Duration duration_argument(const ast::Expr& expr, std::string_view what);

/// The value of a whole-number literal.
std::optional<int64_t> integer_literal(const ast::Expr& expr);

}  // namespace weir

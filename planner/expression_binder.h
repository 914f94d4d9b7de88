#pragma once

#include "parser/ast.h"
#include "planner/builtins.h"
#include "planner/shape.h"

namespace weir {

/// A value of any type, as one expression a leaf.
struct Bound {
  SqlType type;
  std::vector<Expr> leaves;

  static Bound scalar(Expr expr);
};

/// The columns that an expression can name.
struct Scope {
  const Shape& shape;
  /// May stand before a column's name. Empty if there is no table.
  std::string table;
};

/// Resolves names and overloads, and makes every conversion explicit. Throws UserErrors with spans.
class ExpressionBinder {
 public:
  /// Gets the first try at each part of an expression. This is how aggregates and window columns are bound.
  using Hook = std::function<std::optional<Bound>(const ast::Expr&)>;

  ExpressionBinder(const Builtins& builtins, TimeZone zone, Scope scope, Hook hook = {})
      : builtins_(builtins), zone_(std::move(zone)), scope_(std::move(scope)), hook_(std::move(hook)) {}

  ExpressionBinder with_hook(Hook hook) const { return {builtins_, zone_, scope_, std::move(hook)}; }

  /// `shape` must outlive the result.
  ExpressionBinder over(const Shape& shape) const { return {builtins_, zone_, {shape, scope_.table}, hook_}; }

  const Builtins& builtins() const { return builtins_; }
  const TimeZone& zone() const { return zone_; }
  const Scope& scope() const { return scope_; }

  Bound bind(const ast::Expr& expr) const;
  /// Refuses a `ROW`.
  Expr bind_scalar(const ast::Expr& expr) const;
  /// `clause` names the place in errors.
  Expr bind_condition(const ast::Expr& expr, std::string_view clause) const;
  Bound bind_column(size_t field, Span span) const;

  /// Binds the arguments of `call` and converts them for `signature`; returns them with the result's type.
  std::pair<std::vector<Expr>, SqlType> bind_arguments(const ast::Call& call, const Signature& signature) const;

  Expr converted(Expr expr, const SqlType& type) const;

 private:
  Bound bind_reference(const ast::Reference& reference, Span span) const;
  Bound bind_call(const ast::Call& call) const;
  Bound bind_row(const ast::Call& call) const;
  Expr bind_cast(const ast::Cast& cast, Span span) const;
  UserError unknown_function(const ast::Name& name) const;

  const Builtins& builtins_;
  TimeZone zone_;
  Scope scope_;
  Hook hook_;
};

const Signature* find_signature(const std::vector<Signature>& signatures, std::string_view name);

/// The part of `row` that is its field number `field`.
Bound field_of(const Bound& row, size_t field);

/// The name, if `expr` is one bare name.
const ast::Name* bare_name(const ast::Expr& expr);

}  // namespace weir

#pragma once

#include "parser/ast.h"
#include "planner/catalog/builtins.h"
#include "planner/shape/shape.h"

namespace weir {

/// A value of any type, as one expression a leaf.
struct Bound {
  SqlType type;
  std::vector<Expr> leaves;

  static Bound scalar(Expr expr);
};

class OuterQuery;
class SubqueryBinder;
struct QueryContext;

/// What an expression can name.
struct Scope {
  const Shape& shape;
  /// May stand before a column's name. Empty if there is no table.
  std::string table;
  /// Set inside a subquery.
  OuterQuery* outer = nullptr;
  /// Set where an expression can hold subqueries.
  SubqueryBinder* subqueries = nullptr;
  /// Set in a query.
  const QueryContext* query = nullptr;

  /// The table of a column.
  const std::string& table_of(size_t column) const { return shape.tables.empty() ? table : shape.tables[column]; }
  bool has_table(std::string_view name) const;
};

/// What `NOW()` is. With neither, it is refused.
struct Now {
  /// For a statement that ends.
  std::optional<Instant> fixed{};
  /// If given, a stream's row can be asked for its arrival, and this is set when one is.
  bool* reads_arrival = nullptr;
  /// Set for the conditions in which a continuous query can follow the clock.
  bool is_in_condition = false;
};

/// Resolves names and overloads, and makes every conversion explicit. Throws UserErrors with spans.
class ExpressionBinder {
 public:
  /// Gets the first try at each part of an expression. This is how aggregates and window columns are bound.
  using Hook = std::function<std::optional<Bound>(const ast::Expr&)>;

  ExpressionBinder(const Builtins& builtins, TimeZone zone, Scope scope, Now now = {}, Hook hook = {})
      : builtins_(builtins), zone_(std::move(zone)), scope_(std::move(scope)), now_(now), hook_(std::move(hook)) {}

  /// `hook` comes before any that this has.
  ExpressionBinder with_hook(Hook hook) const;
  /// For `WHERE`, `ON`, `HAVING` and `QUALIFY`.
  ExpressionBinder for_condition() const;
  /// For rows that a step has stored. They have no arrival time, and no query around them. `shape` must outlive the
  /// result.
  ExpressionBinder over_stored(const Shape& shape) const {
    return {builtins_, zone_, {shape, "", nullptr, nullptr, scope_.query}, {now_.fixed}, hook_};
  }

  /// `shape` must outlive the result.
  ExpressionBinder over(const Shape& shape) const {
    return {builtins_, zone_, {shape, scope_.table, scope_.outer, scope_.subqueries, scope_.query}, now_, hook_};
  }

  const Builtins& builtins() const { return builtins_; }
  const TimeZone& zone() const { return zone_; }
  const Scope& scope() const { return scope_; }

  Bound bind(const ast::Expr& expr) const;
  /// Refuses a `ROW`.
  Expr bind_scalar(const ast::Expr& expr) const;
  /// `clause` names the place in errors.
  Expr bind_condition(const ast::Expr& expr, std::string_view clause) const;
  Bound bind_column(size_t field, Span span) const;

  /// Whether `reference` names a column of this query, or of one around it.
  bool knows(const ast::Expr& reference) const;

  std::vector<Expr> bind_arguments(const ast::Call& call, const Signature& signature) const;
  /// Converts the arguments for `signature`, and returns the type of its result. Errors point to `place`.
  SqlType fit_arguments(std::vector<Expr>& arguments, const Signature& signature, Span place) const;
  /// Calls a function or an operator, which must exist, on values that are already bound.
  Expr apply(const ast::Name& function, std::vector<Expr> arguments) const;
  Expr converted(Expr expr, const SqlType& type) const;
  /// Throws a UserError if there is no such cast.
  Bound cast_to(Bound value, const SqlType& type, bool is_try, Span span) const;

 private:
  Bound bind_name(const ast::Expr& expr) const;
  Bound bind_reference(const ast::Reference& reference, Span span) const;
  bool has_column(const ast::Reference& reference) const;
  std::optional<size_t> find_column(const ast::Name* table, const ast::Name& name) const;
  Bound bind_call(const ast::Call& call) const;
  Expr bind_clock(const ast::Name& name) const;
  void check_watermark_call(const Expr& call, Span span) const;
  Bound bind_row(const ast::Call& call) const;
  // These three are in nested_calls.cpp.
  Bound apply_to_rows(const ast::Name& function, std::vector<Bound> arguments) const;
  Bound part_of(const Bound& value, const ast::Name& field, const std::string& owner) const;
  Bound bind_part(const ast::Call& call) const;
  Overload overload_for(ArgumentTypes types, const Signature& signature, Span place) const;
  UserError unknown_function(const ast::Name& name) const;

  const Builtins& builtins_;
  TimeZone zone_;
  Scope scope_;
  Now now_;
  Hook hook_;
};

/// Whether it is `NOW` or one of its other names.
bool reads_clock(std::string_view function);
UserError no_arrival_time(Span span);
UserError no_row_watermark(Span span);

/// Some SQL is spelt out with a value repeated. This throws a UserError before nesting makes that too large.
void check_size(const Expr& expr, Span span);

const Signature* find_signature(const std::vector<Signature>& signatures, std::string_view name);

/// The part of `row` that is its field number `field`.
Bound field_of(const Bound& row, size_t field);

/// The name, if `expr` is one bare name.
const ast::Name* bare_name(const ast::Expr& expr);

}  // namespace weir

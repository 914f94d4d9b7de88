#pragma once

#include "parser/ast.h"
#include "planner/catalog/builtins.h"
#include "planner/shape/shape.h"

namespace weir {

/// A value of any type, as one expression for each of its leaves.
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
  /// The table name that can qualify a column, as in `t.x`. Empty if there is none.
  std::string table;
  /// The enclosing query. Null outside a subquery.
  OuterQuery* outer = nullptr;
  /// Null where expressions cannot contain subqueries.
  SubqueryBinder* subqueries = nullptr;
  /// Null for an expression outside a query, such as a computed column.
  const QueryContext* query = nullptr;

  /// Returns the name of the table that a column belongs to.
  const std::string& table_of(size_t column) const { return shape.tables.empty() ? table : shape.tables[column]; }
  bool has_table(std::string_view name) const;
};

/// What `NOW()` means in an expression. If neither `fixed` nor `reads_arrival` is set, `NOW()` is an error.
struct Now {
  /// The start of the statement. It is set unless the query is continuous.
  std::optional<Instant> fixed{};
  /// If not null, expressions may read the arrival time of a stream's rows. The binder sets the flag when one does.
  bool* reads_arrival = nullptr;
  /// Whether this is a condition, where `NOW()` in a continuous query follows the clock.
  bool is_in_condition = false;
};

/// Resolves names and overloads, and makes every conversion explicit. Throws UserErrors with spans. The members that
/// bind calls are in call_binder.cpp.
class ExpressionBinder {
 public:
  /// Gets the first try at each part of an expression. This is how aggregates and window columns are bound.
  using Hook = std::function<std::optional<Bound>(const ast::Expr&)>;

  ExpressionBinder(const Builtins& builtins, TimeZone zone, Scope scope, Now now = {}, Hook hook = {})
      : builtins_(builtins), zone_(std::move(zone)), scope_(std::move(scope)), now_(now), hook_(std::move(hook)) {}

  /// Returns a binder that tries `hook` first, and then any hook that this binder has.
  ExpressionBinder with_hook(Hook hook) const;
  /// Returns a binder for `WHERE`, `ON`, `HAVING` or `QUALIFY`.
  ExpressionBinder for_condition() const;
  /// Returns a binder over rows that a step has stored. It offers no arrival time, outer query or subqueries. `shape`
  /// must outlive the result.
  ExpressionBinder over_stored(const Shape& shape) const {
    return {builtins_, zone_, {shape, "", nullptr, nullptr, scope_.query}, {now_.fixed}, hook_};
  }

  /// Returns the same binder over other rows. `shape` must outlive the result.
  ExpressionBinder over(const Shape& shape) const {
    return {builtins_, zone_, {shape, scope_.table, scope_.outer, scope_.subqueries, scope_.query}, now_, hook_};
  }

  const Builtins& builtins() const { return builtins_; }
  const TimeZone& zone() const { return zone_; }
  const Scope& scope() const { return scope_; }

  Bound bind(const ast::Expr& expr) const;
  /// Binds an expression, and throws if its type is `ROW`.
  Expr bind_scalar(const ast::Expr& expr) const;
  /// Binds a boolean expression. `clause`, such as `WHERE`, is used in errors.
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
  bool aggregates_outer_query(const ast::Expr& expr) const;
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

/// Whether `function` is `NOW`, `PROCTIME`, `CURRENT_DATE` or another function that reads the clock.
bool reads_clock(std::string_view function);
/// Whether `function` reads the present time, rather than a row's arrival time. In dialect 1, no function does.
bool means_clock(std::string_view function, uint32_t dialect);
UserError no_arrival_time(Span span);
UserError no_row_watermark(Span span);

/// Throws a UserError if `expr` has too many parts. Some SQL expands by repeating a value, so nesting it grows
/// exponentially.
void check_size(const Expr& expr, Span span);

const Signature* find_signature(const std::vector<Signature>& signatures, std::string_view name);

/// Returns the field of `row` that has the index `field`.
Bound field_of(const Bound& row, size_t field);

/// Returns the name if `expr` is a name with no dots, and otherwise null.
const ast::Name* bare_name(const ast::Expr& expr);

}  // namespace weir

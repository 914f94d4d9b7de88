#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "parser/user_error.h"
#include "parser/value/sql_type.h"

/// The syntax tree of expressions, including their `OVER` clauses.
namespace weir::ast {

struct Name {
  std::string text;
  Span span;
};

struct Expr;
struct Over;
struct CallOrder;
struct Query;
using QueryPtr = std::shared_ptr<const Query>;

/// A column, perhaps with its table before it and `ROW` fields after it.
struct Reference {
  std::vector<Name> path;
};

struct Parameter;

struct Literal {
  enum class Kind : uint8_t { null, boolean, number, string, date, timestamp, interval, parameter };
  Kind kind = Kind::null;
  /// The literal's text without quotes. For an interval, it is the amount and the unit.
  std::string text;
  std::shared_ptr<Parameter> parameter{};
};

/// A parameter such as `$1`. All its uses share one object, which is filled in each time the statement runs.
struct Parameter {
  /// The parameter's value as text, or NULL.
  Literal value{};
  /// If the client gives no type, the binder sets the type that the parameter's first use needs.
  std::optional<SqlType> type{};
  /// False while a statement is only being described.
  bool is_given = true;

  static Parameter of(std::string text, std::optional<SqlType> type = {}) {
    return {{Literal::Kind::string, std::move(text)}, std::move(type)};
  }
};

/// A function, an aggregate, or an operator under its own spelling (`+`, `AND`, `IS NULL`).
/// `CASE` takes pairs of condition and result, then the `ELSE` value; `CASE OF` takes its operand first.
struct Call {
  Name name;
  std::vector<Expr> arguments;
  bool distinct = false;
  bool star = false;
  std::shared_ptr<const Expr> filter{};
  std::shared_ptr<const Over> over{};
  std::shared_ptr<const CallOrder> order{};
  /// True for `IGNORE NULLS`, and false for `RESPECT NULLS`.
  std::optional<bool> ignores_nulls{};
};

struct Cast {
  std::shared_ptr<const Expr> operand;
  SqlType type;
  bool is_try = false;
};

/// A query inside an expression. `x IN (query)` is `x = ANY (query)`.
struct Subquery {
  enum class Kind : uint8_t { scalar, exists, any, all };

  Kind kind = Kind::scalar;
  QueryPtr query;
  /// The query's text. Two subqueries with the same text are the same subquery.
  std::string text;
  /// For `ANY` and `ALL`: the comparison, and the value on its left.
  Name comparison{};
  std::shared_ptr<const Expr> tested{};
};

struct Expr {
  std::variant<Literal, Reference, Call, Cast, Subquery> node;
  Span span;
  /// Levels from here to the deepest leaf. The parser bounds it, so recursion over the tree is safe.
  size_t height = 1;
};

struct OrderItem {
  Expr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
};

/// `agg(x ORDER BY …)`, or `agg(…) WITHIN GROUP (ORDER BY …)`.
struct CallOrder {
  std::vector<OrderItem> items;
  bool is_within_group = false;
};

/// The kinds of frame bound, from the earliest to the latest.
enum class BoundKind : uint8_t { unbounded_preceding, preceding, current_row, following, unbounded_following };
enum class FrameUnit : uint8_t { rows, range, groups };

struct FrameBound {
  BoundKind kind = BoundKind::current_row;
  /// How far away a `PRECEDING` or `FOLLOWING` bound is.
  std::optional<Expr> distance{};
};

/// The rows around each row that the aggregates of an `OVER` take.
struct Frame {
  FrameUnit unit = FrameUnit::range;
  FrameBound start;
  FrameBound end;
  Span span;
};

struct Over {
  /// The name of the window in the `WINDOW` clause that this `OVER` extends.
  std::optional<Name> base;
  std::vector<Expr> partition_by;
  std::vector<OrderItem> order_by;
  std::optional<Frame> frame;
  Span span;
};

}  // namespace weir::ast

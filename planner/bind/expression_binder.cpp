#include "planner/bind/expression_binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/ast_walk.h"
#include "parser/value/interval_text.h"
#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/bind/casts.h"
#include "planner/bind/compound_calls.h"
#include "planner/bind/literals.h"
#include "planner/bind/parameters.h"
#include "planner/bind/subquery_binder.h"
#include "planner/bind/type_rules.h"
#include "planner/bind/window_binder.h"
#include "planner/postgres/functions.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

bool is_whole_days(const Expr& amount) {
  const auto* unit = std::get_if<std::string>(&amount.value);
  const auto* micros = amount.type.is(TypeKind::interval) ? std::get_if<int64_t>(&amount.value) : nullptr;
  const Interval length = unit != nullptr ? parse_interval("1 " + *unit).value()
                                          : Interval{micros != nullptr ? *micros : 1, amount.type.is(TypeKind::months)};
  if (amount.function == "*" || (amount.function == "-" && amount.arguments.size() == 1))
    return std::ranges::any_of(amount.arguments,
                               [](const Expr& factor) { return factor.type.is_interval() && is_whole_days(factor); });
  return length.in_months || length.count % micros_per_day == 0;
}

/// A date that is moved or rounded by whole days stays a date. It is then of no zone.
void keep_date(Expr& call) {
  static constexpr std::array moving{"+", "-", "TIMESTAMPADD", "FLOOR", "CEIL", "CEILING"};
  if (!call.type.is(TypeKind::timestamp) || std::ranges::count(moving, call.function) == 0) return;
  const size_t place = call.function == "TIMESTAMPADD" ? 2 : call.arguments[0].type.is_interval() ? 1 : 0;
  Expr& time = call.arguments[place];
  // A cast that was written has a place.
  const bool is_date = time.function == "CAST" && time.arguments[0].type.is(TypeKind::date) && time.span.end == 0;
  if (!is_date || !is_whole_days(call.arguments[place == 0 ? 1 : 0])) return;
  call.zone = time.zone = {};
  call = Expr::call("CAST", {std::move(call)}, {TypeKind::date});
}

size_t count_parts(const Expr& expr) {
  size_t count = 1;
  for (const Expr& argument : expr.arguments) count += count_parts(argument);
  return count;
}

/// `Signature::resolve` gives the types of the present dialect.
SqlType result_in_dialect(const std::string& function, const Overload& overload, uint32_t dialect) {
  if (!overload.result.is(TypeKind::decimal) || (function != "*" && function != "/")) return overload.result;
  return (function == "*" ? decimal_product : decimal_quotient)(overload.parameters[0], overload.parameters[1],
                                                                dialect);
}

UserError misplaced(const ast::Name& name, std::string_view where) {
  return {ErrorCode::invalid, fmt::format("{} is allowed only {}", upper_case(name.text), where), name.span};
}

bool compares(std::string_view function) {
  static constexpr std::array names{"=", "<>", "<", "<=", ">", ">=", "BETWEEN", "IN", "IS DISTINCT FROM"};
  return std::ranges::count(names, function) > 0;
}

bool orders_values(std::string_view function) {
  static constexpr std::array names{"<",   "<=",  ">",     ">=",       "BETWEEN",   "BETWEEN SYMMETRIC",
                                    "MIN", "MAX", "LEAST", "GREATEST", "ARRAY_SORT"};
  return std::ranges::count(names, function) > 0;
}

constexpr std::string_view json_advice = "to take text out of JSON, write ->> in place of ->, or use JSON_VALUE";

bool asks_epoch_of_date(const Signature& signature, const std::vector<Expr>& arguments) {
  if ((signature.name != "EXTRACT" && signature.name != "DATE_PART") || arguments.size() != 2) return false;
  const auto* part = arguments[0].is_constant() ? std::get_if<std::string>(&arguments[0].value) : nullptr;
  return part != nullptr && same_name(*part, "EPOCH") && arguments[1].type.is(TypeKind::date);
}

/// Throws if a name that is no column is a value in another dialect.
void refuse_foreign_value(const ast::Name& name, const Scope& scope) {
  if (same_name(name.text, "ALL"))
    throw unsupported("ALL for every column, as in ORDER BY ALL,", name.span, "list the columns or their positions");
  if (same_name(name.text, "DEFAULT"))
    throw unsupported("DEFAULT as a value", name.span, "write NULL, since columns have no other default");
  if (same_name(name.text, "MULTISET")) throw unsupported("MULTISET", name.span, "use an ARRAY");
  if (scope.has_table(name.text))
    throw UserError(
        ErrorCode::unknown_name,
        fmt::format("no column {}, and a table's whole row as one value is not supported", shown(name.text)), name.span,
        suggestion(name.text, names_of(scope.shape.schema)))
        .with_sql_state("42703");
}

}  // namespace

bool reads_clock(std::string_view function) {
  static constexpr std::array names{
      "NOW", "PROCTIME", "CURRENT_TIMESTAMP", "CURRENT_ROW_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE"};
  return std::ranges::any_of(names, [function](const char* name) { return same_name(function, name); });
}

UserError no_arrival_time(Span span) {
  return {ErrorCode::invalid, "here the time is that of a row's arrival, which only a stream's own rows have", span,
          "select CURRENT_ROW_TIMESTAMP() before any aggregate, join or OVER; NOW() follows the clock only in a "
          "comparison in WHERE, ON or HAVING"};
}

UserError no_row_watermark(Span span) {
  return {ErrorCode::invalid, "CURRENT_WATERMARK takes the event time of a stream's own rows", span,
          "select it before any aggregate, join or OVER"};
}

void check_size(const Expr& expr, Span span) {
  constexpr size_t most = 100'000;
  if (count_parts(expr) > most)
    throw UserError(ErrorCode::limit, fmt::format("when it is spelt out, this expression has over {} parts", most),
                    span);
}

Bound Bound::scalar(Expr expr) {
  Bound bound{expr.type, {}};
  bound.leaves.push_back(std::move(expr));
  return bound;
}

const Signature* find_signature(const std::vector<Signature>& signatures, std::string_view name) {
  const auto found =
      std::ranges::find_if(signatures, [name](const Signature& each) { return same_name(each.name, name); });
  return found == signatures.end() ? nullptr : &*found;
}

Bound field_of(const Bound& row, size_t field) {
  auto first = row.leaves.begin() + 1;
  for (size_t i = 0; i < field; ++i) first += static_cast<ptrdiff_t>(leaf_count(row.type.fields[i].type));
  const SqlType& type = row.type.fields[field].type;
  return {type, {first, first + static_cast<ptrdiff_t>(leaf_count(type))}};
}

const ast::Name* bare_name(const ast::Expr& expr) {
  const auto* reference = std::get_if<ast::Reference>(&expr.node);
  return reference != nullptr && reference->path.size() == 1 ? reference->path.data() : nullptr;
}

bool Scope::has_table(std::string_view name) const {
  return same_name(name, table) ||
         std::ranges::any_of(shape.tables, [name](const std::string& each) { return same_name(name, each); });
}

ExpressionBinder ExpressionBinder::with_hook(Hook hook) const {
  return {builtins_, zone_, scope_, now_, [first = std::move(hook), second = hook_](const ast::Expr& expr) {
            std::optional<Bound> bound = first(expr);
            return bound || !second ? bound : second(expr);
          }};
}

ExpressionBinder ExpressionBinder::for_condition() const {
  return {builtins_, zone_, scope_, {now_.fixed, now_.reads_arrival, true}, hook_};
}

Bound ExpressionBinder::bind(const ast::Expr& expr) const {
  if (hook_) {
    if (auto bound = hook_(expr)) return std::move(*bound);
  }
  Bound bound =
      std::visit(Overloaded{[&](const ast::Literal& literal) {
                              return literal.parameter ? bind_parameter(*literal.parameter, expr.span, *this)
                                                       : Bound::scalar(bind_literal(literal, expr.span, zone_));
                            },
                            [&](const ast::Reference&) { return bind_name(expr); },
                            [&](const ast::Subquery& subquery) {
                              if (scope_.subqueries == nullptr)
                                throw unsupported("a subquery here", expr.span,
                                                  "the expressions of a SELECT, an UPDATE and a DELETE can have one");
                              return scope_.subqueries->bind(subquery, *this, expr.span);
                            },
                            [&](const ast::Call& call) {
                              return aggregates_outer_query(expr) ? scope_.outer->bind(expr) : bind_call(call);
                            },
                            [&](const ast::Cast& cast) {
                              if (!cast.is_try) assume_type(*cast.operand, cast.type);
                              return cast_to(bind(*cast.operand), cast.type, cast.is_try, expr.span);
                            }},
                 expr.node);
  bound.leaves[0].span = expr.span;
  return bound;
}

/// In SQL, an aggregate that reads only the query around its own belongs to that query.
bool ExpressionBinder::aggregates_outer_query(const ast::Expr& expr) const {
  const auto& call = std::get<ast::Call>(expr.node);
  if (scope_.outer == nullptr || call.over || find_signature(builtins_.aggregates, call.name.text) == nullptr)
    return false;
  const auto is_name = [](const ast::Expr& part) { return std::holds_alternative<ast::Reference>(part.node); };
  const auto is_own = [&](const ast::Expr& part) {
    return is_name(part) && has_column(std::get<ast::Reference>(part.node));
  };
  return any_part(expr, is_name) && !any_part(expr, is_own);
}

Bound ExpressionBinder::bind_name(const ast::Expr& expr) const {
  const auto& reference = std::get<ast::Reference>(expr.node);
  const std::vector<ast::Name>& path = reference.path;
  if (has_column(reference)) return bind_reference(reference, expr.span);
  if (scope_.outer != nullptr && scope_.outer->knows(expr)) return scope_.outer->bind(expr);
  if (path.size() > 2 && same_name(path[0].text, "public"))
    return bind({ast::Reference{{path.begin() + 1, path.end()}}, expr.span});
  if (path.size() == 1 && postgres::is_bare_function(path[0].text))
    return postgres::bind_function({path[0], {}}, *this).value();
  return bind_reference(reference, expr.span);
}

Expr ExpressionBinder::bind_scalar(const ast::Expr& expr) const {
  Bound bound = bind(expr);
  if (bound.type.is(TypeKind::row)) {
    throw UserError(ErrorCode::type_mismatch, "a ROW cannot be used here", expr.span,
                    "name one of its fields, after a dot");
  }
  return std::move(bound.leaves[0]);
}

Expr ExpressionBinder::bind_condition(const ast::Expr& expr, std::string_view clause) const {
  assume_type(expr, {TypeKind::boolean});
  Expr condition = bind_scalar(expr);
  if (!condition.type.is(TypeKind::boolean) && !condition.type.is(TypeKind::null)) {
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("{} needs a BOOLEAN, not {}", clause, to_string(condition.type)), expr.span);
  }
  return converted(std::move(condition), {TypeKind::boolean});
}

Bound ExpressionBinder::bind_column(size_t field, Span span) const {
  Bound bound{scope_.shape.schema[field].type, {}};
  const size_t count = leaf_count(bound.type);
  for (size_t i = 0; i < count; ++i) bound.leaves.push_back(scope_.shape.leaf(scope_.shape.offsets[field] + i, span));
  return bound;
}

bool ExpressionBinder::has_column(const ast::Reference& reference) const {
  const std::string& first = reference.path[0].text;
  const std::optional<size_t> column = find_field(scope_.shape.schema, first);
  if (reference.path.size() == 1) return column.has_value();
  return scope_.has_table(first) || (column && scope_.shape.schema[*column].type.is_nested());
}

bool ExpressionBinder::knows(const ast::Expr& reference) const {
  return has_column(std::get<ast::Reference>(reference.node)) || (hook_ && hook_(reference)) ||
         (scope_.outer != nullptr && scope_.outer->knows(reference));
}

std::optional<size_t> ExpressionBinder::find_column(const ast::Name* table, const ast::Name& name) const {
  const Shape& shape = scope_.shape;
  if (shape.tables.empty()) return find_field(shape.schema, name.text);
  std::optional<size_t> found;
  for (size_t i = 0; i < shape.schema.size(); ++i) {
    const bool is_meant =
        table != nullptr ? same_name(shape.tables[i], table->text) : std::ranges::count(shape.merged, i) == 0;
    if (!is_meant || !same_name(shape.schema[i].name, name.text)) continue;
    // Of one table's columns that differ only in letter case, the exact one counts.
    const bool is_twin =
        found && shape.tables[*found] == shape.tables[i] && shape.schema[*found].name != shape.schema[i].name;
    if (is_twin && shape.schema[*found].name == name.text) continue;
    if (found && (!is_twin || shape.schema[i].name != name.text)) {
      throw UserError(ErrorCode::invalid, fmt::format("more than one table has a column {}", shown(name.text)),
                      name.span, "put its table's name and a dot before it")
          .with_sql_state("42702");
    }
    found = i;
  }
  return found;
}

Bound ExpressionBinder::bind_reference(const ast::Reference& reference, Span span) const {
  const Schema& schema = scope_.shape.schema;
  const std::vector<ast::Name>& path = reference.path;
  const bool qualified = path.size() > 1 && scope_.has_table(path[0].text) &&
                         (find_column(path.data(), path[1]) || !find_field(schema, path[0].text));
  const ast::Name& name = path[qualified ? 1 : 0];
  const auto column = find_column(qualified ? path.data() : nullptr, name);
  if (!column) {
    if (path.size() == 1) refuse_foreign_value(name, scope_);
    const std::string& table = qualified && scope_.table.empty() ? path[0].text : scope_.table;
    std::vector<std::string> names;
    for (size_t i = 0; i < schema.size(); ++i) {
      const std::string& owner = scope_.table_of(i);
      if (path.size() > 1 && !qualified && !owner.empty() && (i == 0 || owner != scope_.table_of(i - 1)))
        names.push_back(owner);
      if (!qualified || same_name(owner, table)) names.push_back(schema[i].name);
    }
    const bool is_bound = lower_case(name.text).starts_with("window_") && !nearest_name(name.text, names);
    throw UserError(ErrorCode::unknown_name, "no column " + shown(name.text) + (table.empty() ? "" : " in " + table),
                    name.span,
                    is_bound ? "a window in GROUP BY offers window_start, window_end and window_time to its SELECT and "
                               "HAVING; a view has only those that it selects"
                             : suggestion(name.text, names))
        .with_sql_state("42703");
  }
  Bound bound = bind_column(*column, span);
  for (size_t i = qualified ? 2 : 1; i < path.size(); ++i) bound = part_of(bound, path[i], path[i - 1].text);
  return bound;
}

Bound ExpressionBinder::bind_row(const ast::Call& call) const {
  Bound row{{TypeKind::row}, {Expr::constant(int64_t{1}, {TypeKind::boolean})}};
  for (const ast::Expr& argument : call.arguments) {
    Bound field = bind(argument);
    row.type.fields.push_back({fmt::format("EXPR${}", row.type.fields.size()), field.type});
    std::ranges::move(field.leaves, std::back_inserter(row.leaves));
  }
  return row;
}

Expr ExpressionBinder::bind_clock(const ast::Name& name) const {
  const Shape& rows = scope_.shape;
  const bool has_arrival = now_.reads_arrival != nullptr && (rows.in_arrival_order || rows.arrival);
  // In dialect 1, all of these names mean a row's arrival.
  const bool means_clock =
      builtins_.dialect > 1 && !same_name(name.text, "PROCTIME") && !same_name(name.text, "CURRENT_ROW_TIMESTAMP");
  Expr time = means_clock ? now_as_arrival() : Expr::call("PROCTIME", {}, SqlType::timestamp(3));
  if (now_.fixed && !(has_arrival && same_name(name.text, "PROCTIME"))) {
    time = Expr::constant(micros_of(truncated(*now_.fixed, 3)), time.type);
  } else if (means_clock && now_.is_in_condition) {
    time = Expr::call(std::string(ClockFilter::clock_function), {}, time.type);
  } else if (has_arrival) {
    *now_.reads_arrival = true;
    if (!rows.in_arrival_order) time = rows.leaf(rows.arrival.value() + time.column);
  } else {
    throw no_arrival_time(name.span);
  }
  return same_name(name.text, "CURRENT_DATE") ? converted(std::move(time), {TypeKind::date}) : time;
}

void ExpressionBinder::check_watermark_call(const Expr& call, Span span) const {
  const Expr& time = call.arguments[0].function == "CAST" ? call.arguments[0].arguments[0] : call.arguments[0];
  if (now_.reads_arrival == nullptr || !scope_.shape.can_be_late() || !time.is_column() ||
      time.column >= scope_.shape.traits.size() || scope_.shape.traits[time.column].basis != TimeBasis::event)
    throw no_row_watermark(span);
  *now_.reads_arrival = true;
}

Bound ExpressionBinder::bind_call(const ast::Call& call) const {
  if (call.over)
    throw UserError(ErrorCode::invalid,
                    "OVER is allowed only in SELECT, QUALIFY and ORDER BY, and not inside an aggregate",
                    call.over->span);
  if (call.name.text == "." || call.name.text == "[]") return bind_part(call);
  const Signature* signature = find_signature(builtins_.functions, call.name.text);
  const bool is_row = same_name(call.name.text, "ROW");
  if (signature == nullptr && !is_row) {
    if (std::optional<Bound> spelt_out = postgres::bind_function(call, *this)) return std::move(*spelt_out);
    throw unknown_function(call.name).with_sql_state("42883");
  }
  if (call.distinct || call.star || call.filter || call.order || call.ignores_nulls)
    throw UserError(ErrorCode::invalid, "only an aggregate takes DISTINCT, *, FILTER, ORDER BY or IGNORE NULLS",
                    call.name.span);
  if (is_row) return bind_row(call);
  infer_parameters(call, *signature, *this);
  if (signature->takes_rows) {
    std::vector<Bound> arguments;
    arguments.reserve(call.arguments.size());
    for (const ast::Expr& argument : call.arguments) arguments.push_back(bind(argument));
    return apply_to_rows(call.name, std::move(arguments));
  }
  if (call.arguments.empty() && reads_clock(signature->name)) return Bound::scalar(bind_clock(call.name));
  if (call.arguments.empty() && signature->name == "UNIX_TIMESTAMP") {
    Expr seconds =
        apply({"EXTRACT", call.name.span}, {Expr::constant("EPOCH", {TypeKind::string}), bind_clock(call.name)});
    return Bound::scalar(converted(std::move(seconds), {TypeKind::bigint}));
  }
  if (std::optional<Expr> spelt_out = bind_compound(call, *this)) return Bound::scalar(std::move(*spelt_out));
  Expr bound = apply(call.name, bind_arguments(call, *signature));
  if (bound.function == "CURRENT_WATERMARK") check_watermark_call(bound, call.name.span);
  return Bound::scalar(std::move(bound));
}

Expr ExpressionBinder::apply(const ast::Name& function, std::vector<Expr> arguments) const {
  const Signature& signature = *find_signature(builtins_.functions, function.text);
  // The epoch of a date is that of its midnight in UTC, whatever the zone in force.
  if (builtins_.dialect > 1 && asks_epoch_of_date(signature, arguments))
    arguments[1] = Expr::call("CAST", {arguments[1]}, SqlType::timestamp(3), TimeZone{});
  if (builtins_.dialect > 1 && compares(signature.name)) fit_literals(arguments);
  if (compares(signature.name) && arguments[0].type.is(TypeKind::array) && arguments.back().is_constant() &&
      arguments.back().type.is(TypeKind::string))
    arguments.back() = converted(arguments.back(), arguments[0].type);
  SqlType type = fit_arguments(arguments, signature, function.span);
  if (signature.body) {
    Expr inlined = with_columns(*signature.body, [&](const Expr& parameter) { return arguments[parameter.column]; });
    check_size(inlined, function.span);
    return inlined;
  }
  Expr bound = Expr::call(signature.name, std::move(arguments), std::move(type), zone_);
  if (signature.check) signature.check(bound);
  keep_date(bound);
  return bound;
}

std::vector<Expr> ExpressionBinder::bind_arguments(const ast::Call& call, const Signature& signature) const {
  infer_parameters(call, signature, *this);
  // A ROW's first leaf is NULL exactly where the ROW is.
  const bool tests_null = signature.name == "IS NULL" || (signature.name == "COUNT" && !call.distinct);
  std::vector<Expr> arguments;
  arguments.reserve(call.arguments.size());
  for (const ast::Expr& argument : call.arguments)
    arguments.push_back(tests_null ? std::move(bind(argument).leaves[0]) : bind_scalar(argument));
  return arguments;
}

Overload ExpressionBinder::overload_for(ArgumentTypes types, const Signature& signature, Span place) const {
  if (std::optional<Overload> overload = signature.resolve(types)) return std::move(*overload);
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min<size_t>(types.size(), 8); ++i) names.push_back(to_string(types[i]));
  const bool has_json = std::ranges::count(types, TypeKind::json, &SqlType::kind) > 0;
  throw UserError(ErrorCode::type_mismatch, fmt::format("cannot apply {} to ({})", signature.name, joined(names, ", ")),
                  place, "it takes " + signature.takes + (has_json ? "; " + std::string(json_advice) : ""))
      .with_sql_state("42883");
}

SqlType ExpressionBinder::fit_arguments(std::vector<Expr>& arguments, const Signature& signature, Span place) const {
  std::vector<SqlType> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &Expr::type);
  const Overload overload = overload_for(types, signature, place);
  if (orders_values(signature.name)) std::ranges::for_each(arguments, check_has_order);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const SqlType& parameter = overload.parameters[i];
    const Span span = arguments[i].span;
    if (overload.only_compares && parameter.is(TypeKind::json) && types[i].is(TypeKind::string) &&
        !arguments[i].is_constant())
      throw UserError(ErrorCode::type_mismatch, "cannot compare JSON with a STRING", place, std::string(json_advice));
    arguments[i] = converted(std::move(arguments[i]), parameter);
    if (arguments[i].is_constant()) arguments[i].span = span;
    const bool may_not_fit =
        parameter.is(TypeKind::decimal) && parameter.precision == max_decimal_precision && types[i] != parameter;
    if (overload.only_compares && may_not_fit && !arguments[i].is_constant()) arguments[i].function = "CLAMPING CAST";
  }
  return result_in_dialect(signature.name, overload, builtins_.dialect);
}

Expr ExpressionBinder::converted(Expr expr, const SqlType& type) const {
  if (expr.type == type) return expr;
  if (expr.is_constant() && expr.type.is(TypeKind::string) && type.is_temporal()) {
    // Read now, so that a slip in the text is an error and not a column of NULLs.
    const auto kind = type.is(TypeKind::date) ? ast::Literal::Kind::date : ast::Literal::Kind::timestamp;
    expr = bind_literal({kind, std::get<std::string>(expr.value)}, expr.span, zone_);
  }
  const bool same_values = expr.type.is(TypeKind::interval) ? type.is(TypeKind::interval)
                           : expr.type.is_integer()         ? type.is_integer() && type.kind >= expr.type.kind
                                                            : expr.type.kind == type.kind && type.is_temporal() &&
                                                          type.precision >= expr.type.precision;
  if (expr.is_constant() && (same_values || is_null(expr.value))) return Expr::constant(std::move(expr.value), type);
  if (const Span span = expr.span; type.is_nested())
    return std::move(cast_to(Bound::scalar(std::move(expr)), type, false, span).leaves[0]);
  std::vector<Expr> arguments;
  arguments.push_back(std::move(expr));
  return Expr::call("CAST", std::move(arguments), type, zone_);
}

Bound ExpressionBinder::cast_to(Bound value, const SqlType& type, bool is_try, Span span) const {
  if (value.type == type) return value;
  if (!can_cast(value.type, type))
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("cannot cast {} to {}", to_string(value.type), to_string(type)), span)
        .with_sql_state("42846");
  if (Expr text = Expr::call("CAST", {value.leaves[0]}, type);
      type.is_nested() && !is_try && value.type.is(TypeKind::string))
    find_signature(builtins_.functions, "CAST")->check(text);
  Bound cast = Caster{zone_, is_try}.cast(std::move(value), type);
  if (type.is(TypeKind::row)) check_size(Expr::call("", cast.leaves, {}), span);
  return cast;
}

UserError ExpressionBinder::unknown_function(const ast::Name& name) const {
  if (find_signature(builtins_.aggregates, name.text) != nullptr) {
    return misplaced(name, "in SELECT, HAVING and ORDER BY, and not inside another aggregate");
  }
  if (window_kind_named(name.text)) return misplaced(name, "as an item of GROUP BY, or as a table function in FROM");
  if (window_accessor_named(name.text)) return misplaced(name, "in SELECT and HAVING, with that window in GROUP BY");
  if (std::ranges::count(PositionCall::names, upper_case(name.text)) > 0) return misplaced(name, "with OVER");
  if (same_name(name.text, "GROUPING"))
    return misplaced(name, "in SELECT, HAVING and ORDER BY of a query with GROUP BY");
  if (same_name(name.text, "ROLLUP") || same_name(name.text, "CUBE")) return misplaced(name, "in GROUP BY");
  if (same_name(name.text, "GENERATE_SERIES")) return misplaced(name, "in FROM");
  if (same_name(name.text, "UNNEST")) return misplaced(name, "in FROM, or with one array in the list of a SELECT");
  for (const char* lacking : {"RAND", "RAND_INTEGER", "RANDOM", "UUID"}) {
    if (same_name(name.text, lacking))
      return unsupported(lacking + std::string(", which would give other rows after a restart,"), name.span);
  }
  for (const char* lacking : {"ENCODE", "DECODE", "UNHEX"}) {
    if (same_name(name.text, lacking)) return unsupported(lacking + std::string(", which needs BYTES,"), name.span);
  }
  if (same_name(name.text, "COLUMNS")) return unsupported("COLUMNS(…)", name.span, "list them, or use * EXCLUDE");
  if (same_name(name.text, "MULTISET")) return unsupported("MULTISET", name.span, "use an ARRAY");
  if (same_name(name.text, "ANY") || same_name(name.text, "SOME") || same_name(name.text, "ALL"))
    return unsupported("ANY or ALL after anything but a comparison", name.span, "use EXISTS over UNNEST of the array");
  for (const char* function : {"PREV", "MATCH_ROWTIME", "MATCH_PROCTIME"}) {
    if (same_name(name.text, function)) return misplaced(name, "in MATCH_RECOGNIZE");
  }
  std::vector<std::string> names = window_function_names();
  for (const auto* list : {&builtins_.functions, &builtins_.aggregates}) {
    for (const Signature& signature : *list) {
      const bool is_operator = signature.about.empty() && !signature.body && !signature.user;
      if (!is_operator) names.push_back(signature.name);
    }
  }
  return {ErrorCode::unknown_name, "no function " + shown(name.text), name.span, suggestion(name.text, names)};
}

}  // namespace weir

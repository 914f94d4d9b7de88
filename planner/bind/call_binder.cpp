// The part of ExpressionBinder that binds calls of functions and operators.

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "planner/bind/compound_calls.h"
#include "planner/bind/expression_binder.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/literals.h"
#include "planner/bind/parameters.h"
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

}  // namespace

bool reads_clock(std::string_view function) {
  static constexpr std::array names{
      "NOW", "PROCTIME", "CURRENT_TIMESTAMP", "CURRENT_ROW_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE"};
  return std::ranges::any_of(names, [function](const char* name) { return same_name(function, name); });
}

bool means_clock(std::string_view function, uint32_t dialect) {
  return dialect > 1 && reads_clock(function) && !same_name(function, "PROCTIME") &&
         !same_name(function, "CURRENT_ROW_TIMESTAMP");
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
  if (!now_.fixed && now_.reads_arrival == nullptr)
    throw UserError(ErrorCode::invalid,
                    "the expression of a computed column, a function or an aggregate cannot use the current time",
                    name.span,
                    "give a function NOW() as an argument, or use NOW() inside its subquery; in a stream, declare a "
                    "column AS PROCTIME() and compute with that column in your queries");
  const Shape& rows = scope_.shape;
  const bool has_arrival = now_.reads_arrival != nullptr && (rows.in_arrival_order || rows.arrival);
  const bool is_clock = means_clock(name.text, builtins_.dialect);
  Expr time = is_clock ? now_as_arrival() : Expr::call("PROCTIME", {}, SqlType::timestamp(3));
  if (now_.fixed && !(has_arrival && same_name(name.text, "PROCTIME"))) {
    time = Expr::constant(micros_of(truncated(*now_.fixed, 3)), time.type);
  } else if (is_clock && now_.is_in_condition) {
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
    Expr inlined = with_columns(body_for_call(signature, function, scope_),
                                [&](const Expr& parameter) { return arguments[parameter.column]; });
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

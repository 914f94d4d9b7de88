#include "planner/bind/aggregate_binder.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/bind/type_rules.h"
#include "planner/bind/window_binder.h"

namespace weir {
namespace {

bool converts_to(const SqlType& from, const SqlType& to) { return common_type(std::array{from, to}).has_value(); }

void add_fields(const std::vector<ast::ColumnDefinition>& fields, Shape& shape) {
  for (const auto& [name, definition, not_null] : fields) {
    const auto& type = std::get<SqlType>(definition);
    if (type.is(TypeKind::row)) throw unsupported("a ROW in an aggregate's parameters or state", name.span);
    if (find_field(shape.schema, name.text))
      throw UserError(ErrorCode::already_exists, fmt::format("the name {} is declared twice", shown(name.text)),
                      name.span);
    shape.add({name.text, type});
  }
}

std::vector<Expr> bind_state(const ast::ValuesRow& step, const Schema& state, const ExpressionBinder& binder) {
  if (step.values.size() != state.size()) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("this has {} for a STATE of {}", counted(step.values.size(), "value"),
                                counted(state.size(), "field")),
                    step.span);
  }
  std::vector<Expr> values;
  for (size_t i = 0; i < state.size(); ++i) {
    Expr value = binder.bind_scalar(step.values[i]);
    if (!converts_to(value.type, state[i].type)) {
      throw UserError(ErrorCode::type_mismatch,
                      fmt::format("the field {} is {}, but this is {}", shown(state[i].name), to_string(state[i].type),
                                  to_string(value.type)),
                      step.values[i].span);
    }
    values.push_back(binder.converted(std::move(value), state[i].type));
  }
  return values;
}

}  // namespace

std::vector<SortKey> ascending(const std::vector<size_t>& leaves) {
  std::vector<SortKey> order;
  order.reserve(leaves.size());
  for (const size_t leaf : leaves) order.push_back({leaf, false, true});
  return order;
}

AggregateCall bind_aggregate_call(const ast::Call& call, const Signature& signature, const ExpressionBinder& binder,
                                  std::vector<SortKey> order) {
  if (call.star ? signature.name != "COUNT" : call.arguments.empty())
    throw UserError(ErrorCode::invalid, fmt::format("{} takes {}", signature.name, signature.takes), call.name.span);
  if (signature.order == Signature::Order::wholly && binder.scope().shape.retracts) {
    throw UserError(ErrorCode::unsupported,
                    signature.name + " goes by the order of its rows, so it cannot read rows that can change",
                    call.name.span, "give the query below it EMIT FINAL, or use MIN_BY or MAX_BY");
  }
  auto [arguments, type] = binder.bind_arguments(call, signature);
  if (Expr checked = Expr::call(signature.name, arguments, type); signature.check) signature.check(checked);
  AggregateCall bound{signature.name, std::move(arguments), std::nullopt, call.distinct, type, {}, signature.user};
  if (call.filter) bound.filter = binder.bind_condition(*call.filter, "FILTER");
  if (signature.order != Signature::Order::not_at_all) bound.order = std::move(order);
  return bound;
}

std::string to_string(const AggregateCall& call, const Schema& leaves) {
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size());
  for (const Expr& argument : call.arguments) arguments.push_back(to_string(argument, leaves));
  return fmt::format("{}({}{}){}", call.function, call.distinct ? "DISTINCT " : "",
                     arguments.empty() ? "*" : joined(arguments, ", "),
                     call.filter ? fmt::format(" FILTER (WHERE {})", to_string(*call.filter, leaves)) : "");
}

Signature bind_user_aggregate(const ast::CreateAggregate& create, const Builtins& builtins, const TimeZone& zone) {
  const auto& [name, span] = create.name;
  const auto is_taken_in = [&name = name](const std::vector<Signature>& signatures) {
    const Signature* built_in = find_signature(signatures, name);
    return built_in != nullptr && !built_in->yields_its_name;
  };
  if (is_taken_in(builtins.functions) || is_taken_in(builtins.aggregates) || window_kind_named(name))
    throw UserError(ErrorCode::already_exists, fmt::format("{} is the name of a function", shown(name)), span);
  const Shape nothing;
  Shape state;
  add_fields(create.state, state);
  Shape adding = state;
  add_fields(create.parameters, adding);
  Shape merging;
  for (const char* table : {"a", "b"}) {
    for (const Field& field : state.schema) merging.add(field);
    merging.tables.resize(merging.schema.size(), table);
  }
  const ExpressionBinder binder(builtins, zone, {state, ""});
  const auto user = std::make_shared<const UserAggregate>(
      UserAggregate{{adding.schema.begin() + std::ssize(state.schema), adding.schema.end()},
                    state.schema,
                    bind_state(create.init, state.schema, binder.over(nothing)),
                    bind_state(create.add, state.schema, binder.over(adding)),
                    bind_state(create.merge, state.schema, binder.over(merging)),
                    binder.bind_scalar(create.result)});

  Overload overload{{}, user->result.type};
  std::vector<std::string> parameters;
  for (const Field& parameter : user->parameters) {
    overload.parameters.push_back(parameter.type);
    parameters.push_back(parameter.name + ' ' + to_string(parameter.type));
  }
  const auto resolve = [overload](ArgumentTypes types) {
    return std::ranges::equal(types, overload.parameters, converts_to) ? std::optional{overload} : std::nullopt;
  };
  const std::string takes = '(' + joined(parameters, ", ") + ')';
  return {.name = name,
          .takes = takes,
          .resolve = resolve,
          .about = name + takes + ": made by CREATE AGGREGATE",
          .user = user};
}

}  // namespace weir

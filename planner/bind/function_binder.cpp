#include "planner/bind/function_binder.h"

#include "planner/bind/type_rules.h"
#include "planner/bind/window_binder.h"

namespace weir {
namespace {

bool converts_to(const SqlType& from, const SqlType& to) { return common_type(std::array{from, to}).has_value(); }

void add_fields(const std::vector<ast::ColumnDefinition>& fields, Shape& shape) {
  for (const auto& [name, definition, not_null, loses_digits, metadata] : fields) {
    const auto& type = std::get<SqlType>(definition);
    if (type.is(TypeKind::row)) throw unsupported("a ROW as a parameter, or in an aggregate's state,", name.span);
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

void check_name_is_free(const ast::Name& name, const Builtins& builtins) {
  const auto is_taken_in = [&name](const std::vector<Signature>& signatures) {
    const Signature* built_in = find_signature(signatures, name.text);
    return built_in != nullptr && !built_in->yields_its_name;
  };
  if (is_taken_in(builtins.functions) || is_taken_in(builtins.aggregates) || window_kind_named(name.text))
    throw UserError(ErrorCode::already_exists, fmt::format("{} is the name of a function", shown(name.text)),
                    name.span);
}

Signature signature_of(const std::string& name, const Schema& parameters, const SqlType& result,
                       const std::string& maker) {
  Overload overload{{}, result};
  std::vector<std::string> texts;
  for (const Field& parameter : parameters) {
    overload.parameters.push_back(parameter.type);
    texts.push_back(parameter.name + ' ' + to_string(parameter.type));
  }
  const auto resolve = [overload](ArgumentTypes types) {
    return std::ranges::equal(types, overload.parameters, converts_to) ? std::optional{overload} : std::nullopt;
  };
  const std::string takes = '(' + joined(texts, ", ") + ')';
  return {name, takes, resolve, name + takes + ": made by " + maker};
}

}  // namespace

Signature bind_user_aggregate(const ast::CreateAggregate& create, const Catalog& catalog, const TimeZone& zone) {
  const Builtins& builtins = catalog.builtins();
  check_name_is_free(create.name, builtins);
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
  const ExpressionBinder binder = with_built_ins_only(catalog, zone, {state, ""});
  const auto user = std::make_shared<const UserAggregate>(
      UserAggregate{{adding.schema.begin() + std::ssize(state.schema), adding.schema.end()},
                    state.schema,
                    bind_state(create.init, state.schema, binder.over(nothing)),
                    bind_state(create.add, state.schema, binder.over(adding)),
                    bind_state(create.merge, state.schema, binder.over(merging)),
                    binder.bind_scalar(create.result)});

  Signature signature = signature_of(create.name.text, user->parameters, user->result.type, "CREATE AGGREGATE");
  signature.user = user;
  return signature;
}

FunctionDefinition bind_user_function(const ast::CreateFunction& create, const Catalog& catalog, const TimeZone& zone,
                                      std::vector<CatalogEntryPtr>& reads) {
  check_name_is_free(create.name, catalog.builtins());
  if (same_name(create.name.text, "ROW") || create.result.is(TypeKind::row))
    throw unsupported("a function that is called ROW, or returns one,", create.name.span);
  Shape parameters;
  add_fields(create.parameters, parameters);
  const auto note_use = [&](const ast::Expr& expr) -> std::optional<Bound> {
    if (std::holds_alternative<ast::Subquery>(expr.node))
      throw unsupported("a subquery in the body of a function", expr.span,
                        "write it in the query, or pass its value to the function as an argument");
    if (CatalogEntryPtr called = function_called_by(expr, catalog); called && std::ranges::count(reads, called) == 0)
      reads.push_back(std::move(called));
    return std::nullopt;
  };
  const std::shared_ptr<const Builtins> builtins = catalog.with_own_functions();
  const ExpressionBinder binder(*builtins, zone, {parameters, create.name.text}, {}, note_use);
  Expr body = binder.bind_scalar(create.body);
  if (!converts_to(body.type, create.result))
    throw UserError(
        ErrorCode::type_mismatch,
        fmt::format("the function returns {}, but this is {}", to_string(create.result), to_string(body.type)),
        create.body.span, "use CAST");
  body = binder.converted(std::move(body), create.result);
  // Its places are in this script, and would mislead the errors of others.
  const std::function<void(Expr&)> forget_places = [&forget_places](Expr& expr) {
    expr.span = {};
    std::ranges::for_each(expr.arguments, forget_places);
  };
  forget_places(body);
  Signature signature = signature_of(create.name.text, parameters.schema, create.result, "CREATE FUNCTION");
  signature.body = std::make_shared<const Expr>(std::move(body));
  return {std::move(signature)};
}

CatalogEntryPtr function_called_by(const ast::Expr& expr, const Catalog& catalog) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  const CatalogEntryPtr entry = call != nullptr ? catalog.find(call->name.text) : nullptr;
  return entry && entry->function() != nullptr ? entry : nullptr;
}

ExpressionBinder with_built_ins_only(const Catalog& catalog, const TimeZone& zone, Scope scope) {
  const auto refuse_own = [&catalog](const ast::Expr& expr) -> std::optional<Bound> {
    if (!function_called_by(expr, catalog)) return std::nullopt;
    throw unsupported("calling a function of your own in a stream's definition or in an aggregate's", expr.span,
                      "call it in a query or a view");
  };
  return {catalog.builtins(), zone, std::move(scope), {}, refuse_own};
}

}  // namespace weir

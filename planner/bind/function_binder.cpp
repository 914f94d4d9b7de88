#include "planner/bind/function_binder.h"

#include "parser/ast_walk.h"
#include "parser/parser.h"
#include "planner/bind/select_binder.h"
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

/// The signature of a function with a subquery has only a stand-in for its body.
bool has_subquery(const Signature& function) {
  return function.body && function.body->function == SubqueryJoins::stand_in_function;
}

/// The places of a body are in its own script, and would mislead the errors of others.
void forget_places(Expr& expr) {
  expr.span = {};
  std::ranges::for_each(expr.arguments, forget_places);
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

Expr QueryBinder::bind_body(const ast::CreateFunction& create, SubqueryBinder& subqueries) const {
  Shape parameters;
  add_fields(create.parameters, parameters);
  const ExpressionBinder binder(*builtins_, zone_, {parameters, create.name.text, nullptr, &subqueries}, {},
                                noting_calls());
  Expr body = binder.bind_scalar(create.body);
  if (!converts_to(body.type, create.result))
    throw UserError(
        ErrorCode::type_mismatch,
        fmt::format("the function returns {}, but this is {}", to_string(create.result), to_string(body.type)),
        create.body.span, "use CAST");
  body = binder.converted(std::move(body), create.result);
  forget_places(body);
  return body;
}

Expr QueryBinder::bind_new_function(const ast::CreateFunction& create) const {
  SubqueryBinder subqueries = subqueries_under({});
  Expr body = bind_body(create, subqueries);
  for (const SubqueryAnswer& answer : subqueries.joins().answers()) {
    any_node(answer.rows, [this](const LogicalNode& node) {
      note_own_aggregates(node.operation, catalog_, context_.reads);
      return false;
    });
  }
  return body;
}

/// A function sees only what it was made with, and none of its caller's columns or `WITH` entries.
Expr QueryBinder::expand_function(const ast::Name& name, const SubqueryBinder& caller, Timing timing) const try {
  if (depth_ >= limits().sql_nesting) throw nested_too_deeply(name.span, limits().sql_nesting);
  const CatalogEntryPtr function = noted(catalog_.get(name));
  const Catalog reads = catalog_.of(function->reads).in_dialect(function->origin.dialect);
  QueryBinder binder(context_, reads, function->origin.settings().zone);
  binder.depth_ = depth_ + 1;
  const ast::Statement statement = parse_script(function->origin.sql).at(0);
  SubqueryBinder subqueries = binder.subqueries_under(timing);
  subqueries.serve(caller, {function->name, name.span});
  return binder.bind_body(std::get<ast::CreateFunction>(statement.node), subqueries);
} catch (const UserError& error) {
  // Its span is into another script.
  if (error.code() == ErrorCode::limit) throw UserError(error.code(), error.what(), name.span);
  throw UserError(error.code(), fmt::format("in the function {}: {}", shown(name.text), error.what()), name.span);
}

FunctionDefinition bind_user_function(const ast::CreateFunction& create, const Catalog& catalog,
                                      const Settings& settings, std::vector<CatalogEntryPtr>& reads) {
  check_name_is_free(create.name, catalog.builtins());
  if (same_name(create.name.text, "ROW") || create.result.is(TypeKind::row))
    throw unsupported("a function that is called ROW, or returns one,", create.name.span);
  QueryContext context{catalog, QueryMode::one_off, settings};
  Expr body = QueryBinder(context, catalog, settings.zone).bind_new_function(create);
  reads = std::move(context.reads);
  if (context.has_subqueries) body = Expr::call(std::string(SubqueryJoins::stand_in_function), {}, create.result);
  Shape parameters;
  add_fields(create.parameters, parameters);
  Signature signature = signature_of(create.name.text, parameters.schema, create.result, "CREATE FUNCTION");
  signature.body = std::make_shared<const Expr>(std::move(body));
  return {std::move(signature)};
}

Expr body_for_call(const Signature& function, const ast::Name& call, const Scope& scope) {
  if (!has_subquery(function)) return *function.body;
  if (scope.subqueries == nullptr)
    throw unsupported(fmt::format("a subquery here, which the function {} has,", shown(function.name)), call.span,
                      "the expressions of a SELECT, an UPDATE and a DELETE can have one");
  return scope.subqueries->body_of(call);
}

ast::QueryPtr values_as_selects(std::span<const ast::ValuesRow> rows, const Catalog& catalog) {
  const std::function<bool(const ast::Expr&)> brings_subquery = [&catalog](const ast::Expr& expr) {
    const CatalogEntryPtr entry = function_called_by(expr, catalog);
    return entry && has_subquery(entry->function()->signature);
  };
  const auto needs_select = [&](const ast::ValuesRow& row) {
    return std::ranges::any_of(row.values, [&](const ast::Expr& value) { return any_part(value, brings_subquery); });
  };
  if (std::ranges::none_of(rows, needs_select)) return nullptr;
  const auto query = std::make_shared<ast::Query>();
  query->span = {rows.front().span.begin, rows.back().span.end};
  query->items.push_back({std::nullopt, std::nullopt, true, query->span});
  for (const ast::ValuesRow& row : rows) {
    const auto branch = std::make_shared<ast::Query>();
    branch->span = row.span;
    for (const ast::Expr& value : row.values) branch->items.push_back({value, std::nullopt, false, row.span});
    query->branches.push_back(branch);
  }
  return query;
}

void note_own_aggregates(const Operation& operation, const Catalog& catalog, std::vector<CatalogEntryPtr>& reads) {
  const auto note = [&](const AggregateCall& call) {
    const CatalogEntryPtr entry = call.user ? catalog.find(call.function) : nullptr;
    if (entry && std::ranges::count(reads, entry) == 0) reads.push_back(entry);
  };
  std::ranges::for_each(calls_of(operation), note);
  if (const auto* match = std::get_if<Match>(&operation)) {
    for (const MatchTerms* terms : {&match->tested, &match->measured})
      std::ranges::for_each(terms->calls, note, &MatchCall::call);
  }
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

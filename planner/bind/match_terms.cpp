#include "planner/bind/match_terms.h"

#include <fmt/format.h>

#include "parser/ast_walk.h"
#include "parser/user_error.h"
#include "planner/bind/aggregate_binder.h"
#include "planner/bind/literals.h"
#include "planner/bind/pattern_compiler.h"
#include "planner/plan/call_text.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

std::optional<size_t> variable_in(const ast::Expr& expr, const Match& match) {
  const auto* reference = std::get_if<ast::Reference>(&expr.node);
  return reference != nullptr && reference->path.size() > 1 ? find_variable(match, reference->path[0].text)
                                                            : std::nullopt;
}

void note_variable(const ast::Expr& expr, const Match& match, std::optional<size_t>& variable) {
  any_part(expr, [&](const ast::Expr& part) {
    const std::optional<size_t> named = variable_in(part, match);
    if (named && variable && named != variable)
      throw UserError(ErrorCode::invalid, "an aggregate, FIRST, LAST or PREV can read the rows of only one variable",
                      part.span);
    if (named) variable = named;
    return false;
  });
}

bool is_called(const ast::Call& call, std::string_view name) { return same_name(call.name.text, name); }

/// `rows` must outlive the result.
ExpressionBinder ignoring_variables(const ExpressionBinder& rows, const Match& match, const PreviousLeaves& previous) {
  return rows.with_hook([&](const ast::Expr& expr) -> std::optional<Bound> {
    if (variable_in(expr, match)) {
      const std::vector<ast::Name>& path = std::get<ast::Reference>(expr.node).path;
      return rows.bind({ast::Reference{{path.begin() + 1, path.end()}}, expr.span});
    }
    const auto* call = std::get_if<ast::Call>(&expr.node);
    if (call == nullptr) return std::nullopt;
    if (previous.contains(call)) return Bound::scalar(rows.scope().shape.leaf(previous.at(call), expr.span));
    if (is_called(*call, "FIRST") || is_called(*call, "LAST") || is_called(*call, "PREV"))
      throw UserError(
          ErrorCode::invalid,
          fmt::format("{} cannot stand inside an aggregate, FIRST, LAST or PREV", upper_case(call->name.text)),
          call->name.span);
    return std::nullopt;
  });
}

}  // namespace

Bound bind_over_row(const ast::Expr& expr, const Match& match, const ExpressionBinder& rows,
                    const PreviousLeaves& previous, std::optional<size_t>& variable) {
  note_variable(expr, match, variable);
  return ignoring_variables(rows, match, previous).bind(expr);
}

int64_t offset_of(const ast::Call& call, int64_t fallback) {
  constexpr int64_t most = 1000;
  const std::optional<int64_t> offset = call.arguments.size() == 2 ? integer_literal(call.arguments[1]) : fallback;
  if (call.arguments.empty() || call.arguments.size() > 2 || call.star || call.distinct || call.filter || call.order ||
      call.over || !offset || *offset < 0 || *offset > most)
    throw UserError(
        ErrorCode::invalid,
        fmt::format("{} takes a value, and optionally a number of rows from 0 to {}", upper_case(call.name.text), most),
        call.name.span);
  return *offset;
}

MatchTermsBinder::MatchTermsBinder(const Match& match, MatchTerms& terms, const ExpressionBinder& rows,
                                   const PreviousLeaves& previous)
    : match_(match), terms_(terms), rows_(rows), previous_(previous) {
  terms.leaves = rows.scope().shape.leaves;
  terms.leaves.push_back({"MATCH_ROWTIME()", terms.leaves[match.order[0].leaf].type});
  terms.picks.emplace_back();
}

ExpressionBinder MatchTermsBinder::binder(std::optional<size_t> defined) {
  defined_ = defined;
  return rows_.with_hook([this](const ast::Expr& expr) { return bind_term(expr); });
}

Expr MatchTermsBinder::at(RowPick pick, Expr expr) {
  if (pick.variable == defined_ && !pick.is_first && pick.offset == 0) pick.variable.reset();
  for (const RowPick& known : terms_.picks) {
    pick.leaf = known.leaf;
    if (pick == known) return shifted(std::move(expr), pick.leaf);
  }
  pick.leaf = terms_.leaves.size();
  terms_.picks.push_back(pick);
  const std::string owner = pick.variable ? match_.variables[*pick.variable].name + '.' : "";
  for (const auto& [name, type] : rows_.scope().shape.leaves)
    terms_.leaves.push_back({fmt::format("{}({}{}{})", pick.is_first ? "FIRST" : "LAST", owner, name,
                                         pick.offset > 0 ? fmt::format(", {}", pick.offset) : ""),
                             type});
  return shifted(std::move(expr), pick.leaf);
}

Bound MatchTermsBinder::bind_at(RowPick pick, const ast::Expr& expr) {
  Bound bound = bind_over_row(expr, match_, rows_, previous_, pick.variable);
  for (Expr& leaf : bound.leaves) leaf = at(pick, std::move(leaf));
  return bound;
}

std::optional<Bound> MatchTermsBinder::bind_term(const ast::Expr& expr) {
  if (variable_in(expr, match_)) return bind_at({}, expr);
  const auto* call = std::get_if<ast::Call>(&expr.node);
  if (call == nullptr || call->over) return std::nullopt;
  if (is_called(*call, "PREV")) return bind_at({}, expr);
  if (is_called(*call, "FIRST") || is_called(*call, "LAST")) {
    const int64_t offset = offset_of(*call, 0);
    return bind_at({std::nullopt, is_called(*call, "FIRST"), offset}, call->arguments[0]);
  }
  if (is_called(*call, "MATCH_ROWTIME") || is_called(*call, "MATCH_PROCTIME")) {
    if (defined_)
      throw UserError(ErrorCode::invalid, upper_case(call->name.text) + " is allowed only in MEASURES",
                      call->name.span);
    return Bound::scalar(time());
  }
  for (const char* lacking : {"NEXT", "CLASSIFIER", "MATCH_NUMBER"}) {
    if (is_called(*call, lacking)) throw unsupported(lacking, call->name.span);
  }
  const Signature* signature = find_signature(rows_.builtins().aggregates, call->name.text);
  return signature != nullptr ? std::optional{bind_aggregate(*call, *signature)} : std::nullopt;
}

Bound MatchTermsBinder::bind_aggregate(const ast::Call& call, const Signature& signature) {
  MatchCall bound{std::nullopt, {}, terms_.leaves.size()};
  const ExpressionBinder row = ignoring_variables(rows_, match_, previous_);
  const RowOrder order{rankings_in(rows_.scope().shape, match_.order)};
  if (call.star && !call.arguments.empty()) {
    const ast::Name* name = bare_name(call.arguments[0]);
    bound.variable = name != nullptr ? find_variable(match_, name->text) : std::nullopt;
    if (!bound.variable)
      throw UserError(ErrorCode::unknown_name, "the pattern has no such variable", call.arguments[0].span);
    ast::Call of_all = call;
    of_all.arguments.clear();
    bound.call = bind_aggregate_call(of_all, signature, row, order);
  } else {
    for (const ast::Expr& argument : call.arguments) note_variable(argument, match_, bound.variable);
    if (call.filter) note_variable(*call.filter, match_, bound.variable);
    bound.call = bind_aggregate_call(call, signature, row, order);
  }
  const auto same = std::ranges::find_if(terms_.calls, [&bound](const MatchCall& other) {
    return other.variable == bound.variable && other.call == bound.call;
  });
  if (same != terms_.calls.end()) return Bound::scalar(Expr::column_at(same->leaf, bound.call.type));
  const std::string owner = bound.variable ? " of " + match_.variables[*bound.variable].name : "";
  terms_.leaves.push_back({to_string(bound.call, rows_.scope().shape.leaves) + owner, bound.call.type});
  terms_.calls.push_back(bound);
  return Bound::scalar(Expr::column_at(bound.leaf, bound.call.type));
}

}  // namespace weir

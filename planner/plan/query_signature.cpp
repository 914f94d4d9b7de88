#include "planner/plan/query_signature.h"

#include <fmt/core.h>

#include <map>

#include "parser/value/text.h"
#include "planner/plan/explain.h"
#include "planner/plan/signatures.h"
#include "planner/plan/step_expressions.h"

namespace weir {
namespace {

/// Several leaves can have one name, as after a join.
void make_names_unique(Schema& leaves) {
  std::map<std::string, size_t> uses;
  for (Field& leaf : leaves) {
    const size_t earlier = uses[leaf.name]++;
    leaf.name = fmt::format("{}#{}", quoted_with('`', leaf.name), earlier);
  }
}

/// Spells what the text of `EXPLAIN` and the signature of a step's state both leave out.
class StepDetails {
 public:
  StepDetails(const PhysicalPlan& plan, Step& step) : step_(step), input_(plan.leaves_of(step.sources[0])) {
    for_each_expr(step.operation, [this](Expr& expr) { add_form(expr); });
    for (const AggregateCall& call : calls_of(step.operation)) add_body(call);
    std::visit([this](const auto& operation) { this->add_step(operation); }, step.operation);
  }

  const std::string& text() const { return text_; }

 private:
  /// Adds all but the names of the expression's columns.
  void add_form(const Expr& expr) {
    text_ += fmt::format("({} {} {} {} {}", expr.function, to_string(expr.type), expr.type.precision, expr.zone.name(),
                         expr.is_constant() ? to_string(expr, {}) : "");
    for (const Expr& argument : expr.arguments) add_form(argument);
    text_ += ')';
  }

  void add_body(const AggregateCall& call) {
    if (!call.user) return;
    const auto add = [this](const Expr& expr) {
      add_form(expr);
      for_each_column(expr, [this](size_t column) { text_ += fmt::format(" {}", column); });
    };
    for (const auto* part : {&call.user->init, &call.user->add, &call.user->merge}) std::ranges::for_each(*part, add);
    add(call.user->result);
  }

  void add_names_from(size_t first) {
    for (const Field& leaf : std::span(step_.leaves).subspan(first)) text_ += leaf.name;
  }

  template <class Kind>
  void add_step(const Kind& step) {
    if constexpr (requires { step.lateness; }) text_ += fmt::format(" late {}", step.lateness.count());
    if constexpr (requires { step.zone; }) text_ += step.zone.name();
    if constexpr (requires { step.peer_keys; }) text_ += fmt::format(" peers {}", step.peer_keys);
    if constexpr (requires { step.lags; }) {
      for (const Lag& lag : step.lags) text_ += to_string(lag.fallback, input_);
    }
    if constexpr (requires { step.columns; }) {
      for (size_t leaf = 0; leaf < step.columns.size(); ++leaf)
        text_ += step.columns[leaf] ? step_.leaves[leaf].name : "";
    }
    if constexpr (std::is_same_v<Kind, Unnest>) add_names_from(input_.size());
    if constexpr (std::is_same_v<Kind, Values> || std::is_same_v<Kind, Aggregate>) add_names_from(0);
    if constexpr (std::is_same_v<Kind, Match>) add_terms(step);
  }

  void add_terms(const Match& match) {
    const auto add = [this](const std::optional<Expr>& expr) { add_form(expr.value_or(Expr{})); };
    std::ranges::for_each(match.columns, add);
    std::ranges::for_each(match.variables, add, &PatternVariable::row_test);
    std::ranges::for_each(match.variables, add, &PatternVariable::match_test);
    for (const MatchTerms* terms : {&match.tested, &match.measured}) {
      for (const RowPick& pick : terms->picks)
        text_ += fmt::format(" {} {} {}", pick.variable.value_or(SIZE_MAX), pick.is_first, pick.offset);
      for (MatchCall each : terms->calls) {
        text_ += fmt::format(" {}", each.variable.value_or(SIZE_MAX));
        for_each_expr(each.call, [this](Expr& expr) { add_form(expr); });
        add_body(each.call);
      }
    }
  }

  const Step& step_;
  const Schema& input_;
  std::string text_;
};

}  // namespace

std::string query_signature(PhysicalPlan plan) {
  for (PlanInput& input : plan.inputs) make_names_unique(input.leaves);
  for (Step& step : plan.steps) make_names_unique(step.leaves);
  std::vector<std::string> lines = explain(describe_operators(plan, 1));
  for (Step& step : plan.steps) {
    lines.push_back(state_signature(plan, step));
    lines.push_back(StepDetails(plan, step).text());
  }
  return joined(lines, "\n");
}

}  // namespace weir

#include "planner/bind/match_binder.h"

#include <fmt/format.h>

#include "parser/ast_walk.h"
#include "parser/user_error.h"
#include "planner/bind/emission.h"
#include "planner/bind/literals.h"
#include "planner/bind/match_terms.h"
#include "planner/bind/pattern_compiler.h"
#include "planner/bind/top_n_binder.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

class MatchBinder {
 public:
  MatchBinder(LogicalNode input, const ast::Match& clause, const ExpressionBinder& binder)
      : input_(std::move(input)), clause_(clause), shape_(input_.shape), rows_(binder.over_stored(shape_)) {}

  LogicalNode bind(Timing timing, QueryMode mode) {
    if (shape_.retracts)
      throw unsupported("MATCH_RECOGNIZE over rows that can change", clause_.span,
                        "match a stream's rows, or give the query below it EMIT FINAL");
    compile_pattern(clause_.pattern, match_);
    bind_keys();
    bind_time(timing, mode);
    bind_ending();
    add_previous_values();
    bind_definitions();
    Shape shape = bind_measures(mode);
    return stacked(std::move(input_), std::move(match_), std::move(shape));
  }

 private:
  size_t variable_named(const ast::Name& name) const {
    if (const std::optional<size_t> variable = find_variable(match_, name.text)) return *variable;
    std::vector<std::string> names(match_.variables.size());
    std::ranges::transform(match_.variables, names.begin(), &PatternVariable::name);
    throw UserError(ErrorCode::unknown_name, "the pattern has no variable " + shown(name.text), name.span,
                    suggestion(name.text, names));
  }

  size_t column_leaf(const ast::Expr& expr, std::string_view clause) const {
    const Expr bound = rows_.bind_scalar(expr);
    if (bound.is_column()) return bound.column;
    throw UserError(ErrorCode::invalid, fmt::format("the {} of MATCH_RECOGNIZE takes columns, not expressions", clause),
                    expr.span, "name it in a subquery");
  }

  void bind_keys() {
    for (const ast::Expr& key : clause_.partition_by)
      match_.input.keys.push_back(shape_.leaf(column_leaf(key, "PARTITION BY"), key.span));
    for (const auto& [key, descending, nulls_first] : clause_.order_by)
      match_.order.push_back({column_leaf(key, "ORDER BY"), descending, nulls_first.value_or(!descending)});
    break_ties(match_.order, shape_);
  }

  void bind_time(Timing timing, QueryMode mode) {
    const size_t time = match_.order[0].leaf;
    const Span span = clause_.order_by[0].expr.span;
    if (!shape_.leaves[time].type.is(TypeKind::timestamp) || match_.order[0].descending)
      throw UserError(ErrorCode::invalid,
                      "the ORDER BY of MATCH_RECOGNIZE must start with a TIMESTAMP, in ascending order", span);
    match_.input.expiry = {time, Duration{1}, Duration{1}};
    match_.basis = shape_.traits[time].basis;
    if (match_.basis == TimeBasis::event && shape_.can_be_late()) match_.lateness = lateness_of(timing);
    if (match_.basis != TimeBasis::none) return;
    match_.lateness = forever;
    if (mode == QueryMode::continuous && !comes_to_an_end(input_))
      throw UserError(
          ErrorCode::invalid,
          fmt::format("{} has no watermark, so no match would ever be certain", shown(shape_.leaves[time].name)), span,
          "declare a WATERMARK for it, or use a PROCTIME() column or a view's window_time");
  }

  void bind_ending() {
    match_.skip = clause_.skip;
    if (clause_.skip_variable) match_.skip_variable = variable_named(*clause_.skip_variable);
    if (!clause_.within) return;
    match_.within = duration_argument(*clause_.within, "WITHIN");
    if (*match_.within <= Duration{})
      throw UserError(ErrorCode::invalid, "WITHIN must be positive", clause_.within->span);
  }

  /// `PREV` reads the rows before a match too, so an `Over` gives each row those values first.
  void add_previous_values() {
    Over over{.input = match_.input,
              .order = match_.order,
              .peer_keys = match_.order.size(),
              .basis = match_.basis,
              .lateness = match_.lateness};
    Shape shape = shape_;
    const auto add_lag = [&](const ast::Expr& expr) {
      const auto* call = std::get_if<ast::Call>(&expr.node);
      if (call == nullptr || !same_name(call->name.text, "PREV")) return false;
      const int64_t rows = offset_of(*call, 1);
      std::optional<size_t> variable;
      const Bound value = bind_over_row(call->arguments[0], match_, rows_, {}, variable);
      if (value.leaves.size() > 1) throw unsupported("PREV of a whole ROW", expr.span);
      const Lag lag{value.leaves[0], rows, Expr::constant({}, value.type)};
      const auto index = static_cast<size_t>(std::ranges::find(over.lags, lag) - over.lags.begin());
      previous_[call] = shape_.leaves.size() + index;
      if (index < over.lags.size()) return false;
      over.lags.push_back(lag);
      shape.add_hidden({fmt::format("PREV({}, {})", to_string(lag.value, shape_.leaves), rows), value.type});
      return false;
    };
    for (const auto* items : {&clause_.definitions, &clause_.measures}) {
      for (const ast::SelectItem& item : *items) any_part(item.expr.value(), add_lag);
    }
    if (over.lags.empty()) return;
    match_.beyond_flink = "PREV";
    if (match_.basis != TimeBasis::none) match_.lateness = {};
    shape.forget_time();
    shape_ = shape;
    input_ = stacked(std::move(input_), std::move(over), std::move(shape));
  }

  void bind_definitions() {
    MatchTermsBinder terms(match_, match_.tested, rows_, previous_);
    for (const ast::SelectItem& definition : clause_.definitions) {
      const ast::Name& name = definition.alias.value();
      const size_t number = variable_named(name);
      PatternVariable& variable = match_.variables[number];
      if (variable.row_test || variable.match_test)
        throw UserError(ErrorCode::already_exists, shown(name.text) + " is defined twice", name.span);
      std::vector<Expr> tests = conjuncts_of(terms.binder(number).bind_condition(definition.expr.value(), "DEFINE"));
      const auto of_match = std::stable_partition(tests.begin(), tests.end(), [this](const Expr& test) {
        return !reads_leaves_from(test, shape_.leaves.size());
      });
      if (of_match != tests.begin()) variable.row_test = conjunction_of({tests.begin(), of_match});
      if (of_match != tests.end()) variable.match_test = conjunction_of({of_match, tests.end()});
    }
  }

  /// No two matches start with the same row, so its key is theirs.
  Shape bind_measures(QueryMode mode) {
    MatchTermsBinder terms(match_, match_.measured, rows_, previous_);
    // At the end of the input, a match can be complete that the watermark has long passed.
    const bool has_watermark =
        match_.basis != TimeBasis::none && mode == QueryMode::continuous && !comes_to_an_end(input_);
    Shape shape;
    const auto add_column = [&](const ast::Name& name, const Bound& value) {
      if (std::ranges::count(shape.schema, name.text, &Field::name) > 0)
        throw UserError(ErrorCode::already_exists, fmt::format("the name {} is listed twice", shown(name.text)),
                        name.span);
      const size_t leaf = shape.add({name.text, value.type});
      if (has_watermark && value.leaves[0] == terms.time()) shape.traits[leaf].basis = match_.basis;
      match_.columns.insert(match_.columns.end(), value.leaves.begin(), value.leaves.end());
    };
    for (const Expr& key : match_.input.keys)
      add_column({shape_.leaves[key.column].name, key.span}, Bound::scalar(key));
    for (const ast::SelectItem& measure : clause_.measures)
      add_column(measure.alias.value(), terms.binder(std::nullopt).bind(measure.expr.value()));
    if (shape.schema.empty())
      throw UserError(ErrorCode::invalid, "MATCH_RECOGNIZE needs MEASURES or a PARTITION BY", clause_.span);
    for (const size_t leaf : shape_.full_key()) {
      match_.columns.emplace_back(terms.at({std::nullopt, true}, shape_.leaf(leaf)));
      shape.key.push_back(shape.add_hidden(shape_.leaves[leaf]));
    }
    return shape;
  }

  LogicalNode input_;
  const ast::Match& clause_;
  /// That of `input_`.
  Shape shape_;
  ExpressionBinder rows_;
  Match match_;
  PreviousLeaves previous_;
};

}  // namespace

LogicalNode bind_match(LogicalNode input, const ast::Match& clause, const ExpressionBinder& binder, Timing timing,
                       QueryMode mode) {
  return MatchBinder(std::move(input), clause, binder).bind(timing, mode);
}

}  // namespace weir

#include "planner/rewrite/decorrelation.h"

#include "planner/bind/join_binder.h"
#include "planner/bind/top_n_binder.h"
#include "planner/plan/step_expressions.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

/// Returns `expr` with each parameter replaced by the entry of `values` that has its number.
Expr with_parameters(Expr expr, std::span<const Expr> values) {
  return with_calls(std::move(expr), parameter_function,
                    [values](const Expr& parameter) { return values[parameter.column]; });
}

bool is_correlated(LogicalNode& node) {
  bool found = false;
  for_each_expr(node.operation, [&found](Expr& expr) { found = found || reads_parameters(expr); });
  return found || std::ranges::any_of(node.inputs, is_correlated);
}

void append(std::vector<Expr>& exprs, const std::vector<Expr>& more) {
  exprs.insert(exprs.end(), more.begin(), more.end());
}

class Decorrelator {
 public:
  Decorrelator(const ParameterValues& values, QueryMode mode, Span span)
      : values_(values), count_(values.types.size()), mode_(mode), span_(span) {}

  /// Returns the rows of `node` for all values, with the parameters after its own leaves.
  LogicalNode rewrite(LogicalNode node) {
    if (!is_correlated(node)) return joined_with_values(std::move(node), {});
    Operation operation = std::move(node.operation);
    return std::visit([&](auto& step) { return this->rewrite(step, node); }, operation);
  }

 private:
  bool is_one_off() const { return mode_ == QueryMode::one_off; }

  std::vector<Expr> parameters_in(const LogicalNode& rows) const {
    return leaves_from(rows.shape, rows.shape.leaves.size() - count_, count_);
  }

  /// The shape of the rows that `original` describes, once they have the parameters and come from `source`.
  Shape widened(Shape original, const Shape& source) const {
    if (has_lost_time_) original.lose_watermark();
    std::vector<size_t> key;
    key.reserve(count_);
    for (const SqlType& type : values_.types) key.push_back(original.add_hidden({"outer value", type}));
    original.key.insert(original.key.begin(), key.begin(), key.end());
    original.retracts = source.retracts;
    return original;
  }

  /// Puts the leaves of `rows` in the order that `rewrite` promises.
  LogicalNode arranged(LogicalNode rows, std::vector<Expr> own, const std::vector<Expr>& parameters,
                       const Shape& original) const {
    append(own, parameters);
    Shape shape = widened(original, rows.shape);
    return projected(std::move(rows), std::move(own), std::move(shape));
  }

  /// For a step that has put leaves of its own after the parameters, which start at `first`.
  LogicalNode with_parameters_last(LogicalNode rows, size_t first, const Shape& original) const {
    std::vector<Expr> own = leaves_from(rows.shape, 0, first);
    append(own, leaves_from(rows.shape, first + count_, original.leaves.size() - first));
    const std::vector<Expr> parameters = leaves_from(rows.shape, first, count_);
    return arranged(std::move(rows), std::move(own), parameters, original);
  }

  LogicalNode joined_with_values(LogicalNode rows, std::vector<Expr> conditions) {
    has_lost_time_ = true;
    const Shape original = rows.shape;
    LogicalNode values = values_.plan();
    std::vector<Expr> parameters = leaves_from(values.shape, 0, count_);
    for (Expr& parameter : parameters) parameter = shifted(std::move(parameter), original.leaves.size());
    for (Expr& condition : conditions) condition = with_parameters(std::move(condition), parameters);
    return arranged(regular_join(std::move(rows), std::move(values), std::move(conditions), false, is_one_off()),
                    all_leaves(original), parameters, original);
  }

  /// What the conditions equate each parameter with, unless there is one that they do not fix.
  std::optional<std::vector<Expr>> substitutes_in(std::span<const Expr> conditions) const {
    std::vector<Expr> substitutes(count_);
    std::vector<bool> is_fixed(count_);
    for (const Expr& condition : conditions) {
      for (size_t side = 0; condition.function == "=" && side < 2; ++side) {
        const Expr& parameter = condition.arguments[side];
        const Expr& other = condition.arguments[1 - side];
        if (parameter.function != parameter_function || reads_parameters(other) || is_fixed[parameter.column]) continue;
        substitutes[parameter.column] = other;
        is_fixed[parameter.column] = true;
      }
    }
    return std::ranges::count(is_fixed, false) == 0 ? std::optional{std::move(substitutes)} : std::nullopt;
  }

  LogicalNode rewrite(Filter& filter, LogicalNode& node) {
    LogicalNode& input = node.inputs[0];
    if (is_correlated(input)) {
      LogicalNode rows = rewrite(std::move(input));
      Expr condition = with_parameters(std::move(filter.condition), parameters_in(rows));
      return with_filter(std::move(rows), std::move(condition));
    }
    std::vector<Expr> conditions = conjuncts_of(filter.condition);
    const std::optional<std::vector<Expr>> substitutes = substitutes_in(conditions);
    if (!substitutes) return joined_with_values(std::move(input), std::move(conditions));
    // The equalities stay, since they leave out the NULLs.
    return arranged(with_filter(std::move(input), with_parameters(std::move(filter.condition), *substitutes)),
                    all_leaves(node.shape), *substitutes, node.shape);
  }

  LogicalNode rewrite(Project& project, LogicalNode& node) {
    LogicalNode rows = rewrite(std::move(node.inputs[0]));
    const std::vector<Expr> parameters = parameters_in(rows);
    std::vector<Expr> columns;
    columns.reserve(project.columns.size());
    for (std::optional<Expr>& column : project.columns)
      columns.push_back(with_parameters(std::move(column.value()), parameters));
    return arranged(std::move(rows), std::move(columns), parameters, node.shape);
  }

  /// Rewrites the one input of a step, and makes the step read the parameters from it.
  template <class Step>
  LogicalNode input_for(Step& step, LogicalNode& node) {
    LogicalNode rows = rewrite(std::move(node.inputs[0]));
    Operation operation = std::move(step);
    for_each_expr(operation, [parameters = parameters_in(rows)](Expr& expr) {
      expr = with_parameters(std::move(expr), parameters);
    });
    step = std::get<Step>(std::move(operation));
    return rows;
  }

  /// For a step that passes its first input's leaves on, and appends some.
  LogicalNode appending(Operation step, std::vector<LogicalNode> inputs, const Shape& original, bool retracts) const {
    Shape shape = inputs[0].shape;
    const size_t first = shape.leaves.size() - count_;
    for (const Field& leaf : std::span(original.leaves).subspan(first)) shape.add_hidden(leaf);
    shape.retracts = retracts;
    return with_parameters_last({std::move(step), std::move(shape), std::move(inputs)}, first, original);
  }

  LogicalNode appending(Operation step, LogicalNode rows, const Shape& original, bool retracts) const {
    std::vector<LogicalNode> inputs;
    inputs.push_back(std::move(rows));
    return appending(std::move(step), std::move(inputs), original, retracts);
  }

  void check_keeps_time(std::string_view what) const {
    if (has_lost_time_)
      throw unsupported(
          fmt::format("{} in a subquery that reads the query around it other than by equalities in its WHERE", what),
          span_);
  }

  /// A query with no `GROUP BY` has a row even for the values that have no input.
  LogicalNode with_empty_groups(LogicalNode rows, const std::vector<AggregateCall>& calls, const Shape& original) {
    has_lost_time_ = true;
    std::vector<Expr> keys = parameters_in(rows);
    keys.push_back(boolean_constant(true));
    LogicalNode groups = grouped(std::move(rows), std::move(keys), calls, mode_);
    LogicalNode values = values_.plan();
    const size_t first = values.shape.leaves.size();
    const std::vector<Expr> parameters = leaves_from(values.shape, 0, count_);
    const auto of_group = [&](size_t leaf) { return shifted(groups.shape.leaf(leaf), first); };
    std::vector<Expr> conditions;
    for (size_t i = 0; i < count_; ++i) conditions.push_back(same_value(parameters[i], of_group(i)));
    std::vector<Expr> results;
    results.reserve(calls.size());
    for (const AggregateCall& call : calls)
      results.push_back(result_or_empty(call, of_group(count_), of_group(count_ + 1 + results.size())));
    return arranged(regular_join(std::move(values), std::move(groups), std::move(conditions), true, is_one_off()),
                    std::move(results), parameters, original);
  }

  LogicalNode rewrite(Aggregate& aggregate, LogicalNode& node) {
    LogicalNode rows = input_for(aggregate, node);
    const bool is_global = aggregate.window.kind == WindowKind::global;
    if (is_global && aggregate.keys.empty()) return with_empty_groups(std::move(rows), aggregate.calls, node.shape);
    if (!is_global && (!is_one_off() || !aggregate.time || aggregate.basis != TimeBasis::none))
      check_keeps_time("a window");
    const size_t first = aggregate.keys.size();
    append(aggregate.keys, parameters_in(rows));
    aggregate.input_retracts = rows.shape.retracts;
    Shape shape;
    for (const Expr& key : aggregate.keys) shape.add_hidden({to_string(key, rows.shape.leaves), key.type});
    for (const Field& leaf : std::span(node.shape.leaves).subspan(first)) shape.add_hidden(leaf);
    shape.retracts = aggregate.retracts;
    return with_parameters_last(stacked(std::move(rows), std::move(aggregate), std::move(shape)), first, node.shape);
  }

  LogicalNode rewrite(Join& join, LogicalNode& node) {
    std::vector<LogicalNode>& inputs = node.inputs;
    const size_t left_width = inputs[0].shape.leaves.size();
    const size_t right_width = inputs[1].shape.leaves.size();
    const bool widens_right = join.preserves[1] || is_correlated(inputs[1]);
    const bool widens_left = join.preserves[0] || !widens_right || is_correlated(inputs[0]);
    std::vector<Expr> of_left;
    std::vector<Expr> of_right;
    if (widens_left) of_left = parameters_in(inputs[0] = rewrite(std::move(inputs[0])));
    if (widens_right) of_right = parameters_in(inputs[1] = rewrite(std::move(inputs[1])));
    for (Expr& parameter : of_right) parameter = shifted(std::move(parameter), inputs[0].shape.leaves.size());

    std::vector<Expr> parameters = widens_left && !join.preserves[1] ? of_left : of_right;
    const auto moved = [&](const Expr& leaf) {
      return leaf.column < left_width ? leaf : shifted(leaf, of_left.size());
    };
    for (Expr& condition : join.conditions)
      condition = with_parameters(with_columns(std::move(condition), moved), parameters);
    for (size_t i = 0; widens_left && widens_right && i < count_; ++i) {
      join.conditions.push_back(same_value(of_left[i], of_right[i]));
      if (join.preserves[0] && join.preserves[1])
        parameters[i] = Expr::call("COALESCE", {of_left[i], of_right[i]}, of_left[i].type);
    }
    const Join::Kind kind = join.kind;
    join.stays_regular = kind == Join::Kind::regular;
    LogicalNode rows = joined_rows(std::move(inputs[0]), std::move(inputs[1]), std::move(join));
    has_lost_time_ = has_lost_time_ || std::get<Join>(rows.operation).kind != kind;
    std::vector<Expr> own = leaves_from(rows.shape, 0, left_width);
    append(own, leaves_from(rows.shape, left_width + of_left.size(), right_width));
    own.push_back(rows.shape.leaf(rows.shape.leaves.size() - 1));
    return arranged(std::move(rows), std::move(own), parameters, node.shape);
  }

  /// For a `TopN` or a `StoredOver`.
  template <class Step>
  LogicalNode partitioned(Step& step, LogicalNode& node) {
    LogicalNode rows = input_for(step, node);
    append(step.input.keys, parameters_in(rows));
    step.input.retracts = rows.shape.retracts;
    if (has_lost_time_) step.input.expiry.reset();
    const bool retracts = step.retracts = step.retracts || (has_lost_time_ && !is_one_off());
    return appending(std::move(step), std::move(rows), node.shape, retracts);
  }

  LogicalNode rewrite(TopN& top, LogicalNode& node) { return partitioned(top, node); }
  LogicalNode rewrite(StoredOver& over, LogicalNode& node) { return partitioned(over, node); }

  LogicalNode rewrite(Over& over, LogicalNode& node) {
    LogicalNode rows = input_for(over, node);
    check_keeps_time("OVER in the order of time");
    append(over.input.keys, parameters_in(rows));
    return appending(std::move(over), std::move(rows), node.shape, false);
  }

  LogicalNode rewrite(Numbering& numbering, LogicalNode& node) {
    LogicalNode rows = input_for(numbering, node);
    check_keeps_time("numbering rows as they arrive");
    append(numbering.keys, parameters_in(rows));
    return appending(std::move(numbering), std::move(rows), node.shape, false);
  }

  /// For the steps that repeat each row.
  template <class Step>
  LogicalNode repeating(Step& step, LogicalNode& node) {
    LogicalNode rows = input_for(step, node);
    const bool retracts = rows.shape.retracts;
    return appending(std::move(step), std::move(rows), node.shape, retracts);
  }

  LogicalNode rewrite(Series& series, LogicalNode& node) { return repeating(series, node); }
  LogicalNode rewrite(Unnest& unnest, LogicalNode& node) { return repeating(unnest, node); }
  LogicalNode rewrite(AssignWindows& assign, LogicalNode& node) { return repeating(assign, node); }

  /// Its bound never reads a parameter, except through its second input.
  LogicalNode rewrite(Threshold& threshold, LogicalNode& node) {
    const bool widens_bounds = is_correlated(node.inputs[1]);
    const LogicalNode& rows = node.inputs[0] = rewrite(std::move(node.inputs[0]));
    threshold.value = with_parameters(std::move(threshold.value), parameters_in(rows));
    for (Expr& key : threshold.inputs[0].keys) key = with_parameters(std::move(key), parameters_in(rows));
    threshold.inputs[0].retracts = rows.shape.retracts;
    if (widens_bounds) {
      node.inputs[1] = rewrite(std::move(node.inputs[1]));
      threshold.inputs[1].retracts = node.inputs[1].shape.retracts;
      for (const size_t side : {0U, 1U}) append(threshold.inputs.at(side).keys, parameters_in(node.inputs[side]));
    }
    return appending(std::move(threshold), std::move(node.inputs), node.shape, true);
  }

  LogicalNode rewrite(Union& all, LogicalNode& node) {
    Shape source;
    for (LogicalNode& branch : node.inputs) {
      branch = rewrite(std::move(branch));
      source.retracts = source.retracts || branch.shape.retracts;
    }
    return {all, widened(node.shape, source), std::move(node.inputs)};
  }

  /// Each value has its own first rows.
  LogicalNode rewrite(Sort& sort, LogicalNode& node) {
    LogicalNode rows = rewrite(std::move(node.inputs[0]));
    const std::vector<Expr> parameters = parameters_in(rows);
    if (sort.limit || sort.offset > 0) {
      std::vector<size_t> partition(count_);
      std::ranges::transform(parameters, partition.begin(), &Expr::column);
      has_lost_time_ = true;
      rows = first_rows(std::move(rows), partition, sort, mode_);
    }
    return arranged(std::move(rows), all_leaves(node.shape), parameters, node.shape);
  }

  LogicalNode rewrite(ClockFilter& filter, LogicalNode& node) {
    LogicalNode rows = input_for(filter, node);
    has_lost_time_ = true;
    filter.input.retracts = rows.shape.retracts;
    const bool retracts = rows.shape.retracts || filter.lets_rows_go();
    return appending(std::move(filter), std::move(rows), node.shape, retracts);
  }

  LogicalNode rewrite(AsOfJoin& /*join*/, LogicalNode& /*node*/) const {
    throw unsupported("an as-of join that reads the query around its own", span_, "move that condition to WHERE");
  }
  LogicalNode rewrite(AssignSessions& /*sessions*/, LogicalNode& /*node*/) const {
    throw unsupported("a SESSION whose rows depend on the query around its own", span_);
  }
  LogicalNode rewrite(Match& /*match*/, LogicalNode& /*node*/) const {
    throw unsupported("MATCH_RECOGNIZE over rows that depend on the query around its own", span_);
  }
  LogicalNode rewrite(Values& /*values*/, LogicalNode& /*node*/) const {
    throw unsupported("a list of VALUES that reads the query around it", span_, "write SELECTs with UNION ALL");
  }
  LogicalNode rewrite(Fill& /*fill*/, LogicalNode& /*node*/) const {
    throw unsupported("FILL in a subquery that reads the query around it", span_);
  }
  LogicalNode rewrite(Lookup& /*lookup*/, LogicalNode& /*node*/) const {
    throw unsupported("a lookup that reads the query around its own", span_, "move that condition to WHERE");
  }
  static LogicalNode rewrite(Scan& /*scan*/, LogicalNode& /*node*/) {
    throw std::logic_error("a scan reads no parameter");
  }
  static LogicalNode rewrite(Upsert& /*upsert*/, LogicalNode& /*node*/) {
    throw std::logic_error("a table reads no parameter");
  }

  const ParameterValues& values_;
  size_t count_;
  QueryMode mode_;
  Span span_;
  /// Set by the first join with the values, after which no rows come in step with a watermark.
  bool has_lost_time_ = false;
};

}  // namespace

bool reads_parameters(const Expr& expr) { return calls(expr, parameter_function); }

LogicalNode decorrelated(LogicalNode subquery, const ParameterValues& values, QueryMode mode, Span span) {
  return Decorrelator(values, mode, span).rewrite(std::move(subquery));
}

}  // namespace weir

#include "planner/shape/nullability.h"

#include <algorithm>
#include <map>

#include "planner/catalog/catalog.h"

namespace weir {
namespace {

/// One flag a leaf.
using Nullable = std::vector<bool>;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool may_be_null(const Expr& expr, const Nullable& input) {
  if (expr.is_constant()) return is_null(expr.value);
  if (expr.is_column()) return input[expr.column];
  const auto is_nullable = [&](const Expr& argument) { return may_be_null(argument, input); };
  if (is_one_of(expr.function, {"COALESCE", "IFNULL"})) return std::ranges::all_of(expr.arguments, is_nullable);
  const bool parses_text = expr.function == "CAST" && expr.arguments[0].type.storage() == Storage::string;
  return parses_text || !is_one_of(expr.function, {"+", "-", "*", "||", "CAST", "ROUND", "ABS", "LOWER", "UPPER"}) ||
         std::ranges::any_of(expr.arguments, is_nullable);
}

/// Clears the flags of the leaves that cannot be NULL where `condition` is true.
void apply_condition(const Expr& condition, Nullable& leaves) {
  for (const Expr& test : conjuncts_of(condition)) {
    const bool negates_null_test = test.function == "NOT" && test.arguments[0].function == "IS NULL";
    const Expr& call = negates_null_test ? test.arguments[0] : test;
    const bool tests_all =
        is_one_of(call.function, {"=", "<>", "<", "<=", ">", ">=", "BETWEEN", "LIKE", "IS NOT NULL"});
    if (!tests_all && !negates_null_test && call.function != "IN") continue;
    for (const Expr& argument : std::span(call.arguments).first(tests_all ? call.arguments.size() : 1)) {
      if (argument.is_column()) leaves[argument.column] = false;
    }
  }
}

/// A plain view is spelt out in the query that reads it, so what it reads is looked for too.
const CatalogEntry* entry_read_by(std::span<const CatalogEntryPtr> reads, const std::string& name) {
  for (const CatalogEntryPtr& read : reads) {
    if (read->name == name) return read.get();
  }
  for (const CatalogEntryPtr& read : reads) {
    if (const CatalogEntry* found = read->plan() == nullptr ? entry_read_by(read->reads, name) : nullptr) return found;
  }
  return nullptr;
}

Nullable of_stream(const StreamDefinition& stream) {
  Nullable input(leaf_count(stream.input), true);
  for (const size_t leaf : stream.not_null) input[leaf] = false;
  Nullable leaves(stream.shape.leaves.size());
  for (size_t leaf = 0; leaf < stream.columns.size(); ++leaf)
    leaves[leaf] = stream.columns[leaf] && may_be_null(*stream.columns[leaf], input);
  if (stream.event_time) leaves[stream.event_time->leaf] = false;
  return leaves;
}

/// Each returns the flags of a step's first leaves. Any leaves after those can be NULL.
struct StepNullability {
  const Step& step;
  std::vector<Nullable> inputs;

  Nullable operator()(const Scan& /*scan*/) const { return {}; }
  Nullable operator()(const Values& values) const {
    Nullable leaves(values.rows[0].size());
    for (const std::vector<Expr>& row : values.rows) {
      for (size_t leaf = 0; leaf < row.size(); ++leaf) leaves[leaf] = leaves[leaf] || may_be_null(row[leaf], {});
    }
    return leaves;
  }
  Nullable operator()(const Filter& filter) const {
    Nullable leaves = inputs[0];
    apply_condition(filter.condition, leaves);
    return leaves;
  }
  Nullable operator()(const Project& project) const {
    Nullable leaves;
    for (const std::optional<Expr>& column : project.columns)
      leaves.push_back(!column || may_be_null(*column, inputs[0]));
    return leaves;
  }
  Nullable operator()(const Aggregate& aggregate) const {
    Nullable leaves;
    for (const Expr& key : aggregate.keys) leaves.push_back(may_be_null(key, inputs[0]));
    leaves.resize(step.leaves.size() - aggregate.calls.size());
    const bool may_have_no_rows = leaves.empty();
    for (const AggregateCall& call : aggregate.calls) {
      const bool gives_value = is_one_of(call.function, {"SUM", "AVG", "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE"}) &&
                               !may_have_no_rows && !call.filter && !may_be_null(call.arguments[0], inputs[0]);
      leaves.push_back(!gives_value && !call.counts);
    }
    return leaves;
  }
  Nullable operator()(const Fill& fill) const {
    Nullable leaves = inputs[0];
    for (size_t call = 0; call < fill.counts.size(); ++call)
      leaves[leaves.size() - fill.counts.size() + call] = !fill.counts[call];
    return leaves;
  }
  Nullable operator()(const Join& join) const {
    Nullable leaves;
    for (size_t side = 0; side < 2; ++side) {
      for (const bool own : inputs[side]) leaves.push_back(own || join.preserves.at(1 - side));
    }
    leaves.push_back(false);
    if (join.preserves[0] || join.preserves[1]) return leaves;
    for (const Expr& condition : join.conditions) apply_condition(condition, leaves);
    return leaves;
  }
  Nullable operator()(const Lookup& lookup) const {
    Nullable leaves = inputs[0];
    if (!lookup.preserves) leaves.insert(leaves.end(), inputs[1].begin(), inputs[1].end());
    return leaves;
  }
  Nullable operator()(const AsOfJoin& join) const {
    Nullable leaves = inputs[0];
    if (!join.preserves) leaves.insert(leaves.end(), inputs[1].begin(), inputs[1].end());
    return leaves;
  }

  Nullable operator()(const Match& match) const {
    Nullable leaves;
    for (const Expr& key : match.input.keys) leaves.push_back(may_be_null(key, inputs[0]));
    return leaves;
  }

  Nullable operator()(const Union& /*all*/) const {
    Nullable leaves = inputs[0];
    for (const Nullable& input : inputs) {
      for (size_t column = 0; column < leaves.size(); ++column) leaves[column] = leaves[column] || input[column];
    }
    return leaves;
  }
  Nullable operator()(const Unnest& /*unnest*/) const { return inputs[0]; }
  Nullable operator()(const Over& /*over*/) const { return inputs[0]; }
  Nullable operator()(const StoredOver& over) const {
    Nullable leaves = inputs[0];
    leaves.resize(leaves.size() + over.calls.size(), true);
    for (const PositionCall& call : over.positions) leaves.push_back(call.picks_row());
    return leaves;
  }

  Nullable operator()(const Threshold& /*threshold*/) const { return inputs[0]; }

  /// The other steps pass their input on, and append only numbers and window bounds.
  Nullable operator()(const auto& /*operation*/) const {
    Nullable leaves = inputs[0];
    leaves.resize(step.leaves.size());
    return leaves;
  }
};

class PlanNullability {
 public:
  /// A view that several others read is looked at once.
  Nullable of(const PhysicalPlan& plan, Scan::Source which) {
    if (which == Scan::Source::late) return Nullable(plan.late.value().shape.leaves.size(), true);
    if (!known_.contains(&plan)) known_[&plan] = of_rows(plan);
    return known_[&plan];
  }

 private:
  Nullable of_input(const PhysicalPlan& plan, const Scan& scan) {
    const CatalogEntry* entry = entry_read_by(plan.reads, scan.name);
    if (entry == nullptr || entry->fault) return {};
    return entry->stream() != nullptr ? of_stream(*entry->stream()) : of(*entry->plan(), scan.source);
  }

  Nullable of_rows(const PhysicalPlan& plan) {
    std::vector<Nullable> sources;
    for (const PlanInput& input : plan.inputs)
      sources.emplace_back(of_input(plan, input.scan)).resize(input.leaves.size(), true);
    for (const Step& step : plan.steps) {
      StepNullability nullability{step, {}};
      for (const size_t source : step.sources) nullability.inputs.push_back(sources[source]);
      sources.emplace_back(std::visit(nullability, step.operation)).resize(step.leaves.size(), true);
    }
    Nullable leaves = plan.steps.empty() && plan.inputs.size() != 1 ? Nullable{} : sources.back();
    leaves.resize(plan.output.leaves.size(), true);
    for (size_t leaf = 0; plan.output.window && leaf < leaves.size(); ++leaf)
      leaves[leaf] = leaves[leaf] && plan.output.traits[leaf].role == WindowRole::none;
    return leaves;
  }

  std::map<const PhysicalPlan*, Nullable> known_;
};

}  // namespace

std::vector<bool> nullable_leaves(const PhysicalPlan& plan, Scan::Source which) {
  return PlanNullability().of(plan, which);
}

}  // namespace weir

#include "planner/rewrite/scan_bounds.h"

#include <numeric>
#include <utility>

namespace weir {
namespace {

/// For each leaf of a step, the leaf of the input that it is a copy of.
using Origins = std::vector<std::optional<size_t>>;

/// Whether values that compare equal in the two types are stored alike.
bool are_stored_alike(const SqlType& a, const SqlType& b) {
  return a == b || (a.is_integer() && b.is_integer()) ||
         (a.kind == b.kind && (a.is(TypeKind::timestamp) || a.is(TypeKind::string)));
}

bool is_same_for_all_rows(const Expr& expr) { return !reads_columns(expr) && !calls(expr, "PROCTIME"); }

std::optional<size_t> origin_of(const Expr& expr, const Origins& origins) {
  if (expr.is_column()) return origins[expr.column];
  if (expr.function != "CAST") return std::nullopt;
  const SqlType& from = expr.arguments[0].type;
  const bool keeps_value =
      (from.is_integer() && expr.type.is_integer()) ||
      (from.is(TypeKind::timestamp) && expr.type.is(TypeKind::timestamp) && expr.type.precision >= from.precision);
  return keeps_value ? origin_of(expr.arguments[0], origins) : std::nullopt;
}

/// Returns false if it cannot be told yet which those are.
bool keep_common(std::vector<Expr>& values, const std::vector<Expr>& others) {
  if (!std::ranges::all_of(values, &Expr::is_constant) || !std::ranges::all_of(others, &Expr::is_constant))
    return values == others;
  std::erase_if(values,
                [&others](const Expr& each) { return std::ranges::count(others, each.value, &Expr::value) == 0; });
  return true;
}

/// Returns `x = a OR x IN (b, c)` as `x IN (a, b, c)`, and any other `OR` as it is.
Expr as_one_list(Expr choice) {
  std::vector<Expr> list;
  for (Expr test : choice.arguments) {
    if (test.function == "OR") test = as_one_list(std::move(test));
    if (test.function != "=" && test.function != "IN") return choice;
    std::vector<Expr>& operands = test.arguments;
    if (test.function == "=" && is_same_for_all_rows(operands[0])) std::swap(operands[0], operands[1]);
    if (!list.empty() && list[0] != operands[0]) return choice;
    list.insert(list.end(), operands.begin() + (list.empty() ? 0 : 1), operands.end());
  }
  return predicate("IN", std::move(list));
}

void add_bounds(Expr test, const Origins& origins, ScanBounds& bounds) {
  if (test.function == "OR") test = as_one_list(std::move(test));
  std::vector<Expr>& operands = test.arguments;
  if (operands.size() < 2) return;
  const bool is_mirrored = operands.size() == 2 && is_same_for_all_rows(operands[0]);
  if (is_mirrored) std::swap(operands[0], operands[1]);
  const std::optional<size_t> leaf = origin_of(operands[0], origins);
  const std::vector<Expr> constants(operands.begin() + 1, operands.end());
  const auto fits = [&](const Expr& other) {
    return is_same_for_all_rows(other) && are_stored_alike(other.type, operands[0].type);
  };
  if (!leaf || !std::ranges::all_of(constants, fits)) return;

  const std::string& name = test.function;
  if (name == "=" || name == "IN") keep_common(bounds.values.try_emplace(*leaf, constants).first->second, constants);
  const bool is_greater = name == ">" || name == ">=";
  if (is_greater || name == "<" || name == "<=")
    bounds.limits.push_back({*leaf, constants[0], is_greater != is_mirrored, !name.ends_with('=')});
  if (name == "=" || name == "BETWEEN") {
    bounds.limits.push_back({*leaf, constants.front(), true});
    bounds.limits.push_back({*leaf, constants.back(), false});
  }
}

/// Null if several steps read `source`, or none.
const Step* only_reader_of(const PhysicalPlan& plan, size_t source) {
  const Step* reader = nullptr;
  for (const Step& step : plan.steps) {
    for (const size_t read : step.sources) {
      if (read == source && std::exchange(reader, &step) != nullptr) return nullptr;
    }
  }
  return reader;
}

/// Nothing if leaving out some of the step's input could change its other rows.
std::optional<Origins> origins_after(const Step& step, const Origins& before) {
  Origins after(step.leaves.size());
  if (const auto* project = std::get_if<Project>(&step.operation)) {
    for (size_t leaf = 0; leaf < after.size(); ++leaf) {
      if (const std::optional<Expr>& column = project->columns[leaf]) after[leaf] = origin_of(*column, before);
    }
  } else if (const auto* upsert = std::get_if<Upsert>(&step.operation)) {
    for (const Expr& key : upsert->input.keys) {
      if (key.is_column()) after[key.column] = before[key.column];
    }
  } else if (std::holds_alternative<Filter>(step.operation) || std::holds_alternative<AssignWindows>(step.operation) ||
             std::holds_alternative<Unnest>(step.operation)) {
    std::ranges::copy(before, after.begin());
  } else {
    return std::nullopt;
  }
  return after;
}

}  // namespace

ScanBounds scan_bounds(const PhysicalPlan& plan, size_t input) {
  ScanBounds bounds;
  std::optional<Origins> origins(std::in_place, plan.inputs[input].leaves.size());
  std::iota(origins->begin(), origins->end(), size_t{0});
  for (const Step* step = only_reader_of(plan, input); step != nullptr && origins;
       step = only_reader_of(plan, plan.inputs.size() + static_cast<size_t>(step - plan.steps.data()))) {
    if (const auto* filter = std::get_if<Filter>(&step->operation)) {
      for (Expr& test : conjuncts_of(filter->condition)) add_bounds(std::move(test), *origins, bounds);
    }
    origins = origins_after(*step, *origins);
  }
  return bounds;
}

std::optional<ScanBounds> as_selection_by_value(const PhysicalPlan& plan, const Shape& input) {
  if (plan.inputs.size() != 1 || !only_filters_and_projects(plan) || plan.output.schema != input.schema)
    return std::nullopt;
  ScanBounds all;
  Origins origins(plan.inputs[0].leaves.size());
  std::iota(origins.begin(), origins.end(), size_t{0});
  for (const Step& step : plan.steps) {
    const auto* filter = std::get_if<Filter>(&step.operation);
    for (Expr& test : filter != nullptr ? conjuncts_of(filter->condition) : std::vector<Expr>{}) {
      ScanBounds one;
      add_bounds(std::move(test), origins, one);
      if (one.values.empty()) return std::nullopt;
      const auto& [leaf, values] = *one.values.begin();
      if (!keep_common(all.values.try_emplace(leaf, values).first->second, values)) return std::nullopt;
    }
    const auto* project = std::get_if<Project>(&step.operation);
    const auto computes = [](const std::optional<Expr>& column) { return column && !column->is_column(); };
    if (project != nullptr && std::ranges::any_of(project->columns, computes)) return std::nullopt;
    origins = origins_after(step, origins).value();
  }
  for (size_t leaf = 0; leaf < leaf_count(input.schema); ++leaf) {
    if (origins[leaf] != leaf) return std::nullopt;
  }
  return all;
}

bool only_filters_and_projects(const PhysicalPlan& plan) {
  return std::ranges::all_of(plan.steps, [](const Step& step) {
    return std::holds_alternative<Filter>(step.operation) || std::holds_alternative<Project>(step.operation);
  });
}

}  // namespace weir

#include "planner/shape/unnamed_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "planner/catalog/catalog.h"

namespace weir {
namespace {

/// Returns the plan of the view `name`, which is among `reads` or is read by one of them. Null if there is none.
const PhysicalPlan* plan_among(std::span<const CatalogEntryPtr> reads, const std::string& name) {
  for (const CatalogEntryPtr& read : reads) {
    if (same_name(read->name, name)) return read->plan();
    if (leads_to(read->reads, name)) return plan_among(read->reads, name);
  }
  return nullptr;
}

/// Finds out where the hidden part of a result's key comes from, by following it back through steps and views.
class HiddenKey {
 public:
  explicit HiddenKey(const PhysicalPlan& plan) {
    for (const size_t leaf : plan.output.key) {
      if (!plan.output.is_visible(leaf)) follow_result(plan, leaf);
    }
    while (!waiting_.empty()) {
      const auto [owner, source, leaf] = waiting_.back();
      waiting_.pop_back();
      source < owner->inputs.size() ? trace_input(*owner, source, leaf) : trace_step(*owner, source, leaf);
    }
  }

  bool has_unnamed_part() const { return has_unnamed_part_ || has_row_number_; }
  bool has_row_number() const { return has_row_number_; }

 private:
  /// A plan, one of its sources, and a leaf of that source.
  using Place = std::tuple<const PhysicalPlan*, size_t, size_t>;

  void follow(const PhysicalPlan& plan, size_t source, size_t leaf) {
    if (seen_.emplace(&plan, source, leaf).second) waiting_.emplace_back(&plan, source, leaf);
  }
  void follow_result(const PhysicalPlan& plan, size_t leaf) {
    const size_t result = plan.inputs.size() + plan.steps.size() - 1;
    if (leaf < plan.leaves_of(result).size()) return follow(plan, result, leaf);
    // A view whose definition is refused now has only the outline of a plan. Its sinks must keep their columns.
    has_unnamed_part_ = true;
  }

  void trace_input(const PhysicalPlan& plan, size_t input, size_t leaf) {
    const Scan& scan = plan.inputs[input].scan;
    if (scan.source != Scan::Source::view) {
      has_row_number_ = has_row_number_ || plan.leaves_of(input)[leaf].name == row_number_leaf;
    } else if (const PhysicalPlan* view = plan_among(plan.reads, scan.name)) {
      follow_result(*view, leaf);
    } else {
      has_row_number_ = true;
    }
  }

  void trace_step(const PhysicalPlan& plan, size_t source, size_t leaf) {
    const Step& step = plan.steps[source - plan.inputs.size()];
    const Operation& operation = step.operation;
    const std::string& name = plan.leaves_of(source)[leaf].name;
    if (const auto* project = std::get_if<Project>(&operation)) {
      if (const std::optional<Expr>& column = project->columns[leaf])
        for_each_column(*column, [&](size_t read) { follow(plan, step.sources[0], read); });
    } else if (std::holds_alternative<Union>(operation)) {
      has_unnamed_part_ = has_unnamed_part_ || name == "branch";
      for (const size_t branch : step.sources) follow(plan, branch, leaf);
    } else if (std::holds_alternative<Match>(operation)) {
      has_row_number_ = true;
    } else if (std::holds_alternative<Aggregate>(operation) || std::holds_alternative<Values>(operation)) {
      has_row_number_ = has_row_number_ || name == row_number_leaf;
    } else {
      trace_passed_leaf(plan, step, leaf);
    }
  }

  /// For a step that gives the leaves of its inputs, followed by its own.
  void trace_passed_leaf(const PhysicalPlan& plan, const Step& step, size_t leaf) {
    for (const size_t input : step.sources) {
      const size_t width = plan.leaves_of(input).size();
      if (leaf < width) return follow(plan, input, leaf);
      leaf -= width;
    }
    // A join tells which of its sides gave the row, and a series gives each value's position.
    has_unnamed_part_ = has_unnamed_part_ || std::holds_alternative<Join>(step.operation) ||
                        (std::holds_alternative<Series>(step.operation) && leaf == 1);
  }

  std::set<Place> seen_;
  std::vector<Place> waiting_;
  bool has_unnamed_part_ = false;
  bool has_row_number_ = false;
};

}  // namespace

Shape with_unnamed_key_shown(const PhysicalPlan& plan) {
  if (!plan.output.retracts || !HiddenKey(plan).has_unnamed_part()) return plan.output;
  Shape shape = plan.output;
  const size_t first = leaf_count(shape.schema);
  // The leaves of columns follow one another, so the hidden part of the key must come right after them.
  for (size_t leaf = first; std::ranges::count(shape.key, leaf) > 0; ++leaf) {
    std::string name = fmt::format("_key{}", leaf - first + 1);
    if (find_field(shape.schema, name)) return plan.output;
    shape.leaves[leaf].name = std::move(name);
    shape.schema.push_back(shape.leaves[leaf]);
    shape.offsets.push_back(leaf);
  }
  return shape;
}

bool shows_row_numbers(const PhysicalPlan& plan) { return plan.output.retracts && HiddenKey(plan).has_row_number(); }

}  // namespace weir

#include "planner/rewrite/shared_subplans.h"

#include <iterator>

#include "planner/shape/late_output.h"

namespace weir {
namespace {

/// The distinct nodes of a tree, each after those that it reads.
class NodeList {
 public:
  struct Entry {
    const LogicalNode* node;
    std::vector<size_t> sources;
  };

  size_t add(const LogicalNode& node) {
    Entry entry{&node, {}};
    for (const LogicalNode& input : node.inputs) entry.sources.push_back(add(input));
    const auto same = std::ranges::find_if(entries_, [&](const Entry& other) {
      return other.sources == entry.sources && other.node->operation == node.operation &&
             (!node.inputs.empty() || other.node->shape.leaves == node.shape.leaves);
    });
    if (same != entries_.end()) return static_cast<size_t>(same - entries_.begin());
    entries_.push_back(std::move(entry));
    return entries_.size() - 1;
  }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace

PhysicalPlan share_subplans(const LogicalNode& root, bool keep_late_rows) {
  NodeList nodes;
  nodes.add(root);
  PhysicalPlan plan;
  plan.output = root.shape;
  std::vector<size_t> numbers(nodes.entries().size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    const LogicalNode& node = *nodes.entries()[i].node;
    if (!node.inputs.empty()) continue;
    numbers[i] = plan.inputs.size();
    plan.inputs.push_back({std::get<Scan>(node.operation), node.shape.leaves, {}, node.shape.retracts});
  }
  std::vector<JudgedInput> judged;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const auto& [node, sources] = nodes.entries()[i];
    if (sources.empty()) continue;
    numbers[i] = plan.inputs.size() + plan.steps.size();
    Step& step = plan.steps.emplace_back(
        Step{static_cast<OperatorId>(plan.steps.size() + 1), node->operation, sources, node->shape.leaves});
    for (size_t& source : step.sources) source = numbers[source];
    std::ranges::move(judged_inputs(step.id, *node), std::back_inserter(judged));
  }
  if (keep_late_rows && !judged.empty()) plan.late = late_output(judged);
  return plan;
}

}  // namespace weir

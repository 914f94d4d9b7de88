#include "planner/rewrite/early_filter.h"

#include "parser/value/overloaded.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

/// A leaf of one of a step's inputs.
struct InputLeaf {
  size_t input = 0;
  size_t leaf = 0;
};
using InputLeaves = std::vector<InputLeaf>;

InputLeaves if_copied(const Expr& expr) { return expr.is_column() ? InputLeaves{{0, expr.column}} : InputLeaves{}; }

InputLeaves if_key(const StoredInput& stored, size_t leaf) {
  const auto is_that = [leaf](const Expr& key) { return key.is_column() && key.column == leaf; };
  return std::ranges::any_of(stored.keys, is_that) ? InputLeaves{{0, leaf}} : InputLeaves{};
}

InputLeaves if_passed_on(const LogicalNode& node, size_t leaf) {
  return leaf < node.inputs[0].shape.leaves.size() ? InputLeaves{{0, leaf}} : InputLeaves{};
}

/// A row that loses its partner to the test gets NULL in that leaf, and so fails the test as it would have.
InputLeaves through_join(const LogicalNode& node, const Join& join, size_t leaf) {
  const size_t left = node.inputs[0].shape.leaves.size();
  if (leaf >= left + node.inputs[1].shape.leaves.size()) return {};
  const InputLeaf own = leaf < left ? InputLeaf{0, leaf} : InputLeaf{1, leaf - left};
  InputLeaves all{own};
  const std::vector<Expr>& keys = join.inputs.at(own.input).keys;
  for (size_t key = 0; key < keys.size(); ++key) {
    const Expr& other = join.inputs.at(1 - own.input).keys[key];
    if (keys[key].is_column() && keys[key].column == own.leaf && other.is_column() && other.type == keys[key].type)
      all.push_back({1 - own.input, other.column});
  }
  return all;
}

/// Returns the input leaves that decide the value of the output's `leaf`, so that a test of it can be applied to them
/// too.
InputLeaves deciding_leaves(const LogicalNode& node, size_t leaf) {
  return std::visit(
      Overloaded{
          [&](const Project& step) { return if_copied(step.columns[leaf].value()); },
          [&](const Aggregate& step) { return leaf < step.keys.size() ? if_copied(step.keys[leaf]) : InputLeaves{}; },
          [&](const Join& step) { return through_join(node, step, leaf); },
          [&](const Union&) {
            InputLeaves all;
            while (leaf < leaf_count(node.shape.schema) && all.size() < node.inputs.size())
              all.push_back({all.size(), leaf});
            return all;
          },
          [&](const Upsert& step) { return if_key(step.input, leaf); },
          [&](const TopN& step) { return if_key(step.input, leaf); },
          [&](const Over& step) { return if_key(step.input, leaf); },
          [&](const StoredOver& step) { return if_key(step.input, leaf); },
          [&](const Filter&) { return if_passed_on(node, leaf); },
          [&](const Unnest&) { return if_passed_on(node, leaf); },
          [&](const Lookup&) { return if_passed_on(node, leaf); },
          [](const auto&) { return InputLeaves{}; },
      },
      node.operation);
}

void push_down(LogicalNode& node, const Expr& test, size_t leaf, bool feeds_state) {
  const InputLeaves below = deciding_leaves(node, leaf);
  const bool has_state =
      !std::holds_alternative<Project>(node.operation) && !std::holds_alternative<Filter>(node.operation);
  for (const auto& [input, inner] : below) push_down(node.inputs[input], test, inner, feeds_state || has_state);
  if (!below.empty() || !feeds_state) return;
  Expr own = with_columns(test, [&](const Expr&) { return node.shape.leaf(leaf); });
  node = with_filter(std::move(node), std::move(own));
}

}  // namespace

void filter_before_state(LogicalNode& rows, const Expr& test) {
  size_t leaf = 0;
  for_each_column(test, [&leaf](size_t read) { leaf = read; });
  push_down(rows, test, leaf, false);
}

}  // namespace weir

#include "planner/bind/grouping_sets.h"

#include <iterator>
#include <utility>

#include "planner/bind/expression_binder.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

using GroupingSets = std::vector<GroupingSet>;

void check_set_count(size_t count, Span span) {
  constexpr size_t most = 256;
  if (count > most) throw UserError(ErrorCode::limit, fmt::format("GROUP BY has over {} grouping sets", most), span);
}

/// Null unless `expr` is such a call. A function of the user's wins.
const ast::Call* call_named(const ast::Expr& expr, std::string_view name, const Builtins& builtins) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr && same_name(call->name.text, name) && find_signature(builtins.functions, name) == nullptr
             ? call
             : nullptr;
}

void add_items(const ast::Expr& expr, const Builtins& builtins, GroupingSet& set) {
  const ast::Call* list = call_named(expr, "ROW", builtins);
  if (list == nullptr) return set.push_back(&expr);
  for (const ast::Expr& item : list->arguments) add_items(item, builtins, set);
}

GroupingSets sets_of(const ast::Expr& expr, const Builtins& builtins) {
  GroupingSets sets(1);
  if (const ast::Call* rollup = call_named(expr, "ROLLUP", builtins)) {
    check_set_count(rollup->arguments.size() + 1, expr.span);
    for (const ast::Expr& item : rollup->arguments)
      add_items(item, builtins, *sets.insert(sets.begin(), GroupingSet(sets[0])));
  } else if (const ast::Call* cube = call_named(expr, "CUBE", builtins)) {
    for (const ast::Expr& item : cube->arguments) {
      check_set_count(2 * sets.size(), expr.span);
      GroupingSets with_item = sets;
      for (GroupingSet& set : with_item) add_items(item, builtins, set);
      sets.insert(sets.begin(), with_item.begin(), with_item.end());
    }
  } else if (const ast::Call* listed = call_named(expr, "GROUPING SETS", builtins)) {
    sets.clear();
    for (const ast::Expr& item : listed->arguments) {
      std::ranges::move(sets_of(item, builtins), std::back_inserter(sets));
      check_set_count(sets.size(), expr.span);
    }
  } else {
    add_items(expr, builtins, sets[0]);
  }
  return sets;
}

bool is_grouping_call(const AggregateCall& call) { return call.function == grouping_function && !call.user; }

/// One bit for each argument, which is set if the set lacks it. The last argument has the lowest bit.
int64_t grouping_value(const AggregateCall& call, const std::vector<Expr>& keys, const std::vector<bool>& set) {
  int64_t bits = 0;
  for (const Expr& argument : call.arguments) {
    const auto key = static_cast<size_t>(std::ranges::find(keys, argument) - keys.begin());
    bits = 2 * bits + (key < keys.size() && !set[key] ? 1 : 0);
  }
  return bits;
}

/// Adds to the key what tells the rows of different sets apart. That is the query's own `GROUPING` calls if they are
/// enough, so that a sink can have them, and else a hidden leaf with the set's number.
void key_by_set(Shape& shape, const Aggregate& aggregate, const std::vector<std::vector<bool>>& sets) {
  std::vector<std::vector<int64_t>> marks(sets.size());
  const auto tells_sets_apart = [&] { return std::set(marks.begin(), marks.end()).size() == sets.size(); };
  std::vector<size_t> key = shape.key;
  for (size_t leaf = shape.leaves.size() - aggregate.calls.size(); const AggregateCall& call : aggregate.calls) {
    if (is_grouping_call(call) && !tells_sets_apart()) {
      key.push_back(leaf);
      for (size_t i = 0; i < sets.size(); ++i) marks[i].push_back(grouping_value(call, aggregate.keys, sets[i]));
    }
    ++leaf;
  }
  if (tells_sets_apart()) {
    shape.key = std::move(key);
    return;
  }
  const std::vector<std::string> names =
      names_of({shape.leaves.begin(), shape.leaves.begin() + std::ssize(aggregate.keys)});
  shape.key.push_back(shape.add_hidden({fmt::format("GROUPING({})", joined(names, ", ")), {TypeKind::bigint}}));
}

}  // namespace

std::vector<GroupingSet> expand_grouping_sets(std::span<const ast::Expr> items, const Builtins& builtins) {
  GroupingSets product(1);
  for (const ast::Expr& item : items) {
    // In dialect 1, a plain `(a, b)` was one key of the type ROW.
    const GroupingSets factors = builtins.dialect == 1 ? GroupingSets{{&item}} : sets_of(item, builtins);
    check_set_count(product.size() * factors.size(), item.span);
    for (const GroupingSet& so_far : std::exchange(product, {})) {
      for (const GroupingSet& factor : factors) {
        GroupingSet& both = product.emplace_back(so_far);
        both.insert(both.end(), factor.begin(), factor.end());
      }
    }
  }
  return product;
}

LogicalNode aggregate_each_set(const LogicalNode& input, const Aggregate& aggregate, Shape shape,
                               const std::vector<std::vector<bool>>& sets) {
  const size_t first_call = shape.leaves.size() - aggregate.calls.size();
  key_by_set(shape, aggregate, sets);
  LogicalNode all{Union{}, shape, {}};
  for (const std::vector<bool>& set : sets) {
    Aggregate part = aggregate;
    part.keys.clear();
    part.reports_late_rows = all.inputs.empty();
    std::erase_if(part.calls, is_grouping_call);
    Shape own;
    own.retracts = shape.retracts;
    std::vector<Expr> columns;
    for (size_t leaf = 0; leaf < shape.leaves.size(); ++leaf) {
      const bool is_key = leaf < aggregate.keys.size();
      if (is_key && !set[leaf]) {
        columns.push_back(Expr::constant({}, shape.leaves[leaf].type));
      } else if (leaf == first_call + aggregate.calls.size()) {
        columns.push_back(bigint_constant(std::ssize(all.inputs)));
      } else if (leaf >= first_call && is_grouping_call(aggregate.calls[leaf - first_call])) {
        columns.push_back(bigint_constant(grouping_value(aggregate.calls[leaf - first_call], aggregate.keys, set)));
      } else {
        columns.push_back(own.leaf(own.add_hidden(shape.leaves[leaf])));
        if (is_key) part.keys.push_back(aggregate.keys[leaf]);
      }
    }
    all.add_input(projected(stacked(input, std::move(part), std::move(own)), std::move(columns), shape));
  }
  return all;
}

}  // namespace weir

#include "planner/rewrite/join_order.h"

#include <iterator>
#include <map>
#include <utility>

#include "planner/bind/join_binder.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/join_conditions.h"

namespace weir {
namespace {

const Join* as_inner_join(const LogicalNode& node) {
  const auto* join = std::get_if<Join>(&node.operation);
  return join != nullptr && join->kind == Join::Kind::regular && !join->preserves[0] && !join->preserves[1] ? join
                                                                                                            : nullptr;
}

bool only_picks_columns(const LogicalNode& node) {
  const auto* project = std::get_if<Project>(&node.operation);
  return project != nullptr && std::ranges::all_of(project->columns, [](const std::optional<Expr>& column) {
           return column && column->kind != Expr::Kind::call;
         });
}

bool has_cross_product(const LogicalNode& node) {
  if (const Join* join = as_inner_join(node))
    return join->inputs[0].keys.empty() || std::ranges::any_of(node.inputs, has_cross_product);
  const auto* filter = std::get_if<Filter>(&node.operation);
  return (filter != nullptr ? !filter->is_barrier : only_picks_columns(node)) && has_cross_product(node.inputs[0]);
}

/// Whether it is an inner join, or a filter over one. A subquery is opened up only to mend a cross product in it.
bool is_in_run(const LogicalNode& node) {
  if (const auto* filter = std::get_if<Filter>(&node.operation))
    return !filter->is_barrier && is_in_run(node.inputs[0]);
  return as_inner_join(node) != nullptr || (only_picks_columns(node) && has_cross_product(node));
}

/// A run of inner joins, as its tables and conditions. Their leaves are numbered through all tables, in written order.
class JoinRun {
 public:
  explicit JoinRun(LogicalNode& root) : root_(root) {
    outputs_ = flatten(root);
    std::vector<Expr> exposed = with_keys_exposed(written_);
    must_rebuild_ = must_rebuild_ || exposed != written_;
    for (Expr& test : exposed) conditions_.push_back({tables_read_by(test), std::move(test)});
  }

  void reorder() {
    std::vector<size_t> order{0};
    for (std::set<size_t> placed{0}; order.size() < tables_.size();)
      placed.insert(order.emplace_back(best_after(placed)));
    if (must_rebuild_ || !std::ranges::is_sorted(order)) rebuild(order);
  }

 private:
  struct Table {
    LogicalNode* rows;
    size_t first_leaf;
  };

  struct Condition {
    std::set<size_t> tables;
    Expr test;
  };

  enum class Link : uint8_t { none, condition, equality, key };

  /// Returns the leaves of `node`, in the run's numbering.
  std::vector<Expr> flatten(LogicalNode& node) {
    if (!is_in_run(node)) {
      order_joins(node);
      std::vector<Expr> leaves = all_leaves(node.shape);
      for (Expr& leaf : leaves) leaf.column += owners_.size();
      tables_.push_back({&node, owners_.size()});
      owners_.resize(owners_.size() + leaves.size(), tables_.size() - 1);
      return leaves;
    }
    std::vector<Expr> leaves = flatten(node.inputs[0]);
    const auto numbered = [&leaves](const Expr& expr) {
      return with_columns(expr, [&leaves](const Expr& leaf) { return leaves[leaf.column]; });
    };
    if (const auto* project = std::get_if<Project>(&node.operation)) {
      std::vector<Expr> picked;
      picked.reserve(project->columns.size());
      for (const std::optional<Expr>& column : project->columns) picked.push_back(numbered(column.value()));
      return picked;
    }
    if (const Join* join = as_inner_join(node)) {
      is_one_off_ = join->is_one_off;
      std::ranges::move(flatten(node.inputs[1]), std::back_inserter(leaves));
      leaves.push_back(bigint_constant(0));
      for (const Expr& test : join->conditions)
        must_rebuild_ = tables_read_by(written_.emplace_back(numbered(test))).size() == 1 || must_rebuild_;
      return leaves;
    }
    for (const Expr& test : conjuncts_of(std::get<Filter>(node.operation).condition))
      must_rebuild_ = tables_read_by(written_.emplace_back(numbered(test))).size() > 1 || must_rebuild_;
    return leaves;
  }

  std::set<size_t> tables_read_by(const Expr& expr) const {
    std::set<size_t> tables;
    for_each_column(expr, [&](size_t leaf) { tables.insert(owners_[leaf]); });
    return tables;
  }

  bool fixes_key_of(size_t table, std::span<const Expr> equated) const {
    std::vector<size_t> key = tables_[table].rows->shape.full_key();
    for (size_t& leaf : key) leaf += tables_[table].first_leaf;
    return equates_all(equated, key);
  }

  Link link_of(size_t table, const std::set<size_t>& placed) const {
    Link link = Link::none;
    std::vector<Expr> equated;
    std::set<size_t> partners;
    for (const auto& [tables, test] : conditions_) {
      const auto is_there = [&](size_t other) { return other == table || placed.contains(other); };
      if (tables.size() < 2 || !tables.contains(table) || !std::ranges::all_of(tables, is_there)) continue;
      link = std::max(link, Link::condition);
      if (test.function != "=" && test.function != "IS NOT DISTINCT FROM") continue;
      const std::set<size_t> first = tables_read_by(test.arguments[0]);
      const std::set<size_t> second = tables_read_by(test.arguments[1]);
      if (first.contains(table) == second.contains(table) || (first.contains(table) ? first : second).size() > 1)
        continue;
      link = Link::equality;
      equated.insert(equated.end(), test.arguments.begin(), test.arguments.end());
      partners.insert(tables.begin(), tables.end());
    }
    return std::ranges::any_of(partners, [&](size_t partner) { return fixes_key_of(partner, equated); }) ? Link::key
                                                                                                         : link;
  }

  size_t best_after(const std::set<size_t>& placed) const {
    std::optional<std::pair<Link, size_t>> best;
    for (size_t table = 0; table < tables_.size(); ++table) {
      if (placed.contains(table)) continue;
      if (const Link link = link_of(table, placed); !best || link > best->first) best = {link, table};
    }
    return best.value().second;
  }

  /// Takes out the conditions that read no other tables than those with a place in `starts`.
  std::vector<Expr> take_conditions(const std::map<size_t, size_t>& starts) {
    std::vector<Expr> taken;
    std::erase_if(conditions_, [&](const Condition& condition) {
      const bool is_ready = std::ranges::all_of(condition.tables, [&](size_t table) { return starts.contains(table); });
      if (is_ready) taken.push_back(placed_at(starts, condition.test));
      return is_ready;
    });
    return taken;
  }

  /// `starts` has the first leaf of each table in some rows. Returns `expr` over those rows.
  Expr placed_at(const std::map<size_t, size_t>& starts, const Expr& expr) const {
    return with_columns(expr, [&](const Expr& leaf) {
      const size_t table = owners_[leaf.column];
      return Expr::column_at(leaf.column - tables_[table].first_leaf + starts.at(table), leaf.type, leaf.span);
    });
  }

  LogicalNode take_table(size_t table) {
    LogicalNode rows = std::move(*tables_[table].rows);
    std::vector<Expr> own = take_conditions({{table, 0}});
    return own.empty() ? std::move(rows) : with_filter(std::move(rows), conjunction_of(std::move(own)));
  }

  void rebuild(std::span<const size_t> order) {
    std::map<size_t, size_t> starts{{order[0], 0}};
    LogicalNode rows = take_table(order[0]);
    for (const size_t table : order.subspan(1)) {
      LogicalNode next = take_table(table);
      starts[table] = rows.shape.leaves.size();
      rows = regular_join(std::move(rows), std::move(next), take_conditions(starts), false, is_one_off_);
    }
    for (Expr& output : outputs_) output = placed_at(starts, output);
    root_ = projected(std::move(rows), std::move(outputs_), root_.shape);
  }

  LogicalNode& root_;
  std::vector<Table> tables_;
  /// The table of each leaf.
  std::vector<size_t> owners_;
  std::vector<Expr> written_;
  std::vector<Condition> conditions_;
  std::vector<Expr> outputs_;
  bool is_one_off_ = false;
  /// Whether a condition could be tested sooner, or could give a join a key.
  bool must_rebuild_ = false;
};

void expose_keys_of_outer_join(LogicalNode& node) {
  auto* join = std::get_if<Join>(&node.operation);
  if (join == nullptr || join->kind != Join::Kind::regular) return;
  std::vector<Expr> exposed = with_keys_exposed(join->conditions);
  if (exposed == join->conditions) return;
  join->conditions = std::move(exposed);
  join->stays_regular = true;
  Shape shape = node.shape;
  settle_join(node);
  node.shape = std::move(shape);
}

}  // namespace

void order_joins(LogicalNode& root) {
  if (is_in_run(root)) return JoinRun(root).reorder();
  std::ranges::for_each(root.inputs, order_joins);
  expose_keys_of_outer_join(root);
}

}  // namespace weir

#include "planner/bind/select_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "parser/ast_walk.h"
#include "parser/value/text.h"
#include "planner/bind/literals.h"
#include "planner/bind/type_rules.h"

namespace weir {
namespace {

class ListBuilder {
 public:
  explicit ListBuilder(const ExpressionBinder& binder) : binder_(binder) {}

  void add_item(const ast::SelectItem& item) {
    if (item.star || !item.expr) return add_star(item);
    const auto* reference = std::get_if<ast::Reference>(&item.expr->node);
    const auto* field = std::get_if<ast::Call>(&item.expr->node);
    const Bound bound = binder_.bind(*item.expr);
    // As in Flink, a column with no name is called by its position.
    add(item.alias                                    ? item.alias->text
        : reference != nullptr                        ? declared_name(*reference, bound)
        : field != nullptr && field->name.text == "." ? std::get<ast::Literal>(field->arguments.at(1).node).text
                                                      : fmt::format("EXPR${}", list_.schema.size()),
        bound);
  }

  void add_order(const ast::OrderItem& item) {
    // As in Flink, NULL is the lowest value.
    const bool nulls_first = item.nulls_first.value_or(!item.descending);
    for (const size_t leaf : leaves_for(item.expr)) {
      check_has_order(Expr::column_at(leaf, list_.leaves[leaf].type, item.expr.span));
      list_.order.push_back({leaf, item.descending, nulls_first});
    }
  }

  void add_distinct_key(const ast::Expr& expr) {
    std::ranges::copy(leaves_for(expr), std::back_inserter(list_.distinct_on));
  }

  SelectList take() { return std::move(list_); }

 private:
  /// Those of the output column that `expr` names, or else one that holds it.
  std::vector<size_t> leaves_for(const ast::Expr& expr) {
    if (const auto field = output_named(expr)) {
      std::vector<size_t> leaves(leaf_count(list_.schema[*field].type));
      std::iota(leaves.begin(), leaves.end(), offsets_[*field]);
      return leaves;
    }
    Expr key = binder_.bind_scalar(expr);
    const auto leaf = static_cast<size_t>(std::ranges::find(list_.leaves, key) - list_.leaves.begin());
    if (leaf == list_.leaves.size()) list_.leaves.push_back(std::move(key));
    return {leaf};
  }

  /// Names print as they were declared, however the query spells them.
  std::string declared_name(const ast::Reference& reference, const Bound& bound) const {
    const std::string& written = reference.path.back().text;
    const Schema& leaves = binder_.scope().shape.leaves;
    if (!bound.leaves[0].is_column()) return written;
    if (bound.leaves[0].column >= leaves.size()) return lower_case(written);
    const std::string& path = leaves[bound.leaves[0].column].name;
    const std::string declared = path.substr(path.size() - std::min(path.size(), written.size()));
    return same_name(declared, written) ? declared : written;
  }

  void add(const std::string& wanted, const Bound& bound) {
    std::string name = wanted;
    // In dialect 1, no two names differ only in letter case.
    const auto is_new = [&] { return names_.insert(binder_.builtins().dialect > 1 ? name : lower_case(name)).second; };
    for (size_t suffix = 0; !is_new(); ++suffix) name = wanted + std::to_string(suffix);
    list_.schema.push_back({name, bound.type});
    offsets_.push_back(list_.leaves.size());
    list_.leaves.insert(list_.leaves.end(), bound.leaves.begin(), bound.leaves.end());
  }

  void add_star(const ast::SelectItem& item) {
    const Scope& scope = binder_.scope();
    const ast::Name* table = item.expr ? bare_name(*item.expr) : nullptr;
    std::vector<std::pair<std::string, Bound>> columns;
    if (item.expr && (table == nullptr || !scope.has_table(table->text))) {
      const Bound row = binder_.bind(*item.expr);
      if (!row.type.is(TypeKind::row))
        throw UserError(ErrorCode::type_mismatch, ".* needs a table or a ROW", item.span);
      for (size_t i = 0; i < row.type.fields.size(); ++i)
        columns.emplace_back(row.type.fields[i].name, field_of(row, i));
    } else {
      if (scope.shape.schema.empty()) throw UserError(ErrorCode::invalid, "SELECT * needs a FROM", item.span);
      for (size_t i = 0; i < scope.shape.schema.size(); ++i) {
        if (table != nullptr ? same_name(scope.table_of(i), table->text)
                             : std::ranges::count(scope.shape.merged, i) == 0)
          columns.emplace_back(scope.shape.schema[i].name, binder_.bind_column(i, item.span));
      }
    }
    for (const ast::Name& name : item.excluded) {
      const bool is_exact =
          std::ranges::any_of(columns, [&name](const auto& column) { return column.first == name.text; });
      if (std::erase_if(columns, [&](const auto& column) {
            return is_exact ? column.first == name.text : same_name(column.first, name.text);
          }) == 0)
        throw UserError(ErrorCode::unknown_name, fmt::format("no column {} to exclude", shown(name.text)), name.span,
                        suggestion(name.text, names_of(scope.shape.schema)));
    }
    for (const auto& [name, bound] : columns) add(name, bound);
  }

  std::optional<size_t> output_named(const ast::Expr& expr) const {
    if (const ast::Name* name = bare_name(expr)) return find_field(list_.schema, name->text);
    const auto position = integer_literal(expr);
    if (!position) return std::nullopt;
    if (*position >= 1 && *position <= std::ssize(list_.schema)) return static_cast<size_t>(*position - 1);
    throw UserError(ErrorCode::invalid, fmt::format("ORDER BY {} is not a position in SELECT", *position), expr.span);
  }

  const ExpressionBinder& binder_;
  SelectList list_;
  std::vector<size_t> offsets_;
  std::set<std::string> names_;
};

/// Throws if `error` is about an unknown column in `item`, and one of the `earlier` items has that alias.
void refuse_earlier_alias(const UserError& error, const ast::SelectItem& item,
                          std::span<const ast::SelectItem> earlier) {
  const std::optional<Span>& place = error.span();
  if (error.code() != ErrorCode::unknown_name || !place || !item.expr) return;
  const auto is_alias = [&](const ast::Expr& part) {
    const ast::Name* name = bare_name(part);
    return name != nullptr && name->span.begin == place->begin &&
           std::ranges::any_of(earlier, [name](const ast::SelectItem& other) {
             return other.alias && same_name(other.alias->text, name->text);
           });
  };
  if (any_part(*item.expr, is_alias))
    throw unsupported("using an alias in its own SELECT list", place, "repeat its expression, or use a subquery");
}

}  // namespace

SelectList bind_select_list(const ast::Query& query, const ExpressionBinder& binder) {
  ListBuilder builder(binder);
  for (const ast::SelectItem& item : query.items) {
    try {
      builder.add_item(item);
    } catch (const UserError& error) {
      refuse_earlier_alias(error, item, {query.items.data(), &item});
      throw;
    }
  }
  for (const ast::OrderItem& item : query.order_by) builder.add_order(item);
  for (const ast::Expr& key : query.distinct_on) builder.add_distinct_key(key);
  SelectList list = builder.take();
  if (list.schema.empty() && !query.items.empty())
    throw UserError(ErrorCode::invalid, "EXCLUDE leaves no column", query.items[0].span);
  return list;
}

LogicalNode project(LogicalNode input, const SelectList& list) {
  const Shape& below = input.shape;
  Shape shape;
  Project operation{{list.leaves.begin(), list.leaves.end()}};
  for (const Field& field : list.schema) shape.add(field);
  for (size_t i = 0; i < list.leaves.size(); ++i) {
    const Expr& leaf = list.leaves[i];
    if (i >= shape.leaves.size()) shape.add_hidden({to_string(leaf, below.leaves), leaf.type});
    if (leaf.is_column()) shape.traits[i] = below.traits[leaf.column];
    if (leaf.function == "PROCTIME") shape.traits[i].basis = TimeBasis::processing;
  }

  const auto carry = [&](size_t leaf) {
    const auto index = static_cast<size_t>(std::ranges::find(operation.columns, std::optional{below.leaf(leaf)}) -
                                           operation.columns.begin());
    if (index < operation.columns.size()) return index;
    operation.columns.emplace_back(below.leaf(leaf));
    return shape.add_hidden(below.leaves[leaf], below.traits[leaf]);
  };
  for (const size_t leaf : below.key) shape.key.push_back(carry(leaf));
  if (const auto& window = below.window) {
    shape.window = {window->spec,
                    carry(window->start),
                    carry(window->end),
                    window->event_time ? std::optional{carry(*window->event_time)} : std::nullopt,
                    window->follows_watermark,
                    window->is_of_session_rows};
  }
  shape.retracts = below.retracts;
  shape.changes_when_live = below.changes_when_live;
  shape.in_arrival_order = below.in_arrival_order;
  shape.merges_streams = below.merges_streams;
  return stacked(std::move(input), std::move(operation), std::move(shape));
}

}  // namespace weir

// The part of QueryBinder that binds `JOIN … FOR SYSTEM_TIME AS OF`, and makes it a lookup if that is by arrival.
#include <fmt/format.h>

#include <algorithm>

#include "parser/user_error.h"
#include "planner/bind/join_binder.h"
#include "planner/bind/scope_filter.h"
#include "planner/bind/select_binder.h"
#include "planner/catalog/file_streams.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

LogicalNode changes_of(const CatalogEntry& stream) {
  return {Scan{Scan::Source::stream, stream.name, true}, stream.stream()->shape, {}};
}

/// The rows of the copy with the columns of the table. The copy has `_op` first, the table's input, and its own key.
LogicalNode as_table(const CatalogEntry& copy, const StreamDefinition& table, bool has_key, Lookup& lookup) {
  const Shape& copied = copy.stream()->shape;
  const size_t identity = copy.stream()->key[0];
  Shape shape = table.shape;
  Project project;
  for (size_t leaf = 0; leaf < shape.leaves.size(); ++leaf) {
    const bool is_copied = leaf < table.columns.size() && table.columns[leaf];
    const auto in_copy = [&](const Expr& input) { return copied.leaf((input.column + 1) % identity); };
    project.columns.emplace_back(is_copied ? with_columns(table.columns[leaf].value(), in_copy)
                                           : Expr::constant({}, shape.leaves[leaf].type));
  }
  project.columns.emplace_back(copied.leaf(StreamDefinition::op_leaf));
  project.columns.emplace_back(copied.leaf(identity));
  lookup.op = shape.add_hidden(copied.leaves[StreamDefinition::op_leaf]);
  lookup.identity = {shape.add_hidden({"row of " + table.name, {TypeKind::string}})};
  shape.key = has_key ? table.key : lookup.identity;
  return stacked(changes_of(copy), std::move(project), std::move(shape));
}

UserError misplaced_lookup(Span span) {
  return unsupported(
      "a lookup from a keyed table, or after an aggregate, a union or another join,", span,
      "a lookup needs a stream's rows as they arrive, so put it first in FROM; or leave out FOR SYSTEM_TIME "
      "AS OF, for a plain JOIN that follows the table's changes");
}

/// Whether that leaf of `rows` is, or once was, a `PROCTIME()` column. Joins and keyed tables drop that trait.
bool comes_from_arrival(const LogicalNode& rows, size_t leaf) {
  if (rows.shape.traits[leaf].basis == TimeBasis::processing) return true;
  if (const auto* project = std::get_if<Project>(&rows.operation)) {
    const std::optional<Expr>& column = project->columns[leaf];
    return column && column->is_column() && comes_from_arrival(rows.inputs[0], column->column);
  }
  if (std::holds_alternative<Aggregate>(rows.operation) || std::holds_alternative<Match>(rows.operation) ||
      std::holds_alternative<Values>(rows.operation))
    return false;
  for (const LogicalNode& input : rows.inputs) {
    if (leaf < input.shape.leaves.size()) return comes_from_arrival(input, leaf);
    leaf -= input.shape.leaves.size();
  }
  return false;
}

}  // namespace

CatalogEntryPtr QueryBinder::table_of(const ast::Join& join) const {
  const auto* name = std::get_if<ast::TableName>(&join.from.source);
  const auto* file = std::get_if<ast::FileName>(&join.from.source);
  bool is_table = file != nullptr || (name != nullptr && !name->late);
  for (const NamedQueries* named = named_; name != nullptr && named != nullptr; named = named->earlier)
    is_table = is_table && !same_name(named->latest.name.text, name->name.text);
  const CatalogEntryPtr entry = !is_table         ? nullptr
                                : file != nullptr ? stream_for(*file, catalog_)
                                                  : catalog_.get(name->name);
  if (!entry || entry->stream() == nullptr || entry->stream()->is_write_only || join.from.window || join.from.match ||
      !join.from.columns.empty())
    throw UserError(ErrorCode::invalid, "FOR SYSTEM_TIME AS OF needs a table that can be read, or a file", join.span,
                    "a view or a subquery takes an ASOF JOIN or a plain JOIN");
  return noted(entry);
}

LogicalNode QueryBinder::looked_up_table(const ast::Join& join, Lookup& lookup) const {
  const CatalogEntryPtr entry = table_of(join);

  const StreamDefinition& table = *entry->stream();
  const std::optional<LookupCopy> copy = copy_for(*entry, catalog_);
  if (copy && !table.metadata.empty()) throw unsupported("looking up files that have a METADATA column", join.span);
  // A scope's catalog has no copies.
  if (copy && copy->entry) return as_table(*noted(copy->entry), table, copy->has_key, lookup);
  lookup.is_fixed = copy.has_value();
  if (copy && context_.mode == QueryMode::continuous)
    context_.notices.push_back(
        fmt::format("no view looks up {}, so this query sees it only as it is now", shown(table.name)));
  LogicalNode rows = changes_within_scope(changes_of(*entry), *entry, catalog_, join.span);
  if (table.key.empty()) return rows;
  lookup.op = StreamDefinition::op_leaf;
  rows.shape.key = lookup.identity = table.key;
  return rows;
}

LogicalNode QueryBinder::bind_system_time(LogicalNode left, const ast::Join& join, Timing timing) const {
  if (join.kind > ast::JoinKind::left || join.is_asof)
    throw UserError(ErrorCode::invalid, "FOR SYSTEM_TIME AS OF takes a JOIN or a LEFT JOIN", join.span);
  const auto* call = std::get_if<ast::Call>(&join.as_of.value().node);
  if (call != nullptr && reads_clock(call->name.text) && !left.shape.in_arrival_order)
    return bind_lookup(std::move(left), join);
  Expr time = binder_for(left.shape).bind_scalar(*join.as_of);
  const bool is_by_arrival = time.function == "PROCTIME" ||
                             (time.is_column() && left.shape.traits[time.column].basis == TimeBasis::processing);
  if (is_by_arrival) return bind_lookup(std::move(left), join);
  // Only a lookup can have been meant if the table has no versions in event time.
  const StreamDefinition& table = *table_of(join)->stream();
  if (!left.shape.in_arrival_order && (table.key.empty() || !table.event_time) && time.is_column() &&
      comes_from_arrival(left, time.column))
    throw misplaced_lookup(join.span);
  return bind_versions(std::move(left), std::move(time), join, timing);
}

LogicalNode QueryBinder::bind_lookup(LogicalNode left, const ast::Join& join) const {
  if (!left.shape.in_arrival_order) throw misplaced_lookup(join.span);
  context_.reads_arrival = true;

  Lookup lookup;
  lookup.preserves = join.kind == ast::JoinKind::left;
  LogicalNode right = looked_up_table(join, lookup);
  right.shape.tables.assign(right.shape.schema.size(), alias_of(join.from));
  // As a full join, so that no condition is tested on the table's changes: one that fails it still replaces a row.
  LogicalNode node = joined_rows(std::move(left), std::move(right), {{true, true}, {}, forever});
  add_conditions(node, join);
  Join& conditions = std::get<Join>(node.operation);
  lookup.keys = std::move(conditions.inputs[0].keys);
  lookup.table.keys = std::move(conditions.inputs[1].keys);
  lookup.residue = std::move(conditions.residue);

  const Shape& rows = node.inputs[0].shape;
  Shape& shape = node.shape;
  shape.leaves.pop_back();
  shape.traits = rows.traits;
  shape.traits.resize(shape.leaves.size());
  shape.key = rows.key;
  if (const std::vector<size_t>& key = node.inputs[1].shape.key; !equates_all(lookup.table.keys, key)) {
    for (const size_t leaf : key) shape.key.insert(shape.key.begin(), rows.leaves.size() + leaf);
  }
  shape.window = rows.window;
  shape.retracts = shape.changes_when_live = false;
  shape.in_arrival_order = true;
  node.operation = std::move(lookup);
  return node;
}

}  // namespace weir

// The part of QueryBinder that binds what a query reads.

#include <fmt/core.h>

#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/bind/emission.h"
#include "planner/bind/join_binder.h"
#include "planner/bind/select_binder.h"
#include "planner/bind/union_binder.h"
#include "planner/bind/window_binder.h"
#include "planner/catalog/file_streams.h"
#include "planner/catalog/stand_ins.h"
#include "planner/rewrite/filters.h"

namespace weir {
namespace {

LogicalNode scan(Scan::Source source, const std::string& name, Shape shape) {
  return {Scan{source, name}, std::move(shape), {}};
}

void rename_columns(Shape& shape, const std::vector<ast::Name>& names) {
  if (!names.empty() && names.size() != shape.schema.size()) {
    throw UserError(
        ErrorCode::invalid,
        fmt::format("this lists {} for {}", counted(names.size(), "name"), counted(shape.schema.size(), "column")),
        names[0].span);
  }
  if (!names.empty()) shape.shadowed.clear();
  for (size_t i = 0; i < names.size(); ++i) shape.schema[i].name = names[i].text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (find_field(shape.schema, names[i].text) != i)
      throw UserError(ErrorCode::already_exists, fmt::format("the name {} is listed twice", shown(names[i].text)),
                      names[i].span);
  }
}

Expr call_with(const ExpressionBinder& binder, const ast::Name& function, const std::array<Expr, 2>& pair) {
  const ast::Expr operand{ast::Literal{}, function.span};
  const ast::Expr call{ast::Call{function, {operand, operand}}, function.span};
  const ast::Expr* first = std::get<ast::Call>(call.node).arguments.data();
  const auto bind_operand = [&](const ast::Expr& expr) -> std::optional<Bound> {
    if (&expr == &call) return std::nullopt;
    return Bound::scalar(pair.at(&expr == first ? 0 : 1));
  };
  return binder.with_hook(bind_operand).bind_scalar(call);
}

/// Gives a join's rows a first column that belongs to no table.
void put_first(LogicalNode& node, const std::string& name, const Expr& value) {
  size_t leaf = value.column;
  if (!value.is_column()) {
    Shape shape = node.shape;
    Project project;
    for (size_t i = 0; i < shape.leaves.size(); ++i) project.columns.emplace_back(shape.leaf(i));
    project.columns.emplace_back(value);
    leaf = shape.add_hidden({name, value.type});
    node = stacked(std::move(node), std::move(project), std::move(shape));
  }
  Shape& shape = node.shape;
  shape.schema.insert(shape.schema.begin(), {shape.schema[find_field(shape.schema, name).value()].name, value.type});
  shape.offsets.insert(shape.offsets.begin(), leaf);
  shape.tables.emplace(shape.tables.begin());
  for (size_t& column : shape.merged) ++column;
}

}  // namespace

std::string QueryBinder::alias_of(const ast::From& from) {
  if (from.alias) return from.alias->text;
  if (const auto* file = std::get_if<ast::FileName>(&from.source)) return quoted_with('\'', file->path.text);
  const auto* table = std::get_if<ast::TableName>(&from.source);
  return table != nullptr ? table->name.text : "";
}

LogicalNode QueryBinder::bind_sources(const ast::Query& query, Timing timing) const {
  const Shape nothing;
  if (!query.values.empty()) return bind_values(query.values, binder_for(nothing));
  if (!query.branches.empty()) {
    std::vector<LogicalNode> branches;
    std::vector<Span> spans;
    for (const ast::QueryPtr& branch : query.branches) {
      branches.push_back(deeper(named_).bind(*branch, timing));
      spans.push_back(branch->span);
    }
    return union_of(std::move(branches), spans, binder_for(nothing));
  }
  if (!query.from) return scan(Scan::Source::one_row, "", numbered_rows({}));
  QueryBinder below = *this;
  below.depth_ += query.joins.size();
  LogicalNode node = below.bind_from(*query.from, timing);
  if (!query.joins.empty()) node.shape.tables.assign(node.shape.schema.size(), alias_of(*query.from));
  for (const ast::Join& join : query.joins) node = below.bind_join(std::move(node), join, timing);
  return node;
}

LogicalNode QueryBinder::bind_join(LogicalNode left, const ast::Join& join, Timing timing) const {
  const std::string table = alias_of(join.from);
  if (!table.empty() && Scope{left.shape, ""}.has_table(table))
    throw UserError(ErrorCode::invalid, fmt::format("two tables are called {}", shown(table)), join.span,
                    "give one of them another name, with AS");
  if (join.as_of) return bind_lookup(std::move(left), join);
  LogicalNode right = bind_from(join.from, timing);
  right.shape.tables.assign(right.shape.schema.size(), table);
  LogicalNode node = joined_rows(
      std::move(left), std::move(right),
      {{join.kind == ast::JoinKind::left || join.kind == ast::JoinKind::full, join.kind >= ast::JoinKind::right},
       {},
       lateness_of(timing),
       context_.mode == QueryMode::one_off});
  add_conditions(node, join);
  return node;
}

void QueryBinder::add_conditions(LogicalNode& node, const ast::Join& join) const {
  if (join.on) add_join_condition(node, binder_for(node.shape).bind_condition(*join.on, "ON"));
  if (!join.using_columns.empty()) join_using(node, join);
}

/// Each pair of columns is equated, and one that stands for both comes before all others.
void QueryBinder::join_using(LogicalNode& node, const ast::Join& join) const {
  std::vector<Expr> shared;
  for (const ast::Name& name : join.using_columns) {
    std::array<Expr, 2> pair;
    for (const size_t side : {0U, 1U}) {
      const Shape& rows = node.inputs[side].shape;
      const size_t leaf = side * node.inputs[0].shape.leaves.size() +
                          binder_for(rows).bind_scalar({ast::Reference{{name}}, name.span}).column;
      const std::vector<size_t>& offsets = node.shape.offsets;
      node.shape.merged.push_back(static_cast<size_t>(std::ranges::find(offsets, leaf) - offsets.begin()));
      pair.at(side) = node.shape.leaf(leaf, name.span);
    }
    add_join_condition(node, call_with(binder_for(node.shape), {"=", name.span}, pair));
    shared.push_back(join.kind == ast::JoinKind::full ? call_with(binder_for(node.shape), {"COALESCE", name.span}, pair)
                                                      : pair.at(join.kind == ast::JoinKind::right ? 1 : 0));
  }
  for (size_t i = shared.size(); i-- > 0;) put_first(node, join.using_columns[i].text, shared[i]);
}

LogicalNode QueryBinder::bind_from(const ast::From& from, Timing timing) const {
  LogicalNode node = std::visit(
      Overloaded{
          [&](const ast::TableName& table) { return bind_table(table, timing); },
          [&](const ast::FileName& file) { return scan_stream(noted(stream_for(file, catalog_)), file.path.span); },
          [&](const ast::QueryPtr& query) { return deeper(named_).bind(*query, timing); }},
      from.source);
  if (from.window) node = assign_windows(std::move(node), *from.window, alias_of(from));
  rename_columns(node.shape, from.columns);
  return node;
}

LogicalNode QueryBinder::assign_windows(LogicalNode input, const ast::WindowFunction& function,
                                        const std::string& table) const {
  const auto kind = window_kind_named(function.name.text);
  if (!kind || kind == WindowKind::count) {
    throw UserError(ErrorCode::unknown_name, "no table function " + shown(function.name.text), function.name.span,
                    suggestion(function.name.text, std::array<std::string, 4>{"TUMBLE", "HOP", "CUMULATE", "SESSION"}));
  }
  const ExpressionBinder binder = binder_for(input.shape, table);
  AssignWindows assign{bind_window(*kind, function.name, function.arguments, zone_),
                       bind_window_time(function.time, binder),
                       {},
                       function.name.span};
  check_windows_per_row(assign.window, limits().windows_per_row, function.name.span);
  for (const ast::Expr& key : function.partition_by) {
    if (kind != WindowKind::session) throw UserError(ErrorCode::invalid, "only SESSION takes PARTITION BY", key.span);
    assign.partition_by.push_back(binder.bind_scalar(key));
  }
  Shape shape = input.shape;
  for (const std::string_view name : {"window_start", "window_end", "window_time"}) {
    if (const auto hidden = find_field(shape.schema, name)) {
      shape.shadowed.emplace_back(shape.schema[*hidden], shape.offsets[*hidden]);
      shape.schema.erase(shape.schema.begin() + static_cast<ptrdiff_t>(*hidden));
      shape.offsets.erase(shape.offsets.begin() + static_cast<ptrdiff_t>(*hidden));
    }
  }
  const bool by_event = shape.traits[assign.time].basis == TimeBasis::event;
  add_window_columns(shape, assign.window, input.shape.leaves[assign.time].type,
                     by_event ? TimeBasis::event : TimeBasis::none);
  if (shape.window) shape.window->event_time = assign.time;
  return stacked(std::move(input), std::move(assign), std::move(shape));
}

CatalogEntryPtr QueryBinder::noted(CatalogEntryPtr entry) const {
  if (&catalog_ == &context_.catalog && std::ranges::count(context_.reads, entry) == 0) context_.reads.push_back(entry);
  return entry;
}

/// A table with a key is read as the changes that its stream's rows make.
LogicalNode QueryBinder::scan_stream(const CatalogEntryPtr& entry, Span span) const {
  const StreamDefinition& stream = *entry->stream();
  if (stream.is_write_only)
    throw UserError(ErrorCode::invalid, fmt::format("{} can only be written, with INSERT INTO", shown(entry->name)),
                    span);
  context_.streams.push_back(entry);
  LogicalNode rows = scan(Scan::Source::stream, entry->name, stream.shape);
  if (stream.key.empty()) return rows;
  Shape shape = stream.shape;
  shape.forget_time();
  shape.key = stream.key;
  shape.retracts = context_.mode != QueryMode::one_off;
  Upsert upsert{{}, StreamDefinition::op_leaf, shape.retracts};
  for (const size_t leaf : stream.key) upsert.input.keys.push_back(shape.leaf(leaf));
  return stacked(std::move(rows), std::move(upsert), std::move(shape));
}

LogicalNode QueryBinder::bind_table(const ast::TableName& table, Timing timing) const {
  if (table.has_hint)
    context_.notices.push_back(
        fmt::format("the hint after {} does nothing; OPTIONS are for a file name in FROM", shown(table.name.text)));
  for (const NamedQueries* named = named_; named != nullptr && !table.late; named = named->earlier) {
    if (same_name(named->latest.name.text, table.name.text))
      return deeper(named->earlier).bind(*named->latest.query, timing);
  }
  if (const auto system = find_field(builtins_->system_tables, table.name.text)) {
    if (context_.mode == QueryMode::continuous)
      throw unsupported("a continuous query over a system table", table.name.span);
    const Field& found = builtins_->system_tables[*system];
    return scan(Scan::Source::system, found.name, numbered_rows(found.type.fields));
  }
  const CatalogEntryPtr entry = noted(catalog_.get(table.name));
  const PhysicalPlan* plan = entry->plan();
  if (table.late) {
    if (plan != nullptr && plan->late) return scan(Scan::Source::late, entry->name, plan->late->shape);
    throw UserError(
        ErrorCode::invalid,
        fmt::format("{} has no late rows: LATE needs a materialized view with an event-time window over a stream",
                    shown(entry->name)),
        table.name.span);
  }
  if (entry->stream() != nullptr) return scan_stream(entry, table.name.span);
  if (entry->view() == nullptr)
    throw UserError(ErrorCode::invalid, describe(*entry) + " cannot be read", table.name.span);
  const bool is_spelt_out = plan == nullptr || (plan->output.can_be_late() && context_.sees_through_views);
  if (entry->fault && (is_spelt_out || plan->output.schema.empty())) throw cannot_be_used(*entry, table.name.span);
  if (is_spelt_out) return expand(*entry, table.name, plan == nullptr ? timing : Timing{});
  return scan(Scan::Source::view, entry->name, as_read(plan->output));
}

/// A query that ends sees a view as a table: rows that no longer change, and no clock.
Shape QueryBinder::as_read(Shape shape) const {
  if (context_.mode == QueryMode::continuous) return shape;
  shape.retracts = false;
  for (LeafTraits& traits : shape.traits) traits.basis = TimeBasis::none;
  if (shape.window) shape.window->follows_watermark = false;
  return shape;
}

/// A view sees what it reads as that was when the view was made, so it keeps its columns.
LogicalNode QueryBinder::expand(const CatalogEntry& view, const ast::Name& name, Timing timing) const try {
  const Catalog reads = catalog_.of(view.reads);
  QueryBinder binder(context_, reads, view.origin.settings().zone);
  binder.depth_ = depth_ + 1;
  return binder.bind(*view.view()->query, timing);
} catch (const UserError& error) {
  // Its span is into another script.
  if (error.code() == ErrorCode::limit) throw UserError(error.code(), error.what(), name.span);
  throw UserError(error.code(), fmt::format("in the view {}: {}", shown(name.text), error.what()), name.span);
}

}  // namespace weir

// The part of QueryBinder that binds what a query reads.

#include <fmt/core.h>

#include <utility>

#include "parser/ast_walk.h"
#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/join_binder.h"
#include "planner/bind/literals.h"
#include "planner/bind/match_binder.h"
#include "planner/bind/parameters.h"
#include "planner/bind/scope_filter.h"
#include "planner/bind/select_binder.h"
#include "planner/bind/session_rows.h"
#include "planner/bind/union_binder.h"
#include "planner/bind/window_binder.h"
#include "planner/catalog/file_streams.h"
#include "planner/catalog/stand_ins.h"
#include "planner/rewrite/building.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

LogicalNode scan(Scan::Source source, const std::string& name, Shape shape, bool ends = false) {
  return {Scan{.source = source, .name = name, .ends = ends}, std::move(shape), {}};
}

LogicalNode one_row() { return scan(Scan::Source::one_row, "", numbered_rows({})); }

Series bind_series_call(const ast::Call& call, const ExpressionBinder& binder) {
  std::vector<Expr> arguments;
  arguments.reserve(call.arguments.size() + 1);
  for (const ast::Expr& argument : call.arguments) {
    if (arguments.empty() || arguments[0].type.is_integer()) assume_type(argument, {TypeKind::bigint});
    arguments.push_back(binder.bind_scalar(argument));
  }
  const auto* step_text =
      arguments.size() == 3 && arguments[2].is_constant() ? std::get_if<std::string>(&arguments[2].value) : nullptr;
  if (step_text != nullptr)
    arguments[2] = bind_literal({ast::Literal::Kind::interval, *step_text}, arguments[2].span, binder.zone());
  if (arguments.size() == 2) arguments.push_back(bigint_constant(1));
  const auto is_decimal = [](const Expr& value) { return value.type.is(TypeKind::decimal); };
  const auto is_exact = [&](const Expr& value) {
    return value.type.is_integer() || is_decimal(value) || value.type.is(TypeKind::null);
  };
  const auto is_time = [](const Expr& value) { return value.type.is_temporal() || value.type.is(TypeKind::string); };
  const bool counts = std::ranges::all_of(arguments, is_exact);
  if (arguments.size() != 3 || call.star || call.distinct || call.filter || call.over || call.order ||
      !(counts || (is_time(arguments[0]) && is_time(arguments[1]) && arguments[2].type.is_interval())))
    throw UserError(
        ErrorCode::type_mismatch,
        "generate_series takes whole numbers or decimals (start, stop [, step]), or two times and an interval",
        call.name.span);
  if (arguments[2].is_constant() && arguments[2].value == Value{int64_t{0}})
    throw UserError(ErrorCode::invalid, "the step of generate_series cannot be zero", call.arguments[2].span);
  const auto* step = arguments[2].is_constant() ? std::get_if<int64_t>(&arguments[2].value) : nullptr;
  const bool is_coarse = arguments[0].type.precision <= 3 &&
                         (arguments[2].type.is(TypeKind::months) || (step != nullptr && *step % 1000 == 0));
  const int scale = std::max({arguments[0].type.scale, arguments[1].type.scale, arguments[2].type.scale});
  const SqlType type = !counts ? SqlType::timestamp(is_coarse ? 3 : 6)
                       : std::ranges::any_of(arguments, is_decimal)
                           ? SqlType::decimal(max_narrow_precision, std::min(scale, max_narrow_precision))
                           : SqlType{TypeKind::bigint};
  return {binder.converted(arguments[0], type), binder.converted(arguments[1], type),
          counts ? binder.converted(arguments[2], type) : arguments[2], binder.zone()};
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

}  // namespace

std::string QueryBinder::alias_of(const ast::From& from) {
  if (from.alias) return from.alias->text;
  if (const auto* file = std::get_if<ast::FileName>(&from.source)) return quoted_with('\'', file->path.text);
  if (std::holds_alternative<ast::Call>(from.source)) return "generate_series";
  const auto* table = std::get_if<ast::TableName>(&from.source);
  if (table == nullptr) return "";
  constexpr std::string_view schema = "information_schema.";
  return table->name.text.substr(lower_case(table->name.text).starts_with(schema) ? schema.size() : 0);
}

LogicalNode QueryBinder::bind_sources(const ast::Query& query, Timing timing) const {
  const Shape nothing;
  if (const ast::QueryPtr selects = values_as_selects(query.values, catalog_)) return bind_sources(*selects, timing);
  if (!query.values.empty()) return bind_values(query.values, binder_for(nothing));
  if (!query.branches.empty()) {
    std::vector<LogicalNode> branches;
    std::vector<Span> spans;
    for (const ast::QueryPtr& branch : query.branches) {
      branches.push_back(deeper(named_).bind(*branch, timing));
      spans.push_back(branch->span);
    }
    LogicalNode all = union_of(std::move(branches), spans, binder_for(nothing));
    if (query.set_operator == ast::SetOperator::union_all) return all;
    return intersection_or_difference(query.set_operator, std::move(all), context_.mode);
  }
  return query.from ? bind_tables(query, timing, !query.joins.empty()) : one_row();
}

/// As in PostgreSQL, an alias also names its one column.
LogicalNode QueryBinder::bind_series(const ast::Call& call, const ast::From& from, Timing timing) const {
  LogicalNode rows = one_row();
  const Shape nothing = rows.shape;
  SubqueryBinder subqueries = subqueries_under(timing);
  Series series = bind_series_call(call, binder_for(nothing, {}, &subqueries));
  const bool can_change = subqueries.joins().attach(rows, [&series](const ExprEditor& edit) {
    for (Expr* argument : {&series.start, &series.stop, &series.step}) edit(*argument);
  });
  rows = with_series(std::move(rows), std::move(series));
  const size_t number = rows.shape.key.back();
  Shape shape =
      numbered_rows({{from.alias ? from.alias->text : "generate_series", rows.shape.leaves[number - 1].type}});
  shape.retracts = rows.shape.retracts;
  shape.changes_when_live = can_change;
  shape.in_arrival_order = !can_change;
  std::vector<Expr> columns = leaves_from(rows.shape, number - 1, 2);
  return projected(std::move(rows), std::move(columns), std::move(shape));
}

bool QueryBinder::is_series_over(const ast::From& from, const Shape& rows) const {
  const auto* call = std::get_if<ast::Call>(&from.source);
  const ExpressionBinder columns(*builtins_, zone_, {rows, ""});
  const auto is_column = [&columns](const ast::Expr& part) {
    return std::holds_alternative<ast::Reference>(part.node) && columns.knows(part);
  };
  return call != nullptr &&
         std::ranges::any_of(call->arguments, [&](const ast::Expr& argument) { return any_part(argument, is_column); });
}

LogicalNode QueryBinder::join_series(LogicalNode left, const ast::Join& join, Timing timing) const {
  const ast::From& from = join.from;
  if (join.kind >= ast::JoinKind::left || join.is_asof || join.as_of || join.is_natural ||
      !join.using_columns.empty() || from.match || from.window)
    throw unsupported("this join with a generate_series that reads the tables before it", join.span,
                      "put it after a comma, or after JOIN with ON");
  Series series = bind_series_call(std::get<ast::Call>(from.source), binder_for(left.shape));
  Shape own;
  own.add({alias_of(from), series.start.type});
  rename_columns(own, from.columns);
  const size_t value = left.shape.leaves.size();
  LogicalNode node = with_series(std::move(left), std::move(series));
  Shape& shape = node.shape;
  shape.leaves[value] = shape.schema.emplace_back(own.schema[0]);
  shape.offsets.push_back(value);
  shape.tables.push_back(alias_of(from));
  shape.key.back() = value;
  if (!join.on) return node;
  SubqueryBinder subqueries = subqueries_under({timing.lateness, timing.emit});
  Expr condition = binder_for(shape, {}, &subqueries).for_condition().bind_condition(*join.on, "ON");
  return subqueries.joins().filtered(std::move(node), std::move(condition));
}

LogicalNode QueryBinder::bind_from(const ast::From& from, Timing timing) const {
  LogicalNode node = std::visit(
      Overloaded{
          [&](const ast::TableName& table) { return bind_table(table, timing); },
          [&](const ast::FileName& file) { return scan_stream(noted(stream_for(file, catalog_)), file.path.span); },
          [&](const ast::Call& series) { return bind_series(series, from, timing); },
          [&](const ast::Unnest&) { return bind_unnest(one_row(), from, false); },
          [&](const ast::JoinedTables& joined) { return bind_tables(*joined.tables, timing, true); },
          [&](const ast::QueryPtr& query) { return deeper(named_).bind(*query, timing); }},
      from.source);
  if (from.window)
    node = assign_windows(std::move(node), *from.window, alias_of(from),
                          timing.of_query != nullptr ? *timing.of_query : timing);
  if (const Shape nothing; from.match)
    node = bind_match(std::move(node), *from.match, binder_for(nothing), timing, context_.mode);
  if (from.alias && !node.shape.tables.empty()) node.shape.tables.assign(node.shape.schema.size(), from.alias->text);
  if (!std::holds_alternative<ast::Unnest>(from.source) || from.match) rename_columns(node.shape, from.columns);
  return node;
}

LogicalNode QueryBinder::assign_windows(LogicalNode input, const ast::WindowFunction& function,
                                        const std::string& table, Timing timing) const {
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
  if (kind == WindowKind::session && context_.stores_sessions)
    return session_rows(std::move(input), assign, std::move(shape), timing, context_);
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
    throw UserError(
        ErrorCode::invalid, fmt::format("{} can only be written, with INSERT INTO", shown(entry->name)), span,
        stream.connector == "upsert-kafka" ? "to read its topic, create a table with a PRIMARY KEY for it" : "");
  context_.streams.push_back(entry);
  LogicalNode rows = scan(Scan::Source::stream, entry->name, stream.shape, comes_to_an_end(stream));
  if (stream.key.empty()) return rows;
  Shape shape = stream.shape;
  shape.lose_watermark();
  shape.key = stream.key;
  shape.changes_when_live = true;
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
    if (!same_name(named->latest.name.text, table.name.text)) continue;
    QueryBinder binder = deeper(named->earlier);
    // A subquery that names it does not lend it its own outer query.
    if (named->outer != outer_) binder.outer_ = nullptr;
    return binder.bind(*named->latest.query, timing);
  }
  if (const auto system = find_field(builtins_->system_tables, table.name.text);
      system && catalog_.scope() == nullptr &&
      (table.name.text.find('.') != std::string::npos || !catalog_.find(table.name.text))) {
    if (context_.mode == QueryMode::continuous)
      throw unsupported("a continuous query over a system table", table.name.span);
    const Field& found = builtins_->system_tables[*system];
    return scan(Scan::Source::system, found.name, numbered_rows(found.type.fields));
  }
  if (table.late && catalog_.scope() != nullptr)
    throw UserError(ErrorCode::unknown_name, "no stream or view " + shown("LATE(" + table.name.text + ')'),
                    table.name.span);
  const CatalogEntryPtr entry = noted(catalog_.get(table.name));
  return within_scope(bind_entry(entry, table, timing), *entry, catalog_);
}

LogicalNode QueryBinder::bind_entry(const CatalogEntryPtr& entry, const ast::TableName& table, Timing timing) const {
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
  if (is_spelt_out && catalog_.scope() != nullptr) context_.hides_notices = true;
  if (is_spelt_out) return expand(*entry, table.name, plan == nullptr ? timing : Timing{});
  return scan(Scan::Source::view, entry->name, as_read(plan->output), comes_to_an_end(*plan));
}

/// A query that ends sees a view as a table: rows that no longer change, and no clock.
Shape QueryBinder::as_read(Shape shape) const {
  if (context_.mode == QueryMode::continuous) return shape;
  shape.changes_when_live = std::exchange(shape.retracts, false);
  for (LeafTraits& traits : shape.traits)
    traits = {TimeBasis::none, traits.role, traits.was_event_time || traits.basis == TimeBasis::event};
  if (shape.window) shape.window->follows_watermark = false;
  return shape;
}

/// A view sees what it reads as that was when the view was made, so it keeps its columns.
LogicalNode QueryBinder::expand(const CatalogEntry& view, const ast::Name& name, Timing timing) const try {
  const Catalog reads = catalog_.of(view.reads).in_dialect(view.origin.dialect);
  QueryBinder binder(context_, reads, view.origin.settings().zone);
  binder.depth_ = depth_ + 1;
  return binder.bind(*view.view()->query, timing);
} catch (const UserError& error) {
  // Its span is into another script.
  if (error.code() == ErrorCode::limit) throw UserError(error.code(), error.what(), name.span);
  throw UserError(error.code(), fmt::format("in the view {}: {}", shown(name.text), error.what()), name.span);
}

}  // namespace weir

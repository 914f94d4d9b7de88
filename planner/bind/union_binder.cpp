#include "planner/bind/union_binder.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/bind/select_list.h"
#include "planner/bind/type_rules.h"
#include "planner/rewrite/building.h"

namespace weir {
namespace {

void widen(SqlType& type, const SqlType& other, const std::string& column, Span span) {
  if (type.is(TypeKind::row) && type.fields.size() == other.fields.size()) {
    for (size_t i = 0; i < type.fields.size(); ++i) widen(type.fields[i].type, other.fields[i].type, column, span);
    return;
  }
  const std::optional<SqlType> common = common_type(std::array{type, other});
  if (!common) {
    throw UserError(
        ErrorCode::type_mismatch,
        fmt::format("the column {} is {} here, but {} before", shown(column), to_string(other), to_string(type)), span,
        "use CAST");
  }
  type = *common;
}

void widen(Schema& schema, const Schema& other, Span span) {
  if (schema.size() != other.size())
    throw UserError(ErrorCode::invalid,
                    fmt::format("this has {}, but the first has {}", counted(other.size(), "column"), schema.size()),
                    span);
  for (size_t i = 0; i < schema.size(); ++i) widen(schema[i].type, other[i].type, schema[i].name, span);
}

/// The leaves of the union that hold a branch's key. Branches share those of one type.
std::vector<size_t> add_key_leaves(Shape& shape, const Shape& branch) {
  std::vector<size_t> places;
  for (const size_t leaf : branch.full_key()) {
    const auto free = std::find_if(shape.key.begin() + 1, shape.key.end(), [&](size_t own) {
      return shape.leaves[own].type == branch.leaves[leaf].type && std::ranges::count(places, own) == 0;
    });
    places.push_back(free != shape.key.end() ? *free : shape.key.emplace_back(shape.add_hidden(branch.leaves[leaf])));
  }
  return places;
}

/// If one window function has labelled the events of every branch, those of the union keep their windows.
void keep_window(Shape& shape, std::span<const LogicalNode> branches) {
  const Shape& first = branches[0].shape;
  if (!first.window || !first.window->event_time) return;
  const size_t time = *first.window->event_time;
  const auto is_alike = [&](const LogicalNode& branch) {
    const std::optional<RowWindow>& own = branch.shape.window;
    return own && own->event_time && !own->is_of_session_rows && own->spec == first.window->spec &&
           branch.shape.traits[*own->event_time].basis == first.traits[time].basis;
  };
  if (!std::ranges::all_of(branches, is_alike)) return;
  for (size_t leaf = 0; leaf < leaf_count(shape.schema); ++leaf) {
    const WindowRole role = first.traits[leaf].role;
    if (std::ranges::all_of(branches, [&](const LogicalNode& each) { return each.shape.traits[leaf].role == role; }))
      shape.traits[leaf].role = role;
  }
  const auto carry = [&](size_t leaf) { return shape.add_hidden(first.leaves[leaf], first.traits[leaf]); };
  shape.window = {first.window->spec, carry(first.window->start), carry(first.window->end), carry(time),
                  first.window->follows_watermark};
}

}  // namespace

LogicalNode union_of(std::vector<LogicalNode> branches, std::span<const Span> spans, const ExpressionBinder& binder) {
  Schema schema = branches[0].shape.schema;
  for (size_t i = 1; i < branches.size(); ++i) widen(schema, branches[i].shape.schema, spans[i]);
  Shape shape;
  for (const Field& column : schema) shape.add(column);
  const size_t visible = shape.leaves.size();
  for (size_t leaf = 0; leaf < visible; ++leaf) {
    const TimeBasis basis = branches[0].shape.traits[leaf].basis;
    const auto agrees = [&](const LogicalNode& branch) { return branch.shape.traits[leaf].basis == basis; };
    if (std::ranges::all_of(branches, agrees)) shape.traits[leaf].basis = basis;
    const auto has_event_time = [&](const LogicalNode& branch) {
      return branch.shape.traits[leaf].was_event_time || branch.shape.traits[leaf].basis == TimeBasis::event;
    };
    shape.traits[leaf].was_event_time =
        shape.traits[leaf].basis == TimeBasis::none && std::ranges::all_of(branches, has_event_time);
  }
  shape.key.push_back(shape.add_hidden({"branch", {TypeKind::bigint}}));
  std::vector<std::vector<size_t>> key_places;
  for (const LogicalNode& branch : branches) {
    key_places.push_back(add_key_leaves(shape, branch.shape));
    shape.retracts = shape.retracts || branch.shape.retracts;
    shape.changes_when_live = shape.changes_when_live || branch.shape.changes_when_live;
    shape.merges_streams = shape.merges_streams || branch.shape.can_be_late();
  }
  keep_window(shape, branches);

  LogicalNode all{Union{}, shape, {}};
  for (size_t i = 0; i < branches.size(); ++i) {
    const Shape& own = branches[i].shape;
    Project project;
    for (size_t leaf = 0; leaf < shape.leaves.size(); ++leaf)
      project.columns.emplace_back(binder.converted(leaf < visible ? own.leaf(leaf) : Expr{}, shape.leaves[leaf].type));
    project.columns[visible] = Expr::constant(static_cast<int64_t>(i), {TypeKind::bigint});
    const std::vector<size_t> key = own.full_key();
    for (size_t part = 0; part < key.size(); ++part) project.columns[key_places[i][part]] = own.leaf(key[part]);
    if (const auto& kept = shape.window) {
      const RowWindow& window = own.window.value();
      project.columns[kept->start] = own.leaf(window.start);
      project.columns[kept->end] = own.leaf(window.end);
      project.columns[kept->event_time.value()] = own.leaf(window.event_time.value());
    }
    all.add_input(stacked(std::move(branches[i]), std::move(project), shape));
  }
  return all;
}

LogicalNode intersection_or_difference(ast::SetOperator set_operator, LogicalNode both, QueryMode mode) {
  Shape shape;
  for (const Field& column : both.shape.schema) shape.add(column);
  const size_t width = shape.leaves.size();
  const auto count_in = [branch = both.shape.leaf(width)](int64_t number) {
    return count_of_rows(predicate("=", {branch, bigint_constant(number)}));
  };
  LogicalNode rows = grouped(std::move(both), all_leaves(shape), {count_in(0), count_in(1)}, mode);
  const Expr left = rows.shape.leaf(width);
  const Expr right = rows.shape.leaf(width + 1);

  using enum ast::SetOperator;
  const Expr zero = bigint_constant(0);
  if (set_operator == intersect || set_operator == except) {
    Expr test =
        conjunction_of({predicate(">", {left, zero}), predicate(set_operator == intersect ? ">" : "=", {right, zero})});
    rows = with_filter(std::move(rows), std::move(test));
  } else {
    const Expr copies = Expr::call(set_operator == intersect_all ? "LEAST" : "-", {left, right}, left.type);
    rows = with_series(std::move(rows), {bigint_constant(1), copies, bigint_constant(1)});
  }
  return project(std::move(rows), {shape.schema, all_leaves(shape), {}});
}

LogicalNode bind_values(std::span<const ast::ValuesRow> rows, const ExpressionBinder& binder) {
  Values values;
  Schema schema;
  for (const ast::ValuesRow& row : rows) {
    Schema own;
    std::vector<Expr>& leaves = values.rows.emplace_back();
    for (const ast::Expr& value : row.values) {
      Bound bound = binder.bind(value);
      own.push_back({fmt::format("EXPR${}", own.size()), bound.type});
      std::ranges::move(bound.leaves, std::back_inserter(leaves));
    }
    if (schema.empty()) schema = own;
    widen(schema, own, row.span);
  }
  Shape shape = numbered_rows(schema);
  for (std::vector<Expr>& row : values.rows) {
    for (size_t leaf = 0; leaf < row.size(); ++leaf)
      row[leaf] = binder.converted(std::move(row[leaf]), shape.leaves[leaf].type);
  }
  return stacked({Scan{}, numbered_rows({}), {}}, std::move(values), std::move(shape));
}

}  // namespace weir

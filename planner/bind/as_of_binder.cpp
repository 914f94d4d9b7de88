// The part of QueryBinder that binds the two spellings of an as-of join.

#include <fmt/format.h>

#include "parser/user_error.h"
#include "planner/bind/emission.h"
#include "planner/bind/join_binder.h"
#include "planner/bind/scope_filter.h"
#include "planner/bind/select_binder.h"
#include "planner/rewrite/building.h"
#include "planner/rewrite/join_conditions.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

constexpr const char* asof_example = "write, for example, ON a.k = b.k AND a.ts >= b.ts";

/// As a full join, so that no condition is tested on one input alone.
LogicalNode side_by_side(LogicalNode left, LogicalNode right) {
  return joined_rows(std::move(left), std::move(right), {{true, true}, {}, forever});
}

const Expr& bare_time(const Expr& time) {
  const bool widens = time.function == "CAST" && time.type.is(TypeKind::timestamp) &&
                      time.arguments[0].type.is(TypeKind::timestamp) &&
                      time.type.precision >= time.arguments[0].type.precision;
  return widens ? time.arguments[0] : time;
}

/// The input that a condition says is the later one, if it orders the two.
std::optional<size_t> later_side(const Expr& condition, const LogicalNode& pair) {
  const bool is_greater = condition.function == ">" || condition.function == ">=";
  if (!is_greater && condition.function != "<" && condition.function != "<=") return std::nullopt;
  const std::optional<size_t> later = side_of(condition.arguments[is_greater ? 0 : 1], pair);
  return later && side_of(condition.arguments[is_greater ? 1 : 0], pair) == 1 - *later ? later : std::nullopt;
}

/// Takes the comparison of the two times out of `conditions`, and notes it in `join`.
void take_times(std::vector<Expr>& conditions, const LogicalNode& pair, AsOfJoin& join, Span span) {
  const auto looks_back = [&pair](const Expr& condition) { return later_side(condition, pair) == 0; };
  const auto count = std::ranges::count_if(conditions, looks_back);
  if (count == 0 &&
      std::ranges::any_of(conditions, [&pair](const Expr& condition) { return later_side(condition, pair) == 1; }))
    throw unsupported("an ASOF JOIN with the next row, rather than the latest,", span, asof_example);
  if (count != 1)
    throw UserError(ErrorCode::invalid,
                    "an ASOF JOIN needs exactly one comparison that says that the right row is not later than the left",
                    span, asof_example);
  const auto found = std::ranges::find_if(conditions, looks_back);
  const size_t later = found->function.starts_with('>') ? 0 : 1;
  const SqlType& type = found->arguments[0].type;
  if (!type.is_temporal() && !type.is_integer())
    throw UserError(ErrorCode::type_mismatch,
                    "an ASOF JOIN goes by timestamps, dates or whole numbers, not " + to_string(type), found->span);
  join.times = {bare_time(found->arguments[later]), over_side(bare_time(found->arguments[1 - later]), pair, 1)};
  join.is_strict = found->function.size() == 1;
  conditions.erase(found);
}

/// A further condition is tested on the latest row alone. That is right if no earlier row could pass it instead.
void check_residue(const Expr& residue, const LogicalNode& pair, const AsOfJoin& join) {
  const size_t first = pair.inputs[0].shape.leaves.size();
  for (const Expr& condition : conjuncts_of(residue)) {
    for_each_column(condition, [&](size_t leaf) {
      if (leaf < first || (join.times[1].is_column() && join.times[1].column == leaf - first)) return;
      throw unsupported(
          "a condition in an ASOF JOIN that compares the two rows other than by equal keys or by their times",
          condition.span, "to test the latest row, move it to WHERE");
    });
  }
}

/// The leaf of that time, if a watermark tells how far it has come.
std::optional<size_t> watermarked_leaf(const Expr& time, const Shape& rows) {
  return time.is_column() && follows_watermark(rows, time.column) ? std::optional{time.column} : std::nullopt;
}

void decide_timing(AsOfJoin& join, const LogicalNode& pair, Timing timing, QueryMode mode) {
  const Shape& left = pair.inputs[0].shape;
  const Shape& right = pair.inputs[1].shape;
  const std::array leaves{watermarked_leaf(join.times[0], left), watermarked_leaf(join.times[1], right)};
  if (left.can_be_late() || right.can_be_late()) join.lateness = lateness_for(pair, timing);
  const bool is_timed = leaves[0] && leaves[1] && join.lateness != forever;
  for (size_t side = 0; is_timed && side < 2; ++side)
    join.inputs.at(side).expiry = {leaves.at(side).value(), Duration{1}, Duration{1}};
  // An aggregate that is to show its changes at once needs its rows at once.
  const ast::Emit* const of_query = timing.of_query != nullptr ? timing.of_query->emit : nullptr;
  const ast::Emit* const clause = of_query != nullptr && of_query->mode == EmitMode::changes ? of_query : timing.emit;
  const EmitMode emit = clause != nullptr ? clause->mode : EmitMode::on_close;
  join.is_one_off = mode == QueryMode::one_off;
  join.retracts = mode != QueryMode::one_off && emit != EmitMode::final &&
                  (!is_timed || emit == EmitMode::changes || left.retracts || right.retracts);
}

/// Each row of the first input is given at most once, so it keeps its key. It keeps its time too.
Shape as_of_shape(const LogicalNode& pair, const AsOfJoin& join) {
  Shape left = pair.inputs[0].shape;
  const std::vector<LeafTraits> before = left.traits;
  left.leave_watermark_behind();
  if (const std::optional<Expiry>& expiry = join.inputs[0].expiry) {
    left.traits[expiry->time] = before[expiry->time];
    if (left.window) left.window->follows_watermark = left.window->event_time == expiry->time;
  }
  Shape shape = pair.shape;
  shape.leaves.pop_back();
  shape.traits = left.traits;
  shape.traits.resize(shape.leaves.size());
  shape.key = left.key;
  shape.window = left.window;
  shape.retracts = join.retracts;
  shape.changes_when_live =
      join.retracts || !join.inputs[0].expiry || left.can_change() || pair.inputs[1].shape.can_change();
  return shape;
}

/// Makes `pair` the join, with its keys. A partner that fails `residue` counts as none.
LogicalNode joined_as_of(LogicalNode pair, AsOfJoin join, const std::optional<Expr>& residue, Timing timing,
                         QueryMode mode) {
  join.inputs = std::get<Join>(pair.operation).inputs;
  for (const size_t leaf : pair.inputs[1].shape.input_order()) join.ties.push_back({leaf});
  decide_timing(join, pair, timing, mode);
  const size_t first = pair.inputs[0].shape.leaves.size();
  const bool preserves = join.preserves;
  pair.shape = as_of_shape(pair, join);
  pair.operation = std::move(join);
  if (!residue) return pair;
  if (!preserves) return with_filter(std::move(pair), *residue);
  Shape shape = pair.shape;
  const Expr passes = Expr::column_at(leaf_for(*residue, pair), residue->type);
  std::vector<Expr> columns = all_leaves(shape);
  for (Expr& column : std::span(columns).subspan(first))
    column = Expr::call("CASE", {passes, column, Expr::constant({}, column.type)}, column.type);
  return projected(std::move(pair), std::move(columns), std::move(shape));
}

void check_has_versions(const StreamDefinition& table, const Expr& time, Span span) {
  if (!time.type.is(TypeKind::timestamp))
    throw UserError(ErrorCode::type_mismatch, "FOR SYSTEM_TIME AS OF needs a TIMESTAMP, not " + to_string(time.type),
                    time.span);
  if (table.key.empty() || !table.event_time)
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} has no versions in event time, because it has no {}", shown(table.name),
                                table.key.empty() ? "PRIMARY KEY" : "WATERMARK"),
                    span,
                    table.key.empty()
                        ? "for the latest row at each time, write a ASOF JOIN b ON a.k = b.k AND a.ts >= b.ts"
                        : "declare a WATERMARK for the time from which each of its rows holds");
}

}  // namespace

LogicalNode QueryBinder::bind_asof(LogicalNode left, LogicalNode right, const ast::Join& join, Timing timing) const {
  if (join.kind > ast::JoinKind::left) throw unsupported("ASOF RIGHT JOIN or ASOF FULL JOIN", join.span);
  LogicalNode pair = side_by_side(std::move(left), std::move(right));
  add_conditions(pair, join);
  std::vector<Expr>& conditions = std::get<Join>(pair.operation).conditions;
  // As in DuckDB, the last column of USING is the time.
  if (!join.on) conditions.back().function = ">=";
  conditions = with_keys_exposed(std::move(conditions));
  AsOfJoin as_of{.inputs = {}, .times = {}, .preserves = join.kind == ast::JoinKind::left};
  take_times(conditions, pair, as_of, join.span);
  // The latest row is sought among those that pass their own tests.
  std::erase_if(conditions, [&pair](const Expr& condition) {
    if (side_of(condition, pair) != 1) return false;
    Expr test = over_side(condition, pair, 1);
    pair.inputs[1] = with_filter(std::move(pair.inputs[1]), std::move(test));
    return true;
  });
  settle_join(pair);
  const std::optional<Expr> residue = std::get<Join>(pair.operation).residue;
  if (residue) check_residue(*residue, pair, as_of);
  return joined_as_of(std::move(pair), std::move(as_of), residue, timing, context_.mode);
}

LogicalNode QueryBinder::bind_versions(LogicalNode left, Expr time, const ast::Join& join, Timing timing) const {
  const CatalogEntryPtr entry = table_of(join);
  const StreamDefinition& table = *entry->stream();
  check_has_versions(table, time, join.as_of.value().span);
  context_.streams.push_back(entry);
  LogicalNode changes{Scan{Scan::Source::stream, entry->name, false, true, comes_to_an_end(table)}, table.shape, {}};
  changes = changes_within_scope(std::move(changes), *entry, catalog_, join.span);
  changes.shape.tables.assign(table.shape.schema.size(), alias_of(join.from));
  const Expr op = shifted(table.shape.leaf(StreamDefinition::op_leaf), left.shape.leaves.size());
  LogicalNode pair = side_by_side(std::move(left), std::move(changes));
  add_conditions(pair, join);
  // Only the table's key finds a version. All other conditions test the one that it finds.
  std::vector<Expr> tests{
      predicate("NOT", {same_value(Expr::call("LOWER", {op}, op.type), Expr::constant("delete", op.type))})};
  std::erase_if(std::get<Join>(pair.operation).conditions, [&](const Expr& condition) {
    const auto fixes = [&](const Expr& side) {
      return side_of(side, pair) == 1 && std::ranges::any_of(table.key, [&](size_t leaf) {
               return equates_all(std::array{over_side(side, pair, 1)}, {&leaf, 1});
             });
    };
    if (condition.function == "=" && std::ranges::any_of(condition.arguments, fixes)) return false;
    tests.push_back(condition);
    return true;
  });
  settle_join(pair);
  const Join& keyed = std::get<Join>(pair.operation);
  if (!equates_all(keyed.inputs[1].keys, table.key))
    throw UserError(ErrorCode::invalid,
                    fmt::format("this join must equate the whole PRIMARY KEY of {}", shown(table.name)), join.span);
  if (keyed.residue) tests.push_back(*keyed.residue);
  AsOfJoin as_of{.inputs = {},
                 .times = {std::move(time), table.shape.leaf(table.event_time.value().leaf)},
                 .preserves = join.kind == ast::JoinKind::left,
                 .op = StreamDefinition::op_leaf};
  return joined_as_of(std::move(pair), std::move(as_of), conjunction_of(std::move(tests)), timing, context_.mode);
}

}  // namespace weir

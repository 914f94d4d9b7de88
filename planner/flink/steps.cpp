#include "planner/flink/steps.h"

#include <fmt/core.h>

#include <utility>

#include "parser/value/text.h"
#include "planner/flink/expressions.h"
#include "planner/flink/spelling.h"
#include "planner/rewrite/building.h"

namespace weir::flink {
namespace {

using namespace std::chrono;
using Texts = std::vector<std::string>;

void forget_time(Relation& rows) {
  rows.window.reset();
  for (std::optional<Leaf>& leaf : rows.leaves) {
    if (leaf) leaf->is_time = false;
  }
}

bool may_overflow(const Expr& expr) {
  const bool narrows = expr.function.ends_with("CAST") && expr.arguments[0].type.is_numeric() &&
                       expr.arguments[0].type.kind > expr.type.kind;
  return (expr.type.is_integer() &&
          (narrows || expr.function == "+" || expr.function == "-" || expr.function == "*")) ||
         std::ranges::any_of(expr.arguments, may_overflow);
}

class StepWriter {
 public:
  StepWriter(std::vector<Relation> inputs, const PhysicalPlan& plan, const Step& step, const Writing& writing)
      : inputs_(std::move(inputs)), rows_(inputs_[0]), plan_(plan), step_(step), writing_(writing) {}

  Relation operator()(const Scan& /*scan*/) { throw std::logic_error("a scan is no step"); }
  Relation operator()(const Fill& /*fill*/) { throw cannot("FILL"); }
  Relation operator()(const Lookup& /*lookup*/) { throw cannot_look_up(); }
  Relation operator()(const Series& /*series*/) { throw cannot("generate_series, EXCEPT ALL or INTERSECT ALL"); }

  Relation operator()(const Unnest& unnest) {
    const SqlType& element = *unnest.value.type.element;
    const Schema input = plan_.leaves_of(step_.sources[0]);
    rows_.leaves.emplace_back(Leaf{expression(unnest.value, rows_.leaves)});
    rows_.is_view = false;
    Relation rows = writing_.script.sealed(std::move(rows_), writing_.owner, input);
    const std::string values = rows.leaves.back().value().sql;
    rows.leaves.pop_back();

    // Flink gives a column for each field of a row, and nothing that tells a NULL row from one of NULLs.
    const bool is_row = element.is(TypeKind::row);
    if (is_row) rows.leaves.emplace_back();
    Texts names;
    for (const Field& field : is_row ? element.fields : Schema{{"", element}}) {
      names.push_back(writing_.script.new_name("element"));
      append_leaves(rows.leaves, names.back(), field.type,
                    [](const std::string& path, const SqlType&) { return path; });
    }
    const bool counts = unnest.given.back() && unnest.value.type.is(TypeKind::array);
    if (counts) names.push_back(writing_.script.new_name("number"));
    rows.leaves.emplace_back(counts ? std::optional{Leaf{cast(names.back(), {TypeKind::bigint})}} : std::nullopt);
    rows.from += fmt::format(" {} JOIN UNNEST({}){} AS {} ({}){}", unnest.preserves ? "LEFT" : "CROSS", values,
                             counts ? " WITH ORDINALITY" : "", writing_.script.new_name("elements"),
                             joined(names, ", "), unnest.preserves ? " ON TRUE" : "");
    rows.is_view = false;
    return writing_.sealed(std::move(rows));
  }

  Relation operator()(const StoredOver& over) {
    throw cannot(over.positions.empty()
                     ? "OVER in an order other than that of a watermark, or with a frame that looks ahead,"
                     : std::string(over.positions[0].name()) + " over rows that it must keep");
  }

  /// Flink has only the left join that this saves.
  Relation operator()(const Threshold& threshold) {
    const size_t first = rows_.leaves.size();
    Join join{{true, false}, {}};
    for (size_t i = 0; i < threshold.inputs[0].keys.size(); ++i)
      join.conditions.push_back(same_value(threshold.inputs[0].keys[i], shifted(threshold.inputs[1].keys[i], first)));
    const size_t found = first + inputs_[1].leaves.size();
    inputs_[1].leaves.emplace_back(Leaf{"TRUE"});
    inputs_[1].is_view = false;
    Relation rows = (*this)(join);
    const Expr bound = Expr::call(
        "CASE", {Expr::column_at(found, {TypeKind::boolean}), shifted(threshold.bound, first), threshold.missing_bound},
        threshold.bound.type);
    const std::string test = expression(predicate(threshold.comparison, {threshold.value, bound}), rows.leaves);
    rows.leaves.resize(first);
    rows.leaves.emplace_back(Leaf{test});
    if (threshold.filters) rows.where.push_back(test);
    rows.computes = true;
    return rows;
  }

  Relation operator()(const ClockFilter& /*filter*/) {
    throw cannot("a condition that follows the clock", {},
                 "Flink tests NOW() once for each row, which here is CURRENT_ROW_TIMESTAMP()");
  }
  Relation operator()(const Match& match) { return write_step(match, rows_, writing_); }
  Relation operator()(const AsOfJoin& join) {
    return write_step(join, rows_,
                      writing_.script.sealed(inputs_[1], writing_.owner, plan_.leaves_of(step_.sources[1])), writing_);
  }
  Relation operator()(const AssignSessions& sessions) {
    if (sessions.input.retracts) throw cannot("a SESSION over rows that can change");
    return write_step(AssignWindows{sessions.window, sessions.input.expiry.value().time, sessions.input.keys, {}},
                      rows_, writing_);
  }
  Relation operator()(const AssignWindows& assign) { return write_step(assign, rows_, writing_); }
  Relation operator()(const Aggregate& aggregate) { return write_step(aggregate, rows_, writing_); }

  Relation operator()(const Values& values) {
    Texts selects;
    for (const std::vector<Expr>& row : values.rows) {
      Texts items;
      for (const Expr& value : row)
        items.push_back(fmt::format("{} AS `c{}`", cast(expression(value, {}), value.type), items.size()));
      selects.push_back("SELECT " + joined(items, ", "));
    }
    Relation rows{'(' + joined(selects, " UNION ALL ") + ')', Leaves(step_.leaves.size())};
    for (size_t i = 0; i + 1 < rows.leaves.size(); ++i) rows.leaves[i] = {fmt::format("`c{}`", i)};
    return rows;
  }

  Relation operator()(const Filter& filter) {
    if (rows_.computes) rows_ = writing_.sealed(rows_);
    (rows_.group_by ? rows_.having : rows_.where).push_back(expression(filter.condition, rows_.leaves));
    rows_.is_view = false;
    return rows_;
  }

  Relation operator()(const Project& project) {
    if (rows_.computes) rows_ = writing_.sealed(rows_);
    Leaves leaves;
    for (const std::optional<Expr>& column : project.columns) {
      std::optional<Leaf>& leaf = leaves.emplace_back();
      if (!column || !can_spell(*column, rows_.leaves)) continue;
      leaf = column->is_column() ? rows_.leaves[column->column]
                                 : Leaf{expression(*column, rows_.leaves), column->function == "PROCTIME"};
      if (may_overflow(*column))
        writing_.script.note("an integer that overflows wraps around on Flink, where Weir gives NULL");
      rows_.computes = rows_.computes || !column->is_column();
    }
    rows_.leaves = std::move(leaves);
    rows_.is_view = rows_.is_view && !rows_.computes;
    return rows_;
  }

  Relation operator()(const Upsert& upsert) {
    writing_.script.note(
        "on Flink, the latest row of a PRIMARY KEY is the last that was read, which over several files or partitions "
        "can vary");
    forget_time(rows_);
    const Texts keys = seal_with_keys(upsert.input.keys);
    Relation rows = first_rows(keys, {"PROCTIME() DESC"}, 1);
    rows.leaves.pop_back();
    rows.where.push_back(fmt::format("LOWER({}) IS DISTINCT FROM 'delete'", column_value(rows.leaves, upsert.op, {})));
    return rows;
  }

  Relation operator()(const TopN& top) {
    const bool is_by_window = top.input.expiry && rows_.window;
    if (!is_by_window) rows_.window.reset();
    Texts keys = seal_with_keys(is_by_window ? std::vector<Expr>{} : top.input.keys);
    if (is_by_window) {
      keys = {rows_.window->first, rows_.window->second};
      for (const size_t leaf : top.partition) keys.push_back(column_value(rows_.leaves, leaf, {}));
    }
    if (!rows_.leaves[top.order.at(0).leaf]) throw cannot("LIMIT or DISTINCT ON with no ORDER BY");
    Relation rows = first_rows(keys, order_of(top.order), top.limit);
    if (!is_by_window) forget_time(rows);
    return rows;
  }

  Relation operator()(const Sort& sort) {
    if (!sort.keys.empty()) writing_.script.note("Flink gives the rows of a query in no order");
    if (!sort.limit && sort.offset > 0) throw cannot("OFFSET with no LIMIT");
    if (!sort.limit) return rows_;
    if (sort.keys.empty()) throw cannot("LIMIT with no ORDER BY");
    forget_time(rows_);
    rows_ = writing_.sealed(rows_);
    Relation rows = first_rows({}, order_of(sort.keys), sort.offset + *sort.limit);
    if (sort.offset > 0) rows.where.push_back(fmt::format("{} > {}", rows.leaves.back()->sql, sort.offset));
    rows.leaves.pop_back();
    return rows;
  }

  Relation operator()(const Numbering& numbering) {
    writing_.script.note("rows are numbered in the order of their arrival, which on a cluster can vary");
    const Texts keys = seal_with_keys(numbering.keys);
    return with_leaves(
        {fmt::format("COUNT(*) OVER ({}ORDER BY PROCTIME() ROWS UNBOUNDED PRECEDING)", partitioned(keys))});
  }

  Relation operator()(const Over& over) {
    const Texts keys = seal_with_keys(over.input.keys);
    const std::optional<Leaf> time = rows_.leaves[over.order.at(0).leaf];
    if (!time || !time->is_time) throw cannot("OVER in an order other than that of a watermark");
    const std::string order = fmt::format(" OVER ({}ORDER BY {}", partitioned(keys), time->sql);
    const std::string reach = over.rows ? std::to_string(*over.rows) : over.range ? interval(*over.range) : "UNBOUNDED";
    const bool has_peers = over.range || (!over.rows && over.peer_keys < over.order.size());
    const std::string frame =
        fmt::format(" {} BETWEEN {} PRECEDING AND CURRENT ROW)", has_peers ? "RANGE" : "ROWS", reach);
    if (!has_peers || !over.lags.empty())
      writing_.script.note("in OVER, Flink may take rows of one time in another order");
    Texts values;
    for (const AggregateCall& call : over.calls)
      values.push_back(aggregate_call(call, rows_.leaves, writing_.script, order + frame));
    // Flink takes one frame a query, and LAG has none.
    if (!values.empty()) rows_ = with_leaves(std::exchange(values, {}));
    for (const Lag& lag : over.lags) {
      values.push_back(fmt::format("LAG({}, {}, {}) OVER ({}ORDER BY {})", expression(lag.value, rows_.leaves),
                                   lag.rows, expression(lag.fallback, rows_.leaves),
                                   partitioned(expressions(over.input.keys, rows_.leaves)),
                                   rows_.leaves[over.order[0].leaf]->sql));
    }
    return values.empty() ? rows_ : with_leaves(values);
  }

  Relation operator()(const Join& join) {
    Relation rows;
    std::array<std::optional<std::pair<std::string, std::string>>, 2> windows;
    for (const size_t side : {0U, 1U}) {
      const std::string alias = side == 0 ? "l." : "r.";
      Relation& input = inputs_[side] =
          writing_.script.sealed(inputs_[side], writing_.owner, plan_.leaves_of(step_.sources[side]));
      for (const std::optional<Leaf>& leaf : input.leaves)
        rows.leaves.push_back(leaf ? std::optional{Leaf{alias + leaf->sql, leaf->is_time}} : leaf);
      if (input.window) windows.at(side) = {alias + input.window->first, alias + input.window->second};
    }
    rows.leaves.emplace_back();
    Texts conditions;
    for (const Expr& condition : join.conditions) conditions.push_back(expression(condition, rows.leaves));
    if (join.kind == Join::Kind::window && windows[0] && windows[1]) {
      conditions.push_back(fmt::format("{} = {} AND {} = {}", windows[0]->first, windows[1]->first, windows[0]->second,
                                       windows[1]->second));
      if (!join.preserves[0] || !join.preserves[1]) rows.window = windows.at(join.preserves[1] ? 1 : 0);
    } else if (join.kind != Join::Kind::interval) {
      forget_time(rows);
    }
    const char* kind =
        join.preserves[0] ? (join.preserves[1] ? "FULL " : "LEFT ") : (join.preserves[1] ? "RIGHT " : "");
    rows.from = fmt::format("{} AS l\n{}JOIN {} AS r ON {}", inputs_[0].from, kind, inputs_[1].from,
                            conditions.empty() ? "TRUE" : joined(conditions, " AND "));
    return rows;
  }

  Relation operator()(const Union& /*all*/) {
    Relation rows{
        .from = writing_.script.new_name(writing_.owner), .leaves = Leaves(step_.leaves.size()), .is_view = true};
    const auto all = [&](size_t leaf, auto test) {
      return std::ranges::all_of(
          inputs_, [&](const Relation& input) { return input.leaves[leaf] && test(*input.leaves[leaf]); });
    };
    for (size_t leaf = 0; leaf < rows.leaves.size(); ++leaf) {
      if (all(leaf, [](const Leaf&) { return true; }))
        rows.leaves[leaf] = {fmt::format("`c{}`", leaf), all(leaf, std::mem_fn(&Leaf::is_time))};
    }
    Texts selects;
    for (const Relation& input : inputs_) {
      Texts items;
      for (size_t leaf = 0; leaf < rows.leaves.size(); ++leaf) {
        if (!rows.leaves[leaf]) continue;
        const auto& [sql, is_time] = *input.leaves[leaf];
        items.push_back((is_time && !rows.leaves[leaf]->is_time ? cast(sql, step_.leaves[leaf].type) : sql) + " AS " +
                        rows.leaves[leaf]->sql);
      }
      selects.push_back(input.select(items));
    }
    writing_.script.add(fmt::format("CREATE VIEW {} AS {}", rows.from, joined(selects, "\nUNION ALL ")));
    return rows;
  }

 private:
  static std::string partitioned(const Texts& keys) {
    return keys.empty() ? "" : "PARTITION BY " + joined(keys, ", ") + ' ';
  }

  Texts seal_with_keys(const std::vector<Expr>& keys) {
    return writing_.seal_with(rows_, expressions(keys, rows_.leaves));
  }

  Texts order_of(std::span<const SortKey> order) const {
    Texts keys;
    for (const auto& [leaf, descending, nulls_first] : order) {
      if (!rows_.leaves[leaf]) {
        writing_.script.note(
            fmt::format("in {}, Flink may rank rows that tie in another order", shown(writing_.owner)));
        break;
      }
      const std::string key = rows_.leaves[leaf]->sql + (descending ? " DESC" : "") +
                              (nulls_first != descending ? ""
                               : nulls_first             ? " NULLS FIRST"
                                                         : " NULLS LAST");
      if (std::ranges::none_of(keys,
                               [&](const std::string& other) { return other.starts_with(rows_.leaves[leaf]->sql); }))
        keys.push_back(key);
    }
    return keys;
  }

  /// These stand in a view of their own, since no later clause can repeat them.
  Relation with_leaves(const Texts& values) const {
    Relation rows = rows_;
    for (const std::string& value : values) rows.leaves.emplace_back(Leaf{value});
    rows.is_view = false;
    return writing_.script.sealed(std::move(rows), writing_.owner, step_.leaves);
  }

  /// With their number as the last leaf.
  Relation first_rows(const Texts& keys, const Texts& order, size_t limit) const {
    Relation rows =
        with_leaves({fmt::format("ROW_NUMBER() OVER ({}ORDER BY {})", partitioned(keys), joined(order, ", "))});
    rows.where.push_back(fmt::format("{} <= {}", rows.leaves.back()->sql, std::min<size_t>(limit, INT32_MAX)));
    rows.is_view = false;
    return rows;
  }

  std::vector<Relation> inputs_;
  Relation& rows_;
  const PhysicalPlan& plan_;
  const Step& step_;
  const Writing& writing_;
};

}  // namespace

std::vector<std::string> Writing::seal_with(Relation& rows, const std::vector<std::string>& values) const {
  const size_t own = rows.leaves.size();
  for (const std::string& value : values) {
    rows.is_view = rows.is_view && std::ranges::any_of(rows.leaves, [&](const std::optional<Leaf>& leaf) {
                     return leaf && leaf->sql == value;
                   });
    rows.leaves.emplace_back(Leaf{value});
  }
  rows = sealed(std::move(rows));
  std::vector<std::string> columns;
  for (const std::optional<Leaf>& leaf : std::span(rows.leaves).subspan(own)) columns.push_back(leaf->sql);
  rows.leaves.resize(own);
  return columns;
}

UserError cannot_look_up() { return cannot("a lookup by arrival time", {}, "join by event time, or use a plain JOIN"); }

Relation write_plan(const PhysicalPlan& plan, std::vector<Relation> inputs, const std::string& owner, Script& script) {
  std::vector<Relation> all = std::move(inputs);
  for (const Step& step : plan.steps) {
    std::vector<Relation> read;
    read.reserve(step.sources.size());
    for (const size_t source : step.sources) read.push_back(all[source]);
    const Writing writing{script, owner, plan.leaves_of(step.sources[0])};
    all.push_back(std::visit(StepWriter(std::move(read), plan, step, writing), step.operation));
  }
  return all.back();
}

/// Flink closes a window a millisecond sooner, and a session two. It has no lateness, but can wait that much longer.
Duration watermark_delay(const PhysicalPlan& plan) {
  Duration lateness{};
  bool has_session = false;
  for (const Step& step : plan.steps) {
    std::visit(
        [&](const auto& operation) {
          if constexpr (requires { operation.lateness; })
            lateness = std::max(lateness, operation.lateness == forever ? Duration{} : operation.lateness);
          if constexpr (requires { operation.window; })
            has_session = has_session || operation.window.kind == WindowKind::session;
        },
        step.operation);
  }
  return ceil<milliseconds>(lateness) + (has_session ? 2ms : 1ms);
}

}  // namespace weir::flink

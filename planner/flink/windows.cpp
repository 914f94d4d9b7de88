// Windows and aggregates as Flink SQL.

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/flink/expressions.h"
#include "planner/flink/spelling.h"
#include "planner/flink/steps.h"

namespace weir::flink {
namespace {

using namespace std::chrono;
using Texts = std::vector<std::string>;

/// In the years around now.
bool changes_offset(const TimeZone& zone) {
  for (Instant time = sys_days{year{2020} / 1 / 1}; time < sys_days{year{2030} / 1 / 1}; time += days{30}) {
    if (zone.offset_at(time) != zone.standard_offset()) return true;
  }
  return false;
}

/// Flink's windows all have one length.
bool has_fixed_length(const WindowSpec& window) {
  return window.months == 0 &&
         !(window.follows_local_clock() ? changes_offset(window.zone) : window.shifts_within_period(2020));
}

Duration offset_from_epoch(const WindowSpec& window) {
  const Duration period = window.period();
  return ((window.offset - window.zone.standard_offset()) % period + period) % period;
}

/// Flink 2.2 closes windows that have an offset before it has counted all their rows, so it may only label rows with
/// them.
bool has_offset(const WindowSpec& window) {
  return window.kind != WindowKind::session && has_fixed_length(window) && offset_from_epoch(window) != Duration{};
}

std::string name_of(WindowKind kind) {
  return std::array{"", "TUMBLE", "HOP", "CUMULATE", "SESSION", "COUNT_WINDOW"}.at(static_cast<size_t>(kind));
}

void check_fits(const WindowSpec& window, const Relation& rows, size_t time) {
  if (!has_fixed_length(window))
    throw cannot(fmt::format("this {}, whose windows follow the calendar or daylight saving,", name_of(window.kind)));
  if (!rows.leaves[time] || !rows.leaves[time]->is_time)
    throw cannot(fmt::format("a {} on a time that has no watermark there", name_of(window.kind)));
}

/// `rows` must be a view.
Relation window_function(const WindowSpec& window, Relation rows, size_t time, const Texts& partition) {
  Texts arguments{"TABLE " + rows.from + (partition.empty() ? "" : " PARTITION BY (" + joined(partition, ", ") + ')'),
                  "DESCRIPTOR(" + rows.leaves[time]->sql + ')'};
  if (window.kind == WindowKind::hop || window.kind == WindowKind::cumulate)
    arguments.push_back(interval(window.slide));
  arguments.push_back(interval(window.size));
  if (has_offset(window)) arguments.push_back(interval(offset_from_epoch(window)));
  for (std::optional<Leaf>& leaf : rows.leaves) {
    if (leaf) leaf->is_time = false;
  }
  return {.from = fmt::format("TABLE({}({}))", name_of(window.kind), joined(arguments, ", ")),
          .leaves = rows.leaves,
          .window = {{"window_start", "window_end"}}};
}

/// What puts rows in their windows, and the three columns of those.
struct Grouped {
  Texts by;
  Leaves columns;
};

Leaves window_columns() { return {Leaf{"window_start"}, Leaf{"window_end"}, Leaf{"window_time", true}}; }

Leaf last_millisecond(const std::string& end) { return {fmt::format("({} - {})", end, interval(1ms))}; }

void note_plain_grouping(const Writing& writing) {
  writing.script.note(
      fmt::format("Flink cannot close the windows of {}, so it groups by their bounds: their rows come at once and "
                  "then change, no row is late, and the state is kept",
                  shown(writing.owner)));
}

/// The columns of a window function, cast so that Flink takes them for plain values.
Leaves plain_bounds(Relation& rows, const Writing& writing) {
  note_plain_grouping(writing);
  rows.window.reset();
  const std::string end = cast("window_end", SqlType::timestamp(6));
  return {Leaf{cast("window_start", SqlType::timestamp(6))}, Leaf{end}, last_millisecond(end)};
}

Grouped by_labels(const Aggregate& aggregate, Relation& rows, const Writing& writing) {
  check_fits(aggregate.window, rows, *aggregate.time);
  rows = window_function(aggregate.window, std::move(rows), *aggregate.time, {});
  const Leaves bounds = plain_bounds(rows, writing);
  return {{bounds[0]->sql, bounds[1]->sql}, bounds};
}

Grouped by_window_function(const Aggregate& aggregate, Relation& rows, const Texts& keys) {
  const WindowSpec& window = aggregate.window;
  check_fits(window, rows, *aggregate.time);
  const bool is_by_event = aggregate.basis == TimeBasis::event;
  if (window.kind == WindowKind::hop && window.size % window.slide != Duration{}) {
    // Only the older form takes these.

    const std::string arguments =
        fmt::format("({}, {}, {})", rows.leaves[*aggregate.time]->sql, interval(window.slide), interval(window.size));
    rows.window.reset();
    return {{"HOP" + arguments},
            {Leaf{"HOP_START" + arguments}, Leaf{"HOP_END" + arguments},
             is_by_event ? Leaf{"HOP_ROWTIME" + arguments, true} : last_millisecond("HOP_END" + arguments)}};
  }
  rows = window_function(window, std::move(rows), *aggregate.time, window.kind == WindowKind::session ? keys : Texts{});
  return {{"window_start", "window_end", "window_time"}, window_columns()};
}

/// A tumbling window's start is a plain value too.
std::string local_start(const WindowSpec& window, const std::string& local) {
  if (window.months != 0) {
    if (window.offset != Duration{}) throw cannot("a TUMBLE of months with an offset");
    return fmt::format(
        "TIMESTAMPADD(MONTH, CAST(FLOOR((YEAR({0}) * 12 + MONTH({0}) - 23641) / {1}.0) * {1} AS INT), TIMESTAMP "
        "'1970-01-01 00:00:00.000')",
        local, window.months);
  }
  const Duration offset = has_fixed_length(window) ? offset_from_epoch(window) : window.offset;
  return from_millis(fmt::format("{0} - MOD(MOD({0} - {1}, {2}) + {2}, {2})", millis_of(local),
                                 cast(std::to_string(offset / 1ms), {TypeKind::bigint}), window.size / 1ms));
}

Grouped by_start(const Aggregate& aggregate, Relation& rows, const Writing& writing) {
  const WindowSpec& window = aggregate.window;
  if (!has_fixed_length(window) && !window.follows_local_clock() && window.months == 0)
    throw cannot("this TUMBLE, whose size does not divide its zone's daylight saving,");
  note_plain_grouping(writing);
  const TimeZone zone = has_fixed_length(window) ? TimeZone{} : window.zone;
  const std::string local = writing.seal_with(
      rows, {cast(to_local(column_value(rows.leaves, *aggregate.time, {}), zone), SqlType::timestamp(3))})[0];
  const std::string start = local_start(window, local);
  const std::string end =
      to_instant(window.months != 0 ? fmt::format("TIMESTAMPADD(MONTH, {}, {})", window.months, start)
                                    : fmt::format("({} + {})", start, interval(window.size)),
                 zone);
  rows.window.reset();
  return {{start}, {Leaf{to_instant(start, zone)}, Leaf{end}, last_millisecond(end)}};
}

Grouped by_assigned_window(const Aggregate& aggregate, const Relation& rows) {
  const auto [start, end] = rows.window ? *rows.window
                                        : std::pair{column_value(rows.leaves, aggregate.assigned->first, {}),
                                                    column_value(rows.leaves, aggregate.assigned->second, {})};
  if (start == "window_start") return {{start, end, "window_time"}, window_columns()};
  return {{start, end}, {Leaf{start}, Leaf{end}, last_millisecond(end)}};
}

void note_emission(const Aggregate& aggregate, const Writing& writing) {
  if (aggregate.lateness > Duration{} && aggregate.emit != EmitMode::final) {
    writing.script.note(
        fmt::format("on Flink, each row of {} comes once, when its ALLOWED LATENESS has passed", shown(writing.owner)));
  } else if (aggregate.emit == EmitMode::changes) {
    writing.script.note(
        fmt::format("on Flink, {} has no provisional rows: each comes when its window closes", shown(writing.owner)));
  }
}

}  // namespace

Relation write_step(const AssignWindows& assign, Relation rows, const Writing& writing) {
  check_fits(assign.window, rows, assign.time);
  const Texts partition = writing.seal_with(rows, expressions(assign.partition_by, rows.leaves));
  rows = window_function(assign.window, std::move(rows), assign.time, partition);
  std::ranges::move(has_offset(assign.window) ? plain_bounds(rows, writing) : window_columns(),
                    std::back_inserter(rows.leaves));
  return rows;
}

Relation write_step(const Aggregate& aggregate, Relation rows, const Writing& writing) {
  const WindowSpec& window = aggregate.window;
  if (window.kind == WindowKind::count) throw cannot("COUNT_WINDOW");
  if (rows.group_by || rows.computes) rows = writing.sealed(std::move(rows));
  Grouped grouped;
  Texts keys;
  const bool has_watermark = aggregate.time && rows.leaves[*aggregate.time] && rows.leaves[*aggregate.time]->is_time;
  if (aggregate.assigned) {
    if (rows.window && aggregate.lateness == forever)
      throw cannot("ALLOWED LATENESS UNBOUNDED in a query that reads its window's columns before it groups");
    if (rows.window) note_emission(aggregate, writing);
    if (!rows.window && aggregate.merges_streams) note_plain_grouping(writing);
    grouped = by_assigned_window(aggregate, rows);
  } else if (!aggregate.time) {
    rows.window.reset();
  } else if (window.kind == WindowKind::tumble && (!has_watermark || !has_fixed_length(window))) {
    grouped = by_start(aggregate, rows, writing);
  } else if (has_offset(window) || (aggregate.lateness == forever && window.kind != WindowKind::session)) {
    keys = writing.seal_with(rows, expressions(aggregate.keys, rows.leaves));
    grouped = by_labels(aggregate, rows, writing);
  } else {
    if (aggregate.lateness == forever)
      throw cannot(fmt::format("ALLOWED LATENESS UNBOUNDED with {}", name_of(window.kind)));
    for (const AggregateCall& call : aggregate.calls) {
      if (window.kind != WindowKind::tumble && call.function.ends_with("_VALUE"))
        throw cannot(fmt::format("{} in a {}", call.function, name_of(window.kind)));
    }
    keys = writing.seal_with(rows, expressions(aggregate.keys, rows.leaves));
    grouped = by_window_function(aggregate, rows, keys);
    note_emission(aggregate, writing);
  }
  if (keys.empty()) keys = expressions(aggregate.keys, rows.leaves);
  if (keys.empty() && !aggregate.time)
    writing.script.note(fmt::format("on Flink, {} has no row until its input has one", shown(writing.owner)));

  Leaves leaves;
  for (const std::string& key : keys) leaves.emplace_back(Leaf{key});
  leaves.insert(leaves.end(), grouped.columns.begin(), grouped.columns.end());
  for (const AggregateCall& call : aggregate.calls)
    leaves.emplace_back(Leaf{aggregate_call(call, rows.leaves, writing.script)});
  rows.leaves = std::move(leaves);
  grouped.by.insert(grouped.by.end(), keys.begin(), keys.end());
  rows.group_by = std::move(grouped.by);
  rows.is_view = false;
  return rows;
}

}  // namespace weir::flink

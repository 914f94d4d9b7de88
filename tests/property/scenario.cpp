#include "tests/property/scenario.h"

#include <fmt/chrono.h>

#include <set>

namespace weir::test {
namespace {

using model::Kind;

/// Times and sizes are multiples of this, so that rows often fall exactly on bounds.
constexpr int64_t grain = 250;

std::string interval(int64_t millis) { return fmt::format("INTERVAL '{}.{:03}' SECOND", millis / 1000, millis % 1000); }

std::string aggregates_of(const model::Group& group) {
  std::set<int64_t> values;
  size_t positive = 0;
  for (const model::Event& event : group.events) {
    if (event.value) values.insert(*event.value);
    positive += event.value > 0 ? 1U : 0U;
  }
  return fmt::format("{},{},{},{},{},{}", group.events.size(), text_of(group.total()),
                     values.empty() ? "" : text_of(*values.begin()), values.empty() ? "" : text_of(*values.rbegin()),
                     values.size(), positive);
}

}  // namespace

Scenario::Scenario(uint64_t seed) : random_(seed) {
  // Every kind meets every way of emitting within 24 seeds.
  query.kind = static_cast<Kind>(seed % 6);
  is_throttled = seed / 6 % 4 == 3;
  query.emit = is_throttled ? model::Emit::changes : static_cast<model::Emit>(seed / 6 % 4);
  choose_window();
  query.has_key = !one_in(5);
  if (one_in(3)) query.left_out = between(-2, 4);
  if (one_in(3)) query.least_total = between(-2, 4);

  rules.delay = between(0, 8) * grain;
  if (one_in(2)) rules.dedup_retention = between(1, 40) * grain;
  if (one_in(3)) rig.memory_bytes = one_in(2) ? 1 : 8000;
  rig.threads = static_cast<size_t>(between(1, 4));
  rig.batch_rows = std::array<size_t, 4>{1, 3, 16, max_batch_rows}.at(static_cast<size_t>(between(0, 3)));
}

void Scenario::choose_window() {
  query.size = between(1, query.kind == Kind::session ? 8 : 20) * grain;
  query.slide = query.kind == Kind::tumble ? query.size : between(1, 12) * grain;
  if (query.kind == Kind::cumulate) query.size = query.slide * between(1, 5);
  if ((query.kind == Kind::tumble || query.kind == Kind::hop) && one_in(2)) query.offset = between(0, 30) * grain;
  if (query.kind == Kind::count) {
    query.size = between(1, 6);
    query.slide = one_in(2) ? query.size : between(1, 6);
  }
  if (!has_bounds()) return;
  query.lateness = one_in(3) ? 0 : one_in(5) ? model::unbounded : between(1, 24) * grain;
  as_table_function = one_in(2);
  reads_window_bounds = as_table_function && one_in(3);
}

model::Event Scenario::next_event() {
  time_ += (one_in(25) ? between(0, 40) : between(0, 2)) * grain;
  const auto usually = [this](int64_t value) { return one_in(15) ? std::nullopt : std::optional{value}; };
  model::Event event;
  event.id = usually(one_in(5) ? next_id_ - between(0, 30) : ++next_id_);
  event.key = usually(between(1, 4));
  event.value = usually(between(-4, 5));
  if (!one_in(40)) event.time = time_ - (one_in(5) ? between(0, 60) : between(0, 6)) * grain - (one_in(10) ? 1 : 0);
  return event;
}

std::string Scenario::create_stream(const std::string& more_options) const {
  const std::string dedup =
      rules.dedup_retention ? fmt::format(", 'dedup.key' = 'id', 'dedup.retention' = '{} ms'", *rules.dedup_retention)
                            : "";
  return fmt::format(
      "CREATE STREAM s (id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - {}) "
      "WITH ('on-error' = 'skip'{}{});",
      interval(rules.delay), dedup, more_options);
}

std::string Scenario::window_arguments() const {
  if (query.kind == Kind::count) return fmt::format("{}, {}", query.size, query.slide);
  const bool slides = query.kind == Kind::hop || query.kind == Kind::cumulate;
  return (slides ? interval(query.slide) + ", " : "") + interval(query.size) +
         (query.offset != 0 ? ", " + interval(query.offset) : "");
}

std::string Scenario::select() const {
  const std::string name =
      std::array{"TUMBLE", "HOP", "CUMULATE", "SESSION", "COUNT_WINDOW", ""}.at(static_cast<size_t>(query.kind));
  const std::string time = by_arrival_time ? "pt" : "ts";
  std::string from = "s";
  std::string groups =
      name.empty() ? "" : fmt::format("{}({}{})", name, has_bounds() ? time + ", " : "", window_arguments());
  if (as_table_function) {
    from = fmt::format("TABLE({}(TABLE s{}, DESCRIPTOR({}), {}))", name,
                       query.kind == Kind::session && query.has_key ? " PARTITION BY k" : "", time, window_arguments());
    groups = "window_start, window_end, window_time";
  }
  if (query.has_key) groups += groups.empty() ? "k" : ", k";

  std::string sql = fmt::format(
      "SELECT {}{}COUNT(*) AS n, SUM(v) AS total, MIN(v) AS low, MAX(v) AS high, COUNT(DISTINCT v) AS kinds, "
      "COUNT(*) FILTER (WHERE v > 0{}) AS positive FROM {}",
      query.has_key ? "k, " : "",
      has_bounds()                ? "window_start, window_end, window_time, "
      : query.kind == Kind::count ? "window_number, "
                                  : "",
      reads_window_bounds ? " AND window_start <= " + time : "", from);
  if (query.left_out) sql += fmt::format(" WHERE v IS DISTINCT FROM {}", *query.left_out);
  if (!groups.empty()) sql += " GROUP BY " + groups;
  if (query.least_total) sql += fmt::format(" HAVING SUM(v) > {}", *query.least_total);
  if (query.lateness != 0)
    sql += " ALLOWED LATENESS " + (query.lateness == model::unbounded ? "UNBOUNDED" : interval(query.lateness));
  sql += std::array{" EMIT ON WINDOW CLOSE", " EMIT FINAL", " EMIT CHANGES"}.at(static_cast<size_t>(query.emit));
  return is_throttled ? sql + " EVERY INTERVAL '1' SECOND" : sql;
}

Lines Scenario::lines_of(const std::vector<model::Group>& groups, bool marked) const {
  Lines lines;
  for (const model::Group& group : groups) {
    std::string& line = lines.emplace_back(query.has_key ? text_of(group.key) + ',' : "");
    if (has_bounds())
      line += fmt::format("{},{},{},", iso_time(group.start), iso_time(group.end), iso_time(group.end - 1));
    if (query.kind == Kind::count) line += text_of(group.start) + ',';
    line += aggregates_of(group);
    if (marked) line += group.is_final ? ",final" : ",provisional";
  }
  return sorted(std::move(lines));
}

std::string iso_time(int64_t millis) {
  const int64_t fraction = (millis % 1000 + 1000) % 1000;
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime((millis - fraction) / 1000), fraction);
}

std::string text_of(std::optional<int64_t> value) { return value ? std::to_string(*value) : ""; }

std::string as_json(const std::vector<model::Event>& events) {
  const auto number = [](std::optional<int64_t> value) { return value ? text_of(value) : "null"; };
  std::string text;
  for (const auto& [id, key, value, time] : events) {
    text += fmt::format(R"({{"id":{},"k":{},"v":{}{}}})", number(id), number(key), number(value),
                        time ? R"(,"ts":")" + iso_time(*time) + '"' : "") +
            '\n';
  }
  return text;
}

std::string as_csv(const std::vector<model::Event>& events) {
  // The last column is no stream's, and keeps a row of NULLs from being a blank line.
  std::string text = "id,k,v,ts,other\n";
  for (const auto& [id, key, value, time] : events)
    text += fmt::format("{},{},{},{},x\n", text_of(id), text_of(key), text_of(value), time ? iso_time(*time) : "");
  return text;
}

}  // namespace weir::test

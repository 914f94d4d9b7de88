#include "tests/property/random_queries.h"

#include <fmt/format.h>

namespace weir::test {
namespace {

Sql seconds(int count) { return each("INTERVAL '{}' SECOND", "{}000", count); }

}  // namespace

Sql RandomQueries::number(size_t depth) {
  if (depth == 0) return both(one_of({"k", "v", "v", "CAST(2 AS BIGINT)", "CAST(-3 AS BIGINT)"}));
  Sql a = number(depth - 1);
  const Sql b = number(below(depth));
  switch (below(7)) {
    case 0:
      return both("(({} {} {}) % 50)", a, one_of({"+", "-", "*", "/", "%"}), b);
    case 1:
      return both("{}({}, {})", one_of({"COALESCE", "NULLIF", "IFNULL"}), a, b);
    case 2:
      return both("CASE WHEN {} THEN {} ELSE {} END", condition(depth - 1), a, b);
    case 3:
      return each("GREATEST({}, ABS({}))", "MAX({}, ABS({}))", a, b);
    case 4:
      return each("({} + CHAR_LENGTH({}))", "({} + LENGTH({}))", a, text(depth - 1));
    default:
      return a;
  }
}

Sql RandomQueries::text(size_t depth) {
  if (depth == 0) return both(one_of({"s", "s", "'q'"}));
  return both(one_of({"UPPER({})", "({} || s)", "COALESCE({}, 'none')", "SUBSTR({}, 1, 1)", "REPLACE({}, 'x', 'yy')"}),
              text(depth - 1));
}

Sql RandomQueries::condition(size_t depth) {
  if (depth == 0 || below(2) == 0) {
    const Sql operand = number(depth);
    return both(one_of({"{} > k", "{} <= 4", "{} IS NOT NULL", "{} IN (1, 2, 3, 7)", "{} NOT BETWEEN 2 AND 3",
                        "({} <> v OR s < 'y')"}),
                operand);
  }
  const Sql a = condition(depth - 1);
  const Sql b = condition(depth - 1);
  return both(one_of({"({} OR {})", "({} AND {})", "({} OR NOT ({}))"}), a, b);
}

std::string RandomQueries::aggregate() {
  const std::string call =
      one_of({"COUNT(*)", "COUNT(v)", "SUM(v)", "MIN(v)", "MAX(v)", "COUNT(DISTINCT v)", "SUM(DISTINCT v)"});
  return below(4) == 0 ? call + " FILTER (WHERE v > k)" : call;
}

Sql RandomQueries::perhaps_stored(Sql query) {
  if (below(4) != 0) return query;
  const std::string name = fmt::format("part{}", views_.size());
  views_.push_back(fmt::format("CREATE MATERIALIZED VIEW {} AS {}", name, query.weir));
  return {"SELECT * FROM " + name, query.sqlite};
}

RandomQueries::Timed RandomQueries::windowed(const Timed& input, int slide, int size, const std::string& more) {
  const std::string clause = one_of({"", "", "EMIT CHANGES", "ALLOWED LATENESS INTERVAL '5' SECOND", "EMIT FINAL"});
  const std::string bounds = more.empty() ? "" : ", window_start AS w";
  const std::string call = aggregate();
  return {{fmt::format("SELECT k, MAX(s) AS s, {} AS v, window_time AS ts{} FROM ({}) GROUP BY k, HOP(ts, {}, {}) {}",
                       call, bounds, input.sql.weir, seconds(slide).weir, seconds(size).weir, clause),
           fmt::format("SELECT k, MAX(s) AS s, {0} AS v, w + {2}000 - 1 AS ts{4} FROM (SELECT *, (ts / {1}000 - back) "
                       "* {1}000 AS w FROM ({3}), "
                       "(SELECT 0 AS back UNION SELECT 1) WHERE ts < w + {2}000) GROUP BY k, w",
                       call, slide, size, input.sql.sqlite, more)},
          clause != "EMIT FINAL" && (input.retracts || !clause.empty())};
}

RandomQueries::Timed RandomQueries::sessions(const Timed& input) {
  return {
      each("SELECT k, MIN(s) AS s, {} AS v, window_time AS ts FROM ({}) GROUP BY k, SESSION(ts, INTERVAL '4' SECOND)",
           "SELECT k, MIN(s) AS s, {} AS v, MAX(ts) + 3999 AS ts FROM (SELECT *, SUM(opens) OVER (PARTITION BY k ORDER "
           "BY ts) AS "
           "session FROM (SELECT *, ts - LAG(ts, 1, 0) OVER (PARTITION BY k ORDER BY ts) > 4000 AS opens FROM ({}))) "
           "GROUP BY k, session",
           aggregate(), input.sql)};
}

RandomQueries::Timed RandomQueries::framed(const Timed& input) {
  const bool counts_rows = input.has_distinct_times && below(2) == 0;
  const Sql frame = counts_rows     ? both(one_of({"ROWS 2 PRECEDING", "ROWS UNBOUNDED PRECEDING"}))
                    : below(2) == 0 ? both("RANGE BETWEEN {} PRECEDING AND CURRENT ROW", seconds(6))
                                    : both("");
  const std::string call = counts_rows && below(2) == 0 ? "LAG(v, 2, k)" : one_of({"SUM(v)", "MIN(v)", "COUNT(*)"});
  return {both("SELECT k, s, {} OVER ({} ORDER BY ts {}) AS v, ts FROM ({})", call, one_of({"", "PARTITION BY k"}),
               frame, input.sql),
          false, input.has_distinct_times};
}

RandomQueries::Timed RandomQueries::interval_join(size_t depth) {
  const Timed left = timed(depth);
  const Timed right = timed(below(depth + 1));
  const std::string kind = one_of({"JOIN", "LEFT JOIN", "RIGHT JOIN"});
  const std::string further = one_of({"", "AND l.v < r.v", "AND l.v > 2", "AND r.s <> 'x'"});
  return {unmerged(both(
              "SELECT l.k, r.s, l.v + r.v AS v, {}.ts FROM ({}) l {} ({}) r ON l.k = r.k AND r.ts BETWEEN l.ts - {} "
              "AND l.ts + {} {}",
              kind == "RIGHT JOIN" ? "r" : "l", left.sql, kind, right.sql, seconds(2), seconds(5), further)),
          left.retracts || right.retracts};
}

RandomQueries::Timed RandomQueries::timed(size_t depth) {
  if (depth == 0) return {both("SELECT k, s, v, ts FROM {}", one_of({"a", "b"})), false, true};
  const size_t choice = below(6);
  if (choice == 0) return interval_join(depth - 1);
  const Timed input = timed(depth - 1);
  if (choice == 1) {
    const Timed other = timed(below(depth));
    return {both("SELECT * FROM ({}) UNION ALL SELECT * FROM ({})", input.sql, other.sql),
            input.retracts || other.retracts};
  }
  if (choice == 2) {
    const Sql value = number(1);
    return {perhaps_stored(both("SELECT k, s, {} AS v, ts FROM ({}) WHERE {}", value, input.sql, condition(1))),
            input.retracts, input.has_distinct_times};
  }
  if (choice == 3 && !input.retracts) return framed(input);
  if (choice == 4 && !input.retracts) return sessions(input);
  Timed windows = windowed(input, 5, below(2) == 0 ? 5 : 10);
  return {perhaps_stored(windows.sql), windows.retracts};
}

Sql RandomQueries::window_join(size_t depth) {
  const int size = below(2) == 0 ? 5 : 10;
  const auto side = [&] {
    const Timed input = timed(depth);
    if (size != 5 || below(2) == 0) return windowed(input, 5, size, ", w").sql;
    return each("SELECT k, s, v, window_start AS w FROM TUMBLE(({}), DESCRIPTOR(ts), INTERVAL '5' SECOND)",
                "SELECT k, s, v, ts / 5000 * 5000 AS w FROM ({})", input.sql);
  };
  const Sql left = side();
  if (below(3) == 0) return top_rows(left, "PARTITION BY w");
  if (below(4) == 0) return both("SELECT MIN(k) AS k, MAX(s) AS s, {} AS v FROM ({}) GROUP BY w", aggregate(), left);
  const Sql right = side();
  const std::string further = one_of({"", "AND l.k = r.k", "AND l.k = r.k AND l.v <> r.v"});
  return unmerged(both("SELECT l.k, r.s, COALESCE(l.v, r.v) AS v FROM ({}) l {} ({}) r ON l.w = r.w {}", left,
                       join_kind(), right, further));
}

/// Rows that tie are the same.
Sql RandomQueries::top_rows(const Sql& input, const std::string& partition) {
  const std::string value = one_of({"v", "n"});
  const std::string order = one_of({"v DESC, s, k", "s, v, k DESC"});
  return both("SELECT k, s, {} AS v FROM (SELECT *, ROW_NUMBER() OVER ({} ORDER BY {}) AS n FROM ({})) WHERE n {}",
              value, partition, order, input, one_of({"= 1", "<= 3", "= 2", "< 3"}));
}

Sql RandomQueries::relation(size_t depth) {
  if (depth == 0) return both("SELECT k, s, v FROM {}", one_of({"a", "b", "t"}));
  const size_t choice = below(12);
  if (choice < 3) return both("SELECT k, s, v FROM ({})", timed(depth).sql);
  if (choice == 3) return window_join(depth - 1);
  const Sql input = perhaps_stored(relation(depth - 1));
  const Sql value = number(2);
  const Sql test = condition(1);
  const std::string call = aggregate();
  switch (choice) {
    case 4:
      return both("SELECT k, {} AS s, {} AS v FROM ({}) WHERE {}", text(2), value, input, test);
    case 5:
      return both("SELECT k, MIN(s) AS s, {} AS v FROM ({}) GROUP BY k {}", call, input,
                  one_of({"", "HAVING COUNT(*) % 3 <> 0"}));
    case 6:
      return below(2) == 0 ? both("SELECT MAX(k) AS k, MAX(s) AS s, {} AS v FROM ({})", call, input)
                           : both("SELECT DISTINCT k, s, v % 2 AS v FROM ({})", input);
    case 7:
      return below(4) == 0 ? both("SELECT k, s, v FROM ({}) ORDER BY v DESC, k, s LIMIT 4", input)
                           : top_rows(input, one_of({"", "PARTITION BY k"}));
    case 8:
      return both("SELECT * FROM ({1}) {0} SELECT * FROM ({2}) WHERE {3}", below(3) == 0 ? "UNION" : "UNION ALL", input,
                  relation(below(depth)), test);
    case 9:
      return both("WITH c AS ({}) SELECT l.k, r.s, r.v FROM c l, c r WHERE l.k = r.k AND l.v < r.v", input);
    default:
      const Sql right = relation(below(depth));
      const std::string further =
          one_of({"", "", "AND l.v < r.v", "AND r.v > 3", "AND l.s = r.s", "WHERE l.v > 3", "WHERE r.k IS NULL"});
      return unmerged(both("SELECT COALESCE(l.k, r.k) AS k, r.s, l.v FROM ({}) l {} ({}) r ON l.k = r.k {}", input,
                           join_kind(), right, further));
  }
}

}  // namespace weir::test

// The part of RandomQueries that writes subqueries, set operations, grouping sets and window functions. Where SQLite
// lacks one, its query spells out what the standard says that it means.
#include "tests/property/random_queries.h"

namespace weir::test {

/// `FROM … WHERE …`, whose table has the newest alias. `outer` is the alias of a query around it.
Sql RandomQueries::inner_rows(size_t depth, const std::string& outer) {
  const Sql rows = below(3) == 0 ? relation(1) : relation(0);
  const std::string own = fmt::format("i{}", ++aliases_);
  Sql test = both(
      one_of({"{0}.k = {1}.k", "{0}.k = {1}.k", "{0}.k = {1}.k AND {0}.s = {1}.s", "{0}.v < {1}.v", "{0}.v > 3",
              "{0}.k = {1}.k AND {0}.v <> {1}.v", "({0}.k = {1}.v OR {1}.s IS NULL)", "{0}.k + 1 = {1}.v", "1 = 1"}),
      own, outer);
  if (depth > 0 && below(3) == 0) test = both("{} AND {}", test, subquery_test(depth - 1, below(3) == 0 ? outer : own));
  switch (below(8)) {
    case 0:
      return both("FROM (SELECT * FROM ({0}) {1} WHERE {2} ORDER BY v DESC, k, s LIMIT 2) x", rows, own, test);
    case 1:
      return both("FROM (SELECT k, MIN(s) AS s, COUNT(*) AS v FROM ({0}) {1} WHERE {2} GROUP BY k) x", rows, own, test);
    case 2:
      return both("FROM (SELECT * FROM ({0}) {1} WHERE {2} {3} SELECT k, s, v FROM t) x", rows, own, test,
                  one_of({"UNION ALL", "EXCEPT"}));
    case 3:
      return both("FROM (SELECT y.k, y.s, x.v FROM t y LEFT JOIN (SELECT * FROM ({0}) {1} WHERE {2}) x ON x.k = y.k) x",
                  rows, own, test);
    case 4:
      return both("FROM (SELECT k, s, RANK() OVER (ORDER BY v) AS v FROM ({0}) {1} WHERE {2}) x", rows, own, test);
    default:
      return both("FROM ({0}) {1} WHERE {2}", rows, own, test);
  }
}

Sql RandomQueries::scalar_subquery(size_t depth, const std::string& outer) {
  const Sql rows = inner_rows(depth, outer);
  switch (below(5)) {
    case 0:
      return both("(SELECT v {} ORDER BY v {} LIMIT 1 OFFSET {})", rows, one_of({"", "DESC"}), below(2));
    case 1:
      return both("(SELECT COUNT(*) + {}.k {})", outer, rows);
    case 2:
      return both("(SELECT COUNT(v) {} HAVING MAX(v) IS NULL OR MAX(v) > 5)", rows);
    default:
      return both("(SELECT {} {})", aggregate(), rows);
  }
}

Sql RandomQueries::subquery_test(size_t depth, const std::string& outer) {
  const std::string comparison = one_of({"=", "<>", "<", "<=", ">", ">="});
  const std::string negation = one_of({"", "NOT "});
  const size_t choice = below(7);
  if (choice < 2) return both("{}.v {} {}", outer, comparison, scalar_subquery(depth, outer));
  const Sql rows = inner_rows(depth, outer);
  if (choice == 2) return both("{}EXISTS (SELECT * {})", negation, rows);
  if (choice == 3) return both("{}.v {}IN (SELECT v {})", outer, negation, rows);
  if (choice == 4) return both("({0}.k, {0}.v) {1}IN (SELECT k, v {2})", outer, negation, rows);
  // FALSE, NULL and TRUE count as 0, 1 and 2. ANY is then the greatest, and ALL the least.
  const bool is_any = choice == 5;
  return each("{0}.v {1} {3} (SELECT v {2})",
              "NULLIF((SELECT COALESCE({4}(COALESCE(2 * ({0}.v {1} v), 1)), {5}) {2}), 1) / 2", outer, comparison, rows,
              is_any ? "ANY" : "ALL", is_any ? "MAX" : "MIN", is_any ? 0 : 2);
}

Sql RandomQueries::with_subquery(const Sql& input, size_t depth) {
  const std::string own = fmt::format("o{}", ++aliases_);
  const Sql test = subquery_test(depth, own);
  switch (below(8)) {
    case 0:
      return both("SELECT k, s, {} AS v FROM ({}) {}", scalar_subquery(depth, own), input, own);
    case 1:
      return both("SELECT k, s, CASE WHEN {0} THEN 1 WHEN NOT ({0}) THEN 0 END AS v FROM ({1}) {2}", test, input, own);
    case 2:
      return both("SELECT k, s, v FROM ({}) {} WHERE {} {} {}", input, own, test, one_of({"AND", "OR"}),
                  subquery_test(0, own));
    case 3:
      return both("SELECT k, s, v FROM ({}) {} GROUP BY k, s, v HAVING COUNT(*) > 1 OR {}", input, own, test);
    case 4:
      return both("SELECT k, MAX(s) AS s, SUM({}) AS v FROM ({}) {} GROUP BY k", scalar_subquery(0, own), input, own);
    case 5:
      return unmerged(both("SELECT t.k, {0}.s, {0}.v FROM t {1} ({2}) {0} ON t.k = {0}.k AND {3}", own,
                           one_of({"JOIN", "LEFT JOIN"}), input, test));
    default:
      return both("SELECT k, s, v FROM ({}) {} WHERE {}", input, own, test);
  }
}

Sql RandomQueries::set_operation(const Sql& left, const Sql& right) {
  const std::string word = one_of({"EXCEPT", "INTERSECT"});
  const Sql coarse_left = both("SELECT k, s, v % 2 AS v FROM ({})", left);
  const Sql coarse_right = both("SELECT k, s, v % 2 AS v FROM ({})", right);
  if (below(2) == 0) return both("{} {} {}", coarse_left, word, coarse_right);
  return each("{0} {1} ALL {2}",
              "SELECT k, s, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k, s, v) FROM ({0}) {1} "
              "SELECT *, ROW_NUMBER() OVER (PARTITION BY k, s, v) FROM ({2}))",
              coarse_left, word, coarse_right);
}

Sql RandomQueries::grouping_sets(const Sql& input) {
  const std::vector<std::pair<std::string, std::vector<int>>> choices{
      {"ROLLUP (k, s)", {0, 1, 3}},
      {"CUBE (k, s)", {0, 1, 2, 3}},
      {"k, ROLLUP (s)", {0, 1}},
      {"GROUPING SETS ((k, s), s, s, ())", {0, 2, 2, 3}}};
  const auto& [clause, groupings] = choices[below(choices.size())];
  const std::string call = aggregate();
  const bool shows_grouping = below(2) == 0;
  std::string branches;
  for (const int bits : groupings) {
    const std::array keys{"GROUP BY k, s", "GROUP BY k", "GROUP BY s", ""};
    branches +=
        fmt::format("{}SELECT {} AS k, {} AS s, {} + {} AS v FROM ({}) {}", branches.empty() ? "" : " UNION ALL ",
                    bits / 2 == 0 ? "k" : "NULL", bits % 2 == 0 ? "s" : "NULL", call, shows_grouping ? 100 * bits : 0,
                    input.sqlite, keys.at(static_cast<size_t>(bits)));
  }
  return {fmt::format("SELECT k, s, {} + {} AS v FROM ({}) GROUP BY {}", call,
                      shows_grouping ? "100 * GROUPING(k, s)" : "0", input.weir, clause),
          branches};
}

/// Where an order matters, rows that tie in it are the same.
Sql RandomQueries::window_function(const Sql& input) {
  const std::string partition = one_of({"", "PARTITION BY k", "PARTITION BY v % 2"});
  const std::string by_value = one_of({"v", "v DESC", "v NULLS LAST"});
  const std::string start = one_of({"UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW"});
  const std::string end = one_of({"CURRENT ROW", "1 FOLLOWING", "7 FOLLOWING", "UNBOUNDED FOLLOWING"});
  const std::string frame = below(5) == 0
                                ? one_of({"3 PRECEDING AND 1 PRECEDING", "UNBOUNDED PRECEDING AND 2 PRECEDING",
                                          "1 FOLLOWING AND 2 FOLLOWING"})
                                : start + " AND " + end;
  const std::string total = one_of({"SUM(v)", "MIN(v)", "MAX(k)", "COUNT(*)", "COUNT(s) FILTER (WHERE v > 2)"});
  Sql call;
  switch (below(7)) {
    case 0:
      call = both("{} OVER ({} ORDER BY {})", one_of({"RANK()", "DENSE_RANK()"}), partition, by_value);
      break;
    case 1:
      call = both("CAST(1000 * {} OVER ({} ORDER BY {}) AS BIGINT)", one_of({"PERCENT_RANK()", "CUME_DIST()"}),
                  partition, by_value);
      break;
    case 2:
      call = both("{} OVER ({} ORDER BY s, v, k)",
                  one_of({"ROW_NUMBER()", "NTILE(3)", "LAG(v)", "LEAD(v, 2, k)", "LEAD(v, 6)"}), partition);
      break;
    case 3:
      call = both("{} OVER ({} ORDER BY s, v, k ROWS BETWEEN {})", total, partition, frame);
      break;
    case 4:
      call = each("{0} RESPECT NULLS OVER ({1} ORDER BY s, v, k ROWS BETWEEN {2})",
                  "{0} OVER ({1} ORDER BY s, v, k ROWS BETWEEN {2})",
                  one_of({"FIRST_VALUE(v)", "LAST_VALUE(v)", "NTH_VALUE(v, 2)"}), partition, frame);
      break;
    case 5:
      call = each("LAG(v) IGNORE NULLS OVER ({0} ORDER BY v NULLS LAST, k, s)",
                  "MAX(v) OVER ({0} ORDER BY v NULLS LAST, k, s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
                  partition);
      break;
    default:
      call = both("{} OVER ({} ORDER BY {} {} BETWEEN {})", total, partition, by_value, one_of({"RANGE", "GROUPS"}),
                  frame);
  }
  return both("SELECT k, s, COALESCE({}, -1) * 10 + COALESCE(v, 9) AS v FROM ({})", call, input);
}

Sql RandomQueries::ordered_aggregate(const Sql& input) {
  const std::vector<Sql> values{
      {"FIRST_VALUE(v ORDER BY s DESC, v)", "SELECT v FROM c WHERE {} ORDER BY s DESC, v LIMIT 1"},
      {"ARG_MAX(v, s ORDER BY v)", "SELECT v FROM c WHERE {} AND s IS NOT NULL ORDER BY s DESC, v LIMIT 1"},
      {"MODE() WITHIN GROUP (ORDER BY v DESC)",
       "SELECT v FROM c WHERE {} GROUP BY v ORDER BY COUNT(*) DESC, v DESC LIMIT 1"},
      {"PERCENTILE_DISC(0.25) WITHIN GROUP (ORDER BY v)",
       "SELECT MIN(v) FROM (SELECT v, CUME_DIST() OVER (ORDER BY v) AS f FROM c WHERE {}) WHERE f >= 0.25"},
      {"COUNT_IF(v > 3)", "SELECT COUNT(*) FROM c WHERE {} AND v > 3"},
      {"CAST(BOOL_AND(v > 1) AS BIGINT)", "SELECT MIN(v > 1) FROM c WHERE {}"},
      {"CAST(ROUND(COVAR_POP(v, v % 3) * COUNT(v) * COUNT(v)) AS BIGINT)",
       "SELECT COUNT(*) * SUM(v * (v % 3)) - SUM(v) * SUM(v % 3) FROM c WHERE {}"}};
  const Sql& value = values[below(values.size())];
  return {fmt::format("SELECT k, STRING_AGG(s, '' ORDER BY v, s) AS s, {} AS v FROM ({}) GROUP BY ALL", value.weir,
                      input.weir),
          fmt::format("WITH c AS ({}) SELECT k, (SELECT GROUP_CONCAT(s, '') FROM (SELECT s FROM c WHERE k IS g.k ORDER "
                      "BY v, s)) AS s, ({}) AS v FROM c g GROUP BY k",
                      input.sqlite, fmt::format(fmt::runtime(value.sqlite), "k IS g.k AND v IS NOT NULL"))};
}

Sql RandomQueries::picked_rows(const Sql& input) {
  if (below(2) == 0) return both("SELECT k, s, v FROM ({}) ORDER BY v, k, s LIMIT 3 OFFSET {}", input, below(4));
  return each("SELECT DISTINCT ON (k) * EXCLUDE (x) FROM (SELECT *, 1 AS x FROM ({})) ORDER BY k, v DESC, s",
              "SELECT k, s, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC, s) AS n FROM ({})) "
              "WHERE n = 1",
              input);
}

/// As they are written, the first two tables are not connected.
Sql RandomQueries::many_tables(const Sql& input) {
  const std::string link =
      one_of({"x.v = z.v", "(x.v = z.v AND x.s = 'x' OR z.v = x.v AND z.k > 1)", "x.v IS NOT DISTINCT FROM z.v"});
  return both(
      one_of(
          {"SELECT x.k, y.s, z.v FROM ({0}) x, a y, t z WHERE {1} AND y.v = z.id",
           "SELECT x.k, y.s, z.v FROM (({0}) x CROSS JOIN a y) JOIN t z ON {1} AND y.v = z.id",
           "SELECT x.k, x.s, z.v FROM (SELECT x.k, y.s, x.v, y.v AS w FROM ({0}) x, b y) x, t z WHERE {1} AND w = z.id",
           "SELECT k, s, y.v FROM (SELECT k, s FROM ({0})) x NATURAL LEFT JOIN (SELECT k, s, v FROM t) y"}),
      input, link);
}

Sql RandomQueries::nested(size_t depth) {
  const Sql input = perhaps_stored(depth > 1 && below(2) == 0 ? nested(depth - 1) : relation(depth - 1));
  switch (below(12)) {
    case 0:
      return set_operation(input, relation(below(2)));
    case 1:
      return grouping_sets(input);
    case 2:
      return ordered_aggregate(input);
    case 3:
      return below(2) == 0 ? picked_rows(input) : many_tables(input);
    case 4:
    case 5:
    case 6:
      return window_function(input);
    default:
      return with_subquery(input, 1);
  }
}

}  // namespace weir::test

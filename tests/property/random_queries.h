#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

namespace weir::test {

/// The same thing in two dialects.
struct Sql {
  std::string weir;
  std::string sqlite;
};

inline const std::string& in_dialect(const Sql& sql, bool is_weir) { return is_weir ? sql.weir : sql.sqlite; }
const auto& in_dialect(const auto& both, bool /*is_weir*/) { return both; }

/// Fills one pattern for each dialect.
template <class... Parts>
Sql each(std::string_view weir, std::string_view sqlite, const Parts&... parts) {
  return {fmt::format(fmt::runtime(weir), in_dialect(parts, true)...),
          fmt::format(fmt::runtime(sqlite), in_dialect(parts, false)...)};
}

template <class... Parts>
Sql both(std::string_view pattern, const Parts&... parts) {
  return each(pattern, pattern, parts...);
}

/// SQLite 3.40 can refuse outer joins once it has merged them into the query around them.
inline Sql unmerged(const Sql& join) { return each("{}", "SELECT * FROM ({} LIMIT -1 OFFSET 0)", join); }

/// Writes questions about the streams `a` and `b` and the keyed table `t`. Every relation has the columns `k`, `s` and
/// `v`. The streams also have `ts`, which in SQLite is in milliseconds.
class RandomQueries {
 public:
  explicit RandomQueries(uint64_t seed) : random_(seed) {}

  Sql query() { return relation(1 + below(3)); }
  /// One whose top has a subquery, a set operation, grouping sets, a window function or the like.
  Sql nested_query() { return nested(1 + below(2)); }
  /// The materialized views that Weir's query reads, in order.
  const std::vector<std::string>& views() const { return views_; }

 private:
  /// A relation with `ts` as its event time.
  struct Timed {
    Sql sql;
    bool retracts = false;
    /// Whether no two rows have one time.
    bool has_distinct_times = false;
  };

  size_t below(size_t count) { return random_() % count; }
  std::string one_of(const std::vector<std::string>& texts) { return texts[below(texts.size())]; }
  Sql number(size_t depth);
  Sql text(size_t depth);
  Sql condition(size_t depth);
  std::string aggregate();
  std::string join_kind() { return one_of({"JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"}); }
  Sql perhaps_stored(Sql query);

  Timed timed(size_t depth);
  Timed windowed(const Timed& input, int slide, int size, const std::string& more = "");
  Timed sessions(const Timed& input);
  Timed framed(const Timed& input);
  Timed interval_join(size_t depth);
  Sql window_join(size_t depth);
  Sql top_rows(const Sql& input, const std::string& partition);
  Sql relation(size_t depth);

  // In random_nested_queries.cpp.
  Sql inner_rows(size_t depth, const std::string& outer);
  Sql scalar_subquery(size_t depth, const std::string& outer);
  Sql subquery_test(size_t depth, const std::string& outer);
  Sql with_subquery(const Sql& input, size_t depth);
  Sql set_operation(const Sql& left, const Sql& right);
  Sql grouping_sets(const Sql& input);
  Sql window_function(const Sql& input);
  Sql ordered_aggregate(const Sql& input);
  Sql picked_rows(const Sql& input);
  Sql many_tables(const Sql& input);
  Sql nested(size_t depth);

  std::mt19937_64 random_;
  std::vector<std::string> views_;
  size_t aliases_ = 0;
};

}  // namespace weir::test

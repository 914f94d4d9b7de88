#pragma once

#include <random>
#include <string>
#include <vector>

namespace weir::test {

/// The same thing in two dialects.
struct Sql {
  std::string weir;
  std::string sqlite;
};

/// Writes questions about the streams `a` and `b` and the keyed table `t`. Every relation has the columns `k`, `s` and
/// `v`. The streams also have `ts`, which in SQLite is in milliseconds.
class RandomQueries {
 public:
  explicit RandomQueries(uint64_t seed) : random_(seed) {}

  Sql query() { return relation(1 + below(3)); }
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

  std::mt19937_64 random_;
  std::vector<std::string> views_;
};

}  // namespace weir::test

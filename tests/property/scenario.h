#pragma once

#include <random>

#include "tests/property/model.h"
#include "tests/support/test_engine.h"

namespace weir::test {

/// A random stream and query, both as SQL and for the model, and random events for them.
class Scenario {
 public:
  explicit Scenario(uint64_t seed);

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(most - least + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }

  /// Out of order, with ties, repeated ids, NULLs and the odd bad row. Times start before 1970.
  model::Event next_event();
  int64_t latest_time() const { return time_; }

  bool has_bounds() const { return query.kind != model::Kind::count && query.kind != model::Kind::global; }

  std::string create_stream(const std::string& more_options = "") const;
  std::string select() const;

  /// The rows of `select`, sorted. With `marked`, each ends in `,final` or `,provisional`.
  Lines lines_of(const std::vector<model::Group>& groups, bool marked = false) const;

  model::StreamRules rules;
  model::Query query;
  Rig rig;
  bool by_arrival_time = false;
  bool as_table_function = false;
  /// Keeps a table function from being fused with the aggregate above it.
  bool reads_window_bounds = false;
  bool is_throttled = false;

 private:
  void choose_window();
  std::string window_arguments() const;

  std::mt19937_64 random_;
  int64_t time_ = -20'000;
  int64_t next_id_ = 0;
};

std::string iso_time(int64_t millis);
std::string text_of(std::optional<int64_t> value);

std::string as_json(const std::vector<model::Event>& events);
std::string as_csv(const std::vector<model::Event>& events);

}  // namespace weir::test

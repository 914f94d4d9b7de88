#pragma once

#include <gtest/gtest.h>

#include <random>

#include "tests/property/model.h"
#include "tests/support/test_engine.h"

namespace weir::test {

/// A row of a stream (id, k, v, ts). Times are milliseconds since 1970.
struct TimedEvent {
  int64_t id = 0;
  std::optional<int64_t> key;
  std::optional<int64_t> value;
  int64_t time = 0;
  /// That of its stream when it came.
  int64_t watermark = model::before_all;
  bool deletes = false;
};

/// Sends rows in disorder to an engine that is set up at random, and restarts that now and then.
class TimedEventsTest : public testing::TestWithParam<uint64_t> {
 protected:
  static constexpr int64_t second = 1000;

  struct Stream {
    std::string name;
    std::vector<TimedEvent> events{};
    int64_t watermark = model::before_all;
    int64_t time = 0;
  };

  int64_t below(int64_t count) { return static_cast<int64_t>(random_() % static_cast<uint64_t>(count)); }
  bool one_in(int64_t count) { return below(count) == 0; }
  static std::string interval(int64_t millis);

  /// A keyed one has `k` as its key, and some of its rows delete.
  void create(const Stream& stream, bool is_keyed = false);
  void send(Stream& stream, int64_t most_rows, bool is_keyed = false);
  void advance(Stream& stream, int64_t to);
  void maybe_restart();
  Lines rows_of(const std::string& query) { return sorted(weir.query(query)); }
  /// Those of the stream's rows that are not late, in order of time and then of arrival.
  std::vector<TimedEvent> in_time(const Stream& stream) const;
  std::string lateness_clause() const { return lateness == 0 ? "" : " ALLOWED LATENESS " + interval(lateness); }

 private:
  Rig random_rig();

  std::mt19937_64 random_{GetParam()};
  int64_t delay_ = below(4) * second;
  int64_t next_id_ = 0;

 protected:
  int64_t lateness = one_in(2) ? 0 : below(5) * second;
  TestEngine weir{random_rig()};
};

}  // namespace weir::test

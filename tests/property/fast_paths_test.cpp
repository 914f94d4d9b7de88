// Each fast path beside its plain twin. Those of decoding are in executor/decoding_test.cpp.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "executor/column/row_encoding.h"
#include "executor/state/timer_queue.h"
#include "executor/storage/column_codec.h"
#include "tests/property/seeds.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

class FastPaths : public testing::TestWithParam<uint64_t> {
 protected:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random() % static_cast<uint64_t>(limit)); }

  /// Its numbers lie in a range of a random width, anywhere.
  Column random_column(Storage storage, size_t size) {
    Column column(storage, size);
    const uint64_t base = random();
    const auto shift = static_cast<uint64_t>(below(64));
    with_storage(storage, [&]<class T>(T) {
      for (const Row row : all_rows(size)) {
        const auto number = static_cast<int64_t>(base + (random() >> shift));
        if constexpr (std::is_same_v<T, std::string_view>) {
          column.set<T>(row, std::to_string(random()).append(300, 'x').substr(
                                 0, static_cast<size_t>(below(row % 9 == 0 ? 300 : 40))));
        } else {
          column.set(row, static_cast<T>(number));
        }
      }
    });
    return column;
  }

  std::mt19937_64 random{GetParam()};
};

TEST_P(FastPaths, PackedColumnsReadBackAsTheyWere) {
  for (const Storage storage : {Storage::int64, Storage::float64, Storage::int128, Storage::string}) {
    Column column = random_column(storage, 50);
    if (below(2) == 0) column.set_null(static_cast<Row>(below(50)));
    ByteWriter out;
    write_column(out, column);
    ByteReader in(out.bytes());
    const ColumnPtr read = read_column(in, column.size());
    in.expect_end();
    for (const Row row : all_rows(column.size())) ASSERT_TRUE(read->value_at(row) == column.value_at(row));
    EXPECT_EQ(value_bytes(*read), value_bytes(column));
  }
}

TEST_P(FastPaths, RowsOfOneSizeAreEncodedAsAnyOthers) {
  std::array columns{random_column(Storage::int64, 20), random_column(Storage::int128, 20),
                     random_column(Storage::float64, 20)};
  const std::array<const Column*, 3> pointers{columns.data(), &columns[1], &columns[2]};
  const std::array<Row, 3> rows{1, 7, 19};
  const EncodedRows even(pointers, rows, Encoding::key);
  columns[0].set_null(0);
  const EncodedRows plain(pointers, rows, Encoding::key);
  for (size_t i = 0; i < rows.size(); ++i) EXPECT_EQ(even[i], plain[i]);
}

TEST_P(FastPaths, TimersInBucketsComeDueAsThoseInASet) {
  TimerQueue queue;
  std::set<std::pair<Instant, EntryId>> plain;
  const int64_t spread = int64_t{1} << (10 + below(18));
  for (EntryId entry = 0; entry < 2000; ++entry) {
    const Instant now = instant_at((int64_t{entry} - 1000) * spread / 100);
    const Instant due = now + Duration{below(spread) - spread / 8};
    queue.push({due, entry});
    plain.emplace(due, entry);
    const Instant until = below(4) == 0 ? now : start_of_time;
    const std::vector<TimerQueue::Timer> taken = queue.take(until, static_cast<size_t>(1 + below(20)));
    ASSERT_EQ(taken.empty(), plain.begin()->first > until);
    for (const TimerQueue::Timer& timer : taken)
      ASSERT_TRUE(timer.due <= now && plain.erase({timer.due, timer.entry}) == 1);
    ASSERT_EQ(queue.first_due(), plain.empty() ? end_of_time : plain.begin()->first);
  }
  while (!plain.empty()) {
    ASSERT_EQ(queue.first_due(), plain.begin()->first);
    const TimerQueue::Timer timer = queue.take(end_of_time, 1).at(0);
    ASSERT_EQ(plain.erase({timer.due, timer.entry}), 1U);
  }
}

TEST_P(FastPaths, WindowsMergedFromTheLastEqualThoseMergedAfresh) {
  TestEngine weir({.batch_rows = 64});
  const int64_t slide = 1 + below(4);
  const bool cumulates = below(3) == 0;
  const std::string clauses =
      fmt::format("FROM s GROUP BY k, {}(ts, INTERVAL '{}' SECOND, INTERVAL '{}' SECOND) {};",
                  cumulates ? "CUMULATE" : "HOP", slide, slide * (4 + below(8)) + (cumulates ? 0 : below(slide)),
                  std::array{"", "EMIT CHANGES", "ALLOWED LATENESS INTERVAL '3' SECOND"}.at(GetParam() % 3));
  const std::string columns =
      "window_start, window_end, k, COUNT(*) AS n, SUM(v) AS total, MIN(v) AS low, MAX(CAST(v AS STRING)) AS high";
  // An aggregate that keeps its values is always merged afresh.
  weir.query(
      "CREATE STREAM s (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND) WITH "
      "('epoch-unit' = 's');"
      "CREATE MATERIALIZED VIEW quick AS SELECT " +
      columns + ' ' + clauses + "CREATE MATERIALIZED VIEW plain AS SELECT " + columns + ", COUNT(DISTINCT v) " +
      clauses);
  for (int64_t request = 0, time = 0; request < 30; ++request) {
    std::string rows;
    for (int row = 0; row < 40; ++row) {
      time += below(200) == 0 ? below(60) : below(5) / 4;
      rows += fmt::format("{},{},{}\n", below(4) == 0 ? time / 7 : below(3), below(100),
                          time - below(below(60) == 0 ? 30 : 3));
    }
    weir.send("s", rows);
  }
  const Lines expected = sorted(weir.query("SELECT window_start, window_end, k, n, total, low, high FROM plain"));
  EXPECT_GT(expected.size(), 100U);
  EXPECT_EQ(sorted(weir.query("SELECT * FROM quick")), expected);
}

INSTANTIATE_TEST_SUITE_P(Seeded, FastPaths, seeds(30));

}  // namespace
}  // namespace weir::test

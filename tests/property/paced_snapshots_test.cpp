#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "tests/property/seeds.h"
#include "tests/support/eventually.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using Table = std::map<int64_t, int64_t>;

/// Changes, deletes and adds rows between the pages of a snapshot.
class PacedSnapshots : public testing::TestWithParam<uint64_t> {
 protected:
  static constexpr int64_t keys = 5000;

  void add_to(const std::vector<int64_t>& changed) {
    std::string rows;
    for (const int64_t key : changed) {
      const auto value = static_cast<int64_t>(random() % 7) - 2;
      totals[key] += value;
      rows += fmt::format("{},{},{}\n", key, value, std::string(filler_bytes, 'x'));
    }
    weir.send("s", rows);
    weir.query("SELECT 1");
  }

  Table shown() const {
    Table rows = totals;
    std::erase_if(rows, [](const auto& row) { return row.second <= 0; });
    return rows;
  }

  void take(const Subscription::Changes& changes) {
    for (const Batch& batch : changes.set->batches) {
      for (const Row row : batch.rows()) {
        const int64_t key = batch.columns[0]->values<int64_t>()[row];
        const ChangeOp op = ChangeSet::op(batch, row);
        ASSERT_EQ(op == ChangeOp::insert, table.erase(key) == 0);
        ASSERT_TRUE(op == ChangeOp::insert || !changes.cursor.empty());
        if (op != ChangeOp::erase) table[key] = batch.columns[1]->values<int64_t>()[row];
      }
    }
  }

  std::mt19937_64 random{GetParam()};
  /// With wide rows, more change than can be set aside.
  size_t filler_bytes = GetParam() % 3 == 0 ? 4000 : 1;
  TestEngine weir{{.memory_bytes = size_t{GetParam() % 3 == 1 ? 1800U : 1'000'000U} << 10U}};
  Table totals;
  Table table;
};

TEST_P(PacedSnapshots, AreOneCutWithNoGapBeforeTheChanges) {
  weir.query(
      "CREATE STREAM s (k BIGINT, v BIGINT, filler STRING);"
      "CREATE MATERIALIZED VIEW v AS SELECT k, SUM(v), MAX(filler) FROM s GROUP BY k HAVING SUM(v) > 0");
  std::vector<int64_t> changed(keys);
  std::iota(changed.begin(), changed.end(), 0);
  add_to(changed);
  const Table at_start = shown();
  const auto subscription = weir.subscribe({.view = "v"});
  changed.resize(900);
  int pages = 0;
  int resets = 0;
  bool is_ready = false;
  ASSERT_TRUE(eventually([&] {
    const std::optional<Subscription::Event> event = subscription->poll();
    if (!event) return is_ready && table == shown();
    if (std::holds_alternative<Subscription::Reset>(*event)) {
      table.clear();
      is_ready = false;
      ++resets;
    } else if (const auto* changes = std::get_if<Subscription::Changes>(&*event)) {
      take(*changes);
      std::ranges::generate(changed, [this] { return static_cast<int64_t>(random() % (keys + 1000)); });
      if (++pages <= 3) add_to(changed);
    } else {
      is_ready = std::holds_alternative<Subscription::Ready>(*event);
      EXPECT_TRUE(resets > 1 || table == at_start);
    }
    return false;
  }));
  if (GetParam() % 3 != 1) {
    EXPECT_EQ(resets, filler_bytes > 1 ? 2 : 1);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, PacedSnapshots, seeds(6));

}  // namespace
}  // namespace weir::test

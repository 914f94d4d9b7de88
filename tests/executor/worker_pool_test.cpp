#include "executor/platform/worker_pool.h"

#include <gmock/gmock.h>

namespace weir {
namespace {

TEST(WorkerPool, RunsEachTaskOnceForCallersSideBySide) {
  WorkerPool pool(3);
  std::vector<std::vector<int>> counts(4, std::vector<int>(50));
  std::vector<std::jthread> callers;
  callers.reserve(counts.size());
  for (std::vector<int>& own : counts) {
    callers.emplace_back([&pool, &own] {
      for (int round = 0; round < 200; ++round) pool.run(own.size(), [&own](size_t i) { ++own[i]; });
    });
  }
  callers.clear();
  EXPECT_THAT(counts, testing::Each(testing::Each(200)));
}

TEST(WorkerPool, HandsATasksExceptionToTheCallerAndGoesOn) {
  WorkerPool pool(3);
  EXPECT_THROW(pool.run(100, [](size_t i) { i == 60 ? throw std::out_of_range("60") : void(); }), std::out_of_range);
  std::atomic<size_t> total = 0;
  pool.run(100, [&total](size_t i) { total += i; });
  EXPECT_EQ(total, 4950U);
}

}  // namespace
}  // namespace weir

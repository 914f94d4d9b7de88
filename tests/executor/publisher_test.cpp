#include "executor/result/publisher.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

std::shared_ptr<ChangeQueue> queue_of_key(const std::optional<std::string>& key) {
  const auto selection = key ? std::make_shared<KeySelection>(KeySelection{{}, {0}, {*key}}) : nullptr;
  return std::make_shared<ChangeQueue>(
      size_t{1} << 20U, [] {}, selection);
}

std::vector<Instant> take_watermarks(ChangeQueue& queue) {
  std::vector<Instant> watermarks;
  while (const std::optional<ChangeQueue::Item> item = queue.take()) {
    if (const auto* changes = std::get_if<ChangeSetPtr>(&*item)) watermarks.push_back((*changes)->watermark);
  }
  return watermarks;
}

// There are so many that a cost which grows as the square of their number would show as a run of many minutes.
TEST(Publisher, TellsEachOfVeryManySubscribersOnceAlsoIfItCameTwice) {
  for (const std::optional<std::string>& key : {std::optional<std::string>(), std::optional<std::string>("a")}) {
    Publisher publisher(nullptr);
    std::vector<std::shared_ptr<ChangeQueue>> queues(100'000);
    for (auto& queue : queues) {
      queue = queue_of_key(key);
      publisher.add_reader(queue, false, {});
    }
    for (const auto& queue : queues) publisher.add_reader(queue, false, {});
    publisher.set_watermark(end_of_time);
    publisher.announce({}, 0);
    for (const auto& queue : queues) ASSERT_EQ(take_watermarks(*queue).size(), 1U);
  }
}

TEST(Publisher, TellsEveryAudienceOfAWatermarkWhileOthersJoin) {
  Publisher publisher(nullptr);
  std::vector<std::shared_ptr<ChangeQueue>> queues;
  const auto join = [&] {
    queues.push_back(queue_of_key(std::to_string(queues.size())));
    publisher.add_reader(queues.back(), false, {});
  };
  while (queues.size() < 700) join();
  for (int round = 0; round < 10; ++round) {
    publisher.set_watermark(round % 2 == 0 ? end_of_time : start_of_time);
    publisher.announce({}, 0);
    join();
    while (publisher.has_news()) publisher.announce({}, 0);
    for (size_t i = 0; i + 1 < queues.size(); ++i) ASSERT_FALSE(take_watermarks(*queues[i]).empty()) << i;
  }
}

TEST(QueueList, DoesNotGrowWithReadersThatHaveLeft) {
  QueueList queues;
  const auto stays = queue_of_key(std::nullopt);
  queues.add(stays);
  for (int i = 0; i < 1000; ++i) queues.add(queue_of_key(std::nullopt));
  EXPECT_LT(queues.size(), 10U);
  queues.forget_departed();
  EXPECT_EQ(queues.size(), 1U);
}

}  // namespace
}  // namespace weir

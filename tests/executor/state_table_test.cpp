#include "executor/state/state_table.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <map>
#include <random>

#include "executor/state/state_space.h"
#include "executor/storage/rocksdb_store.h"

namespace weir {
namespace {

class StateTables : public testing::TestWithParam<bool> {
 protected:
  StateLayout layout{.key_bytes = 8, .timed = true, .compact = GetParam()};
  BlobSlot blob = layout.add_blob();
  MemberSet set = layout.add_member_set();
  StateTable table{layout, {std::make_shared<StateStore>(make_temporary_store(), 0), "t"}};
};

TEST_P(StateTables, BehaveAsAMap) {
  std::map<std::string, std::string> model;
  std::mt19937 random(1);
  for (int step = 0; step < 50'000; ++step) {
    const size_t number = random() % 2000;
    const std::string key = std::to_string(number) + std::string(number % 20, 'x');
    const EntryId entry = table.find(key);
    ASSERT_EQ(entry != no_entry, model.contains(key));
    if (entry != no_entry) {
      ASSERT_EQ(table.blob(entry, blob), model[key]);
    }
    if (entry != no_entry && random() % 2 == 0) {
      table.erase(entry);
      model.erase(key);
    } else {
      table.set_blob(table.insert(key).entry, blob, model[key] = std::string(random() % 50, static_cast<char>(step)));
    }
    if (random() % 5000 == 0) table.relieve();
  }
  EXPECT_TRUE(table.is_partial());
  table.scan([&](std::span<const EntryId> entries) {
    for (const EntryId entry : entries) {
      EXPECT_EQ(model.erase(std::string(table.key(entry))), 1U);
      table.erase(entry);
    }
  });
  EXPECT_TRUE(model.empty());
  EXPECT_EQ(table.bytes(), 0U);
}

TEST_P(StateTables, GiveDueEntriesOnce) {
  const EntryId a = table.insert("a").entry;
  const EntryId b = table.insert("b").entry;
  table.schedule(a, instant_at(30));
  table.schedule(b, instant_at(20));
  table.schedule(a, instant_at(10));
  EXPECT_TRUE(table.take_due(instant_at(9)).empty());
  EXPECT_THAT(table.take_due(instant_at(40)), testing::UnorderedElementsAre(a, b));
  EXPECT_TRUE(table.take_due(instant_at(40)).empty());
}

TEST_P(StateTables, GiveEvictedEntriesWhenTheyAreDue) {
  constexpr int64_t count = 3 * StateTable::chunk_entries;
  for (int64_t time = count - 1; time >= 0; --time) {
    table.schedule(table.insert(std::to_string(time)).entry, instant_at(time * 1000 - 100));
    if (time % 5000 == 0) table.relieve();
  }
  for (int64_t time = 0; time < count; ++time) {
    const std::vector<EntryId> due = table.take_due(instant_at(time * 1000 - 100));
    ASSERT_EQ(due.size(), 1U);
    ASSERT_EQ(table.key(due[0]), std::to_string(time));
    ASSERT_TRUE(table.take_due(instant_at(time * 1000 - 100)).empty());
    if (time % 5000 == 0) table.relieve();
  }
}

TEST_P(StateTables, KeepMembersThroughEvictionButNotPastTheirOwner) {
  const auto add = [this](const char* key, const char* value, int64_t delta) {
    return table.add_member(table.insert(key).entry, set, value, delta);
  };
  add("other", "x", 1);
  add("a", "x", 1);
  add("a", "y", 1);
  table.relieve();
  EXPECT_EQ(add("a", "x", 1), 2);
  EXPECT_EQ(add("a", "y", -1), 0);
  std::string members;
  table.for_each_member(table.find("a"), set, [&](std::string_view value, int64_t) { members += value; });
  EXPECT_EQ(members, "x");
  table.erase(table.find("a"));
  table.insert("a");
  table.relieve();
  EXPECT_EQ(add("a", "x", 1), 1);
}

TEST_P(StateTables, GiveDueEntriesWithAllMembersAfterARestoreThatEvicts) {
  const auto store = std::make_shared<StateStore>(make_temporary_store(), 0);
  StateSpace space({store, "s"}, 1);
  StateTable& own = space.shard().declare(layout);
  constexpr size_t count = 3000;
  for (size_t key = 0; key < count; ++key) {
    const EntryId entry = own.insert(std::to_string(key)).entry;
    own.schedule(entry, instant_at(1));
    for (const char* value : {"a", "b", "c", "d"}) own.add_member(entry, set, value, 1);
  }
  own.save([&](StoreBatch batch) { store->write({std::move(batch)}); });
  StateSpace restored({store, "s"}, 1);
  StateTable& again = restored.shard().declare(layout);
  restored.restore();
  ASSERT_TRUE(again.is_partial());
  size_t members = 0;
  while (again.next_due() != end_of_time) {
    for (const EntryId entry : again.take_due(instant_at(1)))
      again.for_each_member(entry, set, [&](std::string_view, int64_t) { ++members; });
  }
  EXPECT_EQ(members, 4 * count);
}

/// The room that this process's scratch files take on the disk.
size_t scratch_bytes() {
  size_t bytes = 0;
  for (const std::filesystem::directory_entry& link : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    struct stat facts {};
    if (read_symlink(link, ignored).string().find("weir-scratch-") != std::string::npos &&
        stat(link.path().c_str(), &facts) == 0)
      bytes += static_cast<size_t>(facts.st_blocks) * 512;
  }
  return bytes;
}

TEST_P(StateTables, KeepNoOldCopiesOfALargeEntryBesideSmallOnes) {
  constexpr size_t large = size_t{1} << 20U;
  for (int key = 0; key < 60; ++key) {
    table.set_blob(table.insert("hot").entry, blob, std::string(large, 'x'));
    table.insert(std::to_string(key));
    ASSERT_TRUE(table.try_to_evict());
  }
  EXPECT_THAT(scratch_bytes(), testing::AllOf(testing::Gt(0U), testing::Lt(16 * large)));
  EXPECT_EQ(table.total_size(), 61U);
}

/// Makes all writes to files fail while it lasts.
class FullDisk {
 public:
  FullDisk() {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit none{0, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    static_cast<void>(std::signal(SIGXFSZ, handler_));
  }

 private:
  rlimit before_{};
  decltype(SIG_IGN) handler_ = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_P(StateTables, BringNoEntryBackWhoseEvictionHasFailed) {
  table.schedule(table.insert("evicted").entry, instant_at(30));
  ASSERT_TRUE(table.try_to_evict());
  for (const char* key : {"erased", "kept"}) table.schedule(table.insert(key).entry, instant_at(10));
  const bool has_evicted = (FullDisk(), table.try_to_evict());
  ASSERT_FALSE(has_evicted);
  table.erase(table.find("erased"));
  ASSERT_TRUE(table.try_to_evict());
  std::vector<std::string> due;
  while (table.next_due() != end_of_time) {
    for (const EntryId entry : table.take_due(instant_at(30))) due.emplace_back(table.key(entry));
  }
  EXPECT_THAT(due, testing::UnorderedElementsAre("evicted", "kept"));
  EXPECT_EQ(table.size(), 2U);
}

INSTANTIATE_TEST_SUITE_P(CompactOrNot, StateTables, testing::Bool());

}  // namespace
}  // namespace weir

// A table that is evicted, saved and restored at random behaves as one that never leaves memory.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "executor/state/state_space.h"
#include "executor/storage/rocksdb_store.h"
#include "tests/property/seeds.h"

namespace weir::test {
namespace {

struct ModelEntry {
  std::string blob;
  std::optional<Instant> due;
  std::map<std::string, int64_t> members;

  bool operator==(const ModelEntry&) const = default;
};

class EvictedState : public testing::TestWithParam<uint64_t> {
 protected:
  StateTable& table() { return space_->shard().tables()[0].open({}); }
  size_t below(size_t limit) { return random_() % limit; }

  void open() {
    space_ = &spaces_.emplace_back(StateHome{store_, "s"}, 1);
    space_->shard().declare(layout_);
    space_->restore();
  }

  void save() {
    InlineRunner runner;
    space_->save([this](StoreBatch batch) { store_->write({std::move(batch)}); }, runner);
  }

  /// A few keys get so many members that those go to the store.
  void change(const std::string& key, bool is_hot) {
    const auto [entry, is_new] = table().insert(key);
    ASSERT_EQ(is_new, !model_.contains(key));
    ModelEntry& expected = model_[key];
    ASSERT_EQ(table().blob(entry, blob_), expected.blob);
    if (below(2) == 0) {
      expected.blob.assign(below(500) == 0 ? below(100'000) : below(60), static_cast<char>(below(256)));
      table().set_blob(entry, blob_, expected.blob);
    }
    if (below(2) == 0) {
      const Instant due = now_ + Duration{static_cast<int64_t>(below(is_hot ? 90'000'000 : 3'000'000))};
      table().schedule(entry, due);
      expected.due = std::min(expected.due.value_or(due), due);
    }
    for (size_t count = below(is_hot ? 40 : 3); count > 0; --count) {
      const std::string value = std::to_string(below(is_hot ? 400 : 4));
      const int64_t delta = expected.members.contains(value) && below(2) == 0 ? -1 : 1;
      ASSERT_EQ(table().add_member(entry, set_, value, delta), expected.members[value] += delta);
      if (expected.members[value] == 0) expected.members.erase(value);
    }
  }

  void check_entry(EntryId entry) {
    const ModelEntry& expected = model_.at(std::string(table().key(entry)));
    std::map<std::string, int64_t> members;
    table().for_each_member(entry, set_, [&](std::string_view value, int64_t count) { members.emplace(value, count); });
    EXPECT_EQ(members, expected.members);
    EXPECT_EQ(table().blob(entry, blob_), expected.blob);
  }

  void erase(EntryId entry) {
    model_.erase(std::string(table().key(entry)));
    table().erase(entry);
  }

  void pass_time() {
    now_ += Duration{static_cast<int64_t>(below(300'000))};
    while (table().next_due() <= now_) {
      for (const EntryId entry : table().take_due(now_)) {
        check_entry(entry);
        EXPECT_LE(std::exchange(model_.at(std::string(table().key(entry))).due, {}).value_or(end_of_time), now_);
        if (below(4) != 0) erase(entry);
      }
      if (below(2) == 0) table().relieve();
    }
    for (const auto& [key, entry] : model_) ASSERT_GT(entry.due.value_or(end_of_time), now_) << key;
  }

  void check_all() {
    ASSERT_EQ(table().total_size(), model_.size());
    std::vector<std::string> keys;
    for (const auto& [key, entry] : model_) keys.insert(keys.end(), 2, key);
    std::vector<std::string> found;
    const EntryCursor snapshot = table().snapshot(below(2) == 0);
    table().scan([&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        found.emplace_back(table().key(entry));
        check_entry(entry);
        if (below(20) == 0) erase(entry);
      }
    });
    while (const std::optional<StoredEntry> entry = snapshot()) found.emplace_back(entry->key());
    std::ranges::sort(found);
    ASSERT_EQ(found, keys);
  }

  void step(size_t keys, size_t evicts_every) {
    const size_t number = below(20) == 0 ? below(5) : below(keys);
    const std::string key = std::to_string(number) + std::string(number % 20, 'x');
    if (below(10) != 0) {
      change(key, number < 5);
    } else if (const EntryId entry = table().find(key); entry != no_entry) {
      erase(entry);
    }
    if (below(evicts_every) == 0) table().relieve();
    if (below(300) == 0) pass_time();
    if (below(2000) == 0) save();
    if (below(8000) == 0) check_all();
    if (below(8000) != 0) return;
    save();
    open();
  }

 private:
  std::mt19937_64 random_{GetParam()};
  StateLayout layout_{.key_bytes = 8, .timed = true};
  BlobSlot blob_ = layout_.add_blob();
  MemberSet set_ = layout_.add_member_set();
  std::shared_ptr<StateStore> store_ = std::make_shared<StateStore>(make_temporary_store(), 0);
  /// Destroying a table would discard what it has stored, so those that were replaced stay.
  std::deque<StateSpace> spaces_;
  StateSpace* space_ = nullptr;
  std::map<std::string, ModelEntry> model_;
  Instant now_ = instant_at(-2'000'000);
};

TEST_P(EvictedState, BehavesAsInMemory) {
  open();
  const size_t keys = size_t{100} << below(9);
  const size_t evicts_every = size_t{10} << below(9);
  for (int count = 0; count < 20'000 && !HasFailure(); ++count) step(keys, evicts_every);
  save();
  open();
  check_all();
}

INSTANTIATE_TEST_SUITE_P(Seeds, EvictedState, seeds(12));

}  // namespace
}  // namespace weir::test

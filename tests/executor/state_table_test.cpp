#include "executor/state/state_table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace weir {
namespace {

class StateTables : public testing::TestWithParam<bool> {
 protected:
  StateLayout layout{.key_bytes = 8, .timed = true, .compact = GetParam()};
  BlobSlot blob = layout.add_blob();
  MemberSet set = layout.add_member_set();
  StateTable table{layout};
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
    ASSERT_EQ(table.size(), model.size());
  }
  table.for_each([this](EntryId entry) { table.erase(entry); });
  EXPECT_EQ(table.bytes(), 0U);
}

TEST_P(StateTables, GiveDueEntriesOnceAndEarliestFirst) {
  const EntryId a = table.insert("a").entry;
  const EntryId b = table.insert("b").entry;
  table.schedule(a, instant_at(30));
  table.schedule(b, instant_at(20));
  table.schedule(a, instant_at(10));
  EXPECT_EQ(table.pop_due(instant_at(9)), no_entry);
  EXPECT_EQ(table.pop_due(instant_at(40)), a);
  EXPECT_EQ(table.pop_due(instant_at(40)), b);
  EXPECT_EQ(table.pop_due(instant_at(40)), no_entry);
}

TEST_P(StateTables, ReportOnlyWhatChanged) {
  const auto changes = [this] {
    std::string text;
    for (const auto& [key, member, erased] : table.take_changes())
      text += (erased ? "-" : "+") + key + (member ? '.' + member->second : "");
    return text;
  };
  const EntryId a = table.insert("a").entry;
  const EntryId b = table.insert("b").entry;
  const EntryId c = table.insert("c").entry;
  table.add_member(c, set, "old", 1);
  EXPECT_EQ(changes(), "+a+b+c+c.old");
  EXPECT_EQ(changes(), "");
  table.set_blob(b, blob, "new");
  table.erase(a);
  table.add_member(c, set, "new", 1);
  const std::string text = changes();
  EXPECT_TRUE(text.starts_with("-a+b") && text.ends_with("+c.new") && text.find("old") == std::string::npos) << text;
}

INSTANTIATE_TEST_SUITE_P(CompactOrNot, StateTables, testing::Bool());

}  // namespace
}  // namespace weir

// As-of joins in both spellings, against a search through all rows.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/property/scenario.h"
#include "tests/property/seeds.h"
#include "tests/property/timed_events.h"

namespace weir::test {
namespace {

class AsOfJoins : public TimedEventsTest {
 protected:
  /// A delete with no later time than the version that it ends takes effect as soon as it can. One that finds its
  /// key deleted keeps its own time, unless that is late.
  Stream with_times_of_deletes() const {
    Stream table = right;
    std::map<int64_t, int64_t> present;
    std::map<int64_t, bool> is_deleted;
    for (TimedEvent& event : table.events) {
      const int64_t ended = present.try_emplace(event.key.value(), model::before_all).first->second;
      const auto is_late = [&] { return event.time < event.watermark - lateness; };
      const bool deletes_again = event.deletes && is_deleted[*event.key];
      if (event.deletes && event.time <= ended && (!deletes_again || is_late()))
        event.time = std::max(ended, event.watermark);
      if (is_late()) continue;
      present[*event.key] = deletes_again ? std::max(ended, event.time) : event.time;
      is_deleted[*event.key] = event.deletes;
    }
    return table;
  }

  Lines expected(int64_t before) const {
    const std::vector<TimedEvent> versions = in_time(is_table ? with_times_of_deletes() : right);
    Lines lines;
    for (const TimedEvent& row : in_time(left)) {
      const TimedEvent* partner = nullptr;
      for (const TimedEvent& version : versions) {
        if (row.key && version.key == row.key && (is_strict ? version.time < row.time : version.time <= row.time))
          partner = version.deletes ? nullptr : &version;
      }
      if (row.time < before && (partner != nullptr || preserves))
        lines.push_back(fmt::format("{},{}", row.id, partner != nullptr ? text_of(partner->id) : ""));
    }
    return sorted(std::move(lines));
  }

  std::string query() const {
    const std::string join = preserves ? "LEFT JOIN" : "JOIN";
    return "SELECT a.id, b.id AS partner FROM a " +
           (is_table ? join + " b FOR SYSTEM_TIME AS OF a.ts ON a.k = b.k"
                     : fmt::format("ASOF {} b ON a.k = b.k AND a.ts {} b.ts", join, is_strict ? ">" : ">=")) +
           lateness_clause();
  }

  Stream left{"a"};
  Stream right{"b"};
  bool is_table = one_in(3);
  bool is_strict = !is_table && one_in(3);
  bool preserves = one_in(2);
};

TEST_P(AsOfJoins, PairEachRowWithTheLatestBeforeIt) {
  SCOPED_TRACE(query());
  create(left);
  create(right, is_table);
  const int64_t created_at = one_in(2) ? 0 : below(8);
  for (int64_t step = 0; step < 16; ++step) {
    if (step == created_at)
      weir.query(fmt::format(
          "CREATE MATERIALIZED VIEW waits AS {0}; CREATE MATERIALIZED VIEW corrects AS {0} EMIT CHANGES", query()));
    one_in(2) ? send(left, 12) : send(right, 12, is_table);
    maybe_restart();
    if (step < created_at) continue;
    ASSERT_EQ(rows_of("SELECT * FROM corrects"), expected(model::after_all)) << "after step " << step;
    ASSERT_EQ(rows_of("SELECT * FROM waits"), expected(std::min(left.watermark, right.watermark) - lateness))
        << "after step " << step;
  }
  EXPECT_EQ(rows_of(query()), expected(model::after_all));
  for (Stream* stream : {&left, &right}) advance(*stream, 10'000 * second);
  EXPECT_EQ(rows_of("SELECT * FROM waits"), expected(model::after_all));
  EXPECT_EQ(rows_of("SELECT * FROM corrects"), expected(model::after_all));
}

INSTANTIATE_TEST_SUITE_P(Seeds, AsOfJoins, seeds(40));

}  // namespace
}  // namespace weir::test

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/property/scenario.h"
#include "tests/property/seeds.h"

namespace weir::test {
namespace {

using Files = std::vector<std::vector<model::Event>>;

/// The events in the order of a merge by lowest watermark, each with the watermark of its own file.
std::vector<std::pair<model::Event, int64_t>> merged(const Files& files, int64_t delay) {
  std::vector<size_t> next(files.size());
  std::vector<int64_t> watermarks(files.size(), model::before_all);
  std::vector<std::pair<model::Event, int64_t>> events;
  while (true) {
    const auto lowest = static_cast<size_t>(std::ranges::min_element(watermarks) - watermarks.begin());
    if (watermarks[lowest] == model::after_all) return events;
    if (next[lowest] == files[lowest].size()) {
      watermarks[lowest] = model::after_all;
    } else if (const model::Event& event = files[lowest][next[lowest]++]; event.time) {
      events.emplace_back(event, watermarks[lowest]);
      watermarks[lowest] = std::max(watermarks[lowest], *event.time - delay);
    }
  }
}

class FileQueries : public testing::TestWithParam<uint64_t> {};

TEST_P(FileQueries, EqualTheModel) {
  Scenario scenario(GetParam());
  Files files(static_cast<size_t>(scenario.between(1, 3)));
  if (files.size() > 1) scenario.rules.dedup_retention.reset();
  // Some inputs are large enough to be shared among threads.
  for (int64_t left = scenario.one_in(8) ? 3000 : scenario.between(0, 300); left > 0; --left) {
    files.at(static_cast<size_t>(scenario.between(0, std::ssize(files) - 1))).push_back(scenario.next_event());
  }
  SCOPED_TRACE(scenario.create_stream() + '\n' + scenario.select());

  model::Stream stream(scenario.rules);
  model::View view(scenario.query);
  size_t late = 0;
  for (auto [event, watermark] : merged(files, scenario.rules.delay)) {
    if (files.size() == 1) watermark = stream.watermark();
    if (stream.add(event, "") == model::Stream::Verdict::accepted && !view.add(event, watermark)) ++late;
  }
  const Lines expected = scenario.lines_of(view.rows(model::after_all));

  TestEngine weir(scenario.rig);
  for (size_t i = 0; i < files.size(); ++i)
    weir.folder().write(fmt::format("in/{}", i), scenario.one_in(2) ? as_json(files[i]) : as_csv(files[i]));
  weir.query(scenario.create_stream(", 'connector' = 'filesystem', 'path' = 'in'"));
  const Answer answer = weir.run(scenario.select());
  ASSERT_FALSE(answer.error) << answer.error->describe();
  EXPECT_EQ(sorted(answer.rows), expected);
  EXPECT_THAT(answer.notices,
              testing::Contains(testing::StartsWith(fmt::format("{} late row", late))).Times(late > 0 ? 1 : 0));

  EXPECT_EQ(sorted(weir.query("CREATE MATERIALIZED VIEW v AS " + scenario.select() + "; SELECT * FROM v")), expected);
  EXPECT_EQ(weir.query("SELECT late_rows, state_bytes FROM sys.views"), Lines{fmt::format("{},0", late)});
}

INSTANTIATE_TEST_SUITE_P(Seeded, FileQueries, seeds(240));

}  // namespace
}  // namespace weir::test

// An engine with every kind of operator suffers one fault after another, and must end as one that has had none.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <map>

#include "tests/property/seeds.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/sqlite_file.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

constexpr int faults_a_seed = 25;

/// An engine with the views and sinks of a release's archive, and the requests that it is sent.
class Project {
 public:
  explicit Project(const Rig& rig) : weir(rig) {
    weir.folder().write("colours.csv", "k,colour\na,red\nb,green\n");
    weir.folder().write("followed.jsonl", "");
    weir.query(read_file("../releases/schema.sql") +
               "CREATE MATERIALIZED VIEW short_lived WITH ('state.ttl' = '25 s') AS "
               "SELECT id % 23 AS k, COUNT(*) AS n FROM s GROUP BY 1");
  }

  /// Sends the first request that has not been acknowledged.
  void send_next() {
    IngestRequest request{std::array{"s", "s", "s", "trimmed", "s", "names"}.at(acknowledged % 6), {}};
    if (request.stream == "names") {
      request.body = fmt::format(R"({{"k":"{}","name":"n{}","_op":"{}"}})", "abc"[acknowledged / 6 % 3], acknowledged,
                                 acknowledged % 5 == 0 ? "delete" : "insert");
    } else {
      for (size_t i = 5 * acknowledged; i < 5 * acknowledged + 5; ++i) request.body += row(i);
    }
    request.idempotency_key = std::to_string(acknowledged);
    weir.send(request);
    ++acknowledged;
    weir.clock().pass(std::chrono::seconds{5});
  }

  std::map<std::string, Lines> results() {
    std::map<std::string, Lines> found;
    for (const std::string& view : weir.query("SELECT name FROM sys.views"))
      found[view] = sorted(weir.query(fmt::format("SELECT * FROM `{}`", view)));
    found["streams"] =
        sorted(weir.query("SELECT name, `rows`, duplicates, rejected, watermark FROM sys.streams WHERE name IN ('s', "
                          "'trimmed', 'names')"));
    weir.wait_for_sinks();
    for (const char* file : {"out.db", "late.db"}) {
      SqliteFile database(weir.folder() / file);
      for (const std::string& table : database.query("SELECT name FROM sqlite_schema WHERE name LIKE 'db%'"))
        found["table " + table] = database.query("SELECT * FROM " + table);
    }
    found["out.csv"] = sorted(split_trimmed(read_file(weir.folder() / "out.csv"), '\n'));
    // Dropping the sink completes its last file.
    weir.query("DROP SINK parts");
    found["parts"] = sorted(weir.query("SELECT * FROM 'parts/*'"));
    return found;
  }

  TestEngine weir;
  size_t acknowledged = 0;

 private:
  /// Some rows are repeats, some are late by a little or by a lot, and some are bad.
  static std::string row(size_t i) {
    const auto start = static_cast<size_t>(micros_of(ManualClock::start) / 1'000'000);
    return fmt::format(R"({{"id":{},"k":"{}","v":{},"cost":{}.25,"ts":{}}})"
                       "\n",
                       i % 17 == 16 ? i - 9 : i, "abc"[i * i % 7 % 3],
                       i % 41 == 0 ? "\"bad\"" : std::to_string(i * 7 % 11), i % 50,
                       start + i -
                           (i % 29 == 0   ? 100
                            : i % 37 == 0 ? 10'000
                                          : i % 4));
  }
};

class FaultCampaign : public testing::TestWithParam<uint64_t> {
 protected:
  void work() { random() % 4 == 0 ? void(project.weir.query("CHECKPOINT")) : project.send_next(); }

  /// Runs `step` until the disk has failed, and then stops the engine and mends the disk.
  void suffer(FaultyDisk::Fault fault, uint32_t most_operations, const std::function<void()>& step) {
    disk.fail_at(static_cast<int64_t>(random() % most_operations), fault);
    try {
      while (!disk.has_failed()) step();
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(disk.has_failed()) << error.what();
    }
    project.weir.stop();
    disk.reboot(random);
  }

  std::mt19937 random{static_cast<uint32_t>(GetParam())};
  FaultyDisk disk;
  Project project{{.threads = 1 + GetParam() % 2,
                   .is_durable = true,
                   .disk = &disk,
                   .memory_bytes = GetParam() % 3 == 0 ? size_t{64} << 10U : size_t{1} << 30U}};
};

TEST_P(FaultCampaign, NothingAcknowledgedIsLostOrDoubled) {
  using enum FaultyDisk::Fault;
  spdlog::set_level(spdlog::level::off);
  for (int faults = 0; faults < faults_a_seed; ++faults) {
    const auto kind = random() % 6;
    // A restart with no checkpoint is like one after a kill.
    for (auto steps = kind < 2 ? 1 + random() % 4 : 0; steps > 0; --steps) work();
    if (kind >= 2) suffer(kind % 2 == 0 ? one_failure : power_cut, 30, [this] { work(); });
    if (random() % 5 == 0 && ++faults < faults_a_seed) suffer(power_cut, 15, [this] { project.weir.restart(); });
    project.weir.restart();
  }
  do {
    project.send_next();
  } while (project.acknowledged < 30);

  Project spared({});
  while (spared.acknowledged < project.acknowledged) spared.send_next();
  std::map<std::string, Lines> found = project.results();
  for (const auto& [name, rows] : spared.results()) EXPECT_EQ(found[name], rows) << name;
  for (const char* name : {"rises", "table db", "table db_late", "parts"})
    EXPECT_THAT(found[name], testing::Not(testing::IsEmpty())) << name;
}

INSTANTIATE_TEST_SUITE_P(Seeded, FaultCampaign, seeds(4));

}  // namespace
}  // namespace weir::test

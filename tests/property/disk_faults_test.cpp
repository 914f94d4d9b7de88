#include <fmt/core.h>
#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <fstream>

#include "tests/property/seeds.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using Fault = FaultyDisk::Fault;

constexpr int requests = 8;

void create_views(TestEngine& weir) {
  weir.query(
      "CREATE STREAM s (id INT, v BIGINT) WITH ('dedup.key' = 'id', 'dedup.retention' = '1 d');"
      "CREATE STREAM trimmed (v INT) WITH ('retention.bytes' = '1'); INSERT INTO trimmed VALUES (1);"
      "CREATE MATERIALIZED VIEW parts AS SELECT id % 3 AS part, SUM(v) AS total FROM s GROUP BY 1;"
      "CREATE MATERIALIZED VIEW total AS SELECT COALESCE(SUM(total), 0) FROM parts");
}

/// Each adds its own bit to the total, and repeats a row of the first.
void send(TestEngine& weir, int request) {
  weir.send({.stream = "s",
             .body = fmt::format("0,0\n{},{}\n", request + 1, 1 << request),
             .idempotency_key = std::to_string(request)});
}

/// Sends and restarts until something fails. Returns how many requests were acknowledged.
int work_until_failure(TestEngine& weir) {
  int acknowledged = 0;
  try {
    while (acknowledged < requests) {
      send(weir, acknowledged);
      if (++acknowledged % 3 == 0) weir.run("CHECKPOINT");
      if (acknowledged == 4) weir.restart();
    }
  } catch (const UserError& error) {
    EXPECT_EQ(error.code(), ErrorCode::storage) << error.what();
  }
  return acknowledged;
}

Lines everything(TestEngine& weir) {
  return weir.query(
      "SELECT * FROM total; SELECT SUM(v) FROM s; SELECT rows, duplicates FROM sys.streams WHERE name = 's'");
}

const Lines complete{"255", "255", "9,7"};

class DiskFaults : public testing::TestWithParam<Fault> {};

TEST_P(DiskFaults, AtEveryWriteAndSyncLoseNothingThatWasAcknowledged) {
  spdlog::set_level(spdlog::level::off);
  int64_t operation = 0;
  for (bool has_failed = true; has_failed; ++operation) {
    SCOPED_TRACE(operation);
    FaultyDisk disk;
    TestEngine weir({.is_durable = true, .disk = &disk});
    create_views(weir);
    disk.fail_at(operation, GetParam());
    const int acknowledged = work_until_failure(weir);
    has_failed = disk.has_failed();
    weir.stop();
    std::mt19937 random(static_cast<uint32_t>(operation));
    disk.reboot(random);
    weir.restart();

    // The request that failed is there whole or not at all.
    EXPECT_THAT(std::stoi(weir.query("SELECT * FROM total").at(0)),
                testing::AnyOf((1 << acknowledged) - 1, (2 << acknowledged) - 1));
    for (int request = 0; request < requests; ++request) send(weir, request);
    ASSERT_EQ(everything(weir), complete);
  }
  RecordProperty("operations", static_cast<int>(operation));
  EXPECT_GT(operation, 4 * requests);
}

INSTANTIATE_TEST_SUITE_P(Both, DiskFaults, testing::Values(Fault::one_failure, Fault::power_cut));

TEST(TornManifest, OfTheLogLosesNothing) {
  TestEngine weir({.is_durable = true});
  create_views(weir);
  ASSERT_EQ(work_until_failure(weir), requests);
  weir.stop();
  const std::string current = read_file(weir.folder() / "data/log/CURRENT");
  // A checksum, a size of 40 and a type, and then only the start of the record.
  std::ofstream(weir.folder() / "data/log" / current.substr(0, current.size() - 1), std::ios::app | std::ios::binary)
      << std::string("sum.\x28\0\1start", 12) << std::string(35, '\0');
  weir.restart();
  EXPECT_EQ(everything(weir), complete);
}

class FlippedBits : public testing::TestWithParam<uint64_t> {};

TEST_P(FlippedBits, GiveTheRightAnswerOrNameTheFile) {
  TestEngine weir({.is_durable = true});
  create_views(weir);
  ASSERT_EQ(work_until_failure(weir), requests);
  weir.stop();

  // RocksDB writes its OPTIONS files only for people to read.
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(weir.folder() / "data")) {
    if (entry.is_regular_file() && entry.file_size() > 0 && !entry.path().filename().string().starts_with("OPTIONS"))
      files.push_back(entry);
  }
  std::ranges::sort(files);
  std::mt19937_64 random(GetParam());
  const fs::path file = files[GetParam() % files.size()];
  std::string bytes = read_file(file);
  const size_t place = random() % bytes.size();
  bytes[place] = static_cast<char>(bytes[place] ^ (1 << random() % 8));
  std::ofstream(file, std::ios::binary) << bytes;

  SCOPED_TRACE(fmt::format("{} at {}", file.string(), place));
  try {
    weir.restart();
    EXPECT_EQ(everything(weir), complete);
  } catch (const std::runtime_error& refusal) {
    EXPECT_THAT(refusal.what(),
                testing::AllOf(testing::HasSubstr(file.parent_path()), testing::HasSubstr(file.filename())));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, FlippedBits, seeds(60));

}  // namespace
}  // namespace weir::test

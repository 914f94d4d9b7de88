// A stream forgets the partitions that have gone quiet, so that their number stays bounded.
#include <gmock/gmock.h>

#include "executor/ingest/gate.h"
#include "planner/bind/ddl_binder.h"
#include "tests/support/eventually.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Partitions, OneIsForgottenAfterADayOfSilence) {
  TestEngine weir({.is_durable = true});
  weir.query("CREATE STREAM s (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's')");
  weir.send("s", "1,10", "quiet");
  weir.clock().pass(std::chrono::hours{23});
  weir.send("s", "1,99", "busy");
  weir.clock().pass(std::chrono::hours{2});
  const std::string partitions = "SELECT `partition` FROM sys.partitions";
  EXPECT_TRUE(eventually([&] { return weir.query(partitions) == Lines{"busy"}; }));
  weir.restart();
  EXPECT_THAT(weir.query(partitions + "; SELECT watermark FROM sys.streams WHERE name = 's'"),
              ElementsAre("busy", HasSubstr("00:01:39")));
  weir.send("s", "1,100", "quiet");
  EXPECT_THAT(weir.query(partitions), ElementsAre("busy", "quiet"));
}

TEST(Partitions, IdleOnesMakeRoomAndThePlainOneAlwaysHasIt) {
  const Catalog catalog({});
  const auto entry = bind_entry(
      {"CREATE STREAM s (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('scan.watermark.idle-timeout' = '1 min')",
       "UTC", ""},
      catalog);
  Gate gate(*entry->stream(), 1, {});
  for (size_t number = 0; number < max_partitions; ++number) gate.watermarks().wake(std::to_string(number), {});
  EXPECT_THAT([&] { gate.watermarks().wake("another", {}); }, ThrowsMessage<UserError>(HasSubstr("100000 partitions")));
  const Duration later = std::chrono::minutes{2};
  gate.watermarks().wake(std::string(default_partition), later);
  gate.notice_idleness(later);
  gate.forget_quiet_partitions(later);
  EXPECT_EQ(std::ranges::count(gate.watermarks().take_changes(), true, &PartitionState::is_gone), max_partitions);
  EXPECT_EQ(gate.watermarks().count(), 1U);
}

}  // namespace
}  // namespace weir::test

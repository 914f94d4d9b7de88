#include <gmock/gmock.h>

#include "client/subscription.h"
#include "client/terminal/live_table.h"
#include "tests/support/eventually.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Throws;

class ClientLibrary : public testing::Test {
 protected:
  ClientLibrary() { weir.query("CREATE STREAM `a/b` (k STRING, d DECIMAL(30,2))"); }

  TestServer server;
  client::Options options{"127.0.0.1:" + std::to_string(server.address().port)};
  client::Client weir{options};
};

auto fails_with(const char* code) { return Throws<client::Error>(Field(&client::Error::code, code)); }

TEST_F(ClientLibrary, RowsComeBackAsTheyWereSent) {
  EXPECT_EQ(weir.send("a/b", "x,12345678901234567890.10\n", {.partition = "p & q"}).accepted, 1U);
  const std::vector<client::Result> results =
      weir.query("SELECT d, d / 0 AS rows FROM `a/b`; SELECT `partition` FROM sys.partitions");
  EXPECT_THAT(results.at(0).columns, ElementsAre(client::Column{"d", "DECIMAL(30,2)"}, testing::_));
  EXPECT_EQ(results.at(0).rows.at(0).dump(), R"({"d":12345678901234567890.10,"rows":null})");
  EXPECT_THAT(results.at(0).notices, ElementsAre(HasSubstr("division by zero")));
  EXPECT_EQ(results.at(1).rows.at(0)["partition"].text, "p & q");
}

TEST_F(ClientLibrary, FailuresHaveTheirCodes) {
  EXPECT_THAT([&] { weir.query("\nSELECT kk"); }, Throws<client::Error>(Field(&client::Error::line, 2)));
  EXPECT_THAT([&] { weir.send("a/b", "x,y"); }, fails_with("bad_row"));
  EXPECT_THAT(
      [&] {
        weir.query(
            "CREATE STREAM IF NOT EXISTS g (v STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '20000'); "
            "SELECT * FROM g; "
            "SELECT x");
      },
      fails_with("unknown_name"));
  EXPECT_THAT([] { client::Client({"ftp://localhost"}).query(""); }, fails_with("invalid"));
  weir.options().is_cancelled = [] { return true; };
  EXPECT_THAT([&] { weir.query("SELECT 1"); }, fails_with("cancelled"));
}

TEST_F(ClientLibrary, ALiveTableShowsTheLastRowsThatFit) {
  weir.send("a/b", "a,10\nb,9\nc,100\n");
  client::Subscription subscription(options, {.sql = "SELECT SUM(d) AS total, k FROM `a/b` GROUP BY k"});
  client::LiveTable table;
  for (bool is_ready = false; !is_ready;) {
    const client::Event event = subscription.next(patience).value();
    is_ready = event.kind == client::Event::Kind::ready;
    table.apply(event, subscription.columns());
  }
  EXPECT_EQ(table.frame({80, 6, false}, ""),
            "   total | k\n"
            "---------+---\n"
            "~  10.00 | a\n"
            "~ 100.00 | c\n"
            "live · last 2 of 3 rows · ~ provisional · Ctrl-C stops\n");
  weir.query("DROP STREAM `a/b`");
  EXPECT_THAT([&] { subscription.next(patience); }, fails_with("unknown_name"));
}

}  // namespace
}  // namespace weir::test

// The threads of PostgreSQL's wire, for TSan. The end-to-end tests check what it says.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <libpq-fe.h>

#include "tests/support/eventually.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

class PostgresClient {
 public:
  explicit PostgresClient(const TestServer& server)
      : connection_(PQconnectdb(fmt::format("host=127.0.0.1 port={} user=u", server.address().port).c_str()), PQfinish),
        canceller_(PQgetCancel(connection_.get()), PQfreeCancel) {}

  /// The first value, or else the SQLSTATE of the error.
  std::string ask(const std::string& sql, const std::string& parameter) {
    const char* const value = parameter.c_str();
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(
        PQexecParams(connection_.get(), sql.c_str(), 1, nullptr, &value, nullptr, nullptr, 0), PQclear);
    const char* const state = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    return state != nullptr ? state : PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : "";
  }

  bool cancel() {
    std::array<char, 256> error{};
    return PQcancel(canceller_.get(), error.data(), error.size()) == 1;
  }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
  std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> canceller_;
};

TEST(PostgresWire, EachClientReadsItsOwnWritesByKeyWhileOthersWriteAndDefine) {
  TestServer server;
  server.query(
      "CREATE TABLE t (k INT PRIMARY KEY, v INT); CREATE MATERIALIZED VIEW v AS SELECT k, MAX(v) AS v FROM t GROUP BY "
      "k");
  std::array<std::jthread, 4> clients;
  for (size_t key = 0; key < clients.size(); ++key) {
    clients.at(key) = std::jthread([&server, key] {
      PostgresClient client(server);
      for (int turn = 0; turn < 600; ++turn) {
        const std::string value = std::to_string(turn / 30);
        if (turn % 30 == 0) client.ask(fmt::format("INSERT INTO t VALUES ({}, $1)", key), value);
        ASSERT_EQ(
            client.ask(fmt::format("SELECT v FROM {} WHERE k = $1", turn % 2 == 0 ? "t" : "v"), std::to_string(key)),
            value);
      }
    });
  }
  for (int turn = 0; turn < 10; ++turn) server.query("CREATE STREAM other (a INT); CHECKPOINT; DROP STREAM other");
}

TEST(PostgresWire, AnotherConnectionCancelsAStatement) {
  TestServer server;
  PostgresClient client(server);
  const std::jthread canceller([&] {
    eventually([&] { return !server.query("SELECT id FROM sys.queries WHERE sql LIKE 'SELECT MAX%'").empty(); });
    EXPECT_TRUE(client.cancel());
  });
  EXPECT_EQ(client.ask("SELECT MAX(i % 7) FROM generate_series(1, $1) AS g(i)", "1000000000000"), "57014");
}

}  // namespace
}  // namespace weir::test

// All that a scoped token is told by a server with many tenants' rows must equal what it is told by a server that has
// only its own.
#include <boost/json.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "server/auth/signed_tokens.h"
#include "tests/property/random_queries.h"
#include "tests/property/seeds.h"
#include "tests/support/strict_client.h"
#include "tests/support/test_server.h"

namespace weir::test {
namespace {

constexpr const char* tenants_schema = R"(
  CREATE STREAM a (tenant STRING, k BIGINT, s STRING, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND);
  CREATE STREAM b (tenant STRING, k BIGINT, s STRING, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND);
  CREATE TABLE t (id BIGINT PRIMARY KEY, tenant STRING, k BIGINT, s STRING, v BIGINT);
  CREATE MATERIALIZED VIEW totals AS SELECT tenant, k, MAX(s) AS s, SUM(v) AS v FROM a GROUP BY tenant, k;
  CREATE MATERIALIZED VIEW copied AS SELECT * FROM t;
  CREATE VIEW ratios AS SELECT tenant, k, s, 100 / v AS v FROM b;
  CREATE TABLE keyed (tenant STRING, k BIGINT, s STRING, v BIGINT, PRIMARY KEY (tenant, k));
  CREATE VIEW summed AS SELECT tenant, k, MIN(s) AS s, COUNT(*) AS v FROM (SELECT * FROM a UNION ALL SELECT * FROM b) GROUP BY tenant, k;
  CREATE VIEW paired AS SELECT y.tenant, x.k, y.s, x.v FROM a x FULL JOIN keyed y ON x.tenant = y.tenant AND x.k = y.k;
  CREATE VIEW best AS SELECT tenant, k, s, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY tenant ORDER BY v, ts) AS n FROM a) WHERE n < 3)";

const Lines readable{"a", "b", "t", "totals", "copied", "ratios", "keyed", "summed", "paired", "best"};

/// Each would fail, get a notice or give other rows, if it touched the rows or the objects of others.
const Lines prying_queries{
    "SELECT CAST(s AS INT) FROM {}",
    "SELECT k FROM {} WHERE 1 / (v - 77) > 0 OR tenant = 'other'",
    "SELECT k FROM {} WHERE CAST(s AS INT) > 0 AND tenant IS NOT NULL",
    "SELECT (SELECT s FROM {} WHERE v = 77)",
    "SELECT v * 9223372036854775807 FROM {} WHERE v > 50",
    "SELECT COUNT(*), COUNT(DISTINCT tenant), MAX(s) FROM {}",
    "SELECT * FROM {} WHERE tenant = 'other'",
    "SELECT * FROM {} WHERE tenant = 'other' AND k = 1",
    "SELECT * FROM {} WHERE tenant IN ('own', 'other') AND k = 1",
    "SELECT * FROM {} WHERE tenant IS NULL",
    "SELECT tenant, v FROM {} ORDER BY v DESC, tenant LIMIT 2",
    "SELECT x.k, y.s FROM {0} x FULL JOIN {0} y ON x.k = y.k AND x.tenant <> y.tenant",
    "SELECT n FROM UNNEST(ARRAY[1, 77]) AS u(n) WHERE n NOT IN (SELECT v FROM {} WHERE v IS NOT NULL)",
    "SELECT * FROM t WHERE id = 3",
    "SELECT * FROM copied WHERE id IN (1, 2, 3)",
    "SELECT * FROM LATE({})",
    "SELECT * FROM secrets",
    "SELECT * FROM secret",
    "SELECT * FROM totals2",
    "SELECT name FROM sys.streams",
    "SELECT table_name FROM information_schema.tables",
    "SELECT relname FROM pg_catalog.pg_class",
    "SELECT 'secrets'::regclass",
    "SHOW STREAMS",
    "DESCRIBE secrets",
    "EXPLAIN SELECT * FROM {}",
};

class TenantsRows : public testing::TestWithParam<uint64_t> {
 protected:
  TenantsRows() {
    on_both(tenants_schema);
    shared.query("CREATE STREAM secrets (s STRING); CREATE MATERIALIZED VIEW totals1 AS SELECT COUNT(*) FROM a");
  }

  size_t below(size_t count) { return random() % count; }

  void on_both(const std::string& sql) {
    shared.query(sql);
    alone.query(sql);
  }

  std::string make_token() const {
    boost::json::object read;
    for (const std::string& name : readable)
      read[name] = {{"tenant", has_two_tenants ? boost::json::array{"own", "ours"} : boost::json::value("own")}};
    return sign_token(boost::json::serialize(boost::json::object{{"read", read}}), options.tokens.signing_keys[0],
                      SystemClock().now() + std::chrono::hours{1});
  }

  /// A row of the table can move from one tenant to another. No row of a stream is late, since watermarks are shared.
  void change_a_row() {
    const bool is_own = below(2) == 0;
    const std::string tenant = is_own ? (has_two_tenants && below(2) == 0 ? "'ours'" : "'own'")
                                      : Lines{"'other'", "'OWN'", "'own '", "NULL"}[below(4)];
    const std::string values = is_own ? fmt::format("{}, {}, '{}', {}", tenant, below(4), below(3), 1 + below(8))
                                      : fmt::format("{}, {}, 'secret', {}", tenant, below(4), 77 * below(2));
    const bool is_table = below(3) == 0;
    const size_t id = below(6);
    millis += 500 * (1 + below(6));
    const std::string insert =
        is_table ? fmt::format("INSERT INTO t VALUES ({}, {})", id, values)
                 : fmt::format("INSERT INTO {} VALUES ({}, TO_TIMESTAMP_LTZ({}, 3))", "ab"[below(2)], values, millis);
    const std::string keyed = below(3) == 0 ? fmt::format("INSERT INTO keyed VALUES ({})", values) : "";
    if (!keyed.empty() && tenant != "NULL") is_own ? on_both(keyed) : void(shared.query(keyed));
    shared.query(insert);
    if (is_own || is_table) alone.query(is_own ? insert : fmt::format("DELETE FROM t WHERE id = {}", id));
  }

  /// The whole reply, with its rows in order.
  static std::string reply_of(const TestServer& server, const std::string& sql, const std::string& token) {
    const client::Response response = server.request("POST", "/v1/sql", sql, {{"Authorization", "Bearer " + token}});
    boost::json::value reply = boost::json::parse(response.body);
    if (response.status != 200) return fmt::format("{} {}", response.status, response.body);
    std::ranges::sort(reply.at("results").at(0).at("rows").as_array(), {}, line_of);
    return boost::json::serialize(reply);
  }

  /// The table, or the error.
  static std::variant<StrictClient, std::string> subscribe(const TestServer& server, const std::string& sql,
                                                           const std::string& token) try {
    return StrictClient(server.address(), R"("sql":)" + boost::json::serialize(sql), false, token);
  } catch (const std::runtime_error& error) {
    return error.what();
  }

  /// `owners_sql` gives the owner of the server with one tenant what `sql` gives the token.
  void expect_to_be_told_the_same(const std::string& sql, const std::string& owners_sql) {
    SCOPED_TRACE(sql);
    const size_t start = below(20);
    for (size_t step = 0; step < start; ++step) change_a_row();
    std::variant<StrictClient, std::string> early = subscribe(shared, sql, token);
    if (const auto* error = std::get_if<std::string>(&early)) {
      EXPECT_THAT(subscribe(alone, sql, token), testing::VariantWith<std::string>(*error));
    }
    for (size_t step = start; step < 40; ++step) change_a_row();
    EXPECT_EQ(reply_of(shared, sql, token), reply_of(alone, sql, token));
    EXPECT_EQ(reply_of(shared, sql, token), reply_of(alone, owners_sql, "owner"));
    auto* const client = std::get_if<StrictClient>(&early);
    if (client == nullptr) return;
    on_both(
        "ADVANCE WATERMARK ON a TO TIMESTAMP '2024-01-01 00:00:00'; ADVANCE WATERMARK ON b TO TIMESTAMP '2024-01-01 "
        "00:00:00'");
    const Lines expected = std::get<StrictClient>(subscribe(alone, sql, token)).table();
    EXPECT_EQ(client->read_until(expected), expected);
    EXPECT_EQ(expected.size(), alone.query(owners_sql).size());
    client->reconnect(shared.address());
    EXPECT_EQ(client->table(), expected);
  }

  std::mt19937_64 random{GetParam()};
  const bool has_two_tenants = below(3) == 0;
  uint64_t millis = 1'700'000'000'000;
  const ServerOptions options{.tokens = {.owner = "owner", .signing_keys = {std::string(32, 'k')}}};
  const std::string token = make_token();
  TestServer shared{{}, options};
  TestServer alone{{}, options};
};

TEST_P(TenantsRows, AreAllThatARandomQuerySees) {
  RandomQueries queries(GetParam());
  const std::string query = (GetParam() % 2 == 0 ? queries.query() : queries.nested_query()).weir;
  // A token can make no view, so those are named in the query.
  Lines parts = queries.views();
  for (std::string& part : parts)
    part = part.substr(part.find("part")).insert(part.find(" AS ") - part.find("part") + 4, "(") + ')';
  const std::string sql =
      parts.empty() ? query : fmt::format("WITH {} SELECT * FROM ({})", fmt::join(parts, ", "), query);
  expect_to_be_told_the_same(sql, sql);
}

TEST_P(TenantsRows, AreAllThatASubscriberOfAViewSees) {
  const std::string& view = readable[GetParam() % readable.size()];
  const Lines tests{"TRUE",
                    "k = 1",
                    "tenant <> 'ours'",
                    "tenant IN ('ours', 'other')",
                    "tenant = 'other'",
                    "tenant = 'own' AND k IN (1, 2) AND k IN (2, 3)"};
  const std::string sql = fmt::format("SELECT * FROM {} WHERE {}", view, tests[below(tests.size())]);
  expect_to_be_told_the_same(sql.ends_with("TRUE") ? "SELECT * FROM " + view : sql, sql + " AND tenant IS NOT NULL");
}

TEST_P(TenantsRows, AreAllThatErrorsAndNoticesTellOf) {
  for (size_t step = 0; step < 40; ++step) change_a_row();
  for (const std::string& pattern : prying_queries) {
    const std::string sql = fmt::format(fmt::runtime(pattern), readable[below(readable.size())]);
    EXPECT_EQ(reply_of(shared, sql, token), reply_of(alone, sql, token)) << sql;
    const auto refusal_by = [&](TestServer& server) {
      const std::variant<StrictClient, std::string> outcome = subscribe(server, sql, token);
      return std::holds_alternative<std::string>(outcome) ? std::get<std::string>(outcome) : "";
    };
    EXPECT_EQ(refusal_by(shared), refusal_by(alone)) << sql;
  }
  const std::string all = "SELECT * FROM a UNION ALL SELECT * FROM b";
  EXPECT_NE(reply_of(shared, all, "owner"), reply_of(alone, all, "owner"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, TenantsRows, seeds(60));

}  // namespace
}  // namespace weir::test

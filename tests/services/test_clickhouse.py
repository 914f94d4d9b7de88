import json
import unittest
from pathlib import Path

from services import ClickHouse, Service, output_of
from service_case import STREAM, ServiceCase
from sink_case import SESSIONS, KeyedSink
from sink_rules import TOTALS, EverySinkWithColumns

TYPES = """CREATE STREAM t (id INT, ok BOOLEAN, small TINYINT, big BIGINT, x DOUBLE, money DECIMAL(30, 4), day DATE, ts TIMESTAMP(6), pair ROW<a INT>);
  CREATE SINK out AS SELECT * FROM t WITH ({})"""
TYPED_ROW = ('{"id":1,"ok":true,"small":-128,"big":9223372036854775807,"x":"-Infinity","money":12345678901234567890.1234,"day":"1960-02-29",'
             '"ts":"1969-07-20T20:17:40.123456Z","pair":{"a":1}}')


class CurrentClickHouse(Service):
    password = ""

    def command(self):
        self.url = f"http://127.0.0.1:{self.port}"
        return ["node", Path(__file__).with_name("current_clickhouse.mjs"), self.port, self.folder / "data"]

    def probe(self):
        self.query("SELECT 1")

    def behave(self, how):
        output_of("curl", "-sSf", "-X", "PUT", f"{self.url}/{how}")

    def query(self, sql):
        reply = output_of("curl", "-sS", "--fail-with-body", "--data-binary", "@-", self.url, text=sql + (" FORMAT JSONEachRow" if sql.startswith("SELECT") else ""))
        return [json.loads(line) for line in reply.split("\n") if line]


class ClickHouseSink(KeyedSink, EverySinkWithColumns):
    def setUp(self):
        super().setUp()
        self.clickhouse = self.enterContext(self.kind(self.folder / "clickhouse"))
        self.set_variables(CLICKHOUSE_PASSWORD=self.clickhouse.password)

    def options(self):
        return f"'connector' = 'clickhouse', 'url' = '{self.clickhouse.url}', 'password' = '${{CLICKHOUSE_PASSWORD}}', 'sink.buffer-flush.interval' = '50 ms'"

    def outside(self):
        try:
            rows = self.clickhouse.query("SELECT * FROM out FINAL WHERE _deleted = 0")
        except RuntimeError:
            return []
        return [{name: value for name, value in row.items() if not name.startswith("_")} for row in rows]

    def as_outside(self, row):
        return {name: value.replace("T", " ").removesuffix("Z") if name == "window_end" else value for name, value in row.items()}

    def leave(self):
        self.clickhouse.stop()

    def come_back(self):
        self.clickhouse.start()

    def wipe(self):
        self.clickhouse.query("DROP TABLE out")

    def add_note(self):
        self.clickhouse.query("ALTER TABLE out ADD COLUMN note String")
        self.clickhouse.query("INSERT INTO out (k, total, _key, _version, note) SELECT k, total, _key, _version, 'mine' FROM out FINAL WHERE k = 'a'")

    def test_every_type_keeps_its_value(self):
        self.start()
        self.sql(TYPES.format(self.options()))
        self.server.post("/v1/streams/t", TYPED_ROW + '\n{"id":2}')
        self.server.wait_for_sinks()
        columns = ["ok", "small", "big", "x", "money", "day", "ts", "pair"]
        rows = self.clickhouse.query("SELECT " + ", ".join(f"toString({name}) AS c{i}" for i, name in enumerate(columns)) + " FROM out FINAL ORDER BY id")
        self.assertEqual([list(row.values()) for row in rows], [
            [self.true, "-128", "9223372036854775807", "-inf", "12345678901234567890.1234", "1960-02-29", "1969-07-20 20:17:40.123456", '{"a":1}'], [None] * 8])
        types = {row["name"]: row["type"] for row in self.clickhouse.query("SELECT name, type FROM system.columns WHERE table = 'out'")}
        self.assertEqual([types["ok"], types["day"], types["ts"]], [f"Nullable({name})" for name in self.types])

    def test_a_table_of_the_user_is_written_in_its_own_zone(self):
        self.clickhouse.query("""CREATE TABLE out (window_start DateTime('America/New_York'), n Int64, _version UInt64)
          ENGINE = ReplacingMergeTree(_version) PARTITION BY toYYYYMM(window_start) ORDER BY window_start""")
        self.create("SELECT window_start, COUNT(*) AS n, MAX(v) AS most FROM s GROUP BY TUMBLE(ts, INTERVAL '1' HOUR) EMIT CHANGES")
        self.sql("INSERT INTO s VALUES ('a', 1, '2025-01-01 12:10:00'); INSERT INTO s VALUES ('a', 5, '2025-01-01 12:20:00')")
        self.assert_becomes(self.outside, [{"window_start": "2025-01-01 07:00:00", "n": 2, "most": 5}])

    def test_versions_pass_those_in_the_table_and_a_dropped_or_emptied_table_comes_back(self):
        self.create()
        self.send()
        self.assert_equals_view()
        self.server.stop()
        self.clickhouse.query("INSERT INTO out SELECT window_end, k, n + 100, total, _key, _version * 2, _deleted FROM out FINAL")
        self.start()
        self.sql(f"DROP SINK out; CREATE SINK out FROM v WITH ({self.options()}, 'existing-rows' = 'delete')")
        self.assert_equals_view()
        self.clickhouse.query("DROP TABLE out")
        self.assert_equals_view()
        self.server.stop()
        self.clickhouse.query("TRUNCATE TABLE out")
        self.start()
        self.assert_equals_view()

    def test_a_table_that_does_not_fit_is_refused(self):
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {SESSIONS}")
        for table, reason in [("(k String) ENGINE = MergeTree ORDER BY k", "engine is not ReplacingMergeTree"),
                              ("(k String, _version UInt64) ENGINE = ReplacingMergeTree(_version) ORDER BY k", "neither _key nor all of the view's key"),
                              ("(k String, _key String, _version UInt64) ENGINE = ReplacingMergeTree(_version) ORDER BY _key", '"k" is not Nullable'),
                              ("(n Int64, _key String, _version UInt64) ENGINE = ReplacingMergeTree(_version) ORDER BY (_key, n)", 'ordered by "n"'),
                              ("(n Int64, _key String, _version UInt64) ENGINE = ReplacingMergeTree(_version) PARTITION BY n ORDER BY _key",
                               'partitioned by "n"'),
                              ("(n Int8, _key String, _version UInt64) ENGINE = ReplacingMergeTree(_version) ORDER BY _key", '"n" is Int8')]:
            self.clickhouse.query("DROP TABLE IF EXISTS out")
            self.clickhouse.query("CREATE TABLE out " + table)
            self.assertIn(reason, self.refusal(f"CREATE SINK out FROM v WITH ({self.options()})"))


class Debian(ClickHouseSink, ServiceCase):
    kind, true, types = ClickHouse, "1", ["UInt8", "String", "String"]

    def test_a_wrong_password_or_database_fails_at_create(self):
        self.create()
        self.assertIn("Wrong password", self.refusal(f"CREATE SINK b FROM v WITH ({self.options().replace('${CLICKHOUSE_PASSWORD}', 'hunter22')})"))
        self.assertNotIn("hunter22", self.refusal(f"CREATE SINK b FROM v WITH ('password' = 'hunter22', {self.options()})"))
        self.assertIn("nowhere", self.refusal(f"CREATE SINK b FROM v WITH ({self.options()}, 'database' = 'nowhere')"))
        self.clickhouse.query("CREATE DATABASE ads")
        self.send()
        self.sql(f"CREATE SINK b FROM v WITH ({self.options()}, 'database' = 'ads', 'table-name' = 'a`b\\')")
        self.server.wait_for_sinks()
        self.assertEqual(self.clickhouse.query("SELECT count() AS n FROM ads.`a\\`b\\\\` FINAL"), self.sql("SELECT COUNT(*) AS n FROM v"))


class Current(ClickHouseSink, ServiceCase):
    kind, true, types = CurrentClickHouse, "true", ["Bool", "Date32", "DateTime64(6, 'UTC')"]

    def test_rows_for_more_than_100_partitions_are_stored(self):
        self.clickhouse.query("""CREATE TABLE out (window_start DateTime('UTC'), total Nullable(Int64), _version UInt64)
          ENGINE = ReplacingMergeTree(_version) PARTITION BY toDate(window_start) ORDER BY window_start""")
        days = ", ".join(f"('a', {day}, {86400 * day})" for day in range(250))
        self.start_with("SELECT window_start, SUM(v) AS total FROM s GROUP BY TUMBLE(ts, INTERVAL '1' DAY) EMIT CHANGES",
                        f"INSERT INTO s VALUES {days}; {self.create_sink()}")
        self.assert_totals(*range(250))

    def test_an_exception_after_the_status_200_is_a_failure(self):
        self.start_with(TOTALS, self.create_sink())
        self.server.wait_for_sinks()
        self.clickhouse.behave("fail-late")
        self.sql("INSERT INTO s VALUES ('a', 1, 0)")
        self.assertIn("Memory limit", self.wait_for_error())
        self.sql("DROP SINK out")
        self.assertIn("Memory limit", self.refusal(self.create_sink()))
        self.clickhouse.behave("well")
        self.sql(self.create_sink())
        self.assert_totals(1)

    def test_it_waits_for_rows_to_be_stored_under_async_insert(self):
        self.clickhouse.behave("async-insert")
        self.start_with(TOTALS, self.create_sink() + "INSERT INTO s VALUES ('a', 1, 0)")
        self.assert_totals(1)


if __name__ == "__main__":
    unittest.main()

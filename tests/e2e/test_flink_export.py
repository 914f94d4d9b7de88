"""What needs no cluster. tests/services/test_flink.py runs the exported SQL."""
import os
import unittest

from harness import Case

STREAM = """CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'filesystem', 'path' = 's.jsonl', 'format' = 'json');
"""
VIEW = "CREATE MATERIALIZED VIEW v AS SELECT window_end, COUNT(*) AS n FROM s GROUP BY "


class Export(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "s.jsonl").write_text('{"K": "a", "v": 1, "ts": "2025-01-01 00:00:00"}\n')

    def export(self, script):
        return self.weir("flink", "export", "-", input=script)

    def test_the_watermark_waits_for_the_closing_millisecond_and_the_lateness(self):
        for window, delay in [("TUMBLE(ts, INTERVAL '1' MINUTE)", "'0.001'"), ("SESSION(ts, INTERVAL '1' MINUTE)", "'0.002'"),
                              ("TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS INTERVAL '7' SECOND", "'7.001'")]:
            self.assertIn(f"WATERMARK FOR `$time` AS `$time` - INTERVAL {delay} SECOND", self.export(STREAM + VIEW + window).stdout)

    def test_what_flink_cannot_do_is_refused_by_name_and_place(self):
        for statement, name in [("SELECT SUM(v) FROM s GROUP BY COUNT_WINDOW(3)", "COUNT_WINDOW"), (VIEW + "TUMBLE(ts, INTERVAL '1' MINUTE) FILL", "FILL"),
                                ("SELECT MAX_BY(k, v) FROM s", "MAX_BY"), ("SELECT SPLIT_PART(k, ',', 1) FROM s", "SPLIT_PART"),
                                (VIEW + "TUMBLE(ts, INTERVAL '1' MINUTE); SELECT * FROM LATE(v)", "LATE()"), ("CHECKPOINT", "CHECKPOINT"),
                                ("SET 'table.local-time-zone' = 'Europe/Berlin'; " + VIEW + "HOP(ts, INTERVAL '1' DAY, INTERVAL '7' DAY)", "daylight saving,"),
                                ("SET 'table.local-time-zone' = 'Europe/Berlin'; " + VIEW + "TUMBLE(ts, INTERVAL '40' MINUTE)", "daylight saving,"),
                                ("SELECT COUNT(*) FROM TUMBLE(TABLE s, DESCRIPTOR(ts), INTERVAL '1' MINUTE) WHERE HOUR(window_start) > 1 "
                                 "GROUP BY window_start, window_end ALLOWED LATENESS UNBOUNDED", "before it groups"),
                                ("SELECT MODE(v) FROM s", "MODE"), ("SELECT * FROM generate_series(1, 3)", "INTERSECT ALL"),
                                ("SELECT RANK() OVER (ORDER BY v) FROM s", "RANK over rows that it must keep"),
                                ("CREATE STREAM sent (v INT); SELECT * FROM sent", "which is sent its rows,"),
                                ("SELECT * FROM s JOIN 's.jsonl' FOR SYSTEM_TIME AS OF s.pt AS t ON s.v = t.v", "by arrival time"),
                                ("CREATE MATERIALIZED VIEW v AS SELECT k FROM s WHERE ts > NOW()", "follows the clock"),
                                ("CREATE MATERIALIZED VIEW v WITH ('state.ttl' = '1 h') AS SELECT DISTINCT k FROM s", "'state.ttl'"),
                                ("SELECT * FROM s a ASOF JOIN s b ON a.k = b.k AND a.ts > b.ts", "strictly before"),
                                ("SELECT * FROM s MATCH_RECOGNIZE (ORDER BY ts MEASURES A.v AS v PATTERN (A+))", "end of a pattern")]:
            run = self.export(STREAM + statement)
            self.assertEqual((run.returncode, run.stdout), (1, ""))
            self.assertIn(f"{name} cannot run on Flink (line 3,", run.stderr)

    def test_a_kafka_login_is_spelt_as_java_takes_it_and_its_variable_is_not_read(self):
        run = self.export("""CREATE STREAM s (v INT) WITH ('connector' = 'kafka', 'topic' = 't', 'properties.bootstrap.servers' = 'b:9092',
          'properties.sasl.mechanism' = 'PLAIN', 'properties.sasl.username' = 'me', 'properties.sasl.password' = '${PATH}'); SELECT * FROM s""")
        self.assertIn('PlainLoginModule required username="me" password="${PATH}";', run.stdout)
        self.assertIn("flink-sql-connector-kafka", run.stderr)

    def test_a_kafka_password_stays_text(self):
        run = self.export(r"""CREATE STREAM s (v INT) WITH ('connector' = 'kafka', 'topic' = 't', 'properties.bootstrap.servers' = 'b:9092',
          'properties.sasl.mechanisms' = 'SCRAM-SHA-256', 'properties.sasl.username' = 'me', 'properties.sasl.password' = 'a"b\'); SELECT * FROM s""")
        self.assertIn(r'ScramLoginModule required username="me" password="a\"b\\";', run.stdout)
        self.assertIn("'properties.sasl.mechanism' = 'SCRAM-SHA-256'", run.stdout)

    def test_what_flink_would_read_otherwise_gets_a_notice(self):
        run = self.export("""CREATE STREAM s (v INT NOT NULL, r ROW<a INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
          WITH ('connector' = 'filesystem', 'path' = 's.jsonl', 'source.monitor-interval' = '1 s'); SELECT * FROM s""")
        for notice in ("NULL in a NOT NULL column", "letter case", "idle timeout"):
            self.assertIn(notice, run.stderr)

    def test_without_flink_or_java_the_error_says_what_to_install(self):
        (self.folder / "a.sql").write_text(STREAM + VIEW + "TUMBLE(ts, INTERVAL '1' MINUTE)")
        command = ("flink", "run", "a.sql", "--cluster", "127.0.0.1:1")
        self.assertIn("Apache Flink 2", self.weir(*command, env={}).stderr)
        (self.folder / "lib").mkdir()
        (self.folder / "lib/flink-dist-2.2.0.jar").touch()
        self.assertIn("install a JDK", self.weir(*command, env={**os.environ, "FLINK_HOME": ".", "JAVA_HOME": "."}).stderr)


if __name__ == "__main__":
    unittest.main()

"""What every sink that keeps rows by key must pass. A subclass says how to read the outside, and how to take it away."""
import time

from service_case import STREAM, in_order

# Rows come and go with HAVING, and sessions merge under keys that they had before.
SESSIONS = """SELECT window_end, k, COUNT(*) AS n, SUM(v) AS total FROM s GROUP BY SESSION(ts, INTERVAL '4' SECOND), k
  HAVING MOD(COUNT(*), 3) <> 0 ALLOWED LATENESS INTERVAL '1' MINUTE EMIT CHANGES"""


class KeyedSink:
    def create(self, query=SESSIONS, options=""):
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v {options} AS {query}; CREATE SINK out FROM v WITH ({self.options()})")

    def take_back_later_rows(self):
        self.sql("ALTER SINK out SET ('existing-rows' = 'delete')")

    def assert_equals_view(self, rows=None):
        rows = self.sql("SELECT * FROM v") if rows is None else rows
        self.assertGreater(len(rows), 0)
        self.assert_becomes(lambda: in_order(self.outside()), in_order(map(self.as_outside, rows)))

    def test_it_equals_the_view_after_kills(self):
        self.create()
        for _ in range(6):
            for _ in range(self.chance.randrange(1, 5)):
                self.send()
                time.sleep(self.chance.choice([0, 0, 0.1, 0.4]))
            self.kill()
        self.assert_equals_view()

    def test_it_catches_up_after_the_service_has_been_away(self):
        self.create()
        self.send()
        self.assert_equals_view()
        self.leave()
        self.send()
        self.assertIn("127.0.0.1", self.wait_for_error())
        self.kill()
        self.send()
        self.assertGreater(self.sql("SELECT lag_rows FROM sys.sinks")[0]["lag_rows"], 0)
        self.come_back()
        self.assert_equals_view()
        self.server.wait_for_sinks()

    def test_a_sink_whose_service_is_away_can_be_dropped_but_not_created(self):
        self.create()
        self.leave()
        self.send()
        self.wait_for_error()
        self.assertIn("had not written all", self.server.post("/v1/sql", "DROP SINK out")["results"][0]["notices"][0])
        self.assertIn("127.0.0.1", self.refusal(f"CREATE SINK out FROM v WITH ({self.options()})"))
        self.come_back()

    def test_it_equals_a_restored_view_when_told_to(self):
        self.create()
        self.send()
        self.sql("CREATE SAVEPOINT 'saved'")
        saved = self.sql("SELECT * FROM v")
        self.send()
        self.assert_equals_view()
        self.restore("saved")
        self.take_back_later_rows()
        self.assert_equals_view(saved)
        self.send()
        self.assert_equals_view()

    def test_it_follows_a_view_that_is_replaced(self):
        self.create()
        self.send()
        self.assert_equals_view()
        self.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS " + SESSIONS.replace("FROM s", ", MAX(v) AS most FROM s WHERE v > 3"))
        self.assert_equals_view()
        self.sql("""CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT window_end, v AS n, COUNT(*) AS total, MIN(k) AS k, MAX(v) AS most FROM s
          GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), v EMIT CHANGES""")
        self.assert_equals_view()

    def test_rows_that_have_expired_from_the_view_stay_after_a_restore(self):
        self.create(SESSIONS.replace("'1' MINUTE", "'10' SECOND"), "WITH ('retention' = '30 s')")
        self.sql("CREATE MATERIALIZED VIEW whole AS " + SESSIONS.replace("'1' MINUTE", "'10' SECOND"))
        for _ in range(4):
            self.send()
        whole = self.sql("SELECT * FROM whole")
        self.assertLess(len(self.sql("SELECT * FROM v")), len(whole))
        self.assert_equals_view(whole)
        self.sql("CREATE SAVEPOINT 'saved'")
        self.send()
        self.server.wait_for_sinks()
        self.restore("saved")
        self.take_back_later_rows()
        self.assert_equals_view(whole)

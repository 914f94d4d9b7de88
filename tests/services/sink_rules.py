"""Weir deletes an outside row only if its view has retracted it or the user has said so. Every sink passes these tests.

A subclass gives the sink's `options`, reads the target with `outside`, empties it with `wipe`, and takes its service
away with `leave` and `come_back`. The sink or table is always named `out`.
"""
import signal

from harness import Server
from service_case import STREAM

MINUTES = "SELECT window_start, k, SUM(v) AS total FROM s WHERE v IS NOT NULL GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k"
TOTALS = "SELECT k, SUM(v) AS total FROM s GROUP BY k HAVING SUM(v) <> 0"
KEEP = ", 'existing-rows' = 'keep'"
DELETE = ", 'existing-rows' = 'delete'"


def closed_minute(minute, *totals):
    """An INSERT after which MINUTES has one more row for each total."""
    rows = [f"('k{total}', {total}, {60 * minute + 10})" for total in totals]
    return f"INSERT INTO s VALUES {', '.join(rows)}, ('closer', NULL, {60 * minute + 65});"


class EverySink:
    def totals(self):
        return sorted(int(row["total"]) for row in self.outside())

    def assert_totals(self, *expected):
        self.server.wait_for_sinks()
        self.assertEqual(self.totals(), list(expected))

    def assert_held(self, reason, *totals):
        self.assertIn(reason, self.wait_for_error(test="status = 'held'"))
        self.assertEqual(self.totals(), list(totals))

    def create_sink(self, choice=""):
        return f"CREATE SINK out FROM v WITH ({self.options()}{choice});"

    def start_with(self, query, script=""):
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {query}; {script}")

    def choose(self, choice):
        self.sql(f"ALTER SINK out SET ('existing-rows' = '{choice}')")

    def run_job(self, script):
        run = self.weir("run", "-c", script)
        self.assertEqual(run.returncode, 0, run.stderr)

    def store_earlier_rows(self, *totals):
        self.run_job(f"{STREAM} CREATE MATERIALIZED VIEW v AS {MINUTES}; {self.create_sink(KEEP)} {closed_minute(0, *totals)}")

    def run_nightly_job(self, verb, day):
        (self.folder / "day.jsonl").write_text(f'{{"k": "day {day}", "v": {day}}}\n')
        self.run_job(f"""CREATE TABLE out (k STRING NOT NULL, total BIGINT{self.primary_key}) WITH ({self.options()});
          INSERT {verb} out SELECT k, v FROM 'day.jsonl'""")

    def test_a_nightly_job_collects_all_days_until_one_overwrites(self):
        for day in (1, 2, 3):
            self.run_nightly_job("INTO", day)
        self.assertEqual(self.totals(), [1, 2, 3])
        self.run_nightly_job("OVERWRITE", 4)
        self.assertEqual(self.totals(), [4])

    def test_a_sink_writes_what_it_has_before_it_is_dropped(self):
        self.run_job(f"""CREATE TABLE out (k STRING NOT NULL, total BIGINT{self.primary_key}) WITH ({self.options()});
          INSERT INTO out SELECT 'a', 1; DROP SINK insert_into_out; INSERT INTO out SELECT 'b', 2; DROP TABLE out CASCADE""")
        self.assertEqual(self.totals(), [1, 2])

    def test_a_new_sink_that_would_lose_rows_is_refused(self):
        self.store_earlier_rows(1, 2)
        self.start_with(MINUTES, closed_minute(1, 3))
        refusal = self.refusal(self.create_sink())
        for part in ("2 rows", "'existing-rows' = 'keep'", "'existing-rows' = 'delete'"):
            self.assertIn(part, refusal)
        self.assertEqual(self.sql("SELECT * FROM sys.sinks"), [])
        self.assertEqual(self.totals(), [1, 2])

    def test_keep_lasts_through_kills(self):
        self.store_earlier_rows(1, 2)
        self.start_with(MINUTES, closed_minute(1, 3) + self.create_sink(KEEP))
        self.assert_totals(1, 2, 3)
        self.kill()
        self.sql(closed_minute(2, 4))
        self.assert_totals(1, 2, 3, 4)

    def test_delete_applies_once(self):
        self.store_earlier_rows(1, 2)
        self.start_with(MINUTES, closed_minute(1, 3) + self.create_sink(DELETE))
        self.assert_totals(3)
        self.server.stop(signal.SIGKILL)
        self.store_earlier_rows(5)
        self.start()
        self.assert_held("1 row" if self.primary_key else "2 rows", 3, 5)

    def save_and_go_on(self, choice=""):
        self.start_with(MINUTES, self.create_sink(choice) + closed_minute(0, 1))
        self.server.wait_for_sinks()
        self.sql("CREATE SAVEPOINT 'saved';" + closed_minute(1, 2))
        self.assert_totals(1, 2)

    def test_a_restore_holds_the_sink_until_the_user_keeps(self):
        self.save_and_go_on()
        self.restore("saved")
        self.sql(closed_minute(2, 3))
        self.assert_held("'existing-rows'", 1, 2)
        self.assertEqual(self.server.metric('weir_sink_held{sink="out"}'), 1)
        self.choose("keep")
        self.assert_totals(1, 2, 3)
        self.assertEqual(self.server.metric('weir_sink_held{sink="out"}'), 0)
        self.server.stop()
        self.assertIn('sink "out" is held', self.server.log)

    def test_a_restore_takes_rows_back_only_when_told_and_only_that_once(self):
        self.save_and_go_on()
        self.restore("saved")
        self.assert_held("'existing-rows'", 1, 2)
        self.choose("delete")
        self.assert_totals(1)
        self.sql("CREATE SAVEPOINT 'again';" + closed_minute(1, 5))
        self.assert_totals(1, 5)
        self.restore("again")
        self.assert_held("'existing-rows'", 1, 5)

    def test_a_sink_that_keeps_goes_on_after_a_restore_and_repeats_no_row(self):
        self.save_and_go_on(KEEP)
        self.restore("saved")
        self.sql(closed_minute(2, 3))
        self.assert_totals(1, 2, 3)

    def test_a_target_that_is_behind_the_savepoint_catches_up(self):
        self.start_with(MINUTES, self.create_sink() + closed_minute(0, 1))
        self.assert_totals(1)
        self.leave()
        self.sql(closed_minute(1, 2) + "CREATE SAVEPOINT 'saved'")
        self.server.stop(signal.SIGKILL)
        self.come_back()
        self.restore("saved")
        self.assert_totals(1, 2)

    def test_a_target_that_is_gone_is_filled(self):
        self.save_and_go_on()
        self.server.stop()
        self.wipe()
        self.start()
        self.assert_totals(1, 2)

    def test_a_target_that_another_server_has_written_holds_the_sink(self):
        self.start_with(MINUTES, self.create_sink() + closed_minute(0, 1))
        self.assert_totals(1)
        self.server.stop()
        other = Server(self.folder, "--data", "other")
        self.addCleanup(other.stop)
        other.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {MINUTES}; {closed_minute(1, 2)} {self.create_sink(KEEP)}")
        other.wait_for_sinks()
        other.stop()
        self.start()
        self.sql(closed_minute(2, 3))
        self.assert_held("'existing-rows'", 1, 2)

    def trim(self, row):
        """Leaves the stream with this row alone."""
        self.sql(f"ALTER STREAM s SET ('retention.bytes' = '32'); INSERT INTO s VALUES {row}")
        self.assertEqual(self.sql("SELECT COUNT(*) AS n FROM s"), [{"n": 1}])

    def test_the_same_creates_over_a_trimmed_stream_lose_no_window(self):
        self.start_with(MINUTES, self.create_sink() + closed_minute(0, 1, 2))
        self.assert_totals(1, 2)
        self.trim("('closer', NULL, 66)")
        self.sql(f"DROP VIEW v CASCADE; CREATE MATERIALIZED VIEW v AS {MINUTES}")
        self.assertIn("2 rows", self.refusal(self.create_sink()))
        self.assertEqual(self.totals(), [1, 2])


class EveryKeyedSink(EverySink):
    primary_key = ", PRIMARY KEY (k) NOT ENFORCED"

    def test_a_nightly_job_upserts_by_the_tables_key_though_the_query_has_a_shorter_one(self):
        (self.folder / "day.csv").write_text("k,v\na,1\nb,2\n")
        for day, query in [("Monday", "k, SUM(v) FROM 'day.csv' GROUP BY k"), ("Tuesday", "k, SUM(v) * 10 FROM 'day.csv' GROUP BY k"),
                           ("Monday", "'all', SUM(v) + 5 FROM 'day.csv'"), ("Monday", "'all', SUM(v) FROM 'day.csv'")]:
            self.run_job(f"""CREATE TABLE out (d STRING, k STRING, total BIGINT, PRIMARY KEY (d, k) NOT ENFORCED) WITH ({self.options()});
              INSERT INTO out SELECT '{day}', {query}""")
        self.assertEqual(self.totals(), [1, 2, 3, 10, 20])

    def test_a_sink_that_keeps_is_spared_the_partial_rows_of_a_replacement_that_discards_history(self):
        self.start_with(MINUTES + " EMIT CHANGES", self.create_sink(KEEP) + "INSERT INTO s VALUES ('a', 46, 0)")
        self.trim("('a', 4, 1)")
        self.assert_totals(50)
        self.sql(f"CREATE OR REPLACE MATERIALIZED VIEW v WITH ('discard-history' = 'true') AS {MINUTES} EMIT CHANGES")
        self.kill()
        self.sql(closed_minute(1, 9))
        self.assert_totals(9, 50)

    def test_a_sink_that_would_lose_nothing_needs_no_choice(self):
        self.start_with(TOTALS, self.create_sink() + "INSERT INTO s VALUES ('a', 1, 0), (NULL, 2, 0)")
        self.assert_totals(1, 2)
        self.sql(f"DROP VIEW v CASCADE; INSERT INTO s VALUES ('b', 3, 0); CREATE MATERIALIZED VIEW v AS {TOTALS}; {self.create_sink()}")
        self.assert_totals(1, 2, 3)

    def test_a_total_over_trimmed_input_never_overwrites_the_stored_one(self):
        self.start_with(TOTALS, self.create_sink() + "INSERT INTO s VALUES ('a', 46, 0)")
        self.trim("('a', 4, 1)")
        self.assert_totals(50)
        self.sql(f"DROP VIEW v CASCADE; CREATE MATERIALIZED VIEW v AS {TOTALS}")
        self.assertIn("1 row with other values", self.refusal(self.create_sink()))
        self.assertIn("only part of their input", self.refusal(self.create_sink(KEEP)))
        self.assertEqual(self.totals(), [50])
        self.sql(self.create_sink(DELETE))
        self.assert_totals(4)

    def test_a_window_that_was_partly_trimmed_never_overwrites_a_row(self):
        self.start_with(MINUTES + " EMIT CHANGES", self.create_sink() + "INSERT INTO s VALUES ('a', 46, 0)")
        self.trim("('a', 4, 1)")
        self.assert_totals(50)
        self.sql(f"DROP VIEW v CASCADE; CREATE MATERIALIZED VIEW v AS {MINUTES} EMIT CHANGES; {self.create_sink(KEEP)}")
        self.kill()
        self.sql("INSERT INTO s VALUES ('a', 3, 2);" + closed_minute(1, 9))
        self.assert_totals(9, 50)

    def test_a_replacement_retracts_only_the_rows_of_the_old_view(self):
        self.run_job(f"{STREAM} CREATE MATERIALIZED VIEW v AS {TOTALS}; {self.create_sink()} INSERT INTO s VALUES ('earlier', 7, 0)")
        self.start_with(TOTALS, self.create_sink(KEEP) + "INSERT INTO s VALUES ('a', 1, 0), ('b', 2, 0)")
        self.assert_totals(1, 2, 7)
        self.leave()
        self.sql(f"CREATE OR REPLACE MATERIALIZED VIEW v AS {TOTALS} AND k <> 'a'")
        self.server.stop(signal.SIGKILL)
        self.come_back()
        self.start()
        self.assert_totals(2, 7)


class EverySinkWithColumns(EveryKeyedSink):
    """A subclass also has `add_note`, which sets the column `note` of the row whose `k` is `a`."""

    def assert_note_stays_with(self, total):
        self.server.wait_for_sinks()
        self.assertEqual([(int(row["total"]), row["note"]) for row in self.outside() if row["k"] == "a"], [(total, "mine")])

    def test_a_column_of_the_user_keeps_its_values(self):
        self.start_with(TOTALS, self.create_sink() + "INSERT INTO s VALUES ('a', 1, 0), ('b', 8, 0)")
        self.server.wait_for_sinks()
        self.add_note()
        self.sql("CREATE SAVEPOINT 'saved'; INSERT INTO s VALUES ('a', 1, 0)")
        self.assert_note_stays_with(2)
        self.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS " + TOTALS.replace("AS total", "* 10 AS total, COUNT(*) AS n"))
        self.assert_note_stays_with(20)
        self.restore("saved")
        self.choose("delete")
        self.assert_note_stays_with(1)
        self.sql("DROP SINK out; INSERT INTO s VALUES ('a', 2, 0);" + self.create_sink(DELETE))
        self.assert_note_stays_with(3)

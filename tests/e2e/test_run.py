import json
import subprocess
import unittest

from harness import WEIR, Case

PIPED = ("CREATE STREAM s (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) "
         "WITH ('connector' = 'filesystem', 'path' = '-', 'epoch-unit' = 's');")
SUMS = "SELECT SUM(v) AS total FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)"


class Run(Case):
    def test_a_closed_window_is_printed_while_the_input_is_still_open(self):
        with subprocess.Popen([WEIR, "run", "--format", "json", "-c", PIPED + SUMS], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True, bufsize=1) as weir:
            weir.stdin.write("v,ts\n1,10\n2,20\n4,60\n")
            self.assertEqual(weir.stdout.readline(), '{"total":3}\n')
            self.assertEqual(weir.communicate()[0], '{"total":4}\n')

    def test_standard_input_can_be_queried_twice(self):
        run = self.weir("run", "--format", "csv", "-c", f"{PIPED} SELECT COUNT(*) AS n FROM s; {SUMS}", input="1,10\n2,20\n")
        self.assertEqual(run.stdout, "n\n2\ntotal\n3\n")

    def test_a_changelog_shows_provisional_rows_and_then_final_ones(self):
        run = self.weir("run", "--changelog", "-c", "CREATE STREAM s (v INT); INSERT INTO s VALUES (1); INSERT INTO s VALUES (2);"
                                                    "SELECT SUM(v) AS total FROM s")
        changes = [json.loads(line) for line in run.stdout.splitlines()]
        self.assertEqual([(change["op"], change["final"], change["row"]["total"]) for change in changes],
                         [("insert", False, 1), ("update", False, 3), ("update", True, 3)])

    def test_sinks_are_complete_at_exit_and_nothing_else_is_left(self):
        run = self.weir("run", "-c", "CREATE STREAM s (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);"
                                     f"CREATE SINK k AS {SUMS} WITH ('connector' = 'sqlite', 'path' = 'out.db');"
                                     "INSERT INTO s VALUES (5, '2025-01-01 00:00:00')")
        self.assertEqual((run.returncode, run.stdout, run.stderr), (0, "", ""))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["out.db"])
        self.assertEqual(self.sqlite("out.db", "SELECT * FROM k"), [{"total": 5}])

    def test_the_one_row_of_a_query_with_no_from_can_be_sunk(self):
        self.weir("run", "-c", "CREATE TABLE a (id INT PRIMARY KEY); CREATE STREAM b (y INT);"
                               "CREATE SINK k AS SELECT (SELECT COUNT(*) FROM a) AS p, (SELECT SUM(y) FROM b) AS q "
                               "WITH ('connector' = 'sqlite', 'path' = 'out.db');"
                               "INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (5); DELETE FROM a WHERE id = 1")
        self.assertEqual(self.sqlite("out.db", "SELECT * FROM k"), [{"p": 1, "q": 5}])

    def test_a_query_that_is_only_like_an_earlier_one_appends_its_own_rows(self):
        pairs = [("SELECT b.x, b.y FROM s a JOIN s b ON a.x = b.x", "SELECT b.x, b.y FROM s a JOIN s b ON a.x = b.y"),
                 ("SELECT a.x FROM s a JOIN s b ON a.x = b.y", "SELECT b.x FROM s a JOIN s b ON a.x = b.y")]
        for number, (first, second) in enumerate(pairs):
            counts = []
            for queries in [first], [second], [first, second]:
                path = f"{number}-{len(counts)}.db"
                sinks = "".join(f"CREATE SINK k AS {query} WITH ('connector' = 'sqlite', 'path' = '{path}', 'existing-rows' = 'keep');"
                                "DROP SINK k;" for query in queries)
                self.weir("run", "-c", f"CREATE STREAM s (x INT, y INT); INSERT INTO s VALUES (1, 2), (2, 1); {sinks}")
                counts.append(len(self.sqlite(path, "SELECT * FROM k")))
            self.assertEqual(counts, [2, 2, 4])

    def test_a_reader_that_leaves_early_does_not_keep_later_sinks_from_being_written(self):
        (self.folder / "job.sql").write_text("""
          CREATE STREAM g (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '200000');
          SELECT * FROM g; SELECT * FROM g;
          CREATE SINK k AS SELECT COUNT(*) AS n FROM g WITH ('connector' = 'sqlite', 'path' = 'out.db')""")
        for output in ("table", "csv"):
            run = subprocess.run(["bash", "-c", f'set -o pipefail; rm -f out.db; "$0" run --format {output} job.sql | head -1', WEIR],
                                 cwd=self.folder, capture_output=True, text=True)
            self.assertEqual((run.returncode, run.stdout.count("\n"), run.stderr), (0, 1, ""))
            self.assertEqual(self.sqlite("out.db", "SELECT * FROM k"), [{"n": 200000}])

    def test_an_error_names_its_file_and_place(self):
        (self.folder / "a.sql").write_text("CREATE STREAM s (v INT)")
        (self.folder / "b.sql").write_text("\nSELECT vv FROM s")
        run = self.weir("run", "a.sql", "b.sql")
        self.assertEqual((run.returncode, run.stdout), (1, ""))
        self.assertRegex(run.stderr, r"""^error: in 'b.sql': no column "vv".*\(line 2, column 8\)\n.*\n +\^\^ did you mean "v"\?\n$""")

    def test_wrong_arguments_are_errors(self):
        for arguments, words in ((["run"], "FILE.sql"), (["run", "missing.sql"], "missing.sql"),
                                 (["run", "-c", "SELECT 1", "--format", "xml"], "xml"), (["rum"], "rum")):
            run = self.weir(*arguments)
            self.assertEqual(run.returncode, 1)
            self.assertIn(words, run.stderr)

    def test_a_table_shows_control_characters_as_text(self):
        run = self.weir("run", "-c", "SELECT '\x1b[2J' AS `\x07`")
        self.assertEqual(run.returncode, 0)
        self.assertNotRegex(run.stdout, "[\x1b\x07]")

    def test_the_machines_time_zone_does_not_matter(self):
        run = self.weir("run", "--format", "csv", "-c", "SELECT TIMESTAMP '2025-01-01 00:00:00' AS t", env={"TZ": "Asia/Tokyo"})
        self.assertEqual(run.stdout, "t\n2025-01-01T00:00:00.000Z\n")

    def test_print_shows_changes_as_flink_does(self):
        run = self.weir("run", "-c", """
            CREATE STREAM s (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
            CREATE TABLE shown (k STRING, n BIGINT) WITH ('connector' = 'print');
            INSERT INTO shown SELECT k, COUNT(*) FROM s GROUP BY k, TUMBLE(ts, INTERVAL '1' DAY) EMIT CHANGES;
            INSERT INTO s VALUES (NULL, '2025-01-01');
            INSERT INTO s VALUES (NULL, '2025-01-01');
            ADVANCE WATERMARK ON s TO TIMESTAMP '2025-02-01 00:00:00'""")
        # A sink that starts after a row has changed sees only the change.
        self.assertIn(run.stdout, ["+I[null, 1]\n-U[null, 1]\n+U[null, 2]\n", "+I[null, 2]\n"])

    def test_print_writes_times_in_its_zone(self):
        run = self.weir("run", "-c", """SET 'table.local-time-zone' = 'Asia/Tokyo';
            CREATE TABLE shown (ts TIMESTAMP(3)) WITH ('connector' = 'print');
            INSERT INTO shown SELECT TIMESTAMP '2025-01-01 09:00:00'""")
        self.assertEqual(run.stdout, "+I[2025-01-01T09:00:00.000+09:00]\n")


if __name__ == "__main__":
    unittest.main()

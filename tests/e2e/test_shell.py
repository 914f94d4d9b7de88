import unittest

from harness import Case, wait_until
from terminal import CTRL_C, CTRL_D, CTRL_R, LEFT, UP, Terminal

SCHEMA = """CREATE STREAM clicks (campaign STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE MATERIALIZED VIEW per_minute AS SELECT campaign, COUNT(*) AS n FROM clicks GROUP BY campaign, TUMBLE(ts, INTERVAL '1' MINUTE) EMIT CHANGES"""


class Shell(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.sql(SCHEMA)

    def shell(self, **options):
        shell = Terminal(self.folder, "shell", **options)
        self.addCleanup(shell.child.close, force=True)
        shell.expect(r"connected to .*weir>$")
        return shell

    def test_a_statement_goes_on_until_its_semicolon(self):
        shell = self.shell(LC_ALL="C")
        shell.type("SELECT 'ö;\r", r"'>$")
        shell.type("' AS text, -- ;\r", r"->$")
        screen = shell.type("12 AS n;\r", r" ms\nweir>$")
        self.assertIn("\n text |  n\n------+----\n ö;\\n | 12\n(1 row)\n", screen)
        shell.child.send(CTRL_D)
        self.assertEqual(shell.exit_status(), 0)

    def test_lines_can_be_edited_and_recalled_in_a_later_shell(self):
        shell = self.shell()
        shell.enter(f"SELECT 1 AS n;{LEFT * 6}23", r"\n 123\n")
        shell.enter("SELECT\r456 AS n;")
        shell.child.send("quit\r")
        self.assertEqual(shell.exit_status(), 0)
        self.assertEqual((self.folder / "weir/history").stat().st_mode & 0o777, 0o600)
        shell = self.shell()
        shell.enter(UP * 2, r"\n 456\n")
        shell.enter(f"{CTRL_R}123", r"\n 123\n")

    def test_tab_completes_keywords_and_names(self):
        shell = self.shell()
        for keys, word in (("sel", "select"), ("cam", "campaign"), ("WHER", "WHERE"), ("per_", "per_minute")):
            shell.type(keys + "\t", f" {word}$")
        shell.type(CTRL_C, r"\nweir>$")
        shell.type("SELECT * FROM sys.s\t", r"sys.sinks +sys.streams\nweir> SELECT \* FROM sys.s$")

    def test_pasted_text_is_kept_as_it_is(self):
        shell = self.shell()
        for start, end in (("\x1b[200~", "\x1b[201~"), ("", "")):
            shell.enter(f"{start}SELECT 'cam\tp'\r\tAS\tcam;{end}", r"\n cam\n-+\n cam\\tp\n")

    def test_ctrl_c_drops_only_what_came_before_it(self):
        shell = self.shell()
        shell.type("DROP VIEW per_minute", "per_minute$")
        shell.type(f"{CTRL_C}SELECT 7;\r", r" 7\n\(1 row.*weir>$")
        shell.type("SUBSCRIBE per_minute; DROP VIEW per_minute;\r", "live")
        shell.type(CTRL_C, r"stops\n.*weir>$")
        self.assertEqual(len(self.server.sql("SHOW VIEWS")), 1)

    def test_a_table_fits_the_window_and_a_record_shows_it_all(self):
        shell = self.shell(columns=60)
        shell.enter("INSERT INTO clicks VALUES ('" + "x" * 20 + "' || '" + "y" * 30 + "z', 1);", "OK")
        self.assertRegex(shell.enter("SELECT * FROM clicks;"), r"\n x+y+… \| 1970-01-01T00:00:01.000Z\n")
        shell.enter("\\x")
        self.assertRegex(shell.enter("SELECT * FROM clicks;"), r"campaign \| x+y+\n?y*z\n")

    def test_an_error_points_at_its_place_and_a_setting_lasts(self):
        shell = self.shell()
        shell.enter("SET 'table.local-time-zone' = 'Asia/Tokyo';")
        self.assertIn("  SELECT tss FROM clicks\n         ^^^ did you mean", shell.enter("SELECT tss FROM clicks;"))
        self.assertIn("+09:00", shell.enter("SELECT TIMESTAMP '2025-01-01 00:00:00';"))
        self.assertRegex(shell.enter("\\d"), r"per_minute +\| materialized view")
        self.assertIn("Ctrl-C cancels", shell.enter("help"))

    def test_a_subscription_is_redrawn_in_place_until_ctrl_c(self):
        shell = self.shell()
        shell.type("SUBSCRIBE per_minute;\r", r"live · 0 rows")
        self.server.post("/v1/streams/clicks", "tea,1\ntea,2")
        shell.expect(r"~ tea +\| 2\nlive")
        self.server.post("/v1/streams/clicks", "tea,3\njam,60")
        screen = shell.expect(r"\n~ jam +\| 1\n  tea +\| 3\nlive · 2 rows")
        self.assertEqual(screen.count("campaign"), 1)
        shell.type(CTRL_C, r"\nweir>$")
        wait_until(lambda: self.server.metric("weir_subscriptions") == 0)
        shell.enter("SELECT 7;", r" 7\n")

    def test_ctrl_c_cancels_a_query_on_the_server_too(self):
        self.server.sql("CREATE STREAM endless (v INT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000000')")
        shell = self.shell()
        shell.child.send("SELECT MAX(v) FROM endless;\r")
        wait_until(lambda: self.server.metric("weir_http_connections") == 2 and self.server.metric("process_cpu_seconds_total") > 1)
        shell.type(CTRL_C, r"Cancelled.\nweir>$")
        wait_until(lambda: 'route="sql",status="503"} 1' in self.server.metrics())
        shell.enter("SELECT 7;", r" 7\n")

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        for variables, has_colour in (({}, True), ({"NO_COLOR": "1"}, False)):
            shell = Terminal(self.folder, "shell", "-c", "SELECT NULL AS n", **variables)
            self.assertEqual((shell.exit_status(), b"\x1b[" in shell.written), (0, has_colour))
        self.assertEqual(self.weir("shell", "-c", "SELECT NULL AS n").stdout, " n\n------\n NULL\n(1 row)\n")

    def test_a_piped_script_stops_at_its_first_error(self):
        run = self.weir("shell", input="\\format csv\nSELECT 'a,b' AS s, '' AS e, NULL AS n, 1.50 AS d;\n\n  SELECT x;\nDROP VIEW per_minute;\n")
        self.assertEqual((run.returncode, run.stdout), (1, 's,e,n,d\n"a,b","",,1.50\n'))
        self.assertIn("(line 4, column 10)", run.stderr)
        self.assertEqual(len(self.server.sql("SHOW VIEWS")), 1)


if __name__ == "__main__":
    unittest.main()

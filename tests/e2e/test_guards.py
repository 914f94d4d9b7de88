"""Tokens and limits as flags and variables give them, and users' text wherever it ends up."""
import gzip
import json
import os
import subprocess
import unittest
from unittest import mock

from harness import PATIENCE, WEIR, Case

TOKENS = {"WEIR_TOKEN": "tok-owner", "WEIR_READ_TOKEN": "tok-reader", "WEIR_INGEST_TOKEN": "tok-sender"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Guards(Case):
    def test_the_commands_carry_a_token_and_no_one_prints_it(self):
        with mock.patch.dict(os.environ, TOKENS):
            server = self.serve()
        url = {"WEIR_URL": server.address}

        def run(token, *arguments, **options):
            done = self.weir(*arguments, env={**url, "WEIR_TOKEN": token}, **options)
            self.assertNotIn("tok-", done.stdout + done.stderr)
            return done.stdout if done.returncode == 0 else "refused: " + done.stderr

        self.assertEqual(run("tok-owner", "shell", "-c", "CREATE STREAM s (n INT)"), "")
        run("tok-sender", "send", "s", input="7\n")
        self.assertRegex(run("tok-reader", "send", "s", input="8\n"), "refused.*read token")
        self.assertRegex(run("tok-reader", "shell", "-c", "DROP STREAM s"), "refused.*read token")
        self.assertEqual(run("tok-reader", "shell", "--format", "csv", "-c", "SELECT * FROM s"), "n\n7\n")
        for token in ("", "tok-wrong"):
            self.assertRegex(run(token, "shell", "-c", "SELECT 1"), "refused.*token")
            self.assertRegex(run(token, "watch", "s"), "refused.*token")
        with subprocess.Popen([WEIR, "watch", "s"], env={**url, "WEIR_TOKEN": "tok-reader"}, stdout=subprocess.PIPE) as watch:
            self.assertEqual(json.loads(watch.stdout.readline())["row"], {"n": 7})
            watch.terminate()
        server.process.terminate()
        self.assertNotIn("tok-", "".join(server.process.communicate(timeout=PATIENCE)))

    def test_each_limit_has_its_flag(self):
        (self.folder / "a.json").write_text('{"a":[[1]],"text":"%s"}\n' % ("x" * 1003))
        hop = ("SELECT COUNT(*) FROM (SELECT TIMESTAMP '2025-01-01' AS ts) "
               "GROUP BY HOP(ts, INTERVAL '1' SECOND, INTERVAL '5' SECOND)")
        for flag, most, sql in (("--max-sql-size", 1024, "SELECT 1".ljust(1024)), ("--max-sql-nesting", 8, "SELECT (((((((1)))))))"),
                                ("--max-json-nesting", 3, "SELECT a FROM 'a.json'"), ("--max-row-size", 1024, "SELECT a FROM 'a.json'"),
                                ("--max-windows-per-row", 5, hop)):
            with self.subTest(flag=flag):
                self.assertEqual(self.weir("run", flag, str(most), "-c", sql).stderr, "")
                self.assertIn(flag, self.weir("run", flag, str(most - 1), "-c", sql).stderr)

    def test_gigabytes_in_a_small_body_cost_little_memory(self):
        server = self.serve()
        server.sql("CREATE STREAM s (n INT)")
        before = server.kibibytes("VmHWM")
        reply = subprocess.run(["curl", "-sS", "--data-binary", "@-", server.address + "/v1/streams/s"],
                               input=gzip.compress(b"1\n" * 2**23) * 256, capture_output=True, timeout=PATIENCE)
        self.assertIn(b"256 MiB (--max-body-size)", reply.stdout)
        if not os.environ.get("WEIR_SANITIZE"):
            self.assertLess(server.kibibytes("VmHWM") - before, 100 * 1024)

    def test_a_file_of_nothing_but_duplicates_is_not_held_whole(self):
        server = self.serve()
        (self.folder / "same.csv.gz").write_bytes(gzip.compress((b"x" * 200 + b"\n") * 10_000) * 200)
        before = server.kibibytes("VmHWM")
        self.assertEqual(server.sql("""CREATE STREAM s (k STRING) WITH ('connector' = 'filesystem', 'path' = 'same.csv.gz',
          'dedup.key' = 'k', 'dedup.retention' = '1 h'); SELECT COUNT(k) AS n FROM s"""), [{"n": 1}])
        if not os.environ.get("WEIR_SANITIZE"):
            self.assertLess(server.kibibytes("VmHWM") - before, 150 * 1024)

    def test_excel_gets_no_formula_and_csv_gets_the_text(self):
        sql = "SELECT '=1+1' AS `@a`, -5 AS n, ' -x' AS b, 'a;=b' AS c"
        self.serve()
        for command in ("run", "shell"):
            self.assertEqual(self.weir(command, "--format", "csv", "-c", sql).stdout, "@a,n,b,c\n=1+1,-5, -x,a;=b\n")
            self.assertEqual(self.weir(command, "--format", "excel", "-c", sql).stdout, "\ufeff'@a,n,b,c\n'=1+1,-5,' -x,\"a;=b\"\n")
            self.assertEqual(self.weir(command, "--format", "excel", "-c", f"{sql}; {sql}").stdout.count("\ufeff"), 1)

    def test_a_row_that_is_like_the_header_gets_quotes(self):
        sql = "SELECT 'a' AS a, 'b' AS b"
        self.serve()
        for command in ("run", "shell"):
            self.assertEqual(self.weir(command, "--format", "csv", "-c", sql).stdout, 'a,b\n"a",b\n')
            self.assertEqual(self.weir(command, "--format", "excel", "-c", sql).stdout, '\ufeffa,b\n"a",b\n')

    def test_names_and_values_stay_text_in_sqlite_and_metrics(self):
        name = 'x"; DROP TABLE t; --\\{}'
        server = self.serve()
        server.sql(f"CREATE STREAM {quoted(name)} ({quoted(name)} STRING); CREATE SINK {quoted(name + '2')} FROM {quoted(name)} "
                   f"WITH ('connector' = 'sqlite', 'path' = 'a.db'); INSERT INTO {quoted(name)} VALUES ('x''); --')")
        server.wait_for_sinks()
        self.assertEqual(self.sqlite("a.db", f"SELECT * FROM {quoted(name + '2')}"), [{name: "x'); --"}])
        self.assertEqual(server.metric("weir_stream_rows_total{stream=%s}" % json.dumps(name)), 1)

    def test_control_characters_reach_no_terminal_or_log(self):
        text = "a\x1b[2J\x9b\u202e\x07b"
        (self.folder / "a.json").write_text(json.dumps({text: text, "n": text}) + "\n")
        shown = [self.weir("run", "-c", sql) for sql in (
            "SELECT * FROM 'a.json'", "DESCRIBE 'a.json'", "SELECT nothing FROM 'a.json'", f"SELECT * FROM '{text}'", f"SELECT {text}",
            "CREATE STREAM s (n INT) WITH ('connector' = 'filesystem', 'path' = 'a.json'); SELECT * FROM s")]
        server = self.serve()
        server.sql("CREATE STREAM s (n INT) WITH ('connector' = 'filesystem', "
                   f"'path' = '{text}\nforged', 'source.monitor-interval' = '1 s')")
        server.process.terminate()
        log = server.process.communicate(timeout=PATIENCE)[1]
        self.assertRegex(log, "a.*b.*forged")
        for output in (log, *(run.stdout + run.stderr for run in shown)):
            self.assertRegex(output, "^[^\x1b\x9b\u202e\x07]+$")


if __name__ == "__main__":
    unittest.main()

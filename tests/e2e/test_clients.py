"""weir send and weir watch, and what all commands have in common."""
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
import unittest
from unittest import mock

from harness import PATIENCE, ROOT, WEIR, Case, wait_until
from terminal import CTRL_C, Terminal


def lose_a_reply(listener, address):
    """A proxy that hangs up in place of the first acknowledgement, and ends after passing on the second."""
    for loses in (True, False):
        with listener.accept()[0] as client, socket.create_connection(address.split(":")) as server:
            requests = threading.Thread(target=lambda: [server.sendall(data) for data in iter(lambda: client.recv(65536), b"")])
            requests.start()
            while b'"accepted"' not in (reply := server.recv(65536)):
                client.sendall(reply)
            client.shutdown(socket.SHUT_RDWR) if loses else client.sendall(reply)
            requests.join()


class Clients(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.sql("CREATE STREAM s (n INT, note STRING); CREATE MATERIALIZED VIEW total AS SELECT SUM(n) AS total FROM s")

    def start(self, *arguments):
        process = subprocess.Popen([WEIR, *arguments], cwd=self.folder, text=True, bufsize=1, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def total(self):
        return self.server.sql("SELECT * FROM total")[0]["total"]

    def test_send_cuts_large_files_between_rows(self):
        note = "a,\n" * 100
        (self.folder / "a.csv").write_text("note,n\n" + f'"{note}",1\n' * 30_000)
        (self.folder / "b.json").write_text(json.dumps([{"n": 2, "note": note}] * 20_000, indent=1))
        run = self.weir("send", "s", "a.csv", "b.json")
        self.assertEqual((run.returncode, run.stdout, run.stderr), (0, "50,000 rows stored in s\n", ""))
        self.assertEqual(self.server.sql("SELECT note, SUM(n) AS n FROM s GROUP BY note"), [{"note": note, "n": 70_000}])
        self.assertGreater(self.server.metric('weir_http_requests_total{route="ingest",status="200"}'), 4)

    def test_send_tells_the_bad_line_and_how_far_it_came(self):
        (self.folder / "a.csv").write_text("n,note\n" + f"1,{'x' * 997}\n" * 5000 + "many,\n")
        run = self.weir("send", "s", "a.csv")
        self.assertEqual(run.returncode, 1)
        self.assertIn("in 'a.csv', line 5002, column 1: \"many\"", run.stderr)
        self.assertIn(f"{self.total():,} rows stored in s. Nothing was stored from line {self.total() + 2} on.", run.stderr)
        self.assertIn("2 rows stored in s. Nothing was stored after its first 2 rows.", self.weir("send", "s", input='[{"n":1},\n{"n":2}').stderr)
        for arguments, words in ((["ss", "a.csv"], 'did you mean "s"'), (["s", "a.csv", "missing.csv"], "missing.csv")):
            self.assertIn(words, self.weir("send", *arguments).stderr)

    def test_send_passes_on_a_pipe_as_it_comes_and_outlasts_a_restart(self):
        send = self.start("send", "s")
        send.stdin.write('{"n":1}\n')
        wait_until(lambda: self.total() == 1)
        self.server.stop(signal.SIGKILL)
        send.stdin.write('{"n":2}\n')
        self.assertIn("trying again", send.stderr.readline())
        self.server = self.serve(address=self.server.address)
        self.assertEqual(send.communicate(timeout=PATIENCE)[0], "2 rows stored in s\n")
        self.assertEqual(self.total(), 3)

    def test_send_stores_a_batch_once_when_its_reply_is_lost(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            proxy = threading.Thread(target=lose_a_reply, args=(listener, self.server.address), daemon=True)
            proxy.start()
            run = self.weir("send", "s", "--url", f"127.0.0.1:{listener.getsockname()[1]}", input='{"n":5}\n')
            proxy.join(PATIENCE)
        self.assertEqual((run.stdout, self.total()), ("1 row stored in s\n", 5))
        self.assertEqual(self.server.metric('weir_http_requests_total{route="ingest",status="200"}'), 2)

    def test_send_and_run_show_progress_on_a_terminal(self):
        os.mkfifo(self.folder / "slow.csv")
        select = "CREATE STREAM f (n INT, note STRING) WITH ('connector' = 'filesystem', 'path' = 'slow.csv'); SELECT COUNT(*) AS n FROM f"
        for arguments, end in ((["send", "s", "slow.csv"], "1,000 rows stored in s"), (["run", "-c", select], "    n\n------\n 1000\n(1 row)")):
            terminal = Terminal(self.folder, *arguments)
            with (self.folder / "slow.csv").open("w") as pipe:
                print("1,a\n" * 1000, file=pipe, flush=True)
                terminal.expect(r"4 kB .*/s")
            self.assertEqual((terminal.exit_status(), terminal.text()), (0, end))

    def test_watch_prints_each_change_once_across_a_restart(self):
        self.server.post("/v1/streams/s", "1,a\n1,b")
        watch = self.start("watch", "SELECT note, SUM(n) AS n FROM s GROUP BY note HAVING SUM(n) > 0")
        read = lambda count: sorted((change["op"], *change.get("row", {}).values()) for change in (json.loads(watch.stdout.readline()) for _ in range(count)))
        self.assertEqual(read(2), [("insert", "a", 1), ("insert", "b", 1)])
        self.server.stop(signal.SIGKILL)
        elsewhere = self.serve()
        elsewhere.post("/v1/streams/s", "-1,b\n1,c")
        elsewhere.stop()
        self.server = self.serve(address=self.server.address)
        self.assertEqual(read(2), [("delete",), ("insert", "c", 1)])
        self.server.post("/v1/streams/s", "1,a")
        self.assertEqual(read(1), [("update", "a", 2)])
        watch.send_signal(signal.SIGINT)
        self.assertEqual((watch.communicate(timeout=PATIENCE)[0], watch.returncode), ("", 0))

    def test_cancel_ends_a_watch_with_an_error(self):
        watch = self.start("watch", "total")
        watch.stdout.readline()
        [query] = self.server.sql("SELECT id FROM sys.queries WHERE sql = 'SUBSCRIBE total'")
        self.server.sql(f"CANCEL {query['id']}")
        self.assertIn("ended by CANCEL", watch.communicate(timeout=PATIENCE)[1])
        self.assertEqual(watch.returncode, 1)

    def test_watch_counts_what_its_query_leaves_out(self):
        self.server.post("/v1/streams/s", "0,a")
        query = "SELECT 6 / n AS share FROM s"
        piped, shown = self.start("watch", query), Terminal(self.folder, "watch", query)
        self.assertEqual(piped.stderr.readline(), "notice: 1 value became NULL because of division by zero\n")
        self.server.post("/v1/streams/s", "0,b")
        shown.expect(r"NULL\n2 values became NULL because of division by zero\nlive")
        shown.child.send(CTRL_C)
        self.assertEqual(shown.exit_status(), 0)

    def test_watch_on_a_terminal_says_when_the_connection_is_lost(self):
        watch = Terminal(self.folder, "watch", "total")
        watch.expect(r"NULL\nlive")
        self.server.stop()
        watch.expect("connection lost")
        self.server = self.serve(address=self.server.address)
        self.server.post("/v1/streams/s", "4,a")
        watch.expect(r" 4\nlive")
        watch.child.send(CTRL_C)
        self.assertEqual(watch.exit_status(), 0)

    def test_every_command_ends_quietly_in_head(self):
        endless = "CREATE STREAM g (v INT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000000'); SELECT * FROM g"
        for arguments in (["run", "-c", endless], ["shell", "-c", endless], ["watch", "total"]):
            process = self.start(*arguments)
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual((process.wait(PATIENCE), process.stderr.read()), (0, ""))

    def test_every_command_has_help_with_an_example(self):
        for command in ("run", "serve", "shell", "send", "watch", "demo", "token", "flink"):
            self.assertRegex(self.weir(command, "--help").stdout, rf"Example:\n  .*weir {command} ")
        self.assertRegex(self.weir("--version").stdout, r"^weir \d+\.\d+\.\d+\n$")

    def test_a_server_that_is_not_there_is_named(self):
        self.server.stop()
        for arguments in (["shell", "-c", "SELECT 1"], ["send", "s", "--retry-for", "1ms"], ["watch", "total"]):
            run = self.weir(*arguments, input="")
            self.assertEqual((run.returncode, run.stderr), (1, f"error: no server answers at {self.server.url}\n"))

    def test_the_demo_leaves_nothing_behind(self):
        with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, TMPDIR=scratch):
            demo = self.serve(command="demo")
            self.assertEqual({row["definition"].split("(")[0].split()[0] for row in demo.sql("SELECT * FROM sys.windows")}, {"TUMBLE", "HOP", "SESSION"})
            wait_until(lambda: demo.sql("SELECT * FROM LATE(clicks_by_campaign)"))
            self.assertTrue(os.listdir(scratch))
            demo.stop()
            self.assertEqual(os.listdir(scratch), [])

    @unittest.skipIf(os.environ.get("WEIR_SANITIZE"), "the library would need the sanitizer's runtime")
    def test_a_program_can_be_built_against_the_installed_client(self):
        for command in (["--install", os.path.dirname(WEIR), "--component", "client", "--prefix", "prefix"],
                        ["-S", ROOT / "examples/cpp_client", "-B", "example", f"-DCMAKE_PREFIX_PATH={self.folder}/prefix"], ["--build", "example"]):
            subprocess.run(["cmake", *command], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        run = subprocess.run([self.folder / "example/tally", self.server.address], capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(run.stdout, 'insert {"fruit":"pear","n":2}\n')


if __name__ == "__main__":
    unittest.main()

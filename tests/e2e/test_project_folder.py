"""A project's folder is safe to copy, to move and to keep on a shared machine, and a start that fails loses nothing."""
import json
import os
import random
import shutil
import signal
import subprocess
import time
import unittest

from harness import Case, Server, wait_until

PROJECT = """CREATE STREAM s (v INT); INSERT INTO s VALUES (1);
  CREATE SINK db FROM s WITH ('connector' = 'sqlite', 'path' = 'out.db');
  CREATE SINK lines FROM s WITH ('connector' = 'filesystem', 'path' = 'out.csv');"""


class ProjectFolder(Case):
    def add_row(self, folder, number, *flags):
        server = Server(self.folder / folder, *flags)
        self.addCleanup(server.stop)
        server.sql(f"INSERT INTO s VALUES ({number})")
        server.wait_for_sinks()
        return server

    def assert_written(self, folder, *numbers):
        self.assertEqual([row["v"] for row in self.sqlite(f"{folder}/out.db", "SELECT v FROM db")], list(numbers))
        self.assertEqual((self.folder / folder / "out.csv").read_text().split(), ["v", *map(str, numbers)])

    def make_project(self, how_to_stop):
        (self.folder / "first").mkdir()
        (self.folder / "first/init.sql").write_text(PROJECT)
        self.add_row("first", 2, "--init", "init.sql").stop(how_to_stop)

    def test_a_copy_writes_only_its_own_files(self):
        self.make_project(signal.SIGTERM)
        shutil.copytree(self.folder / "first", self.folder / "copy")
        self.add_row("copy", 3, "--init", "init.sql")
        self.add_row("first", 4)
        self.assert_written("copy", 1, 2, 3)
        self.assert_written("first", 1, 2, 4)

    def test_a_drill_writes_to_no_sink_and_follows_no_source(self):
        (self.folder / "in.csv").write_text("1\n")
        real = self.serve()
        real.sql(f"""{PROJECT}
            CREATE STREAM lines_in (v INT) WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'source.monitor-interval' = '10 ms');
            CREATE SAVEPOINT 'backup'""")
        real.wait_for_sinks()
        real.stop()
        (self.folder / "in.csv").write_text("1\n2\n")
        drill = self.serve("--restore", "backup", "--data", "copy", "--drill")
        self.assertEqual(drill.sql("INSERT INTO s VALUES (2); SELECT SUM(v) AS v FROM s"), [{"v": 3}])
        held = "SELECT name FROM (SELECT name, status, last_error FROM sys.{}) WHERE status = 'held' AND last_error LIKE '%--drill%'"
        wait_until(lambda: len(drill.sql(held.format("sinks"))) == 2 and drill.sql(held.format("streams")) == [{"name": "lines_in"}])
        self.assertIn("--drill", str(drill.post("/v1/sql", "CREATE SINK more FROM s WITH ('connector' = 'sqlite', 'path' = 'new.db')")))
        self.assertEqual(drill.sql("SELECT v FROM lines_in WHERE v = 2"), [])
        drill.stop()
        self.assert_written(".", 1)
        self.add_row(".", 3, "--data", "copy")
        self.assert_written(".", 1, 2, 3)

    def test_the_metrics_tell_of_the_latest_savepoint_also_after_a_restart(self):
        flags = ("--savepoint-to", "backups", "--savepoint-interval")
        server = self.serve(*flags, "100ms")
        self.assertEqual(server.metric("weir_savepoint_timestamp_seconds"), 0)
        begun = int(time.time())
        server.sql("CREATE STREAM s (v INT)")
        wait_until(lambda: server.metric("weir_savepoint_timestamp_seconds") >= begun)
        server.stop()
        self.assertGreaterEqual(self.serve(*flags, "1d").metric("weir_savepoint_timestamp_seconds"), begun)

    def test_a_moved_one_goes_on_from_whichever_folder_it_is_started(self):
        self.make_project(signal.SIGKILL)
        (self.folder / "first").rename(self.folder / "moved")
        self.add_row(".", 3, "--data", "moved/weir-data").stop()
        self.add_row("moved", 4)
        self.assert_written("moved", 1, 2, 3, 4)

    def test_only_the_owner_can_read_data_and_savepoints(self):
        self.addCleanup(os.umask, os.umask(0))
        (self.folder / "weir-data").mkdir()
        (self.folder / "empty").mkdir()
        server = self.serve("--savepoint-to", "backups", "--savepoint-interval", "100ms")
        server.sql(PROJECT + "CREATE SAVEPOINT 'saved'; CREATE SAVEPOINT 'empty'")
        wait_until(lambda: list(self.folder.glob("backups/scheduled-*")))
        server.stop()
        self.serve("--data", "restored", "--restore", "saved")
        for pattern in ("weir-data", "restored", "saved", "empty", "backups/scheduled-*"):
            self.assertEqual({path.stat().st_mode & 0o777 for path in self.folder.glob(pattern)}, {0o700}, pattern)

    def test_what_a_killed_savepoint_leaves_is_removed_at_the_next_start(self):
        server = self.serve()
        server.sql("CREATE STREAM s (text STRING)")
        for _ in range(5):
            server.post("/v1/streams/s", json.dumps({"text": random.Random(1).randbytes(2_000_000).hex()}))

        def partial():
            return list(self.folder.glob("backups/.*.partial-*"))

        def is_caught_writing():
            server.process.send_signal(signal.SIGSTOP)
            os.waitpid(server.process.pid, os.WUNTRACED)
            return partial() or server.process.send_signal(signal.SIGCONT)

        script = "".join(f"CREATE SAVEPOINT 'backups/{number}';" for number in range(50))
        with subprocess.Popen(["curl", "-s", "-o", os.devnull, "-d", script, server.address + "/v1/sql"]):
            wait_until(is_caught_writing)
            server.stop(signal.SIGKILL)
        self.assertEqual(len(partial()), 1)
        self.serve()
        self.assertEqual(partial(), [])

    def test_a_first_init_that_fails_halfway_runs_each_insert_once(self):
        script = "CREATE STREAM s (v INT); INSERT INTO s VALUES (1); CREATE VIEW v AS SELECT {} FROM s; INSERT INTO s VALUES (2)"
        (self.folder / "init.sql").write_text(script.format("missing"))
        self.assertIn("missing", self.weir("serve", "--listen", "127.0.0.1:0", "--init", "init.sql").stderr)
        (self.folder / "init.sql").write_text(script.format("v"))
        for _ in range(2):
            server = self.serve("--init", "init.sql")
            self.assertEqual(server.sql("SELECT * FROM s"), [{"v": 1}, {"v": 2}])
            server.stop()

    def test_a_stream_that_is_named_like_that_of_a_file_is_the_users(self):
        (self.folder / "a.csv").write_text("v\n1\n")
        server = self.serve()
        server.sql("CREATE MATERIALIZED VIEW v AS SELECT * FROM 'a.csv'")
        name = server.sql("SELECT name FROM sys.streams")[0]["name"]
        server.sql("DROP VIEW v")
        self.assertEqual(server.sql("SELECT name FROM sys.streams"), [])
        server.sql(f"""CREATE STREAM `{name}` (v BIGINT) WITH ('connector' = 'filesystem', 'path' = 'a.csv', 'format' = 'csv');
          CREATE MATERIALIZED VIEW v AS SELECT * FROM `{name}`; CREATE MATERIALIZED VIEW w AS SELECT * FROM 'a.csv'""")
        server.stop(signal.SIGKILL)
        server = self.serve()
        server.sql("DROP VIEW v; DROP VIEW w")
        self.assertEqual(server.sql("SELECT name FROM sys.streams"), [{"name": name}])


if __name__ == "__main__":
    unittest.main()

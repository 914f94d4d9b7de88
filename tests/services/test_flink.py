import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
from datetime import datetime, timedelta
from pathlib import Path

from flink_cluster import FlinkCluster
from harness import WEIR, Subscriber, skip_without, wait_until
from services import free_port
from service_case import ServiceCase, in_order

SCRIPTS = Path(__file__).with_name("flink")
START = datetime(2025, 6, 1, 12)
UTC = "SET 'table.local-time-zone' = 'UTC';"


def views_of(script):
    return re.findall(r'MATERIALIZED VIEW (\w+|"[^"]*")', script.read_text())


class Flink(ServiceCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(FlinkCluster(Path(cls.enterClassContext(tempfile.TemporaryDirectory()))))

    def setUp(self):
        super().setUp()
        self.addCleanup(self.cluster.cancel_jobs)
        self.address = f"127.0.0.1:{free_port()}"
        self.start()

    def start(self):
        self.server = self.serve(address=self.address)

    def flink(self, *arguments):
        return subprocess.run([WEIR, "flink", *arguments, "--cluster", self.cluster.address], cwd=self.folder, capture_output=True, text=True, timeout=600)

    def printed_by(self, *arguments):
        run = self.flink(*arguments)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout.strip()

    def rows_of_weir_run(self, script, view):
        run = self.weir("run", "--format", "json", "-c", f"{script} {UTC} SELECT * FROM {view}")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotEqual(run.stdout, "", view)
        return in_order(map(json.loads, run.stdout.splitlines()))

    def write(self, name, rows):
        """It appears whole."""
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / "next").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (self.folder / "next").rename(self.folder / name)

    def add_files(self, turn):
        clicks = [{"id": i, "ad": self.chance.choice([None, *"abcdefg"]), "cost": self.chance.randrange(1000) / 100,
                   "ts": str(START + timedelta(seconds=i - self.chance.randrange(9)))} for i in range(200 * turn, 200 * turn + 200)]
        sales = [{"click": click["id"], "price": self.chance.randrange(3), "ts": str(START + timedelta(seconds=click["id"] + self.chance.randrange(30)))} for click in clicks[::3]]
        self.write(f"clicks/{turn}.jsonl", clicks)
        self.write(f"sales/{turn}.jsonl", sales)

    def wait_for_rows(self, script):
        for view in ("leaders", "sold"):
            self.assert_becomes(lambda: in_order(self.sql(f"SELECT * FROM {view}")), self.rows_of_weir_run(script, view))

    def test_views_flow_back_through_failures_and_a_change_of_parallelism(self):
        path = SCRIPTS / "live.sql"
        to_the_end = re.sub(", 'source.monitor-interval[^)]*", "", path.read_text())
        views_only = to_the_end.partition("CREATE SINK")[0]
        self.add_files(0)
        job = self.printed_by("run", path, "--parallelism", "2", "--checkpoint-interval", "500ms")
        self.assertEqual({task["parallelism"] for task in self.cluster.ask(f"/jobs/{job}")["vertices"]}, {1, 2})
        self.wait_for_rows(views_only)

        self.add_files(1)
        self.server.stop(signal.SIGKILL)
        self.add_files(2)
        self.start()
        subscribers = {view: Subscriber(self.server, view) for view in views_of(path)}
        self.wait_for_rows(views_only)

        self.add_files(3)
        self.cluster.kill_task_manager()
        self.add_files(4)
        self.cluster.add_task_manager()
        wait_until(lambda: self.cluster.ask(f"/jobs/{job}/checkpoints").get("counts", {}).get("restored"))
        self.wait_for_rows(views_only)

        self.add_files(5)
        savepoint = self.printed_by("stop", job, "--savepoint", "saved")
        self.add_files(6)
        job = self.printed_by("run", path, "--parallelism", "1", "--restore", savepoint)
        self.assertEqual({task["parallelism"] for task in self.cluster.ask(f"/jobs/{job}")["vertices"]}, {1})
        self.wait_for_rows(views_only)

        # These close every window.
        self.write("clicks/end.jsonl", [{"id": -1, "ts": str(START + timedelta(days=1))}])
        self.write("sales/end.jsonl", [{"click": -1, "ts": str(START + timedelta(days=1))}])
        (self.folder / "local.sql").write_text(to_the_end.replace("'out.", "'local."))
        self.assertEqual(self.weir("run", "local.sql").returncode, 0)
        for view, subscriber in subscribers.items():
            expected = self.rows_of_weir_run(views_only, view)
            self.enterContext(subscriber.socket.sock)
            while in_order(subscriber.table.values()) != expected:
                subscriber.read()
            self.assert_becomes(lambda: in_order(self.sqlite("out.db", f"SELECT * FROM {view}")), in_order(self.sqlite("local.db", f"SELECT * FROM {view}")))
        lines_of = lambda name: sorted((self.folder / name).read_text().splitlines())
        self.assert_becomes(lambda: lines_of("out.csv"), lines_of("local.csv"))

    def write_files_of_every_spelling(self):
        def spelt(time):
            seconds = int((time - datetime(1970, 1, 1)).total_seconds())
            return self.chance.choice([time.isoformat() + ".250Z", str(time), seconds, seconds * 1000 + 5, (time + timedelta(hours=5, minutes=30)).isoformat() + "+05:30"])

        times = [START + timedelta(seconds=2 * i - self.chance.randrange(4)) for i in range(400)]
        self.write("events.jsonl", [{"ID": i, "k": self.chance.choice(["a", "b", "7", None, "o'\n"]), "v": self.chance.choice([None, *range(20)]), "cost": i % 97 / 4,
                                     "ts": spelt(time), "user": {"name": f"n{i}", "seen": spelt(time)} if i % 4 else None} for i, time in enumerate(times)])
        cells = [f"{(START + timedelta(seconds=5 * (i // 3), milliseconds=4999)).isoformat()}Z;x;{self.chance.choice('abc')};{self.chance.choice(['', 1, 2])};y;z\n" for i in range(300)]
        (self.folder / "cells.csv").write_text("when;;k;w;Übertrag;Übertrag\n" + "".join(cells))
        self.write("orders.jsonl", [{"id": i, "tags": self.chance.choices(["a", "b", None], k=i % 4) if i % 7 else None, "ts": str(START + timedelta(seconds=9 * i)),
                                     "items": [{"sku": sku, "qty": i} for sku in "xyz"[:i % 4]], "props": dict.fromkeys("ab"[:i % 3], i)} for i in range(30)])
        hours = [datetime(2025, 3, 28) + timedelta(minutes=50 * i) for i in range(150)]
        (self.folder / "spring.csv").write_text("ts\n" + "".join(f"{time:%d/%m/%Y %H:%M}\n" for time in hours if time.hour != 2))

    def test_the_meaning_is_kept_where_the_dialects_differ(self):
        self.write_files_of_every_spelling()
        path = SCRIPTS / "dialect.sql"
        self.printed_by("run", path, "--parallelism", "2", "--wait")
        for view in views_of(path):
            with self.subTest(view=view):
                rows = [{name: value for name, value in row.items() if name != "_row"} for row in self.sql(f"SELECT * FROM {view}")]
                self.assertEqual(in_order(rows), self.rows_of_weir_run(path.read_text(), view))

    def test_faults_name_their_cause(self):
        self.write("bad.jsonl", [{"n": "x"}])
        (self.folder / "bad.sql").write_text("""CREATE STREAM s (n INT) WITH ('connector' = 'filesystem', 'path' = 'bad.jsonl');
          CREATE MATERIALIZED VIEW v AS SELECT n, COUNT(*) AS c FROM s GROUP BY n""")
        self.sql("CREATE STREAM v (n INT)")
        self.assertIn('has something else that is called "v"', self.flink("run", "bad.sql").stderr)
        self.sql("DROP STREAM v")
        self.assertRegex(self.flink("run", "bad.sql", "--wait").stderr, "keeps failing.*field: n")
        self.assertIn("not find", self.flink("stop", "0" * 32, "--savepoint", "saved").stderr)


if __name__ == "__main__":
    if not Path(os.environ.get("FLINK_HOME", "nowhere"), "lib").is_dir():
        skip_without("Flink in FLINK_HOME")
    unittest.main()

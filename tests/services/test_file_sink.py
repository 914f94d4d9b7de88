import csv
import io
import json
import resource
import time
import unittest

from sink_case import STREAM, ServiceCase, in_order


class FileSink(ServiceCase):
    def create(self, path, options=""):
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS SELECT k, v, ts FROM s; CREATE SINK out FROM v WITH ('connector' = 'filesystem', 'path' = '{path}' {options})")

    def rows(self, pattern="out/part-*"):
        self.server.wait_for_sinks()
        return [json.loads(line) for path in sorted(self.folder.glob(pattern)) for line in path.read_text().split("\n") if line]

    def test_each_row_is_written_once_across_kills_and_torn_writes(self):
        self.create("out", ", 'sink.rolling-policy.file-size' = '20 KiB'")
        for _ in range(10):
            for _ in range(self.chance.randrange(1, 4)):
                self.send(300)
                time.sleep(self.chance.choice([0, 0, 0.4]))
            self.kill()
        self.server.wait_for_sinks()
        self.server.stop()
        number = (self.folder / "out/.weir").read_text().split()[5]
        with open(self.folder / f"out/part-{number:0>6}.jsonl", "a") as part:
            part.write('{"k":"torn"}\n{"k":')
        self.start()
        self.send()
        self.assertEqual(in_order(self.rows()), in_order(self.sql("SELECT * FROM s")))
        self.assertGreater(len(list(self.folder.glob("out/part-*"))), 2)

    def test_it_catches_up_after_its_folder_could_not_be_written(self):
        self.create("disk/out.jsonl")
        self.send()
        self.server.wait_for_sinks()
        self.server.stop()
        (self.folder / "disk").rename(self.folder / "away")
        (self.folder / "disk").touch()
        self.start()
        self.send()
        self.assertIn("Not a directory", self.wait_for_error())
        self.server.stop()
        (self.folder / "disk").unlink()
        (self.folder / "away").rename(self.folder / "disk")
        self.start()
        self.assertEqual(self.rows("disk/out.jsonl"), self.sql("SELECT * FROM s"))

    def test_a_write_that_fails_leaves_nothing_behind(self):
        self.flags = ("--checkpoint-interval", "1h")
        self.start()
        self.sql(f"""{STREAM} CREATE SINK out AS SELECT REPEAT('x', 4000) AS wide FROM s
          WITH ('connector' = 'filesystem', 'path' = 'file://{self.folder}/out/a.jsonl')""")
        _, most = resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (4 * 2**20, most))
        self.send(2500)
        self.assertIn("File too large", self.wait_for_error())
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (most, most))
        self.server.wait_for_sinks()
        self.assertEqual([path.stat().st_size for path in (self.folder / "out").rglob("a.jsonl*")], [2500 * len('{"wide":""}\n' + "x" * 4000)])

    def test_a_file_that_is_taken_away_is_followed_by_one_with_its_own_header(self):
        self.create("out.csv")
        for name in ("1.csv", "2.csv"):
            self.send()
            self.server.wait_for_sinks()
            (self.folder / "out.csv").rename(self.folder / name)
        written = [row["ts"] for name in ("1.csv", "2.csv") for row in csv.DictReader(io.StringIO((self.folder / name).read_text()))]
        self.assertEqual(written, [row["ts"] for row in self.sql("SELECT ts FROM s")])

    def test_a_restore_sets_later_rows_aside(self):
        self.create("out")
        self.send()
        self.server.wait_for_sinks()
        self.sql("CREATE SAVEPOINT 'saved'")
        self.send()
        before = self.rows()
        self.restore("saved")
        self.send()
        self.assertEqual(self.rows(), self.sql("SELECT * FROM s"))
        self.assertEqual(self.rows("out/.replaced/*/*"), before)

    def test_it_equals_the_view_whichever_savepoint_is_restored(self):
        self.create("out.jsonl")
        for name in ("first", "second"):
            self.send()
            self.server.wait_for_sinks()
            self.sql(f"CREATE SAVEPOINT '{name}'")
        for name in ("first", "second", "second", "first"):
            self.restore(name)
            self.second += 1000
            self.send(90)
            self.assertEqual(self.rows("out.jsonl"), self.sql("SELECT * FROM s"))

    def test_a_file_of_the_user_in_its_place_is_left_alone(self):
        self.create("out.jsonl")
        self.send()
        self.server.wait_for_sinks()
        mine = "mine\n" * 2000
        (self.folder / "new").write_text(mine)
        (self.folder / "new").rename(self.folder / "out.jsonl")
        self.send()
        self.assertIn("is not as a sink has left it", self.wait_for_error())
        self.assertIn("is not as a sink has left it", self.refusal("DROP SINK out; CREATE SINK out FROM v WITH ('connector' = 'filesystem', 'path' = 'out.jsonl')"))
        self.assertEqual((self.folder / "out.jsonl").read_text(), mine)

    def test_a_view_that_is_replaced_goes_on_with_new_rows(self):
        self.create("out")
        self.send()
        self.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT v FROM s")
        self.kill()
        self.send()
        sent = self.sql("SELECT * FROM s")
        self.assertEqual(self.rows(), sent[:40] + [{"v": row["v"]} for row in sent[40:]])

    def test_a_new_sink_begins_again_but_never_takes_a_file_of_the_user(self):
        script = "CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'csv'); INSERT INTO t SELECT {}; SELECT * FROM t"
        for number in (1, 2):
            self.assertEqual(self.weir("run", "--format", "csv", "-c", script.format("n.csv", number)).stdout, f"n\n{number}\n")
        self.assertEqual([path.read_text() for path in self.folder.glob(".n.csv.replaced/*/*")], ["n\n1\n"])
        (self.folder / "mine.csv").write_text("n\n7\n")
        self.assertIn("exists, and no sink has written it", self.weir("run", "-c", script.format("mine.csv", 1)).stderr)
        self.assertEqual((self.folder / "mine.csv").read_text(), "n\n7\n")

    def test_it_stays_inside_the_files_folder_and_has_its_path_alone(self):
        self.create("out")
        self.assertIn("outside the folders", self.refusal("CREATE SINK b FROM v WITH ('connector' = 'filesystem', 'path' = '../out')"))
        self.assertIn("data folder", self.refusal("CREATE SINK b FROM v WITH ('connector' = 'filesystem', 'path' = 'weir-data/out')"))
        self.assertIn("already writes", self.refusal("CREATE SINK b FROM v WITH ('connector' = 'filesystem', 'path' = './out/')"))


if __name__ == "__main__":
    unittest.main()

import csv
import io
import json
import resource
import shutil
import time
import unittest

from service_case import STREAM, ServiceCase, in_order
from sink_rules import EverySink


class Rules(EverySink):
    primary_key = ""

    def options(self):
        return f"'connector' = 'filesystem', 'path' = 'disk/{self.path}', 'format' = 'csv'"

    def outside(self):
        return [row for path in self.folder.glob("disk/" + self.files) for row in csv.DictReader(io.StringIO(path.read_text()))]

    def wipe(self):
        shutil.rmtree(self.folder / "disk")

    def leave(self):
        (self.folder / "disk").rename(self.folder / "away")
        (self.folder / "disk").touch()

    def come_back(self):
        (self.folder / "disk").unlink()
        (self.folder / "away").rename(self.folder / "disk")


class OneFile(Rules, ServiceCase):
    path = files = "out.csv"


class Folder(Rules, ServiceCase):
    path, files = "out", "out/part-*"


class Partitions(Rules, ServiceCase):
    path, files = "out", "out/*/part-*"

    def options(self):
        return super().options() + ", 'partition.fields' = 'k', 'sink.rolling-policy.rollover-interval' = '20 ms'"

    def test_each_row_is_in_parquet_once_across_kills(self):
        self.start_with("SELECT * FROM s", self.create_sink().replace("'csv'", "'parquet'"))
        for _ in range(10):
            self.send(300)
            time.sleep(self.chance.choice([0, 0.01, 0.03, 0.4]))
            self.kill()
        self.server.wait_for_sinks()
        self.assertEqual(in_order(self.sql("SELECT * FROM 'disk/out'")), in_order(self.sql("SELECT * FROM s")))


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
        with open(max(self.folder.glob("out/part-*")), "a") as part:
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

    def test_it_equals_the_view_whichever_savepoint_is_restored(self):
        self.create("out.jsonl")
        for name in ("first", "second"):
            self.send()
            self.server.wait_for_sinks()
            self.sql(f"CREATE SAVEPOINT '{name}'")
        for name in ("first", "second", "second", "first"):
            self.restore(name)
            self.sql("ALTER SINK out SET ('existing-rows' = 'delete')")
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
        self.assertIn("already holds 2000 rows", self.wait_for_error(test="status = 'held'"))
        self.assertIn("already holds 2000 rows", self.refusal("DROP SINK out; CREATE SINK out FROM v WITH ('connector' = 'filesystem', 'path' = 'out.jsonl')"))
        self.assertEqual((self.folder / "out.jsonl").read_text(), mine)

    def test_a_view_that_is_replaced_goes_on_with_new_rows(self):
        self.create("out")
        self.send()
        self.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT v FROM s")
        self.kill()
        self.send()
        sent = self.sql("SELECT * FROM s")
        self.assertEqual(self.rows(), sent[:40] + [{"v": row["v"]} for row in sent[40:]])

    def test_rows_are_appended_to_a_file_as_the_user_saved_it_unless_it_has_other_columns(self):
        script = "CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'mine.csv', 'format' = 'csv'); INSERT INTO t SELECT 1"
        mine = self.folder / "mine.csv"
        mine.write_bytes(b'\xef\xbb\xbf"N"\r\n7')
        self.assertEqual(self.weir("run", "--format", "csv", "-c", script + "; SELECT * FROM t").stdout, "n\n7\n1\n")
        mine.write_text("other\n7\n")
        self.assertIn('does not start with the line "n"', self.weir("run", "-c", script).stderr)
        self.assertEqual(mine.read_text(), "other\n7\n")

    def test_a_restored_server_that_reads_its_input_again_says_that_keeping_would_repeat_rows(self):
        (self.folder / "in.csv").write_text("k\na\n")
        self.start()
        self.sql("""CREATE STREAM f (k STRING) WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'source.monitor-interval' = '20 ms');
          CREATE SINK out FROM f WITH ('connector' = 'filesystem', 'path' = 'out.jsonl'); CREATE SAVEPOINT 'saved'""")
        with open(self.folder / "in.csv", "a") as followed:
            followed.write("b\n")
        self.assert_becomes(lambda: len(self.rows("out.jsonl")), 2)
        self.restore("saved")
        self.assertIn("append them a second time", self.wait_for_error(test="status = 'held'"))
        self.sql("ALTER SINK out SET ('existing-rows' = 'delete')")
        self.assert_becomes(lambda: self.rows("out.jsonl"), [{"k": "a"}, {"k": "b"}])

    def test_lines_that_the_user_adds_stay(self):
        self.create("out.jsonl")
        self.send(1)
        self.server.wait_for_sinks()
        self.server.stop()
        with open(self.folder / "out.jsonl", "a") as file:
            file.write('{"k":"mine"}\n')
        self.start()
        self.send(1)
        first, second = self.sql("SELECT * FROM s")
        self.assertEqual(self.rows("out.jsonl"), [first, {"k": "mine"}, second])

    def test_it_stays_inside_the_files_folder_and_has_its_path_alone(self):
        self.create("out")
        self.assertIn("outside the folders", self.refusal("CREATE SINK b FROM v WITH ('connector' = 'filesystem', 'path' = '../out')"))
        self.assertIn("data folder", self.refusal("CREATE SINK b FROM v WITH ('connector' = 'filesystem', 'path' = 'weir-data/out')"))
        self.assertIn("already writes", self.refusal("CREATE SINK b FROM v WITH ('connector' = 'filesystem', 'path' = './out/')"))


if __name__ == "__main__":
    unittest.main()

import json
import os
import shutil
import signal
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import skip_without, wait_until
from services import Minio
from service_case import STREAM, ServiceCase, in_order
from sink_case import SESSIONS


class S3Case(ServiceCase):
    def setUp(self):
        super().setUp()
        self.minio = self.enterContext(Minio(self.folder / "minio"))
        self.minio.request("PUT", "backups")
        self.set_variables(**self.minio.variables)


class Files(S3Case):
    def test_copy_writes_and_a_query_reads_a_file_a_glob_and_a_folder(self):
        self.start()
        for name in ("a é.csv.zst", "b.parquet", "more/c.avro"):
            self.sql(f"COPY (SELECT * FROM generate_series(1, 3) AS g (n)) TO 's3://backups/in/{name}'")
        self.assertEqual(self.minio.keys("backups"), ["in/a é.csv.zst", "in/b.parquet", "in/more/c.avro"])
        for path, total in {"in/a é.csv.zst": 6, "in/*.parquet": 6, "in/more": 6, "in/**/*.avro": 6}.items():
            self.assertEqual(self.sql(f"SELECT SUM(n) AS total FROM 's3://backups/{path}'"), [{"total": total}])
        self.assertEqual(self.sql("CREATE STREAM s (n INT); COPY s FROM 's3://backups/in'; SELECT SUM(n) AS total FROM s"), [{"total": 18}])
        self.assertIn("in/missing", self.refusal("SELECT * FROM 's3://backups/in/missing'"))

    def test_copy_refuses_a_path_that_names_a_folder(self):
        self.start()
        for path in ("s3://backups", "s3://backups/in/"):
            self.assertIn("names a folder", self.refusal(f"COPY (SELECT 1 AS n) TO '{path}' WITH ('format' = 'csv')"))
        self.assertEqual(self.minio.keys("backups"), [])

    def test_whatever_waits_for_a_frozen_service_can_be_ended(self):
        """Left alone, each of these would wait for a minute or more."""
        self.start()
        place = "'connector' = 'filesystem', 'format' = 'csv', 'path' = 's3://backups/{}'".format
        self.sql(f"""CREATE STREAM s (n INT); COPY (SELECT 1 AS n) TO 's3://backups/in/a.csv';
          CREATE STREAM followed (n INT) WITH ({place("in")}, 'source.monitor-interval' = '50 ms');
          CREATE SINK out FROM s WITH ({place("out")}, 'sink.rolling-policy.rollover-interval' = '20 ms')""")
        self.minio.process.send_signal(signal.SIGSTOP)
        self.sql("INSERT INTO s VALUES (1)")
        for statement in ("SELECT * FROM 's3://backups/in/a.csv'", "COPY s FROM 's3://backups/in'",
                          "COPY (SELECT 1) TO 's3://backups/b.csv'", f"CREATE STREAM other (n INT) WITH ({place('in')})"):
            with ThreadPoolExecutor(1) as pool:
                refusal = pool.submit(self.refusal, statement)
                waiting = "SELECT id FROM sys.queries WHERE sql NOT LIKE '%sys.queries%'"
                wait_until(lambda: self.sql(waiting))
                time.sleep(0.2)
                self.sql(f"CANCEL {self.sql(waiting)[0]['id']}")
                self.assertRegex(refusal.result(), "cancelled|CANCEL")
        self.server.stop()

    def test_a_sink_writes_each_row_once_through_kills_and_an_outage(self):
        self.start()
        self.sql(STREAM + """CREATE SINK out AS SELECT * FROM s WITH ('connector' = 'filesystem', 'path' = 's3://backups/out',
          'format' = 'parquet', 'partition.fields' = 'k', 'sink.rolling-policy.rollover-interval' = '20 ms')""")
        for _ in range(4):
            self.send()
            self.kill()
        self.minio.stop()
        self.send()
        self.wait_for_error()
        self.minio.start()
        self.server.wait_for_sinks()
        self.assertEqual(in_order(self.sql("SELECT * FROM 's3://backups/out'")), in_order(self.sql("SELECT * FROM s")))


class Savepoints(S3Case):
    def fill(self, *flags):
        self.start(*flags)
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {SESSIONS}")
        self.send()

    def manifests(self):
        return [key for key in self.minio.keys("backups") if key.endswith("MANIFEST")]

    def test_a_large_one_goes_in_parts_and_comes_back(self):
        self.fill()
        self.sql("CREATE STREAM big (text STRING)")
        for _ in range(10):
            self.server.post("/v1/streams/big", json.dumps({"text": self.chance.randbytes(1_000_000).hex()}))
        queries = ["SELECT * FROM v", "SELECT MD5(text) AS hash FROM big"]
        before = [in_order(self.sql(query)) for query in queries]
        self.sql("CREATE SAVEPOINT 's3://backups/a b+é/1'")
        self.assertEqual(self.minio.keys("backups"), ["a b+é/1/MANIFEST", "a b+é/1/records"])
        self.assertRegex(self.minio.request("HEAD", "backups/a%20b%2B%C3%A9/1/records", "-I"), r'(?i)etag: "\w+-[23]"')
        self.assertIn("already exists", self.refusal("CREATE SAVEPOINT 's3://backups/a b+é/1/'"))
        self.restore("s3://backups/a b+é/1")
        self.assertEqual([in_order(self.sql(query)) for query in queries], before)

    def test_the_schedule_keeps_the_latest_three_through_a_kill_and_an_outage(self):
        self.minio.request("PUT", "backups/ads/scheduled-20200101T000000.000Z/WRITING", "-d", "records")
        self.minio.request("POST", "backups/ads/scheduled-20200101T000000.000Z/records?uploads=")
        self.minio.request("PUT", "backups/ads/mine", "-d", "x")
        self.flags += ("--savepoint-to", "s3://backups/ads", "--savepoint-interval", "200ms")
        self.fill()
        wait_until(lambda: len(self.manifests()) >= 3)
        self.minio.stop()
        self.kill()
        self.send()
        rows = in_order(self.sql("SELECT * FROM v"))
        self.minio.start()
        known = set(self.manifests())
        wait_until(lambda: not known & set(self.manifests()))
        self.server.stop()
        self.assertIn(len(self.manifests()), (3, 4))
        self.assertEqual([key for key in self.minio.keys("backups") if "2020" in key.split("T")[0] or "mine" in key], ["ads/mine"])
        self.assertNotIn("<Upload>", self.minio.request("GET", "backups?prefix=ads%2Fscheduled-20200101T000000.000Z%2Frecords&uploads="))
        self.assertIn("add --restore", self.weir("serve", "--listen", "127.0.0.1:0", "--data", "empty", *self.flags).stderr)
        self.restore("s3://backups/ads")
        self.assertEqual(in_order(self.sql("SELECT * FROM v")), rows)

    def test_a_new_data_folder_that_starts_while_s3_is_away_prunes_only_its_own(self):
        self.flags += ("--savepoint-to", "s3://backups/ads", "--savepoint-interval", "200ms")
        self.fill()
        wait_until(lambda: len(self.manifests()) >= 3)
        self.server.stop()
        earlier = set(self.manifests())
        self.minio.stop()
        (self.folder / "init.sql").write_text(STREAM)
        self.start("--data", "new", "--init", "init.sql")
        self.minio.start()
        seen = set()
        wait_until(lambda: seen.update(self.manifests()) or len(seen - earlier) >= 6)
        self.server.stop()
        self.assertLessEqual(earlier, set(self.manifests()))
        self.assertIn(len(set(self.manifests()) - earlier), (3, 4))

    def test_faults_name_their_cause_and_no_secret(self):
        self.fill("--s3-endpoint", self.minio.url)
        self.assertIn("NoSuchBucket", self.refusal("CREATE SAVEPOINT 's3://missing/a'"))
        self.sql("CREATE SAVEPOINT 's3://backups/a'")
        self.minio.request("PUT", "backups/a/records", "-d", "other")
        serve = ("serve", "--listen", "127.0.0.1:0", "--data", "new")
        self.assertIn("records is damaged", self.weir(*serve, "--restore", "s3://backups/a").stderr)
        self.assertIn("is not a savepoint", self.weir(*serve, "--restore", "s3://backups/b").stderr)
        wrong = self.weir(*serve, "--savepoint-to", "s3://backups/a", env={**os.environ, "AWS_SECRET_ACCESS_KEY": "hunter22"}).stderr
        self.assertIn("SignatureDoesNotMatch", wrong)
        self.assertNotIn("hunter22", wrong)
        self.assertIn("needs AWS_ACCESS_KEY_ID", self.weir(*serve, "--savepoint-to", "s3://backups/a", env={**os.environ, "AWS_ACCESS_KEY_ID": ""}).stderr)


if __name__ == "__main__":
    if not shutil.which("minio"):
        skip_without("minio")
    unittest.main()

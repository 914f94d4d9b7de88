"""The real program when memory, descriptors or the disk run short."""
import os
import random
import resource
import subprocess
import time
import unittest

from harness import WEIR, Case, Server, wait_until

COUNTS = "CREATE STREAM s (k BIGINT); CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k"


def lines(numbers):
    return "\n".join(map(str, numbers))


class Shortages(Case):
    @unittest.skipIf(os.environ.get("WEIR_SANITIZE"), "a sanitizer has memory of its own")
    def test_a_join_that_gives_far_more_than_memory_holds_is_right_also_in_a_replay(self):
        flags = ("--memory", "32MiB", "--checkpoint-interval", "1d")
        server = self.serve(*flags)
        server.sql("CREATE STREAM a (k INT, x INT); CREATE STREAM b (k INT, y INT); CREATE MATERIALIZED VIEW j AS "
                   "SELECT COUNT(*) AS n, SUM(CAST(x AS BIGINT) * y) AS total FROM a JOIN b USING (k)")
        server.post("/v1/streams/b", lines(f"1,{y}" for y in range(4000)))
        server.post("/v1/streams/a", lines(f"1,{x}" for x in range(4000)))
        for _ in range(2):
            self.assertEqual([{"n": 4000 * 4000, "total": sum(range(4000)) ** 2}], server.sql("SELECT * FROM j"))
            self.assertLess(server.kibibytes("VmHWM"), 128 << 10)
            server.stop(9)
            server = self.serve(*flags)

    def test_a_sort_beyond_memory_is_right(self):
        sql = ("CREATE STREAM s (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '300000', 'fields.n.kind' = 'sequence');"
               "SELECT n FROM s ORDER BY n % 7 DESC, CAST(n AS STRING)")
        printed = self.weir("run", "--format", "csv", "--memory", "4MiB", "-c", sql).stdout.split()[1:]
        self.assertTrue(printed == sorted(map(str, range(300_000)), key=lambda n: (-(int(n) % 7), n)))

    @unittest.skipIf(os.environ.get("WEIR_SANITIZE"), "a sanitizer has memory of its own")
    def test_an_aggregate_of_one_wide_value_that_repeats_stays_near_the_budget(self):
        server = self.serve("--memory", "64MiB")
        server.sql("CREATE TABLE k (id BIGINT PRIMARY KEY); INSERT INTO k SELECT x FROM generate_series(1, 30000) z(x)")
        wide = "REPEAT('x', 10000)"
        for aggregate in (f"LENGTH(STRING_AGG({wide}, ''))", f"CARDINALITY(ARRAY_AGG({wide}))"):
            self.assertIn("--memory", server.post("/v1/sql", f"SELECT {aggregate} FROM k")["error"]["message"])
        self.assertEqual([{"n": 3000 * 10001 - 1}], server.sql(f"SELECT LENGTH(STRING_AGG({wide}, ',')) AS n FROM k WHERE id <= 3000"))
        self.assertEqual([{"n": len('{"a":""}') + 10000}],
                         server.sql(f"SELECT LENGTH(CAST(JSON_OBJECTAGG('a' VALUE {wide}) AS STRING)) AS n FROM k"))
        self.assertLess(server.kibibytes("VmHWM"), 200 << 10)

    @unittest.skipIf(os.environ.get("WEIR_SANITIZE"), "a sanitizer has memory of its own")
    def test_wide_values_that_start_alike_go_to_disk_in_bounded_memory(self):
        server = self.serve("--memory", "32MiB", "--threads", "2")
        server.sql("CREATE TABLE k (id BIGINT PRIMARY KEY); INSERT INTO k SELECT x FROM generate_series(1, 20000) z(x)")
        self.assertEqual([{"n": 20000}], server.sql("SELECT COUNT(DISTINCT REPEAT('x', 8000) || CAST(id AS STRING)) AS n FROM k"))
        reply = server.post("/v1/sql", "SELECT LENGTH(STRING_AGG(REPEAT('x', 8000) || CAST(id AS STRING), '')) FROM k")
        self.assertIn("--memory", reply["error"]["message"])
        self.assertLess(server.kibibytes("VmHWM"), 400 << 10)

    def test_rows_are_refused_while_state_cannot_go_to_disk(self):
        # The log's files stay under this limit. The scratch file, which is not compressed, does not.
        server = self.serve("--memory", "8MiB", "--checkpoint-interval", "1d", program=["env", "--ignore-signal=XFSZ", WEIR])
        wide = "SELECT k, MAX(REPEAT('x', 2000) || CAST(k AS STRING)) AS text FROM s GROUP BY k"
        server.sql(f"CREATE STREAM s (k BIGINT); CREATE MATERIALIZED VIEW v AS {wide}")
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4 << 20, usual[1]))
        for stored in range(0, 50_000, 1000):
            reply = server.post("/v1/streams/s", lines(range(stored, stored + 1000)))
            if "error" in reply:
                break
            self.assertEqual([{"k": stored}], server.sql(f"SELECT k FROM v WHERE k = {stored}"))
        self.assertLess(stored, 20_000)
        self.assertEqual("disk_full", reply["error"]["code"])
        for statement in (f"SELECT COUNT(text) FROM ({wide})", f"CREATE MATERIALIZED VIEW w AS {wide}", "INSERT INTO s VALUES (-1)"):
            self.assertIn("state has outgrown --memory and cannot go to disk", server.post("/v1/sql", statement)["error"]["message"])

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        wait_until(lambda: "accepted" in server.post("/v1/streams/s", "-1"))
        self.assertEqual([{"n": stored + 1}], server.sql("SELECT COUNT(text) AS n FROM v"))
        server.stop()
        self.assertEqual(1, server.log.count("cannot go to disk"), server.log)

    def live_through(self, limit, short_value):
        server = self.serve("--memory", "1MiB", "--checkpoint-interval", "50ms")
        server.sql(COUNTS)
        server.post("/v1/streams/s", lines(range(50_000)))
        server.sql("CHECKPOINT")
        # This request is acknowledged at once, and its epoch is still running when the shortage begins.
        self.assertEqual(100_000, server.post("/v1/streams/s", lines(range(100_000)))["accepted"])
        usual = resource.prlimit(server.process.pid, limit)
        resource.prlimit(server.process.pid, limit, (short_value(server), usual[1]))
        time.sleep(1.5)
        resource.prlimit(server.process.pid, limit, usual)

        wait_until(lambda: "accepted" in server.post("/v1/streams/s", "7"))
        wait_until(lambda: "error" not in server.post("/v1/sql", "CHECKPOINT"))
        for _ in range(2):
            self.assertEqual([{"keys": 100_000, "n": 150_001}], server.sql("SELECT COUNT(*) AS keys, SUM(n) AS n FROM v"))
            server.stop(9)
            server = self.serve()

    @unittest.skipIf("undefined" in os.environ.get("WEIR_SANITIZE", ""), "UBSan needs a descriptor to check a virtual call")
    def test_a_spilled_view_lives_through_a_shortage_of_descriptors(self):
        self.live_through(resource.RLIMIT_NOFILE, lambda server: 3)

    @unittest.skipIf(os.environ.get("WEIR_SANITIZE"), "a sanitizer has memory of its own")
    def test_a_spilled_view_lives_through_a_shortage_of_memory(self):
        self.live_through(resource.RLIMIT_DATA, lambda server: 1 << 20)

    def test_dropping_a_stream_frees_a_disk_that_something_else_has_filled(self):
        small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                      'mount -t tmpfs -o size=64m none . && cd "$PWD" && exec "$@"', "sh"]
        if subprocess.run([*small_disk, "true"], cwd=self.folder, capture_output=True).returncode != 0:
            self.skipTest("a small disk cannot be made here")
        server = Server(self.folder, program=[*small_disk, WEIR])
        self.addCleanup(server.stop)
        server.sql("CREATE STREAM big (text STRING); " + COUNTS)
        chance = random.Random(1)
        for _ in range(30):
            self.assertIn("accepted", server.post("/v1/streams/big", lines("x" + chance.randbytes(500).hex() for _ in range(1000))))
        with open(f"/proc/{server.process.pid}/cwd/filler", "wb", buffering=0) as filler, self.assertRaises(OSError):
            while True:
                filler.write(bytes(1 << 20))
        self.assertEqual("disk_full", server.post("/v1/streams/s", "1")["error"]["code"])
        self.assertIn("error", server.post("/v1/sql", "INSERT INTO s VALUES (1)"))

        server.sql("DROP STREAM big")
        wait_until(lambda: "accepted" in server.post("/v1/streams/s", "1"))
        self.assertEqual([{"k": 1, "n": 1}], server.sql("SELECT * FROM v"))


if __name__ == "__main__":
    unittest.main()

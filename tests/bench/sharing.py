"""Measures what one client costs the others, on the real program.

Usage: sharing.py WEIR isolation|memory|reads|checkpoint-cost
"""
import contextlib
import os
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from crowd import Refused, Server, read_until_ready, seconds_of

WEIR = os.path.abspath(sys.argv[1])
SMALL = ("--memory", "128MiB")
COUNTS = "CREATE STREAM s (k BIGINT); CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k"
TIMED = "CREATE STREAM s (k BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 'ms')"


@contextlib.contextmanager
def serving(script, *flags):
    with tempfile.TemporaryDirectory() as folder, Server(WEIR, folder, *flags) as server:
        server.folder = Path(folder)
        server.sql(script)
        yield server


def report(text):
    print(text, flush=True)


def longest_acknowledgement(server, seconds):
    server.post("/v1/streams/other", "0")
    end = time.monotonic() + seconds
    times = []
    while time.monotonic() < end:
        times.append(seconds_of(lambda: server.post("/v1/streams/other", "1")))
        time.sleep(0.002)
    return f"the longest of {len(times)} acknowledgements took {max(times) * 1000:.0f} ms"


def measure_isolation():
    with serving(COUNTS + "; CREATE STREAM other (k BIGINT)") as server:
        server.send("s", map(str, range(30_000)))
        subscriber = server.subscribe(sql="SELECT COUNT(*) FROM v a JOIN v b ON a.n = b.n")
        report(f"beside a subscription to a self-join of 30,000 rows: {longest_acknowledgement(server, 3)}")
        query = server.sql("SELECT id FROM sys.queries WHERE sql LIKE 'SELECT COUNT%'")[0]["id"]
        report(f"CANCEL ends it in {seconds_of(lambda: (server.sql(f'CANCEL {query}'), subscriber.recv())) * 1000:.0f} ms")

        server.send("s", map(str, range(1_000_000)))
        server.sql("CHECKPOINT")
        for condition in ("k = {}", "k % 1000000 = {}"):
            def subscribe_all(condition=condition):
                subscribers = [server.subscribe(sql="SELECT * FROM v WHERE " + condition.format(k)) for k in range(100)]
                assert all(len(read_until_ready(subscriber)) == 1 for subscriber in subscribers)
            took = []
            crowd = threading.Timer(0.2, lambda: took.append(seconds_of(subscribe_all)))
            crowd.start()
            longest = longest_acknowledgement(server, 3)
            crowd.join()
            report(f"100 subscribe to 1M rows WHERE {condition.format('…')}: ready in {took[0]:.2f} s; {longest}")


def measure_join():
    with serving("CREATE STREAM a (k INT, x INT); CREATE STREAM b (k INT, y INT); CREATE MATERIALIZED VIEW j AS "
                 "SELECT COUNT(*) AS n, SUM(CAST(x AS BIGINT) + y) AS total FROM a JOIN b USING (k)", *SMALL) as server:
        server.send("b", (f"1,{y}" for y in range(4000)))
        took = seconds_of(lambda: server.send("a", (f"1,{x}" for x in range(20_000))))
        assert server.sql("SELECT * FROM j") == [{"n": 80_000_000, "total": 4000 * sum(range(20_000)) + 20_000 * sum(range(4000))}]
        report(f"one request joins 20,000 rows with 4,000: {took:.1f} s, {server.mebibytes()} MiB")


def measure_runaways():
    hop = "HOP(TABLE s, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '1' DAY)"
    for name, query in (("a cross join", "SELECT a.k, b.k AS j FROM s a, s b ORDER BY j DESC, a.k"),
                        ("REPEAT", "SELECT MAX(REVERSE(REPEAT(CAST(k AS STRING), 1000000))) FROM s"),
                        ("the rows of a HOP", f"SELECT SUM(k) FROM TABLE({hop}) WHERE window_start <> ts"),
                        ("an aggregate by HOP",
                         f"SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM TABLE({hop}) GROUP BY k, window_start, window_end)")):
        with serving(TIMED, *SMALL) as server:
            server.send("s", (f"{k},{k * 1000}" for k in range(50_000)))
            with server.ask_and_stall(query):
                time.sleep(5)
                assert len(server.sql("SELECT * FROM sys.queries")) == 2, "it has ended by itself"
                peak = server.mebibytes()
                took = seconds_of(lambda: (server.process.terminate(), server.process.wait()))
            report(f"5 s of a SELECT with {name}: {peak} MiB; SIGTERM ends the server in {took * 1000:.0f} ms")


def measure_slow_readers():
    schema = "CREATE STREAM s (k INT, text STRING); CREATE MATERIALIZED VIEW v AS SELECT k, MAX(text) FROM s GROUP BY k"
    with serving(schema, *SMALL) as server:
        server.send("s", (f"{k},{k:x>2000}" for k in range(8000)), 2000)
        for name, start in (("SELECTs of a view", lambda: server.ask_and_stall("SELECT * FROM v")),
                            ("SELECTs of a stream", lambda: server.ask_and_stall("SELECT * FROM s")),
                            ("subscribers", lambda: server.subscribe(view="v"))):
            readers = [start() for _ in range(256)]
            time.sleep(5)
            report(f"256 stalled {name} with rows of 2 KB: {server.mebibytes()} MiB")
            for reader in readers:
                getattr(reader, "sock", reader).close()
    with serving(COUNTS) as server:
        server.send("s", map(str, range(100_000)))
        before = server.mebibytes("VmRSS")
        subscribers = [server.subscribe(view="v", **{"table.local-time-zone": "Asia/Tokyo"}) for _ in range(30)]
        assert all(len(read_until_ready(subscriber)) == 100_000 for subscriber in subscribers)
        report(f"30 subscribers of 100,000 rows in another zone: {server.mebibytes('VmRSS') - before} MiB more")


def measure_groups():
    for name, view in (("in an open window", "SELECT k, COUNT(*) AS n FROM s GROUP BY k, TUMBLE(ts, INTERVAL '1' DAY)"),
                       ("that are shown", "SELECT k, COUNT(*) AS n FROM s GROUP BY k")):
        with serving(f"{TIMED}; CREATE MATERIALIZED VIEW v AS {view}", *SMALL) as server:
            took = seconds_of(lambda: server.send("s", (f"{k},1" for k in range(4_000_000))))
            server.sql("ADVANCE WATERMARK ON s TO TIMESTAMP '1970-01-03 00:00:00'; CHECKPOINT")
            assert server.sql("SELECT SUM(n) AS n FROM v") == [{"n": 4_000_000}]
            report(f"4M groups {name}: {took:.1f} s, {server.mebibytes()} MiB")


def measure_memory():
    for part in (measure_join, measure_runaways, measure_slow_readers, measure_groups):
        part()


def milliseconds_of(work):
    return f"{statistics.median(seconds_of(work) for _ in range(21)) * 1000:.2f} ms"


def measure_reads():
    with serving(COUNTS) as server:
        for first, end in ((0, 100_000), (100_000, 1_000_000)):
            server.send("s", map(str, range(first, end)))
            report(f"one key of a view of {end}: {milliseconds_of(lambda: server.sql('SELECT * FROM v WHERE k = 77'))}")
    with serving("CREATE TABLE t (k INT PRIMARY KEY, v BIGINT) WITH ('retention' = '2 s')") as server:
        for first, end in ((0, 300_000), (300_000, 3_000_000)):
            server.send("t", (f"{n % 10_000},{n}" for n in range(first, end)))
            took = milliseconds_of(lambda: server.sql("SELECT SUM(v) FROM t"))
            time.sleep(2.5)
            server.sql("CHECKPOINT")
            disk = sum(path.stat().st_size for path in server.folder.glob("*/log/*"))
            report(f"a table of 10,000 rows after {end} updates: {took}; past its retention, its log has {disk >> 10} KiB")
    with serving(TIMED) as server:
        for first, end in ((0, 500_000), (500_000, 5_000_000)):
            server.send("s", (f"{n},{n * 10}" for n in range(first, end)), 10_000)
            query = f"SELECT COUNT(*) FROM s WHERE ts >= TO_TIMESTAMP_LTZ({end * 10 - 60_000}, 3)"
            report(f"the last minute of {end} rows: SELECT {milliseconds_of(lambda: server.sql(query))}, subscribing "
                   + milliseconds_of(lambda: read_until_ready(server.subscribe(view="s", last="1 min"))))


def measure_checkpoint_cost():
    with serving(COUNTS, "--checkpoint-interval", "1d") as server:
        start = server.cpu_seconds()
        server.send("s", map(str, range(1_000_000)))
        ingested = server.cpu_seconds()
        pause = server.sql("CHECKPOINT; SELECT pause_ms FROM sys.checkpoints")[0]["pause_ms"]
        time.sleep(3)
        report(f"1M new keys: {ingested - start:.2f} s of CPU to ingest, {server.cpu_seconds() - ingested:.2f} s to checkpoint, "
               f"for which views wait {pause} ms")


if __name__ == "__main__":
    try:
        globals()["measure_" + sys.argv[2].replace("-", "_")]()
    except Refused as refusal:
        sys.exit(f"the server refused: {refusal}")

"""Puts every kind of demanding client on one small server at once, and kills it again and again.

Usage: mixed_soak.py WEIR [MINUTES]
"""
import collections
import contextlib
import http.client
import itertools
import os
import random
import sys
import tempfile
import threading
import time

import websocket
from crowd import Server, read_until_ready

MOST_MEBIBYTES = 320
ROWS_A_REQUEST = 500
SCHEMA = """
    CREATE STREAM s (id BIGINT, k BIGINT, text STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
      WITH ('retention' = '2 min', 'scan.watermark.idle-timeout' = '2 s', 'epoch-unit' = 'ms');
    CREATE TABLE t (k BIGINT PRIMARY KEY, id BIGINT) WITH ('retention' = '1 min');
    CREATE MATERIALIZED VIEW totals AS SELECT COUNT(*) AS n, SUM(id) AS total FROM s;
    CREATE MATERIALIZED VIEW by_key AS SELECT k, COUNT(*) AS n, MAX(text) AS text FROM s GROUP BY k;
    CREATE MATERIALIZED VIEW by_window WITH ('retention' = '1 min') AS
      SELECT window_end, k % 100 AS shop, COUNT(*) AS n FROM s GROUP BY k % 100, TUMBLE(ts, INTERVAL '5' SECOND) EMIT CHANGES;
    CREATE SINK windows_db FROM by_window WITH ('connector' = 'sqlite', 'path' = 'windows.db')"""
RUNAWAYS = ("SELECT a.k, b.k AS j FROM by_key a, by_key b ORDER BY j DESC, a.k",
            "SELECT MAX(REVERSE(REPEAT(text, 10000))) FROM s",
            "SELECT SUM(k) FROM HOP(TABLE s, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '1' DAY) WHERE window_start <> ts")
LOST_SERVER = (OSError, http.client.HTTPException, websocket.WebSocketException, ValueError)


class Soak:
    def __init__(self, weir, folder):
        self.start = lambda port: Server(weir, folder, "--memory", "128MiB", port=port)
        self.server = self.start(0)
        self.server.sql(SCHEMA)
        self.is_over = threading.Event()
        self.requests = 0
        self.rounds = collections.Counter()
        self.faults = []

    def until_stored(self, path, lines, key):
        while True:
            with contextlib.suppress(*LOST_SERVER):
                return self.server.post(path, "\n".join(lines), {"Idempotency-Key": key})
            time.sleep(0.1)

    def write(self):
        ids = range(self.requests * ROWS_A_REQUEST, (self.requests + 1) * ROWS_A_REQUEST)
        now = int(time.time() * 1000)
        self.until_stored(f"/v1/streams/s?partition=p{self.requests}", [f"{n},{n % 200_000},{n:x>100},{now}" for n in ids], str(ids))
        self.until_stored("/v1/streams/t", [f"{n % 10_000},{n}" for n in ids], str(ids))
        self.requests += 1
        time.sleep(0.1)

    def check(self):
        acknowledged = self.requests * ROWS_A_REQUEST
        row = self.server.sql("SELECT * FROM totals")[0]
        assert row["n"] >= acknowledged and (row["total"] or 0) == row["n"] * (row["n"] - 1) // 2, (row, acknowledged)
        if acknowledged > 10_000:
            assert self.server.sql("SELECT id FROM t WHERE k = 77")[0]["id"] >= acknowledged - 10_000
            assert self.server.sql("SELECT n FROM by_key WHERE k = 77")[0]["n"] >= acknowledged // 200_000
        time.sleep(0.5)

    def hold(self, clients, seconds):
        self.is_over.wait(seconds)
        for client in clients:
            getattr(client, "sock", client).close()

    def join_heavily(self):
        self.hold([self.server.subscribe(sql="SELECT COUNT(*) FROM by_key a JOIN by_key b ON a.n = b.n")], 15)

    def subscribe_in_crowds(self):
        crowd = [self.server.subscribe(sql=f"SELECT k, n FROM by_key WHERE k = {random.randrange(200_000)}") for _ in range(100)]
        crowd += [self.server.subscribe(view="by_window", **{"table.local-time-zone": "Asia/Tokyo"}) for _ in range(30)]
        crowd.append(self.server.subscribe(view="s", last="5 s"))
        for subscriber in crowd:
            read_until_ready(subscriber)
        self.hold(crowd, 10)

    def read_slowly(self):
        stalled = [self.server.ask_and_stall(f"SELECT * FROM {name}") for name in ("s", "by_key", "t") for _ in range(40)]
        self.hold(stalled + [self.server.subscribe(view="by_key") for _ in range(40)], 20)

    def run_away(self):
        self.hold([self.server.ask_and_stall(random.choice(RUNAWAYS))], 5)

    def define(self):
        self.server.sql("DROP VIEW IF EXISTS passing; "
                        "CREATE MATERIALIZED VIEW passing AS SELECT k % 7, COUNT(*) FROM s JOIN t USING (k) GROUP BY 1")
        self.is_over.wait(3)
        self.server.sql("DROP VIEW passing")
        self.is_over.wait(30)

    def repeat(self, client):
        while not self.is_over.is_set():
            try:
                client()
                self.rounds[client.__name__] += 1
            except LOST_SERVER:
                time.sleep(0.2)
            except Exception as fault:
                self.faults.append(f"{client.__name__}: {fault!r}")
                time.sleep(1)

    def run(self, minutes):
        clients = (self.write, self.check, self.join_heavily, self.subscribe_in_crowds, self.read_slowly, self.run_away, self.define)
        threads = [threading.Thread(target=self.repeat, args=[client], daemon=True) for client in clients]
        for thread in threads:
            thread.start()
        end = time.monotonic() + 60 * minutes
        peaks = []
        for kills in itertools.count(1):
            time.sleep(max(0, min(random.uniform(5, 90), end - time.monotonic())))
            assert self.server.process.poll() is None, "the server has died by itself"
            peaks.append(self.server.mebibytes())
            self.server.kill()
            self.server = self.start(self.server.port)
            print(f"kill {kills}: {self.requests * ROWS_A_REQUEST} rows, {peaks[-1]} MiB", flush=True)
            if time.monotonic() >= end:
                break
        self.is_over.set()
        for thread in threads:
            thread.join()

        rows = self.requests * ROWS_A_REQUEST
        found = self.server.sql("SELECT n, total FROM totals") + self.server.sql("SELECT SUM(n) AS n FROM by_key")
        assert found == [{"n": rows, "total": sum(range(rows))}, {"n": rows}], (found, rows)
        print(f"{kills} kills; all {rows} rows are there once; at most {max(peaks)} MiB resident; rounds: {dict(self.rounds)}")
        assert not self.faults, collections.Counter(self.faults)
        assert len(self.rounds) == len(clients), "a client never finished a round"
        assert max(peaks) < MOST_MEBIBYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        soak = Soak(os.path.abspath(sys.argv[1]), data)
        try:
            soak.run(float(sys.argv[2]) if sys.argv[2:] else 20)
        finally:
            soak.server.kill()

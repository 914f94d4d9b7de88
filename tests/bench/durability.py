"""Measures state beyond memory, checkpoints and restarts, on the real program.

Usage: durability.py WEIR spilling|checkpoints
"""
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time


def measure_spilling(weir: str) -> None:
    keys = 14_000_000
    sql = (f"CREATE STREAM s (n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen', "
           f"'number-of-rows' = '{2 * keys}', 'start-time' = '2025-01-01', 'fields.n.kind' = 'sequence');"
           "SELECT COUNT(*), MIN(rows), MAX(rows), SUM(total), MIN(high - low), MAX(high - low) FROM ("
           "SELECT COUNT(*) AS rows, SUM(n) AS total, MIN(n) AS low, MAX(n) AS high FROM s "
           f"GROUP BY n % {keys}, TUMBLE(ts, INTERVAL '1' DAY))")
    for memory in ("16GiB", "128MiB"):
        started = time.perf_counter()
        with subprocess.Popen([weir, "run", "--format", "csv", "--memory", memory, "-c", sql], stdout=subprocess.PIPE, text=True) as run:
            answer = run.stdout.read().splitlines()[-1]
            peak = os.wait4(run.pid, 0)[2].ru_maxrss
        if answer != f"{keys},2,2,{sum(range(2 * keys))},{keys},{keys}":
            sys.exit(f"wrong answer: {answer}")
        print(f"--memory {memory}: peak {peak // 1024} MiB resident, {time.perf_counter() - started:.1f} s", flush=True)


class Server:
    def __init__(self, weir: str, folder: str) -> None:
        started = time.perf_counter()
        self.process = subprocess.Popen([weir, "serve", "--listen", "127.0.0.1:0", "--data", folder, "--checkpoint-interval", "1d"],
                                        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.connection = http.client.HTTPConnection(self.process.stdout.readline().strip().rpartition("/")[2])
        self.seconds_to_start = time.perf_counter() - started

    def post(self, path: str, body: str) -> dict:
        self.connection.request("POST", path, body)
        reply = json.load(self.connection.getresponse())
        if "error" in reply:
            sys.exit(reply["error"]["message"])
        return reply

    def send(self, keys: range, times: int = 1) -> None:
        for first in range(0, len(keys), 100_000):
            body = "\n".join(map(str, keys[first:first + 100_000]))
            for _ in range(times):
                self.post("/v1/streams/s", body)

    def checkpoint(self) -> dict:
        return self.post("/v1/sql", "CHECKPOINT; SELECT * FROM sys.checkpoints ORDER BY id DESC LIMIT 1")["results"][1]["rows"][0]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def measure_checkpoints(weir: str) -> None:
    for keys, rows in ((100_000, 3_000_000), (100_000, 30_000_000), (1_000_000, 3_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            server = Server(weir, folder)
            server.post("/v1/sql", "CREATE STREAM s (k BIGINT); CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) FROM s GROUP BY k")
            server.send(range(keys), rows // keys)
            server.checkpoint()
            costs = []
            for _ in range(5):
                server.send(range(10_000))
                costs.append(server.checkpoint())
            server.send(range(100_000))
            server.kill()
            server = Server(weir, folder)
            server.kill()
        middle = {name: statistics.median(cost[name] for cost in costs) for name in ("bytes", "duration_ms", "pause_ms")}
        print(f"{keys} keys, {rows} rows: checkpoint {middle}, restart {server.seconds_to_start:.2f} s", flush=True)


if __name__ == "__main__":
    {"spilling": measure_spilling, "checkpoints": measure_checkpoints}[sys.argv[2]](sys.argv[1])

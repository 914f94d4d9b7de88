"""Measures checkpoints, restarts and a long run, on the real program.

Usage: durability.py WEIR checkpoints|soak
"""
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


class Server:
    def __init__(self, weir: str, folder: str, checkpoint_interval: str = "1d", *flags: str) -> None:
        started = time.perf_counter()
        self.process = subprocess.Popen([weir, "serve", "--listen", "127.0.0.1:0", "--checkpoint-interval", checkpoint_interval, *flags],
                                        cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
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


def measure_soak(weir: str) -> None:
    minute = "WITH ('retention' = '1 min')"
    with tempfile.TemporaryDirectory() as folder:
        server = Server(weir, folder, "10s")
        server.post("/v1/sql", f"""
            CREATE STREAM s (id BIGINT, ad BIGINT, visitor BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
              WITH ('retention' = '1 min', 'dedup.key' = 'id', 'dedup.retention' = '1 min', 'on-error' = 'skip');
            CREATE MATERIALIZED VIEW ads {minute} AS
              SELECT window_start, ad, COUNT(*) FROM s GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), ad EMIT CHANGES;
            CREATE MATERIALIZED VIEW visits {minute} AS
              SELECT window_end, visitor, COUNT(*) FROM s GROUP BY SESSION(ts, INTERVAL '2' SECOND), visitor EMIT CHANGES;
            CREATE SINK ads_db FROM ads WITH ('connector' = 'sqlite', 'path' = 'ads.db')""")
        started = time.time()
        process = Path(f"/proc/{server.process.pid}")
        samples = []
        for request in range(20 * 60 * 10):
            time.sleep(max(0, started + request / 10 - time.time()))
            now = int(time.time() * 1000)
            # Each request also has a late row and a bad one.
            rows = [f"{n},{n % 1000},{n // 5},{now - n % 900}" for n in range(request * 1000, (request + 1) * 1000)]
            server.post("/v1/streams/s", "\n".join([*rows, f",1,1,{now - 60_000}", "x,x,x,x"]))
            if request % 10 == 0:
                server.connection.close()
                server.post("/v1/sql", "SELECT COUNT(*) FROM ads")
                disk = subprocess.run(["du", "-sm", "weir-data"], cwd=folder, capture_output=True, text=True).stdout
                samples.append((int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20,
                                int(disk.split()[0]), len(list((process / "fd").iterdir()))))
            if len(samples) == 120:
                memory, disk, descriptors = map(max, zip(*samples))
                print(f"to minute {round(request / 600)}: at most {memory} MiB resident, {disk} MiB of disk, {descriptors} descriptors", flush=True)
                samples.clear()
        server.kill()


if __name__ == "__main__":
    {"checkpoints": measure_checkpoints, "soak": measure_soak}[sys.argv[2]](os.path.abspath(sys.argv[1]))

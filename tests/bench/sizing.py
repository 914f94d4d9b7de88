"""What a key and an event cost, and how fast the connectors are. Usage: sizing.py WEIR sizes|connectors"""
import json
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/e2e"), str(ROOT / "examples/ad_pipeline")]
os.environ["WEIR"] = sys.argv[1]

from harness import Server, wait_until
from services import ClickHouse, Kafka, Redis

CLICKS = """CREATE STREAM clicks (click_id STRING, ad_id BIGINT, user_id BIGINT, country STRING, cost DECIMAL(10, 4), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '3' SECOND)"""
SPEND = "CREATE MATERIALIZED VIEW spend AS SELECT window_start, ad_id, COUNT(*) AS n, SUM(cost) AS cost FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id"
EVENTS = 1_000_000


def clicks():
    chance = random.Random(1)
    return [f'{{"click_id":"{chance.getrandbits(64):016x}","ad_id":{chance.randrange(50_000)},"user_id":{i},"country":"{chance.choice(["DE", "FR", "US", "IN"])}",'
            f'"cost":{chance.randrange(10_000) / 10_000},"ts":{1_700_000_000_000 + i // 50 - chance.randrange(2000)}}}' for i in range(EVENTS)]


def send(server, rows):
    for first in range(0, len(rows), 10_000):
        server.post("/v1/streams/clicks", "\n".join(rows[first:first + 10_000]))


def resident_mib(server):
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def sizes(server, folder, _):
    server.sql(CLICKS)
    rows = clicks()
    send(server, rows)
    server.sql("CHECKPOINT")
    stored = sum(path.stat().st_size for path in folder.glob("weir-data/log/*"))
    print(f"An event of {sum(map(len, rows)) / EVENTS:.0f} bytes as JSON takes {stored / EVENTS:.0f} in the log")
    for name, grouping in [("an open window", "TUMBLE(ts, INTERVAL '1' DAY), user_id"), ("an open session", "SESSION(ts, INTERVAL '1' DAY), user_id"), ("a global total", "user_id")]:
        view = server.sql(f"CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT user_id, COUNT(*) AS n, SUM(cost) AS cost FROM clicks GROUP BY {grouping}; SELECT * FROM sys.views")[0]
        print(f"A key of {name}: {view['state_bytes'] / EVENTS:.0f} bytes of state, {view['result_bytes'] / EVENTS:.0f} of rows")


def connectors(server, folder, stack):
    kafka, redis, clickhouse = stack.enter_context(Kafka()), stack.enter_context(Redis(folder / "redis")), stack.enter_context(ClickHouse(folder / "clickhouse"))
    rows, partitions = clicks(), 32
    for topic in ("clicks", "out"):
        kafka.create(topic, partitions)
    for partition in range(partitions):
        kafka.send("clicks", partition, rows[partition::partitions])
    address = f"'properties.bootstrap.servers' = '{kafka.address}'"
    start = time.monotonic()
    server.sql(f"{CLICKS} WITH ('connector' = 'kafka', 'topic' = 'clicks', {address}); {SPEND}")
    wait_until(lambda: server.sql("SELECT rows_in FROM sys.views")[0]["rows_in"] == EVENTS)
    print(f"kafka source: {EVENTS / (time.monotonic() - start):,.0f} messages a second")
    server.sql("CREATE MATERIALIZED VIEW users AS SELECT user_id, COUNT(*) AS n, SUM(cost) AS cost FROM clicks GROUP BY user_id EMIT CHANGES")
    server.sql("CREATE MATERIALIZED VIEW plain AS SELECT user_id, ad_id, cost FROM clicks")
    to_redis = f"'url' = 'redis://127.0.0.1:{redis.port}', 'password' = '{redis.password}'"
    for name, view, options in [("upsert-kafka", "users", f"'topic' = 'out', {address}"), ("redis", "users", to_redis),
                                ("clickhouse", "users", f"'url' = '{clickhouse.url}', 'password' = '{clickhouse.password}'"), ("filesystem", "plain", "'path' = 'out'")]:
        start = time.monotonic()
        server.sql(f"CREATE SINK out FROM {view} WITH ('connector' = '{name}', {options})")
        wait_until(lambda: server.sql("SELECT rows_written FROM sys.sinks")[0]["rows_written"] >= EVENTS)
        print(f"{name} sink: {EVENTS / (time.monotonic() - start):,.0f} rows a second")
        server.sql("DROP SINK out")

    server.sql(f"""DROP STREAM clicks CASCADE; {CLICKS}; CREATE SINK ads AS SELECT ad_id, COUNT(*) AS n, SUM(cost) AS cost FROM clicks GROUP BY ad_id
      WITH ('connector' = 'redis', {to_redis}, 'timeout' = '1 h')""")
    redis.process.send_signal(signal.SIGSTOP)
    resident = [send(server, rows * 2) or resident_mib(server) for _ in range(5)]
    print(f"MiB resident after each 2 million events, with Redis frozen: {json.dumps(resident)}")


if __name__ == "__main__":
    with ExitStack() as running:
        place = Path(running.enter_context(tempfile.TemporaryDirectory()))
        weir = Server(place)
        running.callback(weir.stop, signal.SIGKILL)
        {"sizes": sizes, "connectors": connectors}[sys.argv[2]](weir, place, running)

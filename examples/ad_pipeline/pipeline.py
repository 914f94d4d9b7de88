#!/usr/bin/env python3
"""Runs pipeline.sql between real services, loses its machine half way, and checks the results. Usage: pipeline.py [WEIR]"""
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path

from services import ClickHouse, Kafka, Minio, Redis

PARTITIONS = 3
Totals = dict[tuple[str, int], tuple[int, Decimal]]


class Clicks:
    """Makes up clicks, some of them repeated or minutes late, and adds up what they should come to."""

    def __init__(self, kafka: Kafka):
        self.kafka = kafka
        self.chance = random.Random(1)
        self.totals: Totals = {}

    def send(self, minutes: range) -> None:
        messages = []
        for second in range(60 * minutes.start, 60 * minutes.stop):
            for number in range(5):
                stamp = max(0, second - (150 if self.chance.random() < 0.03 else 0))
                minute, ad, cost = f"2025-06-01 12:{stamp // 60:02}", self.chance.randint(1, 8), Decimal(self.chance.randint(1, 9999)) / 10000
                click = json.dumps({"click_id": f"{second}-{number}", "ad_id": ad, "cost": str(cost), "ts": f"{minute}:{stamp % 60:02}Z"})
                messages += [click] * (2 if self.chance.random() < 0.05 else 1)
                count, total = self.totals.get((minute, ad), (0, 0))
                self.totals[minute, ad] = (count + 1, total + cost)
        for partition in range(PARTITIONS):
            self.kafka.send("clicks", partition, messages[partition::PARTITIONS])
        print(f"Sent {len(messages)} messages to Kafka, with repeats and late clicks among them.")


def wait_for(what: str, is_met: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 90
    while not is_met():
        if time.monotonic() > deadline:
            raise SystemExit(f"It is not so that {what}.")
        time.sleep(0.2)
    print(f"  {what}.")


def check(clicks: Clicks, clickhouse: ClickHouse, redis: Redis) -> None:
    def totals(rows) -> Totals:
        return {(row["window_start"][:16].replace("T", " "), int(row["ad_id"])): (int(row["clicks"]), Decimal(row["cost"])) for row in rows}

    query = "SELECT window_start, ad_id, clicks, toString(cost) AS cost FROM spend FINAL WHERE _deleted = 0"
    wait_for(f"ClickHouse has the right {len(clicks.totals)} rows", lambda: totals(clickhouse.query(query)) == clicks.totals)
    wait_for(f"Redis has the right {len(clicks.totals)} hashes", lambda: totals(redis.hashes("spend:").values()) == clicks.totals)


def main(weir: str, stack: ExitStack) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    kafka = stack.enter_context(Kafka())
    redis, clickhouse, minio = (stack.enter_context(kind(folder / kind.__name__)) for kind in (Redis, ClickHouse, Minio))
    kafka.create("clicks", PARTITIONS)
    minio.request("PUT", "backups")
    environment = {**os.environ, **minio.variables, "KAFKA": kafka.address, "CLICKHOUSE_URL": clickhouse.url, "CLICKHOUSE_PASSWORD": clickhouse.password,
                   "REDIS_URL": f"redis://127.0.0.1:{redis.port}", "REDIS_PASSWORD": redis.password}

    def serve(*flags: str) -> subprocess.Popen:
        server = stack.enter_context(subprocess.Popen(
            [weir, "serve", "--listen", "127.0.0.1:0", "--init", str(Path(__file__).resolve().with_name("pipeline.sql")),
             "--savepoint-to", "s3://backups/ads", "--savepoint-interval", "2s", *flags], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True))
        stack.callback(server.kill)
        if not server.stdout.readline():
            raise SystemExit("Weir did not start.")
        return server

    clicks = Clicks(kafka)
    clicks.send(range(0, 6))
    server = serve()
    check(clicks, clickhouse, redis)
    known = set(minio.keys("backups"))
    wait_for("S3 has a savepoint of that", lambda: any(key.endswith("MANIFEST") and key not in known for key in minio.keys("backups")))
    clicks.send(range(6, 9))

    print("Killing Weir, and deleting its data folder.")
    server.kill()
    server.wait()
    shutil.rmtree(folder / "weir-data")
    clicks.send(range(9, 12))

    print("Restoring the latest savepoint from S3.")
    serve("--restore", "s3://backups/ads")
    check(clicks, clickhouse, redis)
    print("Every click was counted once.")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with ExitStack() as running:
        main(os.path.abspath(shutil.which(sys.argv[1] if len(sys.argv) > 1 else "weir") or sys.exit("There is no such program as weir.")), running)

"""A server with a stream of awkward rows, for the tests that put it beside a service."""
import json
import os
import random
import signal
import time
from unittest import mock

from harness import PATIENCE, Case, wait_until

STREAM = "CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH ('epoch-unit' = 's');"
KEYS = ["a", "a:b", "a\\", "\\N", None, "", "it's \"x\"\t\n`", "é"]


def in_order(rows):
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))


class ServiceCase(Case):
    flags = ("--checkpoint-interval", "300ms")

    def setUp(self):
        super().setUp()
        self.chance = random.Random(7)
        self.second = 1_700_000_000

    def set_variables(self, **variables):
        self.enterContext(mock.patch.dict(os.environ, variables))

    def start(self, *flags):
        self.server = self.serve(*self.flags, *flags)

    def sql(self, script):
        return self.server.sql(script)

    def refusal(self, script):
        return self.server.post("/v1/sql", script)["error"]["message"]

    def send(self, count=40):
        rows = [{"k": self.chance.choice(KEYS), "v": self.chance.choice([None, *range(9)]),
                 "ts": self.second + i - self.chance.randrange(12)}
                for i in range(count)]
        self.second += count
        self.assertEqual(self.server.post("/v1/streams/s", "\n".join(map(json.dumps, rows)))["accepted"], count)

    def kill(self):
        self.server.stop(signal.SIGKILL)
        self.start()

    def restore(self, savepoint):
        self.server.stop()
        self.start("--data", f"restored-{time.monotonic_ns()}", "--restore", savepoint)

    def wait_for_error(self, table="sys.sinks", test="status = 'retrying'"):
        wait_until(lambda: self.sql(f"SELECT * FROM {table} WHERE {test}"))
        return self.sql(f"SELECT last_error FROM {table} WHERE {test}")[0]["last_error"]

    def assert_becomes(self, read, expected):
        deadline = time.monotonic() + PATIENCE
        while read() != expected and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(read(), expected)

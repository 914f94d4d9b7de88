"""The sinks of each release go on writing to their services after an upgrade, and end with the rows that the release gave.

`test_released_sinks.py write VERSION FOLDER` stores the files of the program in $WEIR, and what its services hold.
"""
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

from harness import Case, Server, wait_until
from postgres_server import PASSWORD, PROGRAMS, Postgres
from services import ClickHouse, Kafka, Redis
from workload import AFTER_CHECKPOINT, AFTER_UPGRADE, BEFORE_CHECKPOINT, RELEASES, in_order, pack, send, unpack_each

REDIS = "'connector' = 'redis', 'url' = '${REDIS}', 'password' = '${REDIS_PASSWORD}'"
CLICKHOUSE = ("'connector' = 'clickhouse', 'url' = '${CLICKHOUSE}', 'password' = '${CLICKHOUSE_PASSWORD}', "
              "'sink.buffer-flush.interval' = '10 ms'")
SCHEMA = f"""
  CREATE STREAM s (id BIGINT, k STRING, v INT, cost DECIMAL(10, 2), ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
    WITH ('retention' = 'off', 'on-error' = 'skip', 'epoch-unit' = 's');
  CREATE MATERIALIZED VIEW keyed AS SELECT window_start, k, COUNT(*) AS n, SUM(cost) AS cost FROM s
    GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k HAVING MOD(COUNT(*), 3) <> 0 EMIT CHANGES;
  CREATE MATERIALIZED VIEW plain AS SELECT id, k FROM s WHERE v < 2;
  CREATE SINK redis_keyed FROM keyed WITH ({REDIS});
  CREATE SINK redis_plain FROM plain WITH ({REDIS});
  CREATE SINK clickhouse_keyed FROM keyed WITH ({CLICKHOUSE});
  CREATE SINK clickhouse_plain FROM plain WITH ({CLICKHOUSE});
  CREATE SINK upserts FROM keyed WITH ('connector' = 'upsert-kafka', 'topic' = 'upserts', 'properties.bootstrap.servers' = '${{KAFKA}}');
  CREATE SINK appends FROM plain WITH ('connector' = 'kafka', 'topic' = 'appends', 'properties.bootstrap.servers' = '${{KAFKA}}');
  CREATE SINK hook FROM keyed WITH ('connector' = 'webhook', 'url' = '${{HOOK}}');
  CREATE SINK postgres_keyed FROM keyed WITH ('connector' = 'postgres', 'url' = '${{POSTGRES}}');
  CREATE SINK postgres_plain FROM plain WITH ('connector' = 'postgres', 'url' = '${{POSTGRES}}');
  CREATE SINK postgres_total AS SELECT COUNT(*) AS n FROM s WITH ('connector' = 'postgres', 'url' = '${{POSTGRES}}');
  CREATE TABLE shops (id INT PRIMARY KEY, name STRING) WITH ('connector' = 'postgres-cdc', 'hostname' = '127.0.0.1',
    'port' = '${{POSTGRES_PORT}}', 'username' = 'postgres', 'password' = '${{POSTGRES_PASSWORD}}', 'database-name' = 'postgres');
  CREATE SINK archive FROM plain PARTITIONED BY (k)
    WITH ('connector' = 'filesystem', 'path' = 'archive', 'sink.rolling-policy.rollover-interval' = '10 ms')"""
TABLES = ["_weir_sinks", "clickhouse_keyed", "clickhouse_plain"]


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if message.get("reset"):
            self.server.rows.clear()
        for change in message["changes"]:
            self.server.rows[change["key"]] = change.get("row")
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Services(contextlib.ExitStack):
    def __enter__(self):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.redis = self.enter_context(Redis(folder / "redis"))
        self.clickhouse = self.enter_context(ClickHouse(folder / "clickhouse"))
        self.postgres = self.enter_context(Postgres())
        self.kafka = self.enter_context(Kafka())
        for topic in ("upserts", "appends"):
            self.kafka.create(topic, 1)
        self.hook = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Hook))
        self.hook.rows = {}
        threading.Thread(target=self.hook.serve_forever, args=(0.05,), daemon=True).start()
        self.callback(self.hook.shutdown)
        self.enter_context(mock.patch.dict(
            os.environ, REDIS=f"redis://127.0.0.1:{self.redis.port}", REDIS_PASSWORD=self.redis.password, CLICKHOUSE=self.clickhouse.url,
            CLICKHOUSE_PASSWORD=self.clickhouse.password, KAFKA=self.kafka.address, HOOK=f"http://127.0.0.1:{self.hook.server_port}/",
            POSTGRES=self.postgres.url(), POSTGRES_PORT=str(self.postgres.port), POSTGRES_PASSWORD=PASSWORD))
        return self

    def dump(self):
        return {"strings": {key: self.redis.call("GET", key) for key in self.redis.call("KEYS", "_weir:*")},
                "hashes": self.redis.hashes("redis_"),
                "tables": {name: [self.clickhouse.query(f"SHOW CREATE TABLE {name}")[0]["statement"],
                                  self.clickhouse.query(f"SELECT * FROM {name} FINAL")]
                           for name in TABLES},
                "topics": {topic: self.kafka.read(topic) for topic in ("upserts", "appends")},
                "postgres": subprocess.check_output([PROGRAMS / "pg_dump", self.postgres.url()], text=True),
                "hook": dict(self.hook.rows)}

    def load(self, dump):
        for key, value in dump["strings"].items():
            self.redis.call("SET", key, value)
        for key, fields in dump["hashes"].items():
            self.redis.call("HSET", key, *(word for field in fields.items() for word in field))
        for name, (creation, rows) in dump["tables"].items():
            self.clickhouse.query(creation)
            self.clickhouse.query(f"INSERT INTO {name} FORMAT JSONEachRow " + "\n".join(map(json.dumps, rows)))
        for topic, messages in dump["topics"].items():
            for message in messages:
                headers = message.get("headers", [])
                flags = [word for name, value in zip(headers[::2], headers[1::2]) for word in ("-H", f"{name}={value}")]
                self.kafka.send(topic, 0, [f"{message['key'] or ''}~{message['payload'] or ''}"], "-K", "~", "-Z", *flags)
        self.hook.rows.update(dump["hook"])
        subprocess.run([PROGRAMS / "psql", "--set=ON_ERROR_STOP=1", self.postgres.url()], input=dump.get("postgres", ""), text=True,
                       check=True, stdout=subprocess.DEVNULL)

    def go_on(self, server, folder):
        """Sends the remaining rows, and returns what each service then holds. Kafka's appends are at least once."""
        server.wait_for_sinks()
        send(server, AFTER_UPGRADE)
        server.wait_for_sinks()
        found = {name: self.clickhouse.query(f"SELECT * FROM {name} FINAL WHERE _deleted = 0") for name in TABLES[1:]}
        for rows in found.values():
            for row in rows:
                del row["_version"]
        found["redis"] = self.redis.hashes("redis_").items()
        found["upserts"] = filter(None, {message["key"]: message["payload"] for message in self.kafka.read("upserts")}.values())
        found["appends"] = {message["payload"] for message in self.kafka.read("appends")}
        found["hook"] = filter(None, self.hook.rows.values())
        # What follows is found only for the releases that have these connectors.
        for table in self.postgres.run("SELECT tablename FROM pg_tables WHERE tablename LIKE 'postgres%'"):
            found[table["tablename"]] = self.postgres.run(f"SELECT to_jsonb(t) AS row FROM {table['tablename']} t")
        for table in server.sql("SELECT name FROM sys.streams WHERE name = 'shops'"):
            found[table["name"]] = server.sql(f"SELECT * FROM {table['name']}")
        for partition in folder.glob("archive/k=*"):
            found[partition.name] = [line for part in partition.iterdir() for line in part.read_text().splitlines()]
        return in_order(found)


def write(version, folder):
    with Services() as services:
        server = Server(folder, "--checkpoint-interval", "1h")
        services.postgres.run("CREATE TABLE shops (id int PRIMARY KEY, name text); INSERT INTO shops VALUES (1, 'north'), (2, 'south')")
        server.sql(SCHEMA)
        wait_until(lambda: len(server.sql("SELECT * FROM shops")) == 2)
        for numbers, statement in ((BEFORE_CHECKPOINT, "CHECKPOINT"), (AFTER_CHECKPOINT, "CREATE SAVEPOINT 'savepoint'")):
            send(server, numbers)
            server.wait_for_sinks()
            server.sql(statement)
        server.stop(signal.SIGKILL)
        stored = Path(shutil.copytree(folder, folder.with_name(folder.name + "-stored")))
        (stored / "services.json").write_text(json.dumps(services.dump()))
        server = Server(folder)
        (stored / "expected.json").write_text(json.dumps(services.go_on(server, folder), indent=1))
        server.stop()
    pack(stored, RELEASES / f"services-{version}.tar.xz")


class ReleasedSinks(Case):
    def check_every_release(self, *flags):
        for folder, expected in unpack_each("services-*.tar.xz", self.folder):
            with Services() as services:
                services.load(json.loads((folder / "services.json").read_text()))
                server = Server(folder, *flags)
                services.callback(server.stop)
                self.assertEqual(services.go_on(server, folder), expected)

    def test_the_sinks_of_a_data_folder_go_on(self):
        self.check_every_release()

    def test_the_sinks_of_a_savepoint_go_on(self):
        self.check_every_release("--data", "new", "--restore", "savepoint")


if __name__ == "__main__":
    write(sys.argv[2], Path(sys.argv[3])) if sys.argv[1:2] == ["write"] else unittest.main()

"""Kills the server at random moments while a client retries. WEIR_KILLS sets how often."""
import http.client
import json
import os
import random
import signal
import subprocess
import threading
import time
import unittest

import websocket
from harness import PATIENCE, WEIR, Case, wait_until

KILLS = int(os.environ.get("WEIR_KILLS", 12))
FLAGS = ["--checkpoint-interval", "100ms", "--memory", "256KiB"]
ROWS_A_REQUEST = 20


class Kills(Case):
    acknowledged = 0
    cursor = ""

    def send(self, server, until):
        """Sends numbered rows, starting with the request whose reply was lost."""
        connection = http.client.HTTPConnection(server.address, timeout=PATIENCE)
        try:
            while self.acknowledged < until:
                first = self.acknowledged * ROWS_A_REQUEST
                body = "".join(f"{number}\n" for number in range(first, first + ROWS_A_REQUEST))
                connection.request("POST", "/v1/streams/s", body, {"Idempotency-Key": str(first)})
                self.assertEqual(json.load(connection.getresponse()).get("accepted"), ROWS_A_REQUEST)
                self.acknowledged += 1
        except (OSError, http.client.HTTPException):
            pass
        connection.close()

    def catch_up(self, server, table):
        socket = websocket.create_connection(f"ws://{server.address}/v1/ws", timeout=PATIENCE)
        socket.send(json.dumps({"type": "subscribe", "id": "a", "view": "counts", "after": self.cursor}))
        while (message := json.loads(socket.recv()))["type"] != "ready":
            self.assertFalse(self.cursor and message["type"] == "reset")
            for change in message.get("changes", []):
                self.assertEqual(change["op"], "update" if change["key"] in table else "insert")
                table[change["key"]] = change["row"]
        self.cursor = message["cursor"]
        socket.close()

    def test_each_acknowledged_row_counts_once(self):
        chance = random.Random(1)
        server = self.serve(*FLAGS)
        server.sql("CREATE STREAM s (number BIGINT) WITH ('retention' = '1 s');"
                   "CREATE MATERIALIZED VIEW counts AS SELECT number % 3000 AS k, COUNT(*) AS n, SUM(number) AS total FROM s GROUP BY k;"
                   "CREATE SINK counts_db FROM counts WITH ('connector' = 'sqlite', 'path' = 'out.db');"
                   "CREATE SINK copy FROM s WITH ('connector' = 'sqlite', 'path' = 'out.db')")
        table = {}
        for _ in range(KILLS):
            self.catch_up(server, table)
            killer = threading.Timer(chance.uniform(0, 0.3), server.process.kill)
            killer.start()
            self.send(server, float("inf"))
            killer.join()
            server.stop(signal.SIGKILL)
            if chance.random() < 0.3:
                with subprocess.Popen([WEIR, "serve", "--listen", "127.0.0.1:0", *FLAGS], cwd=self.folder,
                                      stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as recovering:
                    time.sleep(chance.uniform(0, 0.08))
                    recovering.kill()
            server = self.serve(*FLAGS)
        last = self.acknowledged + 1
        self.send(server, last)
        self.assertEqual(self.acknowledged, last)

        sent = self.acknowledged * ROWS_A_REQUEST
        groups = [range(k, sent, 3000) for k in range(min(sent, 3000))]
        expected = [{"k": group[0], "n": len(group), "total": sum(group)} for group in groups]
        self.assertEqual(server.sql("SELECT * FROM counts ORDER BY k"), expected)
        self.catch_up(server, table)
        self.assertEqual(sorted(table.values(), key=lambda row: row["k"]), expected)
        server.wait_for_sinks()
        self.assertEqual(self.sqlite("out.db", "SELECT * FROM counts_db ORDER BY k"), expected)
        self.assertEqual(self.sqlite("out.db", "SELECT COUNT(*) AS n, COUNT(DISTINCT number) AS kinds FROM copy"), [{"n": sent, "kinds": sent}])

    def test_a_followed_file_gives_each_line_once_through_kills(self):
        log = self.enterContext((self.folder / "a.log").open("w", buffering=1))
        server = self.serve()
        server.sql("CREATE STREAM s (n INT) WITH ('connector' = 'filesystem', 'path' = 'a.log', 'source.monitor-interval' = '1 ms')")
        for first in range(0, 50_000, 10_000):
            for n in range(first, first + 10_000):
                print(n, file=log)
            server.stop(signal.SIGKILL)
            server = self.serve()
        wait_until(lambda: server.sql("SELECT MAX(n) AS n FROM s") == [{"n": 49_999}])
        self.assertEqual(server.sql("SELECT COUNT(*) AS n, COUNT(DISTINCT n) AS once FROM s"), [{"n": 50_000, "once": 50_000}])


if __name__ == "__main__":
    unittest.main()

"""What only another program's client, or the whole process, can show."""
import http.client
import os
import subprocess
import unittest

import websocket

from harness import PATIENCE, ROOT, Case, Subscriber, wait_until

PROMTOOL = ROOT / ".tools/bin/promtool"


class Wire(Case):
    def test_promtool_accepts_the_metrics(self):
        server = self.serve()
        server.sql("""CREATE STREAM `a"\\b` (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
            CREATE MATERIALIZED VIEW v AS SELECT window_end, COUNT(*) AS n FROM `a"\\b` GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
            CREATE SINK k FROM v WITH ('connector' = 'sqlite', 'path' = 'a.db');
            INSERT INTO `a"\\b` VALUES ('2025-01-01 00:01:00.5'), ('2025-01-01 00:00:00'); CHECKPOINT""")
        server.wait_for_sinks()
        check = subprocess.run([PROMTOOL, "check", "metrics"], input=server.metrics(), capture_output=True, text=True)
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, ""))
        for name, value in ((r'weir_stream_rows_total{stream="a\"\\b"}', 2), ('weir_view_late_rows_total{view="v"}', 1),
                            ('weir_view_watermark_timestamp_seconds{view="v"}', 1735689660.5), ('weir_sink_up{sink="k"}', 1)):
            self.assertEqual(server.metric(name), value, name)
        self.assertGreater(server.metric("weir_checkpoint_bytes"), 0)

    def test_a_large_result_goes_at_its_readers_pace_and_ends_when_that_leaves(self):
        server = self.serve()
        server.sql("CREATE STREAM g (v STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000000')")
        reader = http.client.HTTPConnection(server.address, timeout=PATIENCE)
        reader.request("POST", "/v1/sql", "SELECT * FROM g")
        reply = reader.getresponse()
        sizes = []
        for _ in range(3):
            self.assertEqual(sum(len(reply.read(2**20)) for _ in range(100)), 100 * 2**20)
            sizes.append(server.metric("process_resident_memory_bytes"))
        if not os.environ.get("WEIR_SANITIZE"):
            self.assertLess(sizes[-1] - sizes[0], 64 * 2**20)
        reader.close()
        wait_until(lambda: server.metric("weir_http_connections") == 1)

    def test_a_reader_that_has_stalled_does_not_keep_the_server_from_stopping(self):
        server = self.serve()
        reader = http.client.HTTPConnection(server.address, timeout=PATIENCE)
        self.addCleanup(reader.close)
        reader.request("POST", "/v1/sql", "CREATE STREAM g (v STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000'); SELECT * FROM g")
        reply = reader.getresponse()
        server.stop()
        self.assertRaises((http.client.IncompleteRead, ConnectionError), reply.read)

    def test_following_the_end_of_a_long_stream_holds_only_that(self):
        server = self.serve("--state-limit", "32MiB")
        server.sql("CREATE STREAM s (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's')")
        for first in range(0, 600_000, 50_000):
            server.post("/v1/streams/s", "\n".join(map(str, range(first, first + 50_000))))
        self.assertEqual(len(Subscriber(server, "s", last="9 s").rows(10)), 10)
        self.assertRaisesRegex(AssertionError, "state-limit", Subscriber, server, "s")

    def test_a_row_that_leaves_a_ranking_and_comes_back_is_inserted_again(self):
        server = self.serve()
        server.sql("""CREATE STREAM t (k STRING, n INT, PRIMARY KEY (k) NOT ENFORCED); INSERT INTO t VALUES ('a', 2), ('b', 1);
            CREATE MATERIALIZED VIEW top AS SELECT k, n FROM t ORDER BY n DESC LIMIT 1""")
        subscriber = Subscriber(server, "top")
        self.addCleanup(subscriber.socket.close)
        for leader in ({"k": "b", "n": 3}, {"k": "a", "n": 4}):
            server.post("/v1/streams/t", f"{leader['k']},{leader['n']}")
            subscriber.read()
            self.assertEqual(list(subscriber.table.values()), [leader])

    def test_a_silent_websocket_is_pinged(self):
        socket = websocket.create_connection(f"ws://{self.serve().address}/v1/ws", timeout=PATIENCE)
        self.addCleanup(socket.close)
        self.assertEqual(socket.recv_data(control_frame=True)[0], websocket.ABNF.OPCODE_PING)


if __name__ == "__main__":
    unittest.main()

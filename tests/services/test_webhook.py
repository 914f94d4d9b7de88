import json
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import wait_until
from service_case import ServiceCase
from sink_case import KeyedSink

ALERTS = "SELECT k, SUM(v) AS total FROM s GROUP BY k HAVING SUM(v) > 10"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = hook.faults.pop(0) if hook.faults else hook.status
        hook.requests.append((self.path, self.headers, body))
        if status == "silence":
            return time.sleep(1)
        if status == 200:
            hook.taken.setdefault(self.headers["Idempotency-Key"], body)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Webhook(KeyedSink, ServiceCase):
    # A receiver is not asked at CREATE, and a reset clears all that it has.
    test_a_sink_whose_service_is_away_can_be_dropped_but_not_created = None
    test_rows_that_have_expired_from_the_view_stay_after_a_restore = None

    def setUp(self):
        super().setUp()
        self.hook = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Receiver))
        self.hook.status, self.hook.faults, self.hook.requests, self.hook.taken = 200, [], [], {}
        threading.Thread(target=self.hook.serve_forever, args=(0.05,), daemon=True).start()
        self.addCleanup(self.hook.shutdown)
        self.set_variables(HOOK_KEY="t0ps3cret")

    def options(self):
        return f"""'connector' = 'webhook', 'url' = 'http://127.0.0.1:{self.hook.server_port}/in/${{HOOK_KEY}}', 'timeout' = '300 ms',
          'headers.Authorization' = 'Bearer ${{HOOK_KEY}}', 'batch-size' = '7'"""

    def outside(self):
        table = {}
        for body in list(self.hook.taken.values()):
            table = {} if body.get("reset") else table
            table.update({change["key"]: change.get("row") for change in body["changes"]})
        return [row for row in table.values() if row]

    def as_outside(self, row):
        return row

    def take_back_later_rows(self):
        """A receiver gets a reset, and decides for itself."""

    def leave(self):
        self.hook.status = 503

    def come_back(self):
        self.hook.status = 200

    def add(self, *values):
        for value in values:
            self.sql(f"INSERT INTO s VALUES ('disk', {value}, '2025-01-01 00:00:00'); SELECT * FROM v")

    def story(self):
        return [(change["op"], change.get("row", {}).get("total")) for body in list(self.hook.taken.values()) for change in body["changes"]]

    def test_an_alert_fires_and_resolves_in_order_through_every_fault(self):
        self.create(ALERTS)
        self.hook.faults = [500, "silence", 307, 429]
        self.add(11, 1, -12, 20)
        self.assert_becomes(self.story, [("insert", 11), ("update", 12), ("delete", None), ("insert", 20)])
        first = self.hook.requests[:5]
        self.assertEqual(len({headers["Idempotency-Key"] for _, headers, _ in first}), 1)
        self.assertEqual({(path, headers["Authorization"]) for path, headers, _ in self.hook.requests}, {("/in/t0ps3cret", "Bearer t0ps3cret")})
        self.assertEqual([{**body, "changes": None} for _, _, body in first], [{"type": "changes", "id": "out", "changes": None}] * 5)
        self.server.stop()
        self.assertIn("status 500", self.server.log)
        self.assertNotIn("t0ps3cret", self.server.log)

    def test_changes_since_the_last_checkpoint_come_again_under_their_keys(self):
        self.flags = ("--checkpoint-interval", "1h")
        self.create(ALERTS)
        self.server.wait_for_sinks()
        self.sql("CHECKPOINT")
        self.add(11, -11)
        wait_until(lambda: len(self.hook.taken) == 2)
        self.leave()
        self.add(15, -15)
        self.kill()
        self.come_back()
        self.assert_becomes(self.story, [("insert", 11), ("delete", None), ("insert", 15), ("delete", None)])

    def test_a_redirect_is_shown_and_the_sink_can_be_dropped(self):
        self.create(ALERTS)
        self.hook.status = 302
        self.add(11)
        self.assertIn("redirects are not followed", self.wait_for_error())
        self.sql("DROP SINK out")
        self.assertEqual(self.sql("SELECT * FROM sys.sinks"), [])


if __name__ == "__main__":
    unittest.main()

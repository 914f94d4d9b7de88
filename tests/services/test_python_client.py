"""The package in client/python, installed by pip and run against the real server."""
import asyncio
import importlib
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from unittest import mock

from harness import ROOT, Case, make_certificate, skip_without, wait_until
from services import free_port

try:
    import httpx
    import numpy
    import pandas
    import websockets.sync.client
except ImportError:
    skip_without("httpx, websockets or pandas")

TYPES = """CREATE STREAM t (id BIGINT, ok BOOLEAN, x DOUBLE, money DECIMAL(30, 4), word STRING, day DATE, ts TIMESTAMP(6),
  prices ARRAY<DECIMAL(4, 2)>, by_id MAP<INT, DATE>, pair ROW<`a, <b>` BIGINT, at TIMESTAMP(3)>, doc JSON)"""
MOMENT = datetime(1969, 7, 20, 20, 17, 40, 123456, UTC)
TYPED_ROW = {"id": 2**63 - 1, "ok": True, "x": -math.inf, "money": Decimal("12345678901234567890.1234"), "word": "é\n\"",
             "day": date(1960, 2, 29), "ts": MOMENT, "prices": [Decimal("1.50"), None], "by_id": {7: date(2026, 1, 1)},
             "pair": {"a, <b>": 2**60 + 1, "at": MOMENT.replace(microsecond=0)}, "doc": {"a": [1.5, "2026-01-01"]}}
PICKS = """CREATE TABLE picks (id INT PRIMARY KEY, fruit STRING); INSERT INTO picks VALUES (1, 'fig'), (2, 'pear');
  CREATE MATERIALIZED VIEW counts AS SELECT fruit, COUNT(*) AS n FROM picks GROUP BY fruit"""


def setUpModule():
    global weir
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    source = shutil.copytree(ROOT / "client/python", f"{folder}/source")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--no-deps",
                    "--root-user-action=ignore", "--target", f"{folder}/installed", source], check=True)
    sys.path.insert(0, f"{folder}/installed")
    os.environ["PYTHONPATH"] = f"{folder}/installed"
    weir = importlib.import_module("weir")


def brief(changes):
    return sorted((change.op, *change.row.values()) for change in changes)


class ClientCase(Case):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, WEIR_TOKEN="owner"))
        self.address = f"127.0.0.1:{free_port()}"
        self.start()
        self.db = self.enterContext(weir.connect(f"http://{self.address}", "owner"))

    def start(self):
        self.server = self.serve(address=self.address)

    def kill(self):
        self.server.stop(signal.SIGKILL)
        self.start()


class Blocking(ClientCase):
    def test_every_type_comes_back_as_it_was_sent(self):
        self.db.sql(TYPES)
        self.assertEqual(self.db.send("t", [TYPED_ROW, {"x": math.nan}]).accepted, 2)
        first, second = self.db.sql("SELECT * FROM t")
        self.assertEqual(repr(first), repr(TYPED_ROW))
        self.assertTrue(math.isnan(second["x"]))
        with self.db.subscribe("SELECT * FROM t WHERE ok") as live:
            self.assertEqual(live.rows, [TYPED_ROW])

    def test_numbers_in_json_keep_their_digits(self):
        self.db.sql("CREATE TABLE j (j JSON, word STRING, n INT, x DOUBLE)")
        doc = {"long": Decimal("0.12345678901234567890123"), "p": Decimal("1.10")}
        self.db.send("j", [{"j": doc, "word": Decimal("1.10"), "n": Decimal("2.0"), "x": Decimal("-Infinity")}])
        self.assertEqual(self.db.sql("SELECT CAST(j->'p' AS STRING) AS p, word, n, x FROM j").rows,
                         [{"p": "1.10", "word": "1.10", "n": 2, "x": -math.inf}])
        with self.db.subscribe("SELECT j FROM j") as live:
            for rows in (live.rows, self.db.sql("SELECT j FROM j").rows):
                self.assertEqual(rows, [{"j": {**doc, "p": 1.1}}])

    def test_a_subscription_sorts_any_values_as_a_select_does(self):
        self.db.sql("CREATE TABLE t (id INT, a INT[], m MAP<STRING, INT>, r ROW<n INT>, x DOUBLE)")
        self.db.send("t", [{"id": i, "a": [n], "m": {"k": n}, "r": {"n": n}, "x": x}
                           for i, (n, x) in enumerate([(10, 2), (None, math.nan), (9, 1), (-1, None)])])
        for order in ("a", "a DESC", "m", "r", "x", "x DESC"):
            query = f"SELECT * FROM t ORDER BY {order} LIMIT 5"
            with self.db.subscribe(query) as live:
                self.assertEqual([row["id"] for row in live.rows], [row["id"] for row in self.db.sql(query)], order)

    def test_parameters_are_values(self):
        values = [2**63 - 1, 0.1, Decimal("0.10"), "'; DROP STREAM t; --", True, None]
        result = self.db.sql("SELECT $1 AS a, $2 AS b, $3 AS c, $4 AS d, $5 AS e, $6 AS f", values)
        self.assertEqual(repr(list(result.rows[0].values())), repr(values))
        self.db.sql(TYPES)
        self.db.send("t", [TYPED_ROW])
        found = self.db.sql("SELECT ok FROM t WHERE ts = $1 AND day = $2 AND id = ANY($3) AND x = $4",
                            (MOMENT, TYPED_ROW["day"], [1, numpy.int64(2**63 - 1)], -math.inf))
        self.assertEqual(found.rows, [{"ok": True}])

    def test_numpy_values_keep_their_kind(self):
        moment = numpy.datetime64("1969-07-20T20:17:40.123456000")
        self.db.sql("CREATE STREAM t (ts TIMESTAMP(6), times ARRAY<TIMESTAMP(6)>) WITH ('epoch-unit' = 'us')")
        self.db.send("t", [{"ts": moment, "times": numpy.array([moment])}])
        found = self.db.sql("SELECT ts, times, $2 AS x FROM t WHERE ts = $1", [moment, numpy.float32(1.5)])
        self.assertEqual(found.rows, [{"ts": MOMENT, "times": [MOMENT], "x": 1.5}])
        self.assertEqual(found.columns[2].type, "DOUBLE")

    def test_the_year_0_is_refused_in_a_value_but_not_in_a_watermark(self):
        for value in ("DATE '0000-01-01'", "ARRAY[TIMESTAMP '0000-12-31 00:00:00']"):
            self.assertRaisesRegex(weir.WeirError, "no year 0", self.db.sql, f"SELECT {value}")
        self.db.sql("""CREATE STREAM t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND);
          INSERT INTO t VALUES (TIMESTAMP '0001-01-01 00:00:00')""")
        with self.db.subscribe("SELECT ts FROM t") as live:
            self.assertEqual((live.rows, live.watermark), ([{"ts": datetime.min.replace(tzinfo=UTC)}], None))

    def test_a_data_frame_keeps_its_values_its_nulls_and_its_named_index(self):
        self.db.sql("CREATE STREAM t (word STRING, id BIGINT, x DOUBLE, ok BOOLEAN, ts TIMESTAMP(6), money DECIMAL(4, 2), n INT)")
        frame = pandas.DataFrame({
            "word": pandas.array(["a", None], "string"), "id": pandas.array([2**60 + 1, None], "Int64"), "x": [0.1, math.nan],
            "ok": pandas.array([None, False], "boolean"), "ts": pandas.array([MOMENT, None], "datetime64[us, UTC]"),
            "money": [Decimal("1.50"), None]})
        # A column of whole numbers with a gap is one of floats in pandas.
        self.db.send("t", frame.assign(n=[7, None]).set_index("word"))
        result = self.db.sql("SELECT * FROM t").to_pandas()
        pandas.testing.assert_frame_equal(result, frame.assign(n=pandas.array([7, None], "Int64")))
        self.assertEqual(list(self.db.sql("SELECT id, ts FROM t WHERE FALSE").to_pandas().columns), ["id", "ts"])

    def test_errors_have_a_code_and_a_place(self):
        with self.assertRaises(weir.WeirError) as caught:
            self.db.sql("SELECT 1;\nSELECT nope")
        self.assertEqual((caught.exception.code, caught.exception.line, caught.exception.column), ("unknown_name", 2, 8))
        self.db.sql("CREATE STREAM s (v INT)")
        with self.assertRaisesRegex(weir.WeirError, 'line 25001.*"many"') as caught:
            self.db.send("s", ({"v": "many" if i == 25_000 else i} for i in range(30_000)))
        self.assertIn("first 20000 rows", caught.exception.__notes__[0])
        self.assertRaisesRegex(weir.WeirError, "nothing", self.db.subscribe, "nothing")
        for other, code in [(weir.connect(token="wrong"), "unauthorized"), (weir.connect(f"127.0.0.1:{free_port()}"), "unreachable")]:
            for call in (other.sql, other.subscribe):
                with self.assertRaises(weir.WeirError) as caught:
                    call("SELECT * FROM s")
                self.assertEqual(caught.exception.code, code)
            other.close()

    def test_a_refusal_is_heard_although_the_server_has_hung_up_before_all_is_sent(self):
        send = websockets.sync.client.ClientConnection.send

        def send_and_wait(socket, message):
            send(socket, message)
            wait_until(lambda: socket.state.name == "CLOSED")

        with mock.patch.object(websockets.sync.client.ClientConnection, "send", send_and_wait), weir.connect(token="wrong") as db:
            self.assertRaisesRegex(weir.WeirError, "token is wrong", db.subscribe, "s")

    def test_rows_are_stored_once_through_lost_replies_and_a_kill(self):
        self.db.sql("CREATE STREAM s (v INT)")
        post, replies = httpx.Client.post, []

        def lose_some_replies(client, **request):
            replies.append(post(client, **request))
            if len(replies) == 4:
                self.server.stop(signal.SIGKILL)
                threading.Timer(0.3, self.start).start()
            if len(replies) in (2, 4):
                raise httpx.ReadError("the reply was lost")
            return replies[-1]

        rows = [{"v": i} for i in range(45_000)]
        with mock.patch.object(httpx.Client, "post", lose_some_replies):
            self.assertEqual(self.db.send("s", rows, idempotency_key="first load").accepted, 45_000)
        self.db.send("s", rows, idempotency_key="first load")
        self.assertEqual(self.db.sql("SELECT COUNT(*) AS n, COUNT(DISTINCT v) AS d FROM s").rows, [{"n": 45_000, "d": 45_000}])

    def test_a_subscription_gives_only_what_changed_while_the_server_was_away(self):
        self.db.sql(PICKS)
        with self.db.subscribe("counts") as live, self.db.subscribe("SELECT id FROM picks WHERE fruit = $1", ["fig"]) as figs:
            self.assertEqual(brief(next(live)), [("insert", "fig", 1), ("insert", "pear", 1)])
            self.db.send("picks", [{"id": 3, "fruit": "fig"}])
            self.assertEqual(brief(next(live)), [("update", "fig", 2)])
            self.assertEqual([brief(next(figs)), brief(next(figs))], [[("insert", 1)], [("insert", 3)]])
            self.kill()
            self.db.send("picks", [{"id": 2, "fruit": "lime"}, {"id": 4, "fruit": "lime"}])
            self.assertEqual(brief(next(live)), [("delete", "pear", 1), ("insert", "lime", 2)])
            self.assertCountEqual(live.rows, self.db.sql("SELECT * FROM counts").rows)
            self.db.sql("DELETE FROM picks WHERE id = 1")
            self.assertEqual((brief(next(figs)), figs.rows), ([("delete", 1)], [{"id": 3}]))
            self.db.sql("DROP VIEW counts")
            self.assertRaisesRegex(weir.WeirError, "dropped", list, live)

    def test_cancel_ends_a_subscription(self):
        self.db.sql(PICKS)
        with self.db.subscribe("counts") as live:
            next(live)
            [query] = self.db.sql("SELECT id FROM sys.queries WHERE sql = 'SUBSCRIBE counts'")
            self.db.sql(f"CANCEL {query['id']}; INSERT INTO picks VALUES (3, 'fig')")
            self.assertRaisesRegex(weir.WeirError, "ended by CANCEL", next, live)

    def test_another_thread_can_end_a_subscription(self):
        self.db.sql(PICKS)
        live = self.db.subscribe("counts")
        with ThreadPoolExecutor() as pool:
            given = pool.submit(list, live)
            wait_until(given.running)
            live.close()
        self.assertEqual(len(given.result()), 1)


class Asyncio(ClientCase):
    def test_it_sends_asks_and_follows_through_a_restart(self):
        async def use():
            async with weir.aio.connect() as db:
                await db.sql(PICKS)
                with self.assertRaises(weir.WeirError):
                    await db.subscribe("nothing")
                async with db.subscribe("counts") as live:
                    self.assertEqual(len(live.rows), 2)
                    self.server.stop()
                    sending = asyncio.create_task(db.send("picks", [{"id": 3, "fruit": "fig"}]))
                    await asyncio.sleep(0.1)
                    self.start()
                    async for _ in live:
                        if {"fruit": "fig", "n": 2} in live.rows:
                            await live.close()
                self.assertEqual((await sending).accepted, 1)
                self.assertEqual((await db.sql("SELECT n FROM counts WHERE fruit = $1", ["fig"])).rows, [{"n": 2}])
        asyncio.run(use())


class ScopedOverTls(Case):
    def setUp(self):
        super().setUp()
        certificate, key = make_certificate(self.folder, "server")
        self.enterContext(mock.patch.dict(os.environ, WEIR_TOKEN="owner", WEIR_SIGNING_KEY="k" * 32, WEIR_CA_FILE=certificate,
                                          CURL_CA_BUNDLE=certificate))
        self.server = self.serve("--tls-cert", certificate, "--tls-key", key)
        self.server.sql("CREATE STREAM s (shop STRING, v INT); INSERT INTO s VALUES ('north', 1), ('south', 7), ('north', 3)")
        self.asked = 0

    def token(self):
        self.asked += 1
        return self.weir("token", '{"read": {"s": {"shop": "north"}}}', "--expires-in", "3s").stdout.strip()

    def sell_after_two_renewals(self):
        wait_until(lambda: self.asked >= 3)
        self.server.sql("INSERT INTO s VALUES ('south', 9), ('north', 2)")

    def test_tokens_are_renewed_and_rows_keep_their_order(self):
        query = "SELECT v FROM s ORDER BY -v LIMIT 5"
        with weir.connect(token=self.token) as db, db.subscribe(query) as live, ThreadPoolExecutor() as pool:
            next(live)
            pool.submit(self.sell_after_two_renewals).add_done_callback(lambda done: done.exception() and live.close())
            self.assertEqual((brief(next(live)), live.rows), ([("insert", 2)], [{"v": 3}, {"v": 2}, {"v": 1}]))
            self.assertEqual(db.sql("SELECT SUM(v) AS n FROM s").rows, [{"n": 6}])

    def test_with_asyncio_the_function_can_be_async(self):
        async def use():
            async with weir.aio.connect(token=lambda: asyncio.to_thread(self.token)) as db, db.subscribe("s") as live:
                await anext(live)
                _, changes = await asyncio.gather(asyncio.to_thread(self.sell_after_two_renewals), anext(live))
                self.assertEqual(brief(changes), [("insert", "north", 2)])
        asyncio.run(use())

    def test_a_server_that_no_trusted_authority_vouches_for_is_refused(self):
        with mock.patch.dict(os.environ, WEIR_CA_FILE=""), weir.connect() as db:
            self.assertRaisesRegex(weir.WeirError, "certificate", db.sql, "SELECT 1")


class Manual(ClientCase):
    def test_the_example_of_the_manual(self):
        code, _, shown = (ROOT / "docs/clients.md").read_text().split("```python\n")[1].split("```")[:3]
        run = subprocess.run([sys.executable, "-c", code.replace("127.0.0.1:7878", self.address)], capture_output=True, text=True)
        self.assertEqual((run.stderr, "text\n" + run.stdout), ("", shown))


if __name__ == "__main__":
    unittest.main()

"""Tokens that another library has signed: what they may do, how they end, and their limits."""
import http.client
import json
import os
import time
import unittest
from unittest import mock

import jwt
import psycopg
import websocket

from harness import PATIENCE, Case, wait_until

KEY, OLD_KEY = "k" * 32, "o" * 32
ACME = {"tenant": "acme"}
SCHEMA = """CREATE STREAM clicks (tenant STRING, ad INT, cost INT); CREATE STREAM prices (ad INT, price INT);
  CREATE MATERIALIZED VIEW spend AS SELECT tenant, ad, SUM(cost) AS total FROM clicks GROUP BY tenant, ad;
  INSERT INTO clicks VALUES ('acme', 1, 5), ('bolt', 1, 7), ('cork', 2, 9); INSERT INTO prices VALUES (1, 3)"""


def sign(seconds=3600, key=KEY, **claims):
    return jwt.encode({"exp": time.time() + seconds, **claims}, key)


class Socket:
    def __init__(self, server, token):
        self.socket = websocket.create_connection(f"ws://{server.address}/v1/ws", timeout=PATIENCE)
        self.send("auth", token=token)

    def send(self, kind, **members):
        self.socket.send(json.dumps({"type": kind, **members}))

    def until(self, kind):
        """All messages up to the first of that type."""
        messages = [json.loads(self.socket.recv())]
        while messages[-1]["type"] != kind:
            assert messages[-1]["type"] != "error", messages
            messages.append(json.loads(self.socket.recv()))
        return messages

    def subscribe(self, name="a", **target):
        self.send("subscribe", id=name, **target)
        return self.until("ready")

    def error(self):
        return self.until("error")[-1]["error"]


def rows_in(messages):
    return [list(change["row"].values()) for message in messages for change in message.get("changes", [])]


class ScopedCase(Case):
    def start(self, *flags):
        self.enterContext(mock.patch.dict(os.environ, WEIR_TOKEN="owner", WEIR_SIGNING_KEY=KEY, WEIR_SIGNING_KEY_OLD=OLD_KEY))
        self.server = self.serve(*flags)
        self.server.sql(SCHEMA)

    def ask(self, token, body, path="/v1/sql", method="POST", **headers):
        connection = http.client.HTTPConnection(self.server.address, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request(method, path, body, {"Authorization": f"Bearer {token}", **headers})
        reply = connection.getresponse()
        return reply.status, json.load(reply)

    def rows(self, token, sql):
        status, reply = self.ask(token, sql)
        self.assertEqual(status, 200, reply)
        return [list(row.values()) for row in reply["results"][-1]["rows"]]

    def assert_refused(self, outcome, status, words):
        self.assertEqual(outcome[0], status, outcome)
        self.assertIn(words, outcome[1]["error"]["message"])

    def connect(self, token):
        socket = Socket(self.server, token)
        self.addCleanup(socket.socket.close)
        return socket


class Reading(ScopedCase):
    def setUp(self):
        super().setUp()
        self.start()

    def test_a_token_sees_the_rows_of_its_filters(self):
        query = "SELECT tenant, total * price FROM spend LEFT JOIN prices USING (ad) ORDER BY 1"
        for filter_, rows in ((ACME, [["acme", 15]]), ({"tenant": ["cork", "acme"]}, [["acme", 15], ["cork", None]]),
                              ({"ad": 1, "tenant": ["bolt", "cork"]}, [["bolt", 21]]), ({"tenant": "' OR ''='"}, []),
                              ("*", [["acme", 15], ["bolt", 21], ["cork", None]])):
            for key in (KEY, OLD_KEY):
                self.assertEqual(self.rows(sign(key=key, read={"spend": filter_, "prices": "*"}), query), rows)

    def test_a_function_is_no_way_around_a_filter(self):
        self.server.sql("""CREATE FUNCTION all_costs() RETURNS BIGINT RETURN (SELECT SUM(cost) FROM clicks);
          CREATE VIEW shares AS SELECT tenant, total, all_costs() AS whole FROM spend""")
        token = sign(read={"clicks": ACME, "shares": ACME, "all_costs": "*"})
        self.assertIn('no function "all_costs"', self.ask(token, "SELECT all_costs()")[1]["error"]["message"])
        self.assertEqual(self.rows(token, "SELECT * FROM shares"), [["acme", 5, 21]])

    def test_the_command_signs_as_the_library_does(self):
        token = self.weir("token", json.dumps({"read": {"spend": ACME}}), "--expires-in", "10min").stdout.strip()
        self.assertAlmostEqual(jwt.decode(token, KEY, ["HS256"])["exp"], time.time() + 600, delta=PATIENCE)
        self.assertEqual(self.rows(token, "SELECT total FROM spend"), [[5]])
        self.assertIn('be "*" for all rows', self.weir("token", '{"read": {"spend": {}}}').stderr)

    def test_a_doubtful_token_is_invalid(self):
        filters = [{}, None, "", "all", [], ["acme"], {"tenant": None}, {"tenant": []}, {"tenant": 1}, {"tenant": ["acme", None]},
                   {"ad": "1"}, {"ad": 1.5}, {"ad": True}, {"ad": 2**31}, {"tenant": {"$ne": ""}}, {"tenant": "acme", "TENANT": "bolt"}]
        whole = {"read": {"spend": "*"}}
        later = {"exp": time.time() + 60, **whole}
        tokens = [*(sign(read={"spend": each}) for each in filters), sign(read="*"), sign(key="x" * 32, **whole), jwt.encode(whole, KEY),
                  jwt.encode(later, None, "none"), jwt.encode(later, KEY, "HS512"), sign(nbf=time.time() + 600, **whole),
                  sign(time.time() * 999, **whole), sign(**whole)[:-2], KEY]
        for token in tokens:
            status, reply = self.ask(token, "SELECT 1")
            self.assertEqual((status, reply["error"]["code"]), (401, "unauthorized"), token)
        status, reply = self.ask(sign(-1, **whole), "SELECT 1")
        self.assertEqual((status, reply["error"]["code"]), (401, "token_expired"))
        self.assert_refused(self.ask(sign(read={"prices": ACME}), "SELECT * FROM prices"), 403, 'which "prices" lacks')

    def test_the_shell_says_what_is_wrong(self):
        for key, words in ((KEY, "a scoped token cannot list"), ("x" * 32, "its signature is wrong")):
            with mock.patch.dict(os.environ, WEIR_URL=self.server.url, WEIR_TOKEN=sign(key=key, read={"spend": ACME})):
                self.assertIn(words, self.weir("shell", "-c", r"\d").stderr)

    def test_nothing_else_is_there(self):
        token = sign(read={"spend": ACME})
        (self.folder / "a.csv").write_text("a\n1\n")
        for sql in ("SELECT * FROM clicks", "SELECT * FROM sys.views", "SELECT * FROM LATE(spend)", "SELECT * FROM 'a.csv'",
                    "SHOW CREATE spend", "SHOW STREAMS", "EXPLAIN SELECT * FROM spend", "INSERT INTO clicks VALUES ('acme', 1, 1)",
                    "DROP VIEW spend", "SELECT * FROM click", "CANCEL 1"):
            status, reply = self.ask(token, sql)
            self.assertIn(status, (400, 403, 404), sql)
            self.assertNotRegex(json.dumps(reply), "did you mean ..clicks|SUM")
        for method, path in (("GET", "/metrics"), ("POST", "/v1/describe"), ("POST", "/v1/check")):
            self.assertEqual(self.ask(token, None, path, method)[0], 403)
        for method in ("GET", "POST"):
            there, missing = (self.ask(token, None, f"/v1/streams/{name}", method) for name in ("clicks", "clacks"))
            self.assertEqual(json.dumps(there).replace("clicks", "clacks"), json.dumps(missing))
        with self.assertRaises(psycopg.OperationalError):
            psycopg.connect(f"postgresql://weir:{token}@{self.server.address}/weir")

    def test_a_subscriber_hears_only_of_its_rows_also_when_it_resumes(self):
        socket = self.connect(sign(read={"spend": ACME}))
        first = socket.subscribe(view="spend")
        self.assertEqual(rows_in(first), [["acme", 1, 5]])
        self.server.sql("INSERT INTO clicks VALUES ('bolt', 1, 1); INSERT INTO clicks VALUES ('acme', 2, 4), ('cork', 2, 1)")
        self.assertEqual(rows_in(socket.until("changes")), [["acme", 2, 4]])
        self.assertNotIn(".", first[-1]["cursor"])
        for change in ("", "INSERT INTO own VALUES ('bolt', 2)", "DELETE FROM own WHERE tenant = 'bolt'"):
            self.server.sql(change or """CREATE TABLE own (tenant STRING, id INT, PRIMARY KEY (tenant, id));
              CREATE MATERIALIZED VIEW v AS SELECT * FROM own; INSERT INTO own VALUES ('acme', 1), ('bolt', 1)""")
            first = self.connect(sign(read={"v": ACME})).subscribe(view="v", after=first[-1]["cursor"])
            self.assertEqual([each["type"] for each in first], ["subscribed", "reset", "changes", "ready"])
            self.assertEqual(rows_in(first), [["acme", 1]])

    def test_subscriptions_end_with_their_token_unless_an_equal_one_renews_it(self):
        renewed, lapsing, swapped = (self.connect(sign(seconds, read={"spend": {"ad": [1, 2]}})) for seconds in (6, 6, 3600))
        for socket in (renewed, lapsing, swapped):
            socket.subscribe(view="spend")
        renewed.send("auth", token=sign(read={"spend": {"ad": [2, 1]}}, sub="again"))
        swapped.send("auth", token=sign(read={"spend": "*"}))
        self.assertEqual([socket.error()["code"] for socket in (swapped, lapsing)], ["token_expired"] * 2)
        self.server.sql("INSERT INTO clicks VALUES ('acme', 1, 1)")
        self.assertEqual(rows_in(renewed.until("changes")), [["acme", 1, 6]])

    def test_a_weak_key_is_refused(self):
        for variables, words in (({"WEIR_SIGNING_KEY": "short"}, "32 bytes"), ({"WEIR_TOKEN": ""}, "needs a WEIR_TOKEN")):
            with mock.patch.dict(os.environ, variables):
                self.assertIn(words, self.weir("serve", "--listen", "127.0.0.1:0", "--data", "other").stderr)


class Sending(ScopedCase):
    def setUp(self):
        super().setUp()
        self.start()

    def send(self, filter_, body, stream="clicks", query="", **headers):
        return self.ask(sign(send={stream: filter_}), body, f"/v1/streams/{stream}{query}", **headers)

    def test_a_fixed_column_is_filled_in_and_cannot_be_another(self):
        self.assertEqual(self.send(ACME, '{"ad": 7}\n{"ad": 7, "tenant": "acme"}')[1]["accepted"], 2)
        self.assertEqual(self.send(ACME, "ad,cost\n7,1\n")[1]["accepted"], 1)
        self.assert_refused(self.send(ACME, '{"ad": 7}\n{"ad": 7, "tenant": "bolt"}'), 403, 'line 2: the column "tenant" has a value')
        self.assert_refused(self.send({"tenant": ["acme", "bolt"]}, '{"ad": 7}'), 403, "needs one of the values")
        self.assert_refused(self.send(ACME, '{"ad": 7}', query="?partition=p"), 403, "partition")
        socket = self.connect(sign(send={"clicks": ACME}))
        socket.send("ingest", id=1, stream="clicks", rows=[{"ad": 7}])
        socket.until("ack")
        socket.send("ingest", id=2, stream="clicks", rows=[{"ad": 7, "tenant": "bolt"}])
        self.assertEqual(socket.error()["code"], "forbidden")
        self.assertEqual(self.rows("owner", "SELECT tenant, COUNT(*) FROM clicks WHERE ad = 7 GROUP BY 1"), [["acme", 4]])
        self.assertEqual(self.ask(sign(send={"clicks": ACME}), "SELECT * FROM clicks")[1]["error"]["code"], "unknown_name")

    def test_a_key_must_have_the_fixed_columns(self):
        self.server.sql("""CREATE TABLE loose (id INT PRIMARY KEY, tenant STRING); CREATE TABLE own (id INT, tenant STRING,
          PRIMARY KEY (tenant, id)); CREATE STREAM once (id INT, tenant STRING) WITH ('dedup.key' = 'id', 'dedup.retention' = '1 h');
          INSERT INTO own VALUES (1, 'acme'), (1, 'bolt')""")
        self.assert_refused(self.send(ACME, '{"id": 1}', "loose"), 403, "PRIMARY KEY lacks")
        self.assert_refused(self.send(ACME, '{"id": 1}', "once"), 403, "'dedup.key' lacks")
        self.assertEqual(self.send(ACME, '{"id": 1, "_op": "delete"}', "own")[0], 200)
        self.assertEqual(self.rows("owner", "SELECT * FROM own"), [[1, "bolt"]])

    def test_idempotency_keys_are_apart(self):
        for tenant in ("acme", "bolt", "acme"):
            self.assertEqual(self.send({"tenant": tenant}, '{"ad": 7}', **{"Idempotency-Key": "1"})[0], 200)
        self.assertEqual(self.rows("owner", "SELECT tenant FROM clicks WHERE ad = 7 ORDER BY 1"), [["acme"], ["bolt"]])


class Limits(ScopedCase):
    mine, other = (sign(read={"spend": {"tenant": name}}, send={"clicks": {"tenant": name}}) for name in ("acme", "bolt"))

    def test_time(self):
        self.start("--scope-time", "2s")
        endless = "SELECT SUM(a.n * b.n % 7) FROM generate_series(1, 100000) a(n), generate_series(1, 100000) b(n)"
        self.assert_refused(self.ask(self.mine, endless), 429, "--scope-time")
        self.assertEqual(self.rows(self.mine, "SELECT total FROM spend"), [[5]])

    def test_memory(self):
        self.start("--scope-memory", "4MiB", "--scope-time", "10min")
        large = "SELECT COUNT(*) FROM (SELECT DISTINCT n FROM generate_series(1, 3000000) s(n))"
        self.assert_refused(self.ask(self.mine, large), 429, "--scope-memory")
        self.assertEqual(self.rows(self.mine, "SELECT total FROM spend"), [[5]])

    def test_rows_that_only_pass_through_a_query_fit_in_its_memory(self):
        self.start("--scope-memory", "32MiB", "--scope-time", "10min")
        pairs = "SELECT COUNT(*), MAX(a.n * b.n) FROM generate_series(1, 2500) a(n), generate_series(1, 2500) b(n)"
        self.assertEqual(self.rows(self.mine, pairs), [[2500 * 2500, 2500 * 2500]])

    def test_the_rows_of_others_take_none_of_the_memory(self):
        self.start("--scope-memory", "4MiB", "--scope-time", "10min")
        self.server.sql("""CREATE TABLE own (tenant STRING, id BIGINT, PRIMARY KEY (tenant, id));
          CREATE VIEW counted AS SELECT tenant, id, COUNT(*) FROM own GROUP BY tenant, id;
          CREATE VIEW paired AS SELECT a.* FROM own a LEFT JOIN own b USING (tenant, id);
          INSERT INTO own VALUES ('acme', 1); INSERT INTO own SELECT 'bolt', n FROM generate_series(1, 200000) s(n)""")
        for name in ("own", "counted", "paired"):
            self.assertEqual(self.rows(sign(read={name: ACME}), f"SELECT id FROM {name}"), [[1]])
            self.assertEqual(rows_in(self.connect(sign(read={name: ACME})).subscribe(sql=f"SELECT id FROM {name}")), [[1]])

    def test_subscriptions(self):
        self.start("--scope-subscriptions", "2")
        first, second = self.connect(self.mine), self.connect(self.mine)
        first.subscribe(view="spend")
        second.subscribe(sql="SELECT COUNT(*) FROM spend")
        second.send("subscribe", id="b", view="spend")
        self.assertIn("--scope-subscriptions", second.error()["message"])
        self.connect(self.other).subscribe(view="spend")
        first.socket.close()

        def has_room():
            second.send("subscribe", id="c", view="spend")
            return json.loads(second.socket.recv())["type"] == "subscribed"
        wait_until(has_room)

    def test_rows_a_second(self):
        self.start("--scope-rows", "10")
        body = '{"ad": 7}\n' * 2000
        self.assertEqual(self.ask(self.mine, body, "/v1/streams/clicks")[0], 200)
        self.assert_refused(self.ask(self.mine, body, "/v1/streams/clicks"), 429, "--scope-rows")
        self.assertEqual(self.ask(self.other, body, "/v1/streams/clicks")[0], 200)
        self.assertEqual(self.rows("owner", "SELECT code, times FROM sys.refusals"), [["scope_limit", 1]])


if __name__ == "__main__":
    unittest.main()

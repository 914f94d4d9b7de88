import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import make_certificate, wait_until
from services import Redis, free_port
from service_case import STREAM, ServiceCase
from sink_case import KeyedSink
from sink_rules import EverySinkWithColumns


class RedisSink(KeyedSink, EverySinkWithColumns, ServiceCase):
    def setUp(self):
        super().setUp()
        self.redis = self.enterContext(Redis(self.folder / "redis"))
        self.set_variables(REDIS_PASSWORD=self.redis.password, WRONG="hunter22")

    def options(self):
        return f"'connector' = 'redis', 'url' = 'redis://127.0.0.1:{self.redis.port}', 'password' = '${{REDIS_PASSWORD}}'"

    def outside(self):
        return self.redis.hashes("out:").values()

    def as_outside(self, row):
        return {name: str(value) for name, value in row.items() if value is not None}

    def leave(self):
        self.redis.call("SAVE")
        self.redis.stop()

    def come_back(self):
        self.redis.start()

    def wipe(self):
        self.redis.call("FLUSHALL")

    def add_note(self):
        self.redis.call("HSET", "out:a", "note", "mine")

    def test_keys_expire_and_are_named_by_their_values(self):
        self.start()
        self.sql(f"""{STREAM} CREATE SINK out AS SELECT window_start, k, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k EMIT CHANGES
          WITH ({self.options()}, 'key-prefix' = 'a*[:', 'ttl' = '1 h'); INSERT INTO s VALUES ('x:y', 1, '2025-01-01 00:00:01'), (NULL, 1, '2025-01-01 00:00:01')""")
        self.assert_becomes(lambda: sorted(self.redis.hashes("a*[:")), ["a*[:2025-01-01T00:00:00.000Z:\\N", "a*[:2025-01-01T00:00:00.000Z:x:y"])
        self.assertIn(self.redis.call("TTL", "a*[:2025-01-01T00:00:00.000Z:x:y"), range(3000, 3601))

    def test_it_speaks_tls_to_a_server_that_it_can_verify(self):
        certificate, key = make_certificate(self.folder, "redis")
        port = free_port()
        self.redis.call("CONFIG", "SET", "tls-cert-file", certificate, "tls-key-file", key, "tls-auth-clients", "no", "tls-port", port)
        self.set_variables(WEIR_CA_FILE=certificate)
        self.start()
        create = f"""CREATE SINK out AS SELECT k, SUM(v) AS n FROM s GROUP BY k
          WITH ('connector' = 'redis', 'url' = 'rediss://127.0.0.1:{port}', 'password' = '${{REDIS_PASSWORD}}')"""
        self.assertIn("cannot be trusted", self.refusal(STREAM + create.replace("127.0.0.1", "localhost")))
        self.sql(create)
        self.sql("INSERT INTO s VALUES ('a', 1, '2025-01-01 00:00:01')")
        self.assert_becomes(lambda: self.redis.hashes("out:"), {"out:a": {"k": "a", "n": "1"}})

    def test_rows_with_no_key_are_kept_apart(self):
        self.create("SELECT v FROM s WHERE v IS NOT NULL")
        self.send()
        self.kill()
        self.assert_equals_view()

    def test_it_is_filled_again_when_it_is_emptied_and_spares_other_keys(self):
        self.redis.call("HSET", "out:settings", "colour", "red")
        self.redis.call("SET", "out:note", "mine")
        self.create()
        self.send()
        self.server.wait_for_sinks()
        self.assertEqual([self.redis.call("HGET", "out:settings", "colour"), self.redis.call("GET", "out:note")], ["red", "mine"])
        self.redis.call("FLUSHALL")
        self.assert_equals_view()

    def test_it_notices_being_emptied_during_its_first_filling(self):
        self.start()
        self.sql(f"""CREATE STREAM g (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '50000', 'fields.n.kind' = 'sequence');
          CREATE MATERIALIZED VIEW v AS SELECT n FROM g GROUP BY n""")
        with ThreadPoolExecutor(1) as pool:
            created = pool.submit(self.sql, f"CREATE SINK out FROM v WITH ({self.options()})")
            wait_until(lambda: self.redis.call("DBSIZE") > 1)
            self.redis.call("FLUSHALL")
            created.result()
        self.assert_becomes(lambda: self.redis.call("DBSIZE"), 50000 + 1)

    def test_a_frozen_server_holds_up_nothing_else(self):
        self.start()
        self.sql(f"""{STREAM} CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k;
          CREATE SINK out FROM v WITH ({self.options()}, 'timeout' = '2 s'); CREATE SINK db FROM v WITH ('connector' = 'sqlite', 'path' = 'a.db')""")
        self.redis.process.send_signal(signal.SIGSTOP)
        self.send()
        self.assertIn("did not answer in time", self.wait_for_error())
        self.assert_becomes(lambda: self.sqlite("a.db", "SELECT SUM(n) AS n FROM db"), [{"n": 40}])
        self.redis.process.send_signal(signal.SIGCONT)
        self.assert_equals_view()

    def test_wrong_options_fail_at_create(self):
        self.create()
        create = "CREATE SINK other FROM v WITH ({})".format
        self.assertIn("WRONGPASS", self.refusal(create(self.options().replace("REDIS_PASSWORD", "WRONG"))))
        self.assertIn("NOAUTH", self.refusal(create(self.options().partition(", 'password'")[0])))
        self.assertIn("MISSING, which is not set", self.refusal(create(self.options().replace("REDIS_PASSWORD", "MISSING"))))
        self.assertIn("out of range", self.refusal(create(self.options().replace("', 'password", "/99', 'password"))))
        self.assertIn('another sink, "out", already writes', self.refusal(create(self.options() + ", 'key-prefix' = 'out:'")))
        self.assertIn('not "${WRONG}"', self.refusal(create(self.options() + ", 'ttl' = '${WRONG}'")))

    def test_a_password_from_the_environment_is_stored_and_shown_nowhere(self):
        self.create()
        self.send()
        self.sql("CHECKPOINT; CREATE SAVEPOINT 'saved'")
        self.assertIn("'${REDIS_PASSWORD}'", self.sql("SHOW CREATE out")[0]["sql"])
        self.leave()
        self.wait_for_error()
        self.server.stop()
        stored = b"".join(path.read_bytes() for top in ("saved", "weir-data") for path in (self.folder / top).rglob("*") if path.is_file())
        self.assertIn(b"${REDIS_PASSWORD}", stored)
        self.assertNotIn(self.redis.password.encode(), stored + self.server.log.encode())


if __name__ == "__main__":
    unittest.main()

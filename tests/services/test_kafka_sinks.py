import json
import unittest

from services import Kafka
from sink_case import STREAM, KeyedSink, ServiceCase, in_order

PRODUCE, TOPIC_AUTHORIZATION_FAILED = 0, 29


class KafkaCase(ServiceCase):
    def setUp(self):
        super().setUp()
        self.kafka = self.enterContext(Kafka())
        self.kafka.create("out", 3)

    def options(self):
        return f"'connector' = '{self.connector}', 'topic' = 'out', 'properties.bootstrap.servers' = '{self.kafka.address}'"

    def leave(self):
        self.kafka.control("broker_set_down", 1)

    def come_back(self):
        self.kafka.control("broker_set_up", 1)


class Upserts(KeyedSink, KafkaCase):
    connector = "upsert-kafka"

    def outside(self):
        latest = {message["key"]: message["payload"] for message in self.kafka.read("out")}
        return [json.loads(value) for value in latest.values() if value is not None]

    def as_outside(self, row):
        return row

    def test_a_delete_is_a_tombstone_and_other_producers_keys_stay(self):
        self.kafka.send("out", 0, ["theirs~1"], "-K", "~")
        self.create("SELECT k, COUNT(*) AS n FROM s GROUP BY k HAVING COUNT(*) < 2")
        for _ in range(2):
            self.sql("INSERT INTO s VALUES ('a', 1, '2025-01-01 00:00:00')")
            self.server.wait_for_sinks()
        self.assertEqual(sorted(((each["key"], each["payload"]) for each in self.kafka.read("out")), key=lambda pair: pair[0]),
                         [("theirs", "1"), ('{"k":"a"}', '{"k":"a","n":1}'), ('{"k":"a"}', None)])

    def test_messages_that_the_broker_refuses_are_sent_again(self):
        self.create()
        self.server.wait_for_sinks()
        self.kafka.control("push_request_errors", PRODUCE, 3, *[TOPIC_AUTHORIZATION_FAILED] * 3)
        for _ in range(3):
            self.send()
        self.assert_equals_view()
        self.assertIn("authorization failed", self.sql("SELECT last_error FROM sys.sinks")[0]["last_error"])


class Appends(KafkaCase):
    connector = "kafka"

    def setUp(self):
        super().setUp()
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS SELECT k, v, ts FROM s; CREATE SINK out FROM v WITH ({self.options()}, 'key.fields' = 'k', 'key.format' = 'raw')")

    def rows(self):
        return in_order(json.loads(message["payload"]) for message in self.kafka.read("out"))

    def test_every_row_arrives_after_kills(self):
        for _ in range(4):
            self.send()
            self.kill()
        self.server.wait_for_sinks()
        self.assertEqual(set(map(str, self.rows())), set(map(str, self.sql("SELECT * FROM v"))))

    def test_no_row_repeats_after_an_outage_a_clean_restart_a_restore_or_a_replacement(self):
        self.send()
        self.server.wait_for_sinks()
        self.leave()
        self.send()
        self.wait_for_error()
        self.assertIn("has still to append", self.refusal("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, v, ts FROM s WHERE TRUE"))
        self.come_back()
        self.server.wait_for_sinks()
        self.send()
        self.server.stop()
        self.start()
        self.send()
        self.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, v, ts FROM s WHERE TRUE")
        self.send()
        self.server.wait_for_sinks()
        self.sql("CREATE SAVEPOINT 'saved'")
        self.restore("saved")
        self.send()
        self.server.wait_for_sinks()
        self.assertEqual(self.rows(), in_order(self.sql("SELECT * FROM s")))

    def test_keys_go_where_the_java_client_puts_them(self):
        # Its murmur2 gives -973932308 for "21", -790332482 for "foobar" and 479470107 for "abc".
        self.sql("INSERT INTO s VALUES ('21', 1, NOW()), ('foobar', 1, NOW()), ('abc', 1, NOW())")
        self.server.wait_for_sinks()
        self.assertEqual({each["key"]: each["partition"] for each in self.kafka.read("out")},
                         {key: (code & 0x7FFFFFFF) % 3 for key, code in [("21", -973932308), ("foobar", -790332482), ("abc", 479470107)]})

    def test_insert_into_a_table_from_weir_run(self):
        run = self.weir("run", "-c", f"CREATE TABLE t (a INT, b STRING) WITH ({self.options()}, 'format' = 'csv'); INSERT INTO t SELECT 1, 'x,y'")
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        self.assertEqual([each["payload"] for each in self.kafka.read("out")], ['1,"x,y"'])


if __name__ == "__main__":
    unittest.main()

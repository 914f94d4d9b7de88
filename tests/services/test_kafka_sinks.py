import json
import unittest

from kafka_front import KafkaFront
from services import Kafka
from service_case import STREAM, ServiceCase, in_order
from sink_case import KeyedSink
from sink_rules import KEEP, EveryKeyedSink

PRODUCE, TOPIC_AUTHORIZATION_FAILED = 0, 29


class KafkaCase(ServiceCase):
    def setUp(self):
        super().setUp()
        self.kafka = self.enterContext(Kafka())
        self.use_topic("out")

    def use_topic(self, name):
        self.topic = name
        self.kafka.create(name, 3)
        self.set_variables(TOPIC=name)

    def options(self):
        return f"'connector' = '{self.connector}', 'topic' = '${{TOPIC}}', 'properties.bootstrap.servers' = '{self.kafka.address}'"

    def leave(self):
        self.kafka.control("broker_set_down", 1)

    def come_back(self):
        self.kafka.control("broker_set_up", 1)


class Upserts(KeyedSink, EveryKeyedSink, KafkaCase):
    connector = "upsert-kafka"

    def outside(self):
        latest = {message["key"]: message["payload"] for message in self.kafka.read(self.topic)}
        return [json.loads(value) for value in latest.values() if value is not None]

    def as_outside(self, row):
        return row

    def wipe(self):
        # The mock cluster cannot delete a topic.
        self.use_topic("new")

    def test_a_delete_is_a_tombstone_and_other_producers_keys_stay(self):
        self.kafka.send("out", 0, ["theirs~1"], "-K", "~")
        self.start_with("SELECT k, COUNT(*) AS n FROM s GROUP BY k HAVING COUNT(*) < 2", self.create_sink(KEEP))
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


class SizeLimits:
    def setUp(self):
        super().setUp()
        self.front = self.enterContext(KafkaFront(self.kafka))
        self.front.most_batch_bytes = 5000
        self.start()
        self.sql(f"""{STREAM} CREATE SINK out AS SELECT k, {self.padding} AS padding FROM s {self.grouping}
          WITH ({self.options().replace(self.kafka.address, self.front.address)})""")

    def add(self, sizes):
        self.sql("INSERT INTO s VALUES " + ", ".join(f"('{key}', {size}, 0)" for key, size in sizes.items()))

    def keys(self):
        return sorted(json.loads(message["payload"])["k"] for message in self.kafka.read("out"))

    def test_a_batch_that_is_too_large_is_split(self):
        sizes = {f"k{number:03}": 500 for number in range(200)}
        self.add(sizes)
        self.server.wait_for_sinks()
        self.assertEqual(self.keys(), list(sizes))

    def test_a_row_that_is_too_large_is_named_and_holds_the_sink_until_the_limit_is_raised(self):
        self.add({"small": 10, "stout": 6000, "tiny": 1})
        self.assertRegex(self.wait_for_error(test="status = 'held'"), "stout.*max.message.bytes")
        self.front.most_batch_bytes = 10_000
        self.server.wait_for_sinks()
        self.assertEqual(set(self.keys()), {"small", "stout", "tiny"})


class AppendSizes(SizeLimits, KafkaCase):
    connector, padding, grouping = "kafka", "REPEAT('x', v)", ""


class UpsertSizes(SizeLimits, KafkaCase):
    connector, padding, grouping = "upsert-kafka", "REPEAT('x', MAX(v))", "GROUP BY k"


if __name__ == "__main__":
    unittest.main()

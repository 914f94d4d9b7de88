import json
import time
import unittest

from kafka_front import KafkaFront, committed_offsets
from services import Kafka
from service_case import ServiceCase

START = 1_700_000_000
MINUTES = "CREATE MATERIALIZED VIEW v AS SELECT window_start, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)"


class KafkaSource(ServiceCase):
    def setUp(self):
        super().setUp()
        self.kafka = self.enterContext(Kafka())
        self.address = self.kafka.address
        self.kafka.create("t", 3)
        self.start()

    def declare(self, options="", name="s", columns="id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts", topic="t"):
        return f"""CREATE STREAM {name} ({columns}) WITH ('connector' = 'kafka', 'topic' = '{topic}',
          'properties.bootstrap.servers' = '{self.address}', 'epoch-unit' = 's' {options});"""

    def produce(self, partition, ids, **more):
        self.kafka.send("t", partition, [json.dumps({"id": each, "ts": START + each, **more}) for each in ids])

    def ids(self, stream="s"):
        return [row["id"] for row in self.sql(f"SELECT id FROM {stream} ORDER BY id")]

    def watermark(self):
        return self.sql("SELECT EXTRACT(EPOCH FROM watermark) AS w FROM sys.streams")[0]["w"]

    def committed(self, group):
        return committed_offsets(self.kafka, group, "t", 3)

    def test_each_message_counts_once_across_kills_and_is_committed_to_the_group(self):
        self.sql(self.declare())
        for turn in range(8):
            for partition in range(3):
                self.produce(partition, range(turn * 9000 + partition, (turn + 1) * 9000, 3))
            time.sleep(self.chance.choice([0, 0.02, 0.1, 0.4]))
            self.kill()
        self.assert_becomes(self.ids, list(range(72000)))
        self.assert_becomes(lambda: self.committed("weir-s"), [24000] * 3)

    def read_backlog(self):
        """Reads the topic afresh, and returns how far any row was behind one that was read before it."""
        self.sql("DROP STREAM IF EXISTS s CASCADE;" + self.declare() + MINUTES)
        self.assert_becomes(lambda: self.sql("SELECT COUNT(*) AS n FROM s"), [{"n": 54360}])
        self.assertEqual(self.sql("SELECT late_rows FROM sys.views"), [{"late_rows": 0}])
        latest, furthest_behind = 0, 0
        for row in self.sql("SELECT id FROM s WHERE MOD(id, 100) <> 0"):
            latest = max(latest, row["id"])
            furthest_behind = max(furthest_behind, latest - row["id"])
        return furthest_behind

    def test_a_backlog_is_read_in_the_order_of_its_time(self):
        self.produce(0, range(0, 36000), padding="x" * 70)
        self.produce(1, range(0, 36000, 2), padding="x" * 170)
        self.produce(2, range(0, 36000, 100))
        # A commit takes about 10,000 of these seconds from a partition, and one read after the other would be 36,000 behind.
        # The reader rightly passes over a partition that is slow to answer, so a busy machine gets more than one try.
        self.assertTrue(any(self.read_backlog() < 15000 for _ in range(3)))

    def test_an_empty_partition_holds_the_watermark_until_it_is_idle(self):
        self.produce(0, [100])
        self.produce(1, [50])
        self.assertIn("t-2 has no messages", self.server.post("/v1/sql", self.declare())["results"][0]["notices"][0])
        self.assertEqual(self.sql("SELECT `partition` FROM sys.partitions WHERE holding_back"), [{"partition": "t-2"}])
        self.produce(2, [70])
        self.assert_becomes(self.watermark, START + 50)
        self.sql("ALTER STREAM s SET ('scan.watermark.idle-timeout' = '200 ms')")
        self.assert_becomes(self.watermark, START + 100)

    def test_no_partition_goes_idle_while_the_broker_is_away(self):
        for partition in range(3):
            self.produce(partition, [100 * partition])
        self.sql(self.declare() + MINUTES)
        self.kafka.control("broker_set_down", 1)
        self.assertIn(self.address, self.wait_for_error("sys.streams", "last_error IS NOT NULL"))
        self.sql("ALTER STREAM s SET ('scan.watermark.idle-timeout' = '200 ms', 'watermark.idle-advance' = '200 ms')")
        self.kill()
        time.sleep(1)
        self.assertEqual(self.watermark(), START)
        self.server.stop()
        self.kafka.control("broker_set_up", 1)
        self.produce(0, [1, 2])
        self.kafka.control("broker_set_down", 1)
        self.start()
        self.wait_for_error("sys.streams", "last_error IS NOT NULL")
        self.kafka.control("broker_set_up", 1)
        self.assert_becomes(self.ids, [0, 1, 2, 100, 200])
        self.assert_becomes(lambda: self.sql("SELECT last_error FROM sys.streams"), [{"last_error": None}])
        self.assertEqual(self.sql("SELECT late_rows FROM sys.views"), [{"late_rows": 0}])

    def test_the_partitions_of_one_unreachable_broker_among_several_never_go_idle(self):
        self.kafka = self.enterContext(Kafka(3))
        self.address = self.kafka.address
        self.kafka.create("t", 3)
        for partition in range(3):
            self.kafka.control("partition_set_leader", "t", partition, partition + 1)
            self.produce(partition, [partition])
        self.sql(self.declare(", 'scan.watermark.idle-timeout' = '1 s'") + MINUTES)
        self.kafka.control("broker_set_down", 3)
        for turn in range(1, 7):
            for partition in range(2):
                self.produce(partition, [10 * turn + partition])
            time.sleep(0.5)
        self.assert_becomes(lambda: len(self.ids()), 15)
        self.assertEqual(self.watermark(), START + 2)
        self.assertIn("t-2", self.wait_for_error("sys.streams", "last_error IS NOT NULL"))
        self.kafka.control("broker_set_up", 3)
        self.produce(2, range(12, 72, 10))
        self.assert_becomes(lambda: len(self.ids()), 21)
        self.assertEqual(self.sql("SELECT late_rows FROM sys.views"), [{"late_rows": 0}])

    def test_a_partition_with_no_leader_is_shown_and_waited_for(self):
        self.sql(self.declare(", 'scan.topic-partition-discovery.interval' = '100 ms'"))
        self.kafka.control("partition_set_leader", "t", 1, -1)
        self.assertIn("t-1 has no leader", self.wait_for_error("sys.streams", "last_error LIKE '%leader%'"))
        self.produce(2, [1])
        self.assert_becomes(self.ids, [1])
        self.kafka.control("partition_set_leader", "t", 1, 1)
        self.produce(1, [2])
        self.assert_becomes(self.ids, [1, 2])

    def test_every_way_to_start(self):
        front = self.enterContext(KafkaFront(self.kafka))
        front.offset_at = lambda partition, millis: 3 if (partition, millis) == (0, 5000) else -1
        self.address = front.address
        self.produce(0, range(2))
        self.sql(self.declare(", 'properties.group.id' = 'g'"))
        self.assert_becomes(lambda: self.committed("g"), [2, 0, 0])
        self.sql("DROP STREAM s")
        self.produce(0, range(2, 5))
        self.produce(1, [5])
        modes = {"": range(6), "'scan.startup.mode' = 'latest-offset'": [], "'properties.group.id' = 'g'": range(2, 6),
                 "'properties.group.id' = 'new', 'properties.auto.offset.reset' = 'latest'": [],
                 "'scan.startup.mode' = 'timestamp', 'scan.startup.timestamp-millis' = '5000'": [3, 4],
                 "'scan.startup.mode' = 'specific-offsets', 'scan.startup.specific-offsets' = 'partition:0,offset:4'": [4, 5]}
        for number, options in enumerate(modes):
            self.sql(self.declare(options and ", " + options, f"s{number}"))
        self.assertIn("has no offset for", self.refusal(self.declare(", 'properties.group.id' = 'none', 'properties.auto.offset.reset' = 'none'")))
        self.server.stop()
        self.produce(2, [6])
        self.start()
        for number, expected in enumerate(modes.values()):
            self.assert_becomes(lambda: self.ids(f"s{number}"), [*expected, 6])

    def test_a_new_partition_is_read_from_its_start(self):
        front = self.enterContext(KafkaFront(self.kafka))
        self.address, front.shown["t"], front.shown["missing"] = front.address, 2, 0
        self.assertIn('no topic "missing"', self.refusal(self.declare(topic="missing")))
        self.sql(self.declare(", 'scan.startup.mode' = 'latest-offset', 'scan.topic-partition-discovery.interval' = '100 ms'"))
        self.produce(0, [1])
        self.produce(2, [2])
        self.assert_becomes(self.ids, [1])
        front.shown["t"] = 3
        self.assert_becomes(self.ids, [1, 2])

    def test_a_partition_that_has_gone_holds_no_window_and_goes_on_if_it_returns(self):
        front = self.enterContext(KafkaFront(self.kafka))
        self.address = front.address
        for partition in range(3):
            self.produce(partition, [partition])
        self.sql(self.declare(", 'scan.topic-partition-discovery.interval' = '100 ms'"))
        self.assert_becomes(self.ids, [0, 1, 2])
        front.shown["t"] = 2
        self.produce(0, [100])
        self.produce(1, [101])
        self.assert_becomes(self.watermark, START + 100)
        front.shown["t"] = 3
        self.produce(2, [102])
        self.assert_becomes(self.ids, [0, 1, 2, 100, 101, 102])

    def test_a_gap_is_reported(self):
        self.produce(0, [0])
        self.sql(self.declare())
        self.server.stop()
        for turn in range(8):
            self.produce(0, range(1 + 1000 * turn, 1001 + 1000 * turn), padding="x" * 900)
        first = self.kafka.read("t")[0]["offset"]
        self.assertGreater(first, 1)
        self.start()
        self.assert_becomes(self.ids, [0, *range(first, 8001)])
        report = f"the offsets 1 to {first - 1} of t-0 were gone"
        self.assertIn(report, self.sql("SELECT message FROM sys.rejected")[0]["message"])
        self.assertIn(report, self.wait_for_error("sys.streams", "last_error IS NOT NULL"))

    def test_bad_messages_are_rejected_one_by_one(self):
        self.kafka.send("t", 0, ['k~{"id":1}', 'k~{"id":', 'k~{\n "id": 2\n}', "k~", "k~PK\x03\x04", 'k~[{"id":3},{"id":4}]', 'k~{"id":"x"}', "k~[1]",
                                 'k~{"other":1}', 'k~{"id":5,"name":"\udcff"}', 'k~{"id":6}'], "-K", "~", "-Z")
        self.kafka.send("c", 0, ["1,a", '2,"b\nc"', '3,"open', "x,y", "id,name", "4,"])
        self.sql(self.declare(columns="id INT, name STRING"))
        self.assertEqual(self.ids(), [1, 2, 3, 4, 6])
        self.assertEqual([row["line"] for row in self.sql("SELECT line FROM sys.rejected")], [1, 3, 4, 6, 7, 8, 9])
        self.sql(self.declare(", 'format' = 'csv'", "cells", "id INT, name STRING", "c") + self.declare(", 'value.format' = 'raw'", "lines", "line STRING", "c"))
        self.assertEqual(self.sql("SELECT * FROM cells"), [{"id": 1, "name": "a"}, {"id": 2, "name": "b\nc"}, {"id": 4, "name": None}])
        self.assertEqual([row["line"] for row in self.sql("SELECT line FROM sys.rejected WHERE stream = 'cells'")], [2, 3, 4])
        self.assertEqual(self.sql("SELECT * FROM lines")[1], {"line": '2,"b\nc"'})

    def test_tls_and_sasl_pass_through(self):
        self.address = self.enterContext(KafkaFront(self.kafka, self.folder)).address
        self.produce(0, [1])
        secure = ", 'properties.security.protocol' = 'SASL_SSL', 'properties.sasl.mechanism' = 'PLAIN'"
        trust, login = ", 'properties.ssl.ca.location' = 'ca.pem'", ", 'properties.sasl.username' = 'weir', 'properties.sasl.password' = 'k4fka-pw'"
        jaas = """, 'properties.sasl.jaas.config' = 'PlainLoginModule required username="weir" password="k4fka-pw";'"""
        self.assertIn("certificate verify failed", self.refusal(self.declare(secure + login)))
        self.assertIn("Invalid username or password", self.refusal(self.declare(secure + trust + login.replace("k4", "x"))))
        self.sql(self.declare(secure + trust + login) + self.declare(secure + trust + jaas, "by_jaas"))
        self.assertEqual([self.ids(), self.ids("by_jaas")], [[1], [1]])
        self.assertNotIn("k4fka", str([self.sql("SHOW CREATE s"), self.sql("SHOW CREATE by_jaas")]))

    def test_scram_works_until_kafka_4_where_the_error_names_it(self):
        front = self.enterContext(KafkaFront(self.kafka, self.folder))
        self.address = front.address
        self.produce(0, [1])
        scram = """, 'properties.security.protocol' = 'SASL_SSL', 'properties.ssl.ca.location' = 'ca.pem',
          'properties.sasl.mechanism' = 'SCRAM-SHA-256', 'properties.sasl.username' = 'weir', 'properties.sasl.password' = 'k4fka-pw'"""
        self.sql(self.declare(scram))
        self.assertEqual(self.ids(), [1])
        front.is_kafka_4 = True
        self.assertIn("'SCRAM-SHA-256' is not supported with Kafka 3.8.1 and later", self.refusal(self.declare(scram, "other")))

    def test_wrong_options_fail_at_create(self):
        for options, cause in [("'properties.plugin.library.paths' = 'x.so'", "not among the Kafka properties"),
                               ("'properties.sasl.kerberos.kinit.cmd' = 'true'", "not among the Kafka properties"),
                               ("'properties.security.protocol' = 'SASL_PLAINTEXT'", "sasl.mechanism"),
                               ("'properties.sasl.mechanism' = 'OAUTHBEARER'", "cannot fetch tokens"),
                               ("'properties.ssl.ca.location' = '/etc/passwd'", "outside the folders"),
                               ("'properties.isolation.level' = 'some'", "isolation.level"),
                               ("'scan.startup.mode' = 'timestamp'", "timestamp-millis' is required"),
                               ("'scan.startup.mode' = 'specific-offsets', 'scan.startup.specific-offsets' = 'partition:9,offset:0'", "t-9 has no offset 0"),
                               ("'on-error' = 'fail'", "always skip")]:
            self.assertIn(cause, self.refusal(self.declare(", " + options)))
        self.kafka.control("broker_set_down", 1)
        self.assertIn("Connection refused", self.refusal(self.declare()))

    def test_weir_run_reads_what_is_there_and_leaves_the_group_alone(self):
        for partition in range(3):
            self.produce(partition, range(partition, 30, 3))
        run = self.weir("run", "--format", "csv", "-c", self.declare() + "SELECT COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)")
        self.assertEqual((run.stdout, run.stderr), ("n\n10\n10\n10\n", ""))
        self.assertEqual(self.committed("weir-s"), [-1] * 3)


if __name__ == "__main__":
    unittest.main()

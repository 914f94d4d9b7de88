"""What a message can hold beside a plain row: a key, headers, a tombstone, Avro, and Debezium's changes."""
import base64
import datetime
import json
import os
import re
import shutil
import subprocess
import time
import unittest
from decimal import Decimal
from pathlib import Path

from harness import PATIENCE, ROOT, WEIR, make_certificate
from schema_registry import SchemaRegistry
from services import Kafka
from service_case import ServiceCase
from test_avro import record


class FormatCase(ServiceCase):
    def setUp(self):
        super().setUp()
        self.kafka = self.enterContext(Kafka())
        self.registry = self.enterContext(SchemaRegistry())
        self.kafka.create("t", 1)
        self.start()

    def options(self, more, connector="kafka"):
        return f"WITH ('connector' = '{connector}', 'topic' = 't', 'properties.bootstrap.servers' = '{self.kafka.address}', {more});"

    def avro(self, format="avro-confluent"):
        return f"'value.format' = '{format}', 'value.{format}.url' = '{self.registry.url}'"

    def kcat(self, *flags, **options):
        return subprocess.run(["kcat", "-b", self.kafka.address, "-t", "t", "-Z", *flags],
                              capture_output=True, check=True, timeout=PATIENCE, **options).stdout

    def produce(self, messages, *flags):
        """Each is a key and a value: bytes, None, or what is sent as JSON."""
        def spelt(part):
            return b"" if part is None else part if isinstance(part, bytes) else json.dumps(part).encode()
        self.kcat("-P", "-K", "<key>", "-D", "<end>", *flags,
                  input=b"".join(spelt(key) + b"<key>" + spelt(value) + b"<end>" for key, value in messages))

    def assert_rows(self, query, *expected):
        self.assert_becomes(lambda: [tuple(row.values()) for row in self.sql(query)], list(expected))

    def rejected(self):
        return [row["message"] for row in self.sql("SELECT message FROM sys.rejected ORDER BY line")]


class Keys(FormatCase):
    def test_metadata_and_the_key_are_columns(self):
        before = time.time()
        self.produce([({"id": 7}, {"v": 1}), (None, {"v": 2})], "-H", "from=web")
        self.sql("""CREATE STREAM s (k_id INT, v INT,
          `offset` BIGINT METADATA VIRTUAL, part INT METADATA FROM 'partition', topic STRING METADATA,
          headers MAP<STRING, STRING> METADATA, sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR sent AS sent)"""
                 + self.options("""'key.format' = 'json', 'key.fields' = 'k_id', 'key.fields-prefix' = 'k_',
          'value.fields-include' = 'EXCEPT_KEY'"""))
        self.assert_rows("SELECT * EXCLUDE (sent) FROM s", (7, 1, 0, 0, "t", {"from": "web"}), (None, 2, 1, 0, "t", {"from": "web"}))
        self.assertTrue(before - 1 < self.sql("SELECT EXTRACT(EPOCH FROM watermark) AS w FROM sys.streams")[0]["w"] <= time.time())

    def test_a_tombstone_deletes_by_a_key_of_any_format(self):
        for number, (key_format, key) in enumerate({"json": lambda k: {"k": k}, "csv": str.encode, "raw": str.encode}.items()):
            with self.subTest(key_format=key_format):
                self.sql(f"CREATE TABLE s{number} (k STRING PRIMARY KEY NOT ENFORCED, v INT)"
                         + self.options(f"'key.format' = '{key_format}', 'scan.startup.mode' = 'latest-offset'", "upsert-kafka"))
                self.produce([(key("a"), {"v": 1}), (key("b"), {"v": 2}), (key("a"), None), (key("c"), None), (key("b"), {"v": 3})])
                self.assert_rows(f"SELECT * FROM s{number}", ("b", 3))

    def test_the_value_of_an_upsert_outranks_a_key_that_only_picks_the_partition(self):
        self.produce([({"id": 3}, {"id": 4, "v": 1}), ({"id": 3}, {"id": 6, "v": 2}), (None, {"id": 7, "v": 3})])
        self.sql("CREATE TABLE s (id INT PRIMARY KEY NOT ENFORCED, v INT)" + self.options("'value.format' = 'json'", "upsert-kafka"))
        self.assert_rows("SELECT * FROM s ORDER BY id", (4, 1), (6, 2), (7, 3))

    def test_a_tombstone_deletes_in_any_keyed_table(self):
        self.produce([({"id": 1}, {"id": 1}), ({"id": 2}, {"id": 2}), ({"id": 3}, {"id": 3}),
                      ({"id": 1}, None), (b"2", None), (None, None)])
        self.sql("CREATE TABLE s (id INT PRIMARY KEY NOT ENFORCED)" + self.options("'format' = 'json'"))
        self.assert_rows("SELECT * FROM s", (3,))
        self.assertEqual(self.rejected(), ["the message has neither a value nor a key (in 't-0')"])


class Avro(FormatCase):
    def test_fields_match_by_name_as_the_schema_evolves(self):
        first = record("t", id="int", gone="bytes", at={"type": "long", "logicalType": "timestamp-millis"})
        second = record("t", tags={"type": "array", "items": "string"}, id="long")
        new_year = datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone.utc)
        messages = [self.registry.encode(first, {"id": 1, "gone": b"\xff", "at": new_year}),
                    self.registry.encode(second, {"id": 2, "tags": ["a"]})]
        self.produce((None, each) for each in [*messages, b"{}", b"\0\0\0\0\x09", messages[1][:-2]])
        self.sql("CREATE STREAM s (id BIGINT, `at` TIMESTAMP(3), tags STRING[])" + self.options(self.avro()))
        self.assert_rows("SELECT * FROM s", (1, "2025-01-01T00:00:00.000Z", None), (2, None, ["a"]))
        for message, cause in zip(self.rejected(), ("does not start with the id", "which the registry lacks", "damaged"), strict=True):
            self.assertIn(cause, message)

    def test_no_message_is_lost_while_the_registry_is_away(self):
        self.sql("CREATE STREAM s (id INT)" + self.options(self.avro()))
        self.registry.is_up = False
        self.produce([(None, self.registry.encode(record("t", id="int"), {"id": 1}))])
        self.assertIn("status 503", self.wait_for_error("sys.streams", "last_error IS NOT NULL"))
        self.assertIn("status 503", self.refusal("CREATE STREAM other (id INT)" + self.options(self.avro())))
        self.registry.is_up = True
        self.assert_rows("SELECT * FROM s", (1,))
        self.assertEqual(self.rejected(), [])

    def test_a_registry_with_a_private_authority_is_trusted_once_that_is_named(self):
        certificate, key = make_certificate(self.folder, "registry")
        self.registry = self.enterContext(SchemaRegistry(certificate, key))
        self.produce([(None, self.registry.encode(record("t", id="int"), {"id": 1}))])
        create = "CREATE STREAM s (id INT)" + self.options(self.avro())
        self.assertIn("certificate", self.refusal(create))
        self.set_variables(WEIR_CA_FILE=certificate)
        self.kill()
        self.sql(create)
        self.assert_rows("SELECT * FROM s", (1,))

    def test_a_sink_registers_its_schemas_and_is_read_back(self):
        options = self.options(self.avro() + ", 'key.format' = 'avro-confluent'", "upsert-kafka")
        self.sql(f"""CREATE STREAM s (k STRING, v DECIMAL(5, 2)); INSERT INTO s VALUES ('a', 1.5), ('b', 2);
          CREATE SINK out AS SELECT k, ARRAY_AGG(v) AS vs FROM s GROUP BY k HAVING COUNT(*) = 1 {options}""")
        self.server.wait_for_sinks()
        self.assertEqual(sorted(self.registry.subjects), ["t-key", "t-value"])
        sent = [[self.registry.decode(part) for part in message.split(b"<key>")]
                for message in self.kcat("-C", "-e", "-q", "-f", "%k<key>%s<end>").split(b"<end>")[:-1]]
        self.assertCountEqual(sent, [[{"k": k}, {"k": k, "vs": [Decimal(v)]}] for k, v in (("a", "1.5"), ("b", "2"))])
        self.sql("INSERT INTO s VALUES ('a', 1); CREATE TABLE back (k STRING PRIMARY KEY NOT ENFORCED, vs DOUBLE[])" + options)
        self.assert_rows("SELECT * FROM back", ("b", [2.0]))

    def test_a_schema_that_the_registry_refuses_is_named(self):
        self.registry.subjects["t-value"] = 0
        self.sql(f"CREATE STREAM s (v INT); CREATE SINK out FROM s {self.options(self.avro())} INSERT INTO s VALUES (1)")
        self.assertIn("incompatible with an earlier schema", self.wait_for_error(test="last_error IS NOT NULL"))


class Debezium(FormatCase):
    def test_a_view_equals_the_table_after_any_changes_repeats_and_kills(self):
        self.sql("CREATE TABLE s (id INT PRIMARY KEY NOT ENFORCED, parts INT[])" + self.options("'format' = 'debezium-json'")
                 + "CREATE MATERIALIZED VIEW v AS SELECT part, SUM(id) AS ids FROM s, UNNEST(parts) AS p (part) GROUP BY part")
        table = {}
        for turn in range(8):
            messages = []
            for _ in range(200):
                key, other, draw = self.chance.randrange(40), self.chance.randrange(40), self.chance.random()
                before, after = table.pop(key, None), {"id": key, "parts": self.chance.choices(range(5), k=self.chance.randrange(4))}
                if draw < 0.01:
                    table.clear()
                    sent = [(None, {"op": "t"})]
                elif before and draw < 0.3:
                    sent = [({"id": key}, {"op": "d", "before": before}), ({"id": key}, None)]
                else:
                    after["id"] = other if before and draw < 0.5 and other not in table else key
                    table[after["id"]] = after
                    sent = [({"id": key}, {"op": "u" if before else self.chance.choice("cr"), "before": before, "after": after})]
                messages += sent * self.chance.choice([1, 1, 2])
            self.produce(messages)
            time.sleep(self.chance.choice([0, 0.05, 0.4]))
            self.kill()
            if turn % 2:
                sums = {part: sum(row["id"] * row["parts"].count(part) for row in table.values())
                        for row in table.values() for part in row["parts"]}
                self.assert_rows("SELECT * FROM v ORDER BY part", *sorted(sums.items()))
        self.assertEqual(self.rejected(), [])

    def test_the_envelope_gives_values_their_meaning(self):
        names = {"d": "io.debezium.time.Date", "t": "io.debezium.time.MicroTimestamp", "n": "org.apache.kafka.connect.data.Decimal",
                 "v": "io.debezium.data.VariableScaleDecimal", "j": "io.debezium.data.Json"}
        schema = {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": [
            {"field": field, "name": name, "parameters": {"scale": "2"}} for field, name in names.items()]}]}
        packed = base64.b64encode((-1999).to_bytes(2, "big", signed=True)).decode()
        after = {"d": 1, "t": 1_500_000, "n": packed, "v": {"scale": 3, "value": packed}, "j": '{"a": 1}'}
        self.produce([(None, {"schema": schema, "payload": {"op": "c", "after": after}})])
        self.sql("CREATE TABLE s (d DATE PRIMARY KEY NOT ENFORCED, t TIMESTAMP(6), n DECIMAL(9, 2), v DOUBLE, j JSON)"
                 + self.options("'format' = 'debezium-json'"))
        self.assert_rows("SELECT * FROM s", ("1970-01-02", "1970-01-01T00:00:01.500Z", -19.99, -1.999, {"a": 1}))

    def test_changes_in_avro(self):
        row = record("Value", id="int", day={"type": "int", "connect.name": "io.debezium.time.Date"})
        envelope = record("Envelope", before=["null", row], after=["null", "Value"], op="string")
        changes = [("r", None, {"id": 1, "day": 0}), ("c", None, {"id": 2, "day": 0}),
                   ("u", None, {"id": 1, "day": 31}), ("d", {"id": 2, "day": 0}, None)]
        self.produce([(self.registry.encode(record("Key", id="int"), {"id": (after or before)["id"]}),
                       self.registry.encode(envelope, {"op": op, "before": before, "after": after})) for op, before, after in changes])
        self.sql("CREATE TABLE s (id INT PRIMARY KEY NOT ENFORCED, `day` DATE)" + self.options(self.avro("debezium-avro-confluent")))
        self.assert_rows("SELECT * FROM s", (1, "1970-02-01"))

    def test_the_example_prints_what_its_page_shows(self):
        folder = shutil.copytree(ROOT / "examples/order_changes", self.folder / "example")
        commands, output = re.findall(r"(?ms)^```\w+\n(.*?)^```$", (folder / "README.md").read_text())
        run = subprocess.run(["bash", "-ec", commands], cwd=folder, capture_output=True, text=True, timeout=PATIENCE,
                             env={**os.environ, "KAFKA": self.kafka.address, "PATH": f"{Path(WEIR).parent}:{os.environ['PATH']}"})
        self.assertEqual((run.stdout, run.stderr), (output, ""))


if __name__ == "__main__":
    unittest.main()

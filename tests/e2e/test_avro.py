"""Avro's container files in both directions, against Apache's own library."""
import datetime
import io
import json
import random
import subprocess
import unittest
from decimal import Decimal

import avro.datafile
import avro.io
import avro.schema

from typed_rows import TypedFileCase, as_printed, random_value

PLAIN = {"bool": "boolean", "int32": "int", "int64": "long", "float": "float", "double": "double", "string": "string",
         "date": {"type": "int", "logicalType": "date"}, "millis": {"type": "long", "logicalType": "timestamp-millis"},
         "micros": {"type": "long", "logicalType": "timestamp-micros"},
         "decimal_9_2": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
         "decimal_25_7": {"type": "bytes", "logicalType": "decimal", "precision": 25, "scale": 7}}
SHAPES = {**{f"c_{name}": name for name in PLAIN}, "n0": [["int32"]], "n1": {"a": "int64", "b": {"c": ["millis"]}},
          "n2": [{"a": "decimal_9_2", "b": ("string", ["bool"])}], "n3": ("string", {"a": "date"})}


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": field, "type": kind} for field, kind in fields.items()]}


def avro_type(shape, name):
    if isinstance(shape, list):
        return {"type": "array", "items": ["null", avro_type(shape[0], name)]}
    if isinstance(shape, tuple):
        return {"type": "map", "values": [avro_type(shape[1], name), "null"]}
    if isinstance(shape, dict):
        return record(name, **{field: ["null", avro_type(part, f"{name}_{field}")] for field, part in shape.items()})
    return PLAIN[shape]


def zigzag(number):
    out = io.BytesIO()
    avro.io.BinaryEncoder(out).write_long(number)
    return out.getvalue()


class Avro(TypedFileCase):
    def write(self, schema, rows, codec="null", name="t.avro"):
        parsed = avro.schema.parse(json.dumps(schema))
        with avro.datafile.DataFileWriter(open(self.folder / name, "wb"), avro.io.DatumWriter(), parsed, codec) as out:
            for row in rows:
                out.append(row)

    def write_random(self, codec):
        chance = random.Random(codec)
        rows = [{name: random_value(chance, shape, 0.15) for name, shape in SHAPES.items()} for _ in range(600)]
        self.write(avro_type(SHAPES, "t"), rows, codec)
        return as_printed(rows, [SHAPES])

    def test_every_type_is_read_in_every_codec(self):
        for codec in ("null", "deflate", "snappy", "zstandard"):
            with self.subTest(codec=codec):
                expected = self.write_random(codec)
                for found, row in zip(self.rows("SELECT * FROM 't.avro'", SHAPES), expected, strict=True):
                    self.assertEqual(found, row)
                self.assertEqual(self.rows("SELECT n3 FROM 't.avro'", SHAPES), [{"n3": row["n3"]} for row in expected])

    def test_every_type_is_written(self):
        expected = self.write_random("null")
        self.rows("COPY (SELECT * FROM 't.avro') TO 'out.avro'")
        with avro.datafile.DataFileReader(open(self.folder / "out.avro", "rb"), avro.io.DatumReader()) as written:
            for found, row in zip(written, expected, strict=True):
                self.assertEqual(as_printed(found, SHAPES), row)

    def test_the_types_that_have_no_twin(self):
        schema = record("t", suit={"type": "enum", "name": "e", "symbols": ["A", "B"]}, either=["null", "long", "string"],
                        price={"type": "fixed", "name": "f", "size": 5, "logicalType": "decimal", "precision": 9, "scale": 2},
                        clock={"type": "int", "logicalType": "time-millis"}, blob="bytes",
                        chain=record("link", n="int", next=["null", "link"]))
        self.write(schema, [{"suit": "B", "either": either, "price": Decimal("-1.50"), "clock": datetime.time(1, 2, 3), "blob": b"\xff",
                             "chain": {"n": 1, "next": {"n": 2, "next": None}}} for either in (7, "x")])
        self.assertEqual(self.rows("SELECT * EXCLUDE (blob) FROM 't.avro'"), [
            {"suit": "B", "either": either, "price": Decimal("-1.50"), "clock": "01:02:03",
             "chain": {"n": 1, "next": {"n": 2, "next": None}}}
            for either in (7, "x")])
        self.assertIn('"blob"', self.refusal("SELECT * FROM 't.avro'"))

    def test_a_schema_can_evolve(self):
        self.write(record("t", id="int", gone="string"), [{"id": 1, "gone": "x"}], name="1.avro")
        self.write(record("t", added="double", id="long"), [{"id": 2 ** 40, "added": 0.5}], name="2.avro")
        self.assertEqual(self.rows("SELECT * FROM '*.avro' ORDER BY id"),
                         [{"id": 1, "gone": "x", "added": None}, {"id": 2 ** 40, "gone": None, "added": 0.5}])

    def test_a_small_file_that_claims_a_huge_size_is_refused(self):
        for schema, block in [(record("t", s="string"), zigzag(1) + zigzag(2 ** 40)),
                              (record("t", s="string"), zigzag(1) + zigzag(6) + zigzag(2 ** 40)),
                              (record("t", s="null"), zigzag(2 ** 60) + zigzag(0)),
                              (record("t", s={"type": "array", "items": "null"}), zigzag(1) + zigzag(7) + zigzag(2 ** 40) + b"\0")]:
            with self.subTest(schema=schema, block=block):
                self.write(schema, [])
                header = (self.folder / "t.avro").read_bytes()
                (self.folder / "t.avro").write_bytes(header + block + header[-16:])
                self.assertRegex(self.refusal("SELECT * FROM 't.avro'"), "t.avro.* (over the limit|damaged|cut)")

    def test_a_server_takes_typed_files_by_every_way(self):
        self.write(record("t", n="int", tags={"type": "array", "items": "string"}),
                   [{"n": 1, "tags": ["a"]}, {"n": 2, "tags": []}], "deflate")
        self.rows("COPY (SELECT * FROM 't.avro') TO 't.parquet'")
        server = self.serve()
        server.sql("CREATE STREAM s (tags STRING[], n BIGINT)")
        for name in ("t.avro", "t.parquet"):
            subprocess.run(["curl", "-sSf", "--data-binary", "@" + name, server.address + "/v1/streams/s"],
                           cwd=self.folder, capture_output=True, check=True)
            self.assertEqual(self.weir("send", "s", name).returncode, 0)
            server.sql(f"COPY s FROM '{name}'")
        self.assertEqual(server.sql("SELECT * FROM s"), [{"n": 1, "tags": ["a"]}, {"n": 2, "tags": []}] * 6)


if __name__ == "__main__":
    unittest.main()

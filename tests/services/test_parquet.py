"""Parquet in both directions. pyarrow and DuckDB write what Weir reads, and read what Weir writes."""
import datetime
import itertools
import json
import random
import unittest
import uuid
from decimal import Decimal

from harness import skip_without
from typed_rows import TypedFileCase, as_printed, random_value

try:
    import duckdb
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    skip_without("pyarrow or DuckDB")

CODECS = ("snappy", "gzip", "zstd", "lz4", "brotli")
PLAIN = {"bool": pa.bool_(), "int8": pa.int8(), "int16": pa.int16(), "int32": pa.int32(), "int64": pa.int64(),
         "uint8": pa.uint8(), "uint16": pa.uint16(), "uint32": pa.uint32(), "uint64": pa.uint64(),
         "float": pa.float32(), "double": pa.float64(), "string": pa.string(), "date": pa.date32(),
         "millis": pa.timestamp("ms", "UTC"), "micros": pa.timestamp("us", "UTC"),
         "decimal_9_2": pa.decimal128(9, 2), "decimal_18_0": pa.decimal128(18, 0), "decimal_25_7": pa.decimal128(25, 7),
         "decimal_38_38": pa.decimal128(38, 38)}
NESTED = [["int32"], [["string"]], {"a": "int64", "b": {"c": "string", "d": ["millis"]}}, [{"a": "decimal_9_2", "b": ["bool"]}],
          ("string", "double"), ("int32", [{"a": "date"}]), [("string", {"a": ["uint32"]})], {"a": {"b": {"c": "float"}}}]
SHAPES = {**{f"c_{name}": name for name in PLAIN}, **{f"n{number}": shape for number, shape in enumerate(NESTED)}}


def arrow_type(shape):
    if isinstance(shape, list):
        return pa.list_(arrow_type(shape[0]))
    if isinstance(shape, tuple):
        return pa.map_(*map(arrow_type, shape))
    if isinstance(shape, dict):
        return pa.struct({name: arrow_type(part) for name, part in shape.items()})
    return PLAIN[shape]


def random_table(count, shapes=SHAPES, nulls=0.15):
    chance = random.Random(count)
    rows = [{name: random_value(chance, shape, nulls) for name, shape in shapes.items()} for _ in range(count)]
    schema = pa.schema([pa.field(name, arrow_type(shape), nullable=nulls > 0) for name, shape in shapes.items()])
    return pa.Table.from_pylist(rows, schema), as_printed(rows, [shapes])


class ParquetCase(TypedFileCase):
    def write(self, table, **options):
        pq.write_table(table, self.folder / "t.parquet", **options)

    def assert_same_rows(self, found, expected):
        self.assertEqual(len(found), len(expected))
        for one, other in zip(found, expected):
            self.assertEqual(one, other)

    def assert_reads(self, expected, shapes=SHAPES):
        self.assert_same_rows(self.rows("SELECT * FROM 't.parquet'", shapes), expected)


class Reading(ParquetCase):
    def test_every_codec_and_page_version_of_pyarrow(self):
        table, expected = random_table(700)
        for codec, version, has_dictionary in itertools.product(("none", *CODECS), ("1.0", "2.0"), (True, False)):
            with self.subTest(codec=codec, version=version, has_dictionary=has_dictionary):
                self.write(table, compression=codec, data_page_version=version, use_dictionary=has_dictionary,
                           row_group_size=300, data_page_size=500, write_batch_size=37, dictionary_pagesize_limit=900)
                self.assert_reads(expected)

    def test_every_encoding_of_pyarrow(self):
        integers = ["int8", "int32", "int64", "uint32", "uint64", "date", "micros"]
        encodings = {"PLAIN": list(PLAIN), "RLE": ["bool"], "DELTA_BINARY_PACKED": integers, "DELTA_LENGTH_BYTE_ARRAY": ["string"],
                     "DELTA_BYTE_ARRAY": ["string", "decimal_25_7"], "BYTE_STREAM_SPLIT": ["float", "double", "decimal_25_7", *integers]}
        for (encoding, kinds), version, nulls in itertools.product(encodings.items(), ("1.0", "2.0"), (0, 0.3, 1)):
            with self.subTest(encoding=encoding, version=version, nulls=nulls):
                shapes = {**{f"c_{kind}": kind for kind in kinds}, "list": [kinds[0]]}
                table, expected = random_table(1500, shapes, nulls)
                self.write(table, use_dictionary=False, column_encoding=encoding, data_page_version=version, data_page_size=3000)
                self.assert_reads(expected, shapes)

    def test_other_layouts_of_pyarrow(self):
        table, expected = random_table(300)
        for options in ({"store_decimal_as_integer": True}, {"use_deprecated_int96_timestamps": True}, {"use_compliant_nested_type": False},
                        {"version": "1.0"}, {"write_statistics": False}, {"write_page_index": True, "write_page_checksum": True}):
            with self.subTest(**options):
                self.write(table, **options)
                self.assert_reads(expected)

    def test_more_rows_than_a_batch_and_none(self):
        shapes = {"a": "int32", "s": "string", "n": [["int8"]]}
        for count in (0, 70_000):
            table, expected = random_table(count, shapes)
            self.write(table)
            self.assert_reads(expected, shapes)

    def test_every_codec_and_version_of_duckdb(self):
        table, expected = random_table(3000)
        for codec, version in itertools.product(("uncompressed", *CODECS), ("V1", "V2")):
            with self.subTest(codec=codec, version=version):
                duckdb.connect().register("t", table).execute(
                    f"COPY t TO '{self.folder}/t.parquet' (COMPRESSION '{codec}', PARQUET_VERSION {version}, ROW_GROUP_SIZE 2048)")
                self.assert_reads(expected)

    def test_the_types_that_have_no_twin(self):
        self.write(pa.table({"nanos": pa.array([-1], pa.timestamp("ns", "UTC")), "local": [datetime.datetime(2025, 6, 1, 12)],
                             "clock": [datetime.time(23, 59, 1, 5)], "id": pa.array([uuid.UUID(int=255).bytes], pa.uuid()),
                             "doc": pa.array(['{"b": 1.10, "a": []}'], pa.json_()), "bytes": [b"text"], "nothing": [None]}))
        self.assertEqual(self.rows("SET 'table.local-time-zone' = 'Europe/Berlin'; SELECT * FROM 't.parquet'"), [{
            "nanos": "1970-01-01T00:59:59.999999+01:00", "local": "2025-06-01T12:00:00.000+02:00", "clock": "23:59:01.000005",
            "id": "00000000-0000-0000-0000-0000000000ff", "doc": {"a": [], "b": Decimal("1.10")}, "bytes": "text", "nothing": None}])

    def test_a_type_that_weir_lacks_fails_only_a_query_that_reads_it(self):
        self.write(pa.table({"n": [1], "huge": pa.array([Decimal(1)], pa.decimal256(60, 2)), "blob": [b"\xff\x00"]}))
        self.assertEqual(self.rows("SELECT n FROM 't.parquet'"), [{"n": 1}])
        self.assertIn('"huge"', self.refusal("SELECT huge FROM 't.parquet'"))
        self.assertIn('"blob"', self.refusal("SELECT blob FROM 't.parquet'"))

    def test_only_the_row_groups_and_columns_of_a_query_are_read(self):
        start = datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone.utc)
        self.write(pa.table({"n": range(300), "s": [f"{n:03}" for n in range(300)],
                             "ts": [start + datetime.timedelta(hours=n) for n in range(300)]}), row_group_size=100)
        path = self.folder / "t.parquet"
        groups, damaged = pq.read_metadata(path), bytearray(path.read_bytes())
        for group, column in [(0, 0), (0, 1), (0, 2), (1, 1)]:
            chunk = groups.row_group(group).column(column)
            damaged[chunk.data_page_offset:chunk.data_page_offset + 20] = b"\xff" * 20
        path.write_bytes(damaged)
        for test, count in {"n >= 100": 200, "n > 99 AND n < 102": 2, "n = 199": 1, "ts >= TIMESTAMP '2025-01-05 04:00:00'": 200}.items():
            self.assertEqual(self.rows(f"SELECT COUNT(n) AS c FROM 't.parquet' WHERE {test}"), [{"c": count}])
        self.assertIn("damaged", self.refusal("SELECT n FROM 't.parquet' WHERE n >= 99"))
        self.assertIn("damaged", self.refusal("SELECT s FROM 't.parquet' WHERE n >= 100"))

    def test_declared_columns_match_by_name_and_bad_values_are_named(self):
        self.write(pa.table({"Big": [1, 2 ** 40], "r": [{"x": 1, "y": 2}, None], "l": [[1], [2]]}))
        stream = """CREATE STREAM s (l DOUBLE[], missing STRING, r ROW<y STRING>, big INT)
          WITH ('connector' = 'filesystem', 'path' = 't.parquet'{}); SELECT * FROM s"""
        self.assertRegex(self.refusal(stream.format("")), 'row 2.*"big"')
        self.assertEqual(self.rows(stream.format(", 'on-error' = 'skip'")), [{"l": [1], "missing": None, "r": {"y": "2"}, "big": 1}])

    def test_a_small_file_that_stands_for_too_much_is_refused(self):
        self.write(pa.table({"s": ["x" * 300_000_000]}), compression="zstd", write_statistics=False)
        self.assertLess((self.folder / "t.parquet").stat().st_size, 30_000)
        self.assertIn("--max-body-size", self.refusal("SELECT * FROM 't.parquet'"))

    def test_a_file_that_is_cut_short_is_named(self):
        self.write(random_table(10)[0])
        (self.folder / "t.parquet").write_bytes((self.folder / "t.parquet").read_bytes()[:-20])
        self.assertRegex(self.refusal("SELECT * FROM 't.parquet'"), "t.parquet.* is (damaged|cut)")

    def test_the_partitions_of_duckdb(self):
        rows = [{"n": 1, "day": datetime.date(2025, 1, 2), "shop": "a/b =%é"}, {"n": 2, "day": datetime.date(2025, 1, 3), "shop": None}]
        duckdb.connect().register("t", pa.Table.from_pylist(rows)).execute(
            f"COPY t TO '{self.folder}/t' (FORMAT parquet, PARTITION_BY (day, shop))")
        self.assertEqual(self.rows("SELECT n, day, shop FROM 't' ORDER BY n"), json.loads(json.dumps(rows, default=str)))


class Writing(ParquetCase):
    def test_both_peers_read_every_codec(self):
        for codec, count in {"snappy": 3000, "zstd": 500, "gzip": 500, "lz4": 500, "uncompressed": 0}.items():
            with self.subTest(codec=codec):
                table, expected = random_table(count)
                self.write(table)
                self.rows(f"COPY (SELECT * FROM 't.parquet') TO 'out.parquet' WITH ('parquet.compression' = '{codec}')")
                by_duckdb = duckdb.connect().execute(f"SELECT * FROM '{self.folder}/out.parquet'").to_arrow_table()
                for found in (pq.ParquetFile(self.folder / "out.parquet").read(), by_duckdb):
                    self.assert_same_rows(as_printed(found.cast(table.schema).to_pylist(), [SHAPES]), expected)

    def test_a_peer_that_skips_by_statistics_misses_no_row(self):
        self.rows("""CREATE STREAM g (n BIGINT, s STRING, d DECIMAL(18, 2), f DOUBLE) WITH ('connector' = 'datagen',
          'number-of-rows' = '400000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '-200000',
          'fields.d.min' = '-5', 'fields.d.max' = '5', 'fields.f.null-rate' = '0.5');
          COPY g TO 'out.parquet'""")
        self.assertGreater(pq.read_metadata(self.folder / "out.parquet").num_row_groups, 1)
        for test in ("n < -199990", "n = 0", "d < -4.99", "f IS NULL", "f > 0.999", "s < '01'"):
            expected = duckdb.connect().execute(f"SELECT COUNT(*) FROM '{self.folder}/out.parquet' WHERE {test}").fetchone()[0]
            self.assertGreater(expected, 0)
            self.assertEqual(self.rows(f"SELECT COUNT(*) FILTER (WHERE {test}) AS n FROM 'out.parquet'"), [{"n": expected}])

    def test_duckdb_reads_the_partitions_of_a_sink(self):
        shops = ["a/b =%é", None, "..", "_x"]
        (self.folder / "in.json").write_text(json.dumps([{"n": n, "shop": shop} for n, shop in enumerate(shops)]))
        self.rows("""CREATE TABLE t (n BIGINT, shop STRING) PARTITIONED BY (shop)
          WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'parquet');
          INSERT INTO t SELECT * FROM 'in.json'""")
        self.assertEqual(duckdb.connect().execute(f"SELECT n, shop FROM '{self.folder}/t/*/*.parquet' ORDER BY n").fetchall(),
                         list(enumerate(shops)))


if __name__ == "__main__":
    unittest.main()

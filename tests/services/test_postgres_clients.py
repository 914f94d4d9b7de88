"""Each real client runs one script against PostgreSQL 15 and against Weir, and must get the same from both."""
import os
import unittest
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

from harness import Case, skip_without
from postgres_server import PASSWORD, PROGRAMS, WithPostgres, psycopg
from services import output_of

try:
    import pandas
    import psycopg2
    import sqlalchemy
except ImportError:
    skip_without("SQLAlchemy, pandas or psycopg2")

# It asks the catalogs for more than Debian's psql does.
PSQL_18 = os.environ.get("PSQL_18", "")

CLIENTS = Path(__file__).with_name("postgres")
SCHEMA = r"""
CREATE TABLE things (id int PRIMARY KEY, ok boolean, small smallint, big bigint, r real, x double precision, price numeric(12, 2),
  name text, day date, ts timestamptz, tags text[], doc jsonb);
INSERT INTO things VALUES
  (1, true, -32768, 9223372036854775807, 1.5, 0.1, 1234567890.12, 'é "a" \ b', '1960-02-29', '1969-07-20 20:17:40.123456+00',
   ARRAY['x', 'y z', NULL, '', 'NULL', 'a"b\c'], '{"a": [1, "two", null]}'),
  (2, false, 0, -1, 'NaN', 1e300, -0.05, '', '2026-12-31', '2026-07-01 00:00:00+00', '{}', '7');
INSERT INTO things (id) VALUES (3);
CREATE VIEW cheap AS SELECT id, name FROM things WHERE price < 10;
CREATE MATERIALIZED VIEW kinds AS SELECT ok, count(*) AS n FROM things GROUP BY ok;
"""
# PostgreSQL puts spaces into the JSON that it prints.
PLAIN_COLUMNS = "SELECT id, ok, r, x, price, name, day, ts, tags FROM things ORDER BY id"
NOON = datetime(2026, 5, 1, 12, 0, 0, 250, timezone(timedelta(hours=2)))
# Each is a statement, perhaps with its parameters.
STATEMENTS = [
    ["SELECT * FROM things ORDER BY id"],
    ["SELECT * FROM kinds ORDER BY n, ok NULLS LAST"],
    ["SELECT count(*), min(day), max(ts), sum(small), sum(price), bool_and(ok), 1 + 1, 'a', NULL FROM public.things"],
    ["SELECT array_agg(id ORDER BY id), array_agg(price ORDER BY id), array_agg(ts ORDER BY id), array_agg(ok ORDER BY id) FROM things"],
    ["SELECT 1e-7::float8, 123456789012345678::float8, '-Infinity'::float8, 0.00001::numeric(9, 5), 10000::numeric(9, 0)"],
    ["SELECT %s, %s, %s, %s, %s, %s, %s", 1, 2**40, 0.5, Decimal("-12345.678"), True, date(1999, 12, 31), NOON],
    ["SELECT id FROM things WHERE name = %s OR id = ANY(%s) ORDER BY id LIMIT %s OFFSET %s", "' OR true --", [2, 3], 5, 1],
    ["SELECT id FROM things WHERE ts < %s AND day BETWEEN %s AND %s", NOON, "1950-01-01", date(1970, 1, 1)],
    ["SELECT %s - %s AS before", NOON, timedelta(days=1, seconds=1)],
    ["SELECT id FROM things WHERE name IS NOT DISTINCT FROM %s", None],
    ["INSERT INTO things (id, price, name, ts, tags) VALUES (%s, %s, %s, %s, %s), (5, NULL, NULL, NULL, NULL)",
     4, Decimal("9.995"), "\t\n'", NOON, ["a", None]],
    ["UPDATE things SET small = %s, doc = %s WHERE id > %s", 7, psycopg.types.json.Jsonb({"k": 1}), 3],
    ["DELETE FROM things WHERE id = %s", 5],
    ["SELECT * FROM things WHERE id > 3"],
    ["SELECT ARRAY(SELECT id FROM things ORDER BY id DESC), unnest(ARRAY[1, 2]) ORDER BY 2"],
    ["SELECT (SELECT max(id) FROM things), EXISTS (SELECT 1 FROM things)"],
    ["SET TIME ZONE 'Asia/Kolkata'"],
    ["SELECT ts, ts::date AS day FROM things WHERE id = 2"],
    ["SHOW TimeZone"],
    ["RESET TimeZone"],
    ["SHOW transaction isolation level"],
    ["BEGIN"], ["INSERT INTO things (id) VALUES (6)"], ["SAVEPOINT a"], ["DELETE FROM things"], ["SELEC"], ["SELECT 1"],
    ["ROLLBACK TO a"], ["UPDATE things SET name = 'held' WHERE id = 6"], ["COMMIT"],
    ["BEGIN"], ["DELETE FROM things"], ["SELECT * FROM nothing"], ["COMMIT"],
    ["BEGIN READ ONLY"], ["DELETE FROM things"], ["ROLLBACK"],
    ["SELECT id, name FROM things ORDER BY id"],
    ["SELECT colour FROM things"], ["SELECT nothing(1)"], ["SELECT id FROM things a, things b"], ["SELECT name + 1 FROM things"],
    ["SELECT name, count(*) FROM things"], ["CREATE TABLE things (a int)"], ["DROP TABLE things"], ["ROLLBACK TO a"],
    ["INSERT INTO things (id) VALUES (NULL)"], ["INSERT INTO things (id) VALUES ('many')"],
    ["INSERT INTO things (id, small) VALUES (9, 99999)"], ["INSERT INTO things (id, colour) VALUES (9, 1)"],
    ["SELECT id FROM things WHERE id = %s", "many"], ["SHOW nothing"], ["-- ping"],
]
IN_SEARCH_PATH = """quote_ident(table_schema) IN (SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
  FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
    array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i, string_to_array(current_setting('search_path'), ',') s)"""
# Grafana is not packaged, so these have the shapes of what its data source sends.
GRAFANA = [
    "SELECT current_setting('server_version_num')::int/100 AS version",
    "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'",
    f"""SELECT quote_ident(table_name) AS "table" FROM information_schema.tables WHERE table_name <> 'kinds'
      AND quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog') AND {IN_SEARCH_PATH} ORDER BY 1""",
    *(f"""SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
      WHERE CASE WHEN array_length(parse_ident('{name}'), 1) = 2
        THEN quote_ident(table_schema) = (parse_ident('{name}'))[1] AND quote_ident(table_name) = (parse_ident('{name}'))[2]
        ELSE quote_ident(table_name) = '{name}' AND {IN_SEARCH_PATH} END ORDER BY ordinal_position"""
      for name in ("things", "public.cheap")),
    """SELECT floor(extract(epoch from ts)/60)*60 AS "time", name AS metric, sum(price) FROM things
      WHERE ts BETWEEN '1969-01-01T00:00:00Z' AND '2026-07-01T00:00:00.001Z' GROUP BY 1, 2 ORDER BY 1""",
]


def outcome(cursor, sql, *parameters):
    try:
        cursor.execute(sql, parameters or None)
    except psycopg.Error as error:
        return error.sqlstate, cursor.connection.info.transaction_status
    columns = [(column.name, column.type_code) for column in cursor.description or []]
    return cursor.statusmessage, columns, repr(cursor.fetchall()) if columns else None, cursor.connection.info.transaction_status


class SameAsPostgres(WithPostgres, Case):
    def setUp(self):
        super().setUp()
        self.enterContext(unittest.mock.patch.dict(os.environ, WEIR_TOKEN=PASSWORD))
        self.urls = [self.postgres.url("shop"), f"postgresql://postgres:{PASSWORD}@{self.serve().address}/shop"]
        for url in self.urls:
            with psycopg.connect(url) as connection:
                connection.execute(SCHEMA)

    def assert_same(self, script):
        expected, got = map(script, self.urls)
        self.assertGreater(len(expected), 2)
        self.assertEqual(got, expected)

    def assert_same_outcomes(self, binary, **options):
        with psycopg.connect(self.urls[0], autocommit=True, **options) as model:
            with psycopg.connect(self.urls[1], autocommit=True, **options) as weir:
                for statement in STATEMENTS:
                    with self.subTest(statement[0]):
                        self.assertEqual(*(outcome(each.cursor(binary=binary), *statement) for each in (weir, model)))

    def test_psycopg_with_text_values(self):
        self.assert_same_outcomes(False)

    def test_psycopg_with_binary_values_and_prepared_statements(self):
        self.assert_same_outcomes(True, prepare_threshold=0)

    def test_psycopg_with_pipelines_and_copy(self):
        def script(url):
            with psycopg.connect(url) as connection, connection.cursor() as cursor:
                cursor.executemany("INSERT INTO things (id, name) VALUES (%s, %s)", [(10 + i, f"n{i}") for i in range(20)])
                with cursor.copy("COPY things (id, name, ts, tags, ok) FROM STDIN") as copy:
                    for i, name in enumerate(["a\tb", "\\N", None, "", "x\r\ny", "\\.x", " NA "]):
                        copy.write_row((40 + i, name, NOON, [name, "{z}"], i % 2 == 0))
                with cursor.copy("COPY things (id, name, price) FROM STDIN (FORMAT csv, HEADER)") as copy:
                    for piece in ['id,name,price\n50,"a,""b""\n', 'c",1.5\n', '51,"",\n52,,2']:
                        copy.write(piece)
                connection.commit()
                texts = []
                for options in ("", "(FORMAT csv, HEADER)", "(DELIMITER '|', NULL 'none')"):
                    with cursor.copy(f"COPY ({PLAIN_COLUMNS}) TO STDOUT {options}") as copy:
                        texts.append(b"".join(copy).decode().split("\n"))
                return texts
        self.assert_same(script)

    def check_psql(self, psql):
        commands = [r"\d", r"\dt", r"\dv", r"\dm", r"\di", r"\d things", r"\d cheap", r"\d kinds", r"\dt th*",
                    PLAIN_COLUMNS,
                    r"\copy (SELECT id, name FROM cheap) to stdout csv header"]
        self.assert_same(lambda url: [output_of(psql, "-X", url, "-c", command).split("\n") for command in commands])
        self.assertEqual(output_of(psql, "-XAtl", self.urls[1]).split("|")[:3], ["shop", "postgres", "UTF8"])
        for command, start in [(r"\du", "postgres|"), (r"\dn", "public|"), (r"\dt+", "public|things|"), (r"\d+ cheap", "id|integer|"),
                               (r"\l+", "shop|")]:
            self.assertTrue(output_of(psql, "-XAt", self.urls[1], "-c", command).startswith(start), command)

    def test_psql_15(self):
        self.check_psql(PROGRAMS / "psql")

    @unittest.skipUnless(os.path.exists(PSQL_18) or os.environ.get("CI"), "psql 18 is missing")
    def test_psql_18(self):
        self.check_psql(PSQL_18)

    def test_node_postgres(self):
        self.assert_same(lambda url: output_of("node", CLIENTS / "client.mjs", url).split("\n"))

    def test_jdbc(self):
        self.assert_same(lambda url: output_of("java", "-cp", "/usr/share/java/postgresql.jar", "-Duser.timezone=Europe/Berlin",
                                               CLIENTS / "Client.java", "jdbc:postgresql://" + url.split("@")[1], PASSWORD).split("\n"))

    def assert_same_in_sqlalchemy(self, driver):
        def script(url):
            engine = sqlalchemy.create_engine(url.replace("postgresql", f"postgresql+{driver}", 1))
            self.addCleanup(engine.dispose)
            about = sqlalchemy.inspect(engine)
            things = sqlalchemy.Table("things", sqlalchemy.MetaData(), autoload_with=engine)
            with engine.begin() as connection:
                connection.execute(things.insert(), [{"id": 7, "price": Decimal("1.25"), "ts": NOON}, {"id": 8, "price": 2, "ts": None}])
                connection.execute(things.update().where(things.c.id.in_([7, 8])).values(name="new"))
            pandas.DataFrame({"n": [1, 2], "word": ["a", None], "x": [0.5, None]}).to_sql("frame", engine, index=False)
            frames = [pandas.read_sql(sqlalchemy.select(things).where(things.c.id > 1).order_by(things.c.id).limit(5), engine),
                      pandas.read_sql("SELECT name, sum(price) AS total FROM things GROUP BY 1 ORDER BY 1 NULLS LAST", engine),
                      pandas.read_sql("frame", engine), pandas.read_sql_table("cheap", engine)]
            return [sorted(about.get_table_names()), about.get_view_names(), about.get_materialized_view_names(),
                    about.has_table("nothing"), about.get_pk_constraint("things"), about.get_indexes("things"),
                    about.get_foreign_keys("things"), list(map(repr, about.get_columns("things"))),
                    *((frame.to_csv(), str(frame.dtypes)) for frame in frames)]
        self.assert_same(script)

    def test_sqlalchemy_and_pandas_on_psycopg(self):
        self.assert_same_in_sqlalchemy("psycopg")

    def test_sqlalchemy_and_pandas_on_psycopg2(self):
        self.assert_same_in_sqlalchemy("psycopg2")

    def test_the_queries_of_grafana(self):
        def script(url):
            connection = psycopg2.connect(url)
            self.addCleanup(connection.close)
            cursor = connection.cursor()
            return [cursor.execute(query) or ([column.name for column in cursor.description], cursor.fetchall()) for query in GRAFANA]
        self.assert_same(script)
        with psycopg.connect(self.urls[1]) as weir:
            bucket = weir.execute("""SELECT time_bucket('60.000s', ts) AS "time" FROM things WHERE id = 1""").fetchone()
            self.assertEqual(bucket, (datetime(1969, 7, 20, 20, 17, tzinfo=timezone.utc),))


if __name__ == "__main__":
    unittest.main()

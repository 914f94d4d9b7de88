"""The connector `postgres`, as a sink, a source and a lookup table."""
import unittest
from datetime import date, datetime, timezone
from decimal import Decimal

from postgres_server import PASSWORD, WithPostgres, psycopg
from service_case import STREAM, ServiceCase
from sink_case import SESSIONS, KeyedSink
from sink_rules import TOTALS, EverySinkWithColumns

TYPES = """id INT, ok BOOLEAN, small TINYINT, big BIGINT, x DOUBLE, money DECIMAL(30, 4), word STRING, day DATE, ts TIMESTAMP(6),
  tags ARRAY<STRING>, pair ROW<a INT>"""
TYPED_ROW = r"""{"id": 1, "ok": true, "small": -128, "big": 9223372036854775807, "x": "-Infinity", "money": 12345678901234567890.1234,
  "word": "\\N\t'é\n", "day": "1960-02-29", "ts": "1969-07-20T20:17:40.123456Z", "tags": ["a,b", null, "NULL"], "pair": {"a": 1}}"""


class PostgresCase(WithPostgres, ServiceCase):
    def setUp(self):
        super().setUp()
        self.set_variables(SHOP_PASSWORD=PASSWORD)

    def options(self):
        return (f"'connector' = 'postgres', 'url' = 'postgresql://127.0.0.1:{self.postgres.port}/shop', "
                "'username' = 'postgres', 'password' = '${SHOP_PASSWORD}'")

    def outside(self):
        try:
            rows = self.pg("SELECT * FROM out")
        except psycopg.errors.UndefinedTable:
            return []
        return [{name: f"{value:%FT%T}.000Z" if isinstance(value, datetime) else value for name, value in row.items()} for row in rows]

    def as_outside(self, row):
        return row

    def leave(self):
        self.postgres.kill()

    def come_back(self):
        self.postgres.start()

    def wipe(self):
        self.pg("DROP TABLE out")

    def add_note(self):
        self.pg("ALTER TABLE out ADD note text; UPDATE out SET note = 'mine' WHERE k = 'a'")


class UpsertSink(KeyedSink, EverySinkWithColumns, PostgresCase):
    def test_it_follows_a_view_that_is_replaced(self):
        """As for SQLite, the key of the table cannot change."""
        self.create()
        self.send()
        self.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS " + SESSIONS.replace("FROM s", ", MAX(v) AS most FROM s WHERE v > 3"))
        self.assert_equals_view()
        self.assertIn("it has the key (k, window_end)", self.refusal(f"CREATE OR REPLACE MATERIALIZED VIEW v AS {TOTALS}"))


class Tables(PostgresCase):
    def test_every_type_goes_there_and_comes_back(self):
        self.start()
        self.sql(f"CREATE STREAM t ({TYPES}); CREATE SINK out AS SELECT * FROM t WITH ({self.options()})")
        self.server.post("/v1/streams/t", TYPED_ROW.replace("\n", "") + '\n{"id": 2}')
        self.server.wait_for_sinks()
        self.assertEqual(self.pg("SELECT * FROM out WHERE id = 1"), [{
            "id": 1, "ok": True, "small": -128, "big": 2**63 - 1, "x": float("-inf"), "money": Decimal("12345678901234567890.1234"),
            "word": "\\N\t'é\n", "day": date(1960, 2, 29), "ts": datetime(1969, 7, 20, 20, 17, 40, 123456, timezone.utc),
            "tags": ["a,b", None, "NULL"], "pair": {"a": 1}}])
        self.sql(f"CREATE TABLE back ({TYPES}) WITH ({self.options()}, 'table-name' = 'out')")
        self.assertEqual(self.sql("SELECT * FROM back ORDER BY id"), self.sql("SELECT * FROM t ORDER BY id"))

    def test_rows_with_no_key_are_appended_once_through_kills_of_both_sides(self):
        self.start()
        self.sql(f"{STREAM} CREATE SINK out AS SELECT k, v FROM s WITH ({self.options()})")
        for turn in range(6):
            self.send()
            self.kill() if turn % 2 else (self.leave(), self.come_back())
        self.server.wait_for_sinks()
        self.assertCountEqual(self.outside(), self.sql("SELECT k, v FROM s"))

    def test_flinks_jdbc_table_is_looked_up_and_its_password_is_never_shown(self):
        self.pg("CREATE TABLE names (k text PRIMARY KEY, \"Full name\" varchar(20), other int); INSERT INTO names VALUES ('a', 'Ann', 1)")
        self.start()
        url = f"jdbc:postgresql://127.0.0.1:{self.postgres.port}/shop?user=postgres&password={PASSWORD}"
        self.sql(f"""CREATE STREAM s (k STRING, pt AS PROCTIME());
          CREATE TABLE names (k STRING, `Full name` STRING, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'jdbc', 'url' = '{url}');
          CREATE MATERIALIZED VIEW v AS SELECT s.k, `Full name` AS name FROM s LEFT JOIN names FOR SYSTEM_TIME AS OF s.pt n ON s.k = n.k;
          INSERT INTO s VALUES ('a'), ('b')""")
        self.assertEqual(self.sql("SELECT * FROM v ORDER BY k"), [{"k": "a", "name": "Ann"}, {"k": "b", "name": None}])
        self.assertNotIn(PASSWORD, str([self.sql("SHOW CREATE TABLE names"), self.sql("SELECT * FROM sys.streams")]))

    def test_a_jdbc_url_of_another_database_is_refused_by_name(self):
        refusal = self.weir("run", "-c", "CREATE TABLE t (a INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:mysql://127.0.0.1/shop')").stderr
        self.assertIn('no driver for "jdbc:mysql"', refusal)

    def test_a_user_who_may_not_create_the_table_is_told_what_to_grant(self):
        self.pg(f"CREATE ROLE writer LOGIN PASSWORD '{PASSWORD}'; CREATE SCHEMA own")
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {TOTALS}")
        options = self.options().replace("'username' = 'postgres'", "'username' = 'writer'")
        for name, table, grants in [("a", "out", ["CREATE ON SCHEMA public"]),
                                    ("b", "own.out", ["USAGE ON SCHEMA own", "CREATE ON SCHEMA own"])]:
            create = f"CREATE SINK {name} FROM v WITH ({options}, 'table-name' = '{table}')"
            for grant in grants:
                self.assertIn(f"run: GRANT {grant} TO writer", self.refusal(create))
                self.pg(f"GRANT {grant} TO writer")
            self.sql(create)

    def test_a_table_of_the_users_that_would_spoil_values_is_refused(self):
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {TOTALS}")
        for columns, cause in [("k text UNIQUE NULLS NOT DISTINCT, total real", "total"), ("k text, total bigint", "UNIQUE"),
                               ("k text UNIQUE NULLS NOT DISTINCT, total bigint, more int NOT NULL", "more"),
                               ("k text UNIQUE NULLS NOT DISTINCT, total bigint CHECK (total < 5)", "CHECK ((total < 5))"),
                               ("k text UNIQUE NULLS NOT DISTINCT, total bigint); CREATE UNIQUE INDEX ON out (lower(k)", "lower(k)")]:
            self.pg(f"DROP TABLE IF EXISTS out; CREATE TABLE out ({columns})")
            self.assertIn(cause, self.refusal(f"CREATE SINK out FROM v WITH ({self.options()})"))

    def test_a_row_that_postgresql_refuses_holds_the_sink_until_that_is_mended(self):
        self.start()
        self.sql(f"{STREAM} CREATE MATERIALIZED VIEW v AS {TOTALS}; CREATE SINK out FROM v WITH ({self.options()})")
        self.server.wait_for_sinks()
        self.pg("ALTER TABLE out ADD CONSTRAINT small CHECK (total < 5)")
        self.sql("INSERT INTO s VALUES ('a', 9, 0)")
        self.assertIn('"small"', self.wait_for_error(test="status = 'held'"))
        self.pg("ALTER TABLE out DROP CONSTRAINT small")
        self.assert_becomes(self.outside, [{"k": "a", "total": 9}])


class Triggers(PostgresCase):
    def add_trigger(self, event, body):
        self.pg(f"""CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; END $$;
          CREATE TRIGGER meddle BEFORE {event} ON out FOR EACH ROW EXECUTE FUNCTION meddle()""")

    def create(self, query):
        self.start()
        self.sql(f"""CREATE TABLE t (k STRING PRIMARY KEY, v INT); CREATE STREAM s (v INT);
          CREATE MATERIALIZED VIEW v AS {query}; CREATE SINK out FROM v WITH ({self.options()})""")
        self.server.wait_for_sinks()

    def assert_held_by(self, event, body, statement):
        self.add_trigger(event, body)
        before = self.outside()
        self.sql(statement)
        self.assertIn("a trigger", self.wait_for_error(test="status = 'held'"))
        self.assertEqual(self.outside(), before)
        self.pg("DROP FUNCTION meddle CASCADE")
        self.server.wait_for_sinks()
        self.assertCountEqual(self.outside(), self.sql("SELECT * FROM v"))

    def assert_each_change_is_checked(self):
        self.assert_held_by("INSERT", "RETURN NULL", "INSERT INTO t VALUES ('a', 1)")
        self.assert_held_by("UPDATE", "RETURN NULL", "INSERT INTO t VALUES ('a', 2)")
        self.assert_held_by("UPDATE", "NEW.v = 0; RETURN NEW", "INSERT INTO t VALUES ('a', 3)")
        self.assert_held_by("DELETE", "RETURN NULL", "DELETE FROM t")

    def test_a_skipped_or_altered_change_of_a_keyed_row_holds_the_sink(self):
        self.create("SELECT * FROM t")
        self.assert_each_change_is_checked()

    def test_a_skipped_or_altered_change_of_a_views_only_row_holds_the_sink(self):
        self.create("SELECT SUM(v) AS v FROM t HAVING COUNT(*) > 0")
        self.assert_each_change_is_checked()

    def test_an_appended_row_may_be_redirected_but_not_skipped(self):
        self.create("SELECT v FROM s")
        self.assert_held_by("INSERT", "RETURN CASE WHEN NEW.v = 1 THEN NEW END", "INSERT INTO s VALUES (1), (2)")
        self.pg("CREATE TABLE heir () INHERITS (out)")
        self.add_trigger("INSERT", "INSERT INTO heir VALUES (NEW.*); RETURN NULL")
        self.sql("INSERT INTO s VALUES (3), (4)")
        self.assert_becomes(lambda: self.pg("SELECT v FROM heir ORDER BY v"), [{"v": 3}, {"v": 4}])

    def test_a_skipped_deletion_of_an_existing_row_holds_the_sink(self):
        self.pg("CREATE TABLE out (k text UNIQUE NULLS NOT DISTINCT, total bigint); INSERT INTO out VALUES ('old', 1)")
        self.add_trigger("DELETE", "RETURN NULL")
        self.start()
        self.sql(f"{STREAM} CREATE SINK out AS {TOTALS} WITH ({self.options()}, 'existing-rows' = 'delete')")
        self.assertIn("a trigger", self.wait_for_error(test="status = 'held'"))
        self.pg("DROP FUNCTION meddle CASCADE")
        self.assert_becomes(self.outside, [])

    def test_a_trigger_may_stamp_a_row_and_give_a_number_trailing_zeros(self):
        self.pg("CREATE TABLE out (k text PRIMARY KEY, v numeric, updated_at timestamptz)")
        self.add_trigger("INSERT OR UPDATE", "NEW.v = round(NEW.v, 2); NEW.updated_at = now(); RETURN NEW")
        self.start()
        self.sql(f"CREATE TABLE t (k STRING NOT NULL PRIMARY KEY, v DECIMAL(5, 1)); CREATE SINK out FROM t WITH ({self.options()})")
        for value in ("1.5", "2.5"):
            self.sql(f"INSERT INTO t VALUES ('a', {value})")
            self.assert_becomes(lambda: self.pg("SELECT v::text FROM out WHERE updated_at IS NOT NULL"), [{"v": value + "0"}])

    def test_triggers_that_leave_the_views_values_alone_are_welcome(self):
        self.pg("""CREATE TABLE out (k varchar(9) PRIMARY KEY, n numeric(12, 4), j json, x float8, note text);
          INSERT INTO out VALUES ('a', 1.5, '[1]', 0.1, 'seen');
          CREATE TRIGGER quiet BEFORE UPDATE ON out FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
        self.add_trigger("INSERT", "NEW.note = 'seen'; RETURN NEW")
        self.start()
        self.sql(f"""CREATE TABLE t (k STRING NOT NULL PRIMARY KEY, n DECIMAL(5, 2), j JSON, x DOUBLE);
          INSERT INTO t VALUES ('a', 1.5, CAST('[1]' AS JSON), 0.1), ('b', NULL, NULL, NULL);
          CREATE SINK out FROM t WITH ({self.options()}, 'existing-rows' = 'keep')""")
        self.assert_becomes(lambda: self.pg("SELECT k FROM out WHERE note = 'seen' ORDER BY k"), [{"k": "a"}, {"k": "b"}])


if __name__ == "__main__":
    unittest.main()

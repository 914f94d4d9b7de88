"""What is Weir's own on PostgreSQL's wire. The service tests compare the rest with a real PostgreSQL."""
import os
import signal
import socket
import struct
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from unittest import mock

import psycopg
from harness import PATIENCE, Case, Subscriber, wait_until

ENDLESS = "SELECT COUNT(*) FROM generate_series(1, 1000000000000) AS g(i) WHERE i % 7 = 3"
ACCOUNTS = """CREATE TABLE accounts (id INT PRIMARY KEY, balance INT); INSERT INTO accounts VALUES (1, 100), (2, 100), (3, 100);
  CREATE STREAM moves (amount INT); CREATE MATERIALIZED VIEW total AS SELECT SUM(balance) AS total FROM accounts"""


def message(kind, body=b""):
    return kind + struct.pack("!I", len(body) + 4) + body


STARTUP = message(b"", struct.pack("!I", 3 << 16) + b"user\0u\0\0")


class WireCase(Case):
    def start(self, *flags):
        self.server = self.serve(*flags)
        return self.connect()

    def connect(self, password=None, **options):
        connection = psycopg.connect(f"postgresql://anyone@{self.server.address}/any", password=password, **{"autocommit": True, **options})
        self.addCleanup(connection.close)
        return connection

    def assert_fails(self, state, connection, sql, parameters=None):
        with self.assertRaises(psycopg.Error) as caught:
            connection.execute(sql, parameters)
        self.assertEqual(caught.exception.sqlstate, state, caught.exception)
        return caught.exception

    def balances(self):
        return [row["balance"] for row in self.server.sql("SELECT balance FROM accounts ORDER BY id")]


class Transactions(WireCase):
    def setUp(self):
        super().setUp()
        self.db = self.start()
        self.db.execute(ACCOUNTS)

    def test_writes_are_held_until_the_commit_and_then_survive_a_kill(self):
        self.db.execute("BEGIN; INSERT INTO accounts VALUES (4, 1); INSERT INTO moves VALUES (5)")
        self.assertEqual(self.db.execute("UPDATE accounts SET balance = balance + 1 WHERE id > 2").rowcount, 2)
        self.assertEqual(self.db.execute("DELETE FROM accounts WHERE balance = 101").rowcount, 1)
        self.assertEqual(self.balances(), [100, 100, 100])
        self.db.execute("COMMIT")
        self.server.stop(signal.SIGKILL)
        self.start()
        self.assertEqual((self.balances(), self.server.sql("SELECT * FROM moves")), ([100, 100, 2], [{"amount": 5}]))

    def test_a_rollback_and_a_lost_connection_discard_them(self):
        self.db.execute("BEGIN; DELETE FROM accounts; ROLLBACK; BEGIN; DELETE FROM accounts")
        self.db.close()
        wait_until(lambda: self.server.metric("weir_postgres_connections") == 0)
        self.assertEqual(self.balances(), [100, 100, 100])

    def test_a_commit_fails_only_if_a_row_that_it_read_has_changed(self):
        for other, balances in [(2, [90, 7, 100]), (1, [7, 7, 100])]:
            self.db.execute("BEGIN; UPDATE accounts SET balance = balance - 10 WHERE id = 1")
            self.server.sql(f"UPDATE accounts SET balance = 7 WHERE id = {other}")
            self.db.execute("COMMIT") if other == 2 else self.assert_fails("40001", self.db, "COMMIT")
            self.assertEqual(self.balances(), balances)

    def test_transfers_from_many_clients_lose_no_update_and_never_show_another_total(self):
        watcher = Subscriber(self.server, "total")

        def transfer(giver):
            db = self.connect()
            for _ in range(30):
                while True:
                    try:
                        with db.transaction():
                            db.execute("UPDATE accounts SET balance = balance - %s WHERE id = %s", [giver, giver])
                            db.execute("UPDATE accounts SET balance = balance + %s WHERE id = %s", [giver, giver % 3 + 1])
                        break
                    except psycopg.errors.SerializationFailure:
                        pass

        with ThreadPoolExecutor() as pool:
            list(pool.map(transfer, [1, 2, 3]))
        self.assertEqual(self.balances(), [160, 70, 70])
        self.db.execute("INSERT INTO accounts VALUES (4, 1)")
        while list(watcher.table.values()) == [{"total": 300}]:
            watcher.read()
        self.assertEqual(watcher.rows(1), [{"total": 301}])

    def test_a_read_that_would_miss_held_writes_is_refused(self):
        for name in ("accounts", "total"):
            self.db.execute("BEGIN; INSERT INTO accounts VALUES (4, 1); SELECT * FROM moves")
            self.assertIn("COMMIT first", str(self.assert_fails("0A000", self.db, f"SELECT * FROM {name}")))
            self.db.execute("ROLLBACK")

    def test_a_rollback_warns_that_a_definition_stays(self):
        notices = []
        self.db.add_notice_handler(lambda notice: notices.append((notice.severity, notice.message_primary)))
        self.db.execute("BEGIN; CREATE STREAM more (a INT); INSERT INTO more VALUES (1); ROLLBACK")
        self.assertEqual([severity for severity, _ in notices], ["WARNING"])
        self.assertIn("takes effect at once", notices[0][1])
        self.assertEqual(self.server.sql("SELECT * FROM more"), [])

    def test_a_script_over_http_can_have_one_but_must_end_it(self):
        self.server.sql("BEGIN; DELETE FROM accounts WHERE id = 1; COMMIT")
        self.assertIn("COMMIT", self.server.post("/v1/sql", "BEGIN; DELETE FROM accounts")["error"]["message"])
        self.assertEqual(self.balances(), [100, 100])


class Statements(WireCase):
    def test_a_token_is_a_password_that_gives_its_role(self):
        self.enterContext(mock.patch.dict(os.environ, WEIR_TOKEN="owner", WEIR_READ_TOKEN="reader", WEIR_INGEST_TOKEN="sender"))
        self.server = self.serve()
        self.connect("owner").execute(ACCOUNTS)
        reader, sender = self.connect("reader"), self.connect("sender")
        with sender.transaction(), sender.cursor().copy("COPY moves FROM STDIN") as copy:
            copy.write_row([1])
        sender.execute("INSERT INTO moves VALUES (%s)", [2])
        self.assertEqual(reader.execute("SELECT SUM(amount) FROM moves").fetchall(), [(3,)])
        for sql in ("INSERT INTO moves VALUES (1)", "COPY moves FROM STDIN", "DROP STREAM moves", "SELECT * FROM 'x.csv'"):
            self.assert_fails("42501", reader, sql)
        self.server.sql("CREATE FUNCTION richest() RETURNS INT RETURN (SELECT MAX(balance) FROM accounts)")
        self.assert_fails("42501", sender, "INSERT INTO moves VALUES (richest())")
        for sql in ("SELECT * FROM moves", "COPY moves TO STDOUT", "COPY (SUBSCRIBE moves) TO STDOUT", "SELECT * FROM pg_class",
                    "INSERT INTO moves SELECT balance FROM accounts", "INSERT INTO moves VALUES ((SELECT MAX(id) FROM accounts))"):
            self.assert_fails("42501", sender, sql)
        for password in ("wrong", None):
            self.assertRaisesRegex(psycopg.OperationalError, "password", self.connect, password)

    def test_a_statement_ends_when_it_is_cancelled_or_timed_out_or_its_client_leaves(self):
        db = self.start()

        def is_running():
            return bool(self.server.sql("SELECT * FROM sys.queries WHERE sql LIKE 'SELECT COUNT%'"))

        canceller = threading.Thread(target=lambda: wait_until(is_running) or db.cancel())
        canceller.start()
        self.assert_fails("57014", db, ENDLESS)
        canceller.join()
        db.execute("SET statement_timeout = '50ms'")
        self.assert_fails("57014", db, ENDLESS)
        db.execute("RESET statement_timeout")
        db.pgconn.send_query(ENDLESS.encode())
        wait_until(is_running)
        db.close()
        wait_until(lambda: not is_running())

    def test_a_subscription_is_copied_until_it_is_cancelled(self):
        db = self.start()
        db.execute(ACCOUNTS)
        with self.assertRaises(psycopg.errors.QueryCanceled), db.cursor().copy("COPY (SUBSCRIBE total) TO STDOUT") as copy:
            op, key, *rest = copy.read_row()
            self.assertEqual((op, rest), ("insert", ["f", "300"]))
            self.server.sql("DELETE FROM accounts WHERE id = 1")
            self.assertEqual(copy.read_row(), ("update", key, "f", "200"))
            db.cancel()
            copy.read_row()
        self.assertEqual(db.execute("SELECT 1").fetchall(), [(1,)])

    def test_a_copy_with_a_bad_row_names_its_line_and_stores_nothing(self):
        db = self.start()
        db.execute(ACCOUNTS)
        with self.assertRaisesRegex(psycopg.errors.InvalidTextRepresentation, "line 70001.*many.*amount"):
            with db.cursor().copy("COPY moves FROM STDIN") as copy:
                copy.write("1\n" * 70_000 + "many\n")
        self.assertEqual(db.execute("SELECT * FROM moves").fetchall(), [])

    def test_types_that_postgresql_lacks(self):
        db = self.start()
        for binary in (False, True):
            cursor = db.execute("SELECT CAST(1 AS TINYINT), MAP['a', 1.5], CAST(ROW(1) AS ROW<n INT>), ARRAY[ARRAY[1], ARRAY[2, 3]], "
                                "ARRAY[1.50]", binary=binary)
            self.assertEqual([column.type_code for column in cursor.description], [21, 3802, 3802, 3802, 1231])
            self.assertEqual(cursor.fetchall(), [(1, {"a": 1.5}, {"n": 1}, [[1], [2, 3]], [Decimal("1.50")])])

    def test_an_array_of_several_dimensions_is_refused_unless_the_parameter_has_such_a_type(self):
        db = self.start()
        db.execute("CREATE TABLE grids (g INT[][])")
        for sql in ("INSERT INTO grids VALUES (%t)", "INSERT INTO grids VALUES (%b)", "SELECT %t"):
            self.assert_fails("0A000", db, sql, [[[1, 2], [3, 4]]])
        for text in ("[[1, 2], [3, 4]]", "{{1,2},{3,4}}"):
            db.execute("INSERT INTO grids VALUES (%s)", [text])
        self.assertEqual(db.execute("SELECT * FROM grids").fetchall(), [([[1, 2], [3, 4]],)] * 2)

    def test_a_prepared_statement_sees_new_rows_and_new_definitions(self):
        db = self.start()
        db.execute(ACCOUNTS + "; CREATE VIEW rich AS SELECT id, balance FROM accounts")

        def balance(account):
            return db.execute("SELECT balance FROM rich WHERE id = %s", [account], prepare=True).fetchall()

        self.assertEqual([balance(account) for account in (1, 4, None, 2)], [[(100,)], [], [], [(100,)]])
        self.server.sql("UPDATE accounts SET balance = id")
        self.assertEqual([balance(1), balance(2)], [[(1,)], [(2,)]])
        self.server.sql("CREATE OR REPLACE VIEW rich AS SELECT id, -balance AS balance FROM accounts")
        self.assertEqual(balance(2), [(-2,)])
        self.server.sql("DROP VIEW rich")
        self.assertRaises(psycopg.errors.UndefinedTable, balance, 2)

    def test_an_error_has_its_place_in_characters(self):
        error = self.assert_fails("42703", self.start(), "SELECT 'é';\nSELECT nope")
        self.assertEqual(error.diag.statement_position, "20")


class Limits(WireCase):
    def answer_to(self, sent):
        """All that the server says before it hangs up."""
        host, port = self.server.address.split(":")
        with socket.create_connection((host, port), PATIENCE) as peer:
            peer.sendall(sent)
            return b"".join(iter(lambda: peer.recv(65536), b""))

    def test_encryption_is_declined(self):
        self.start()
        self.assertRaisesRegex(psycopg.OperationalError, "does not support SSL", self.connect, sslmode="require")

    def test_a_message_that_is_too_large_or_too_slow_or_unknown_ends_its_connection(self):
        db = self.start("--timeout", "1s")
        self.assertIn(b"--max-message-size", self.answer_to(STARTUP + b"Q\x7f\xff\xff\xff"))
        self.assertIn(b"--timeout", self.answer_to(STARTUP + b"Q\0\0\0\x40SELECT"))
        self.assertIn(b"--timeout", self.answer_to(STARTUP[:-1]))
        self.assertIn(b"08P01", self.answer_to(STARTUP + message(b"?")))
        self.assertEqual(db.execute("SELECT 'an idle client may stay'").rowcount, 1)

    def test_sql_and_copies_have_the_limits_of_http(self):
        db = self.start("--max-sql-size", "1KiB", "--max-body-size", "64KiB")
        db.execute(ACCOUNTS)
        self.assertIn("--max-sql-size", str(self.assert_fails("54000", db, "SELECT 1" + " " * 2000)))
        with self.assertRaisesRegex(psycopg.errors.ProgramLimitExceeded, "--max-body-size"):
            with db.cursor().copy("COPY moves FROM STDIN") as copy:
                copy.write("1\n" * 70_000)

    def test_connections_count_with_those_of_http(self):
        self.start("--max-connections", "2")
        self.connect()
        self.assertRaisesRegex(psycopg.OperationalError, "--max-connections", self.connect)

    def test_the_server_stops_whatever_its_clients_are_doing(self):
        self.start().execute(ACCOUNTS + "; BEGIN; DELETE FROM accounts")
        for sql in (ENDLESS, "COPY (SUBSCRIBE total) TO STDOUT", "COPY moves FROM STDIN", "SELECT * FROM generate_series(1, 1000000000)"):
            self.connect().pgconn.send_query(sql.encode())
        wait_until(lambda: len(self.server.sql("SELECT * FROM sys.queries")) >= 4 and self.server.metric("weir_subscriptions") == 1)
        self.server.stop()
        self.start()
        self.assertEqual(self.balances(), [100, 100, 100])


if __name__ == "__main__":
    unittest.main()

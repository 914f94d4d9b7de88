"""The connector `postgres-cdc`. PostgreSQL's own answers are the expected values."""
import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import unittest

import websocket
from harness import ROOT, Server, Subscriber, wait_until
from postgres_server import PASSWORD, Postgres, WithPostgres, psycopg
from service_case import ServiceCase

KILLS = int(os.environ.get("WEIR_KILLS", 14))
ACCOUNTS = "CREATE TABLE accounts (id int PRIMARY KEY, balance int, note text); ALTER TABLE accounts ALTER note SET STORAGE EXTERNAL;"
COLUMNS = "id INT PRIMARY KEY, balance INT, note STRING"
EVERYTHING = "SELECT id, balance, length(note) AS size, md5(note) AS note FROM accounts ORDER BY id"


class FollowingCase(WithPostgres, ServiceCase):
    def follow(self, name="accounts", columns=COLUMNS, user="postgres", more="", port=None):
        return f"""CREATE TABLE {name} ({columns}) WITH ('connector' = 'postgres-cdc', 'hostname' = '127.0.0.1',
          'port' = '{port or self.postgres.port}', 'username' = '{user}', 'password' = '{PASSWORD}', 'database-name' = 'shop'{more});"""

    def assert_equal_rows(self, query=EVERYTHING):
        self.assert_becomes(lambda: self.sql(query), self.pg(query))

    def slots(self):
        return [row["slot_name"] for row in self.pg("SELECT slot_name FROM pg_replication_slots ORDER BY 1")]

    def start_following(self):
        self.pg(ACCOUNTS + "INSERT INTO accounts VALUES (1, 10, repeat('long', 9999)), (2, 20, NULL), (3, 30, '')")
        self.start()
        self.sql(self.follow())
        self.assert_equal_rows()

    def count_snapshots(self):
        """The database must have log_replication_commands on."""
        return (self.postgres.folder / "log").read_text().count("CREATE_REPLICATION_SLOT")


class RandomWorkload(FollowingCase):
    rows = 30_000

    def fill(self, db, rows):
        """The balances add up to a million."""
        db.execute("INSERT INTO accounts (id, balance, note) SELECT i, CASE i WHEN 1 THEN 1000000 ELSE 0 END, "
                   "CASE WHEN i <= 40 THEN repeat(md5(i::text), 400) ELSE i::text END FROM generate_series(1, %s) i", [rows])

    def transact(self, db, chance):
        ids = [row[0] for row in db.execute("SELECT id FROM accounts ORDER BY id LIMIT 60")]
        first, second = chance.sample(ids, 2)
        amount, kind = chance.randrange(1, 99), chance.random()
        db.execute("UPDATE accounts SET balance = balance - %s WHERE id = %s", [amount, first])
        if kind < 0.2:
            db.execute("UPDATE accounts SET id = (SELECT min(id) - 1 FROM accounts) WHERE id = %s", [first])
        elif kind < 0.3:
            amount += db.execute("DELETE FROM accounts WHERE id = %s RETURNING balance", [first]).fetchone()[0]
        elif kind < 0.4:
            db.execute("INSERT INTO accounts (id, balance, note) SELECT min(id) - 1, 0, repeat(%s, 3000) FROM accounts", [str(amount)])
        elif kind < 0.403:
            db.execute(f"ALTER TABLE accounts ADD more_{chance.randrange(10**9)} int DEFAULT 1")
        elif kind < 0.406:
            db.execute("UPDATE accounts SET balance = balance + 1 WHERE id = ANY (%s) OR id %% 2 = 0", [ids])
            amount -= db.execute("SELECT count(*) FROM accounts WHERE id = ANY (%s) OR id %% 2 = 0", [ids]).fetchone()[0]
        elif kind < 0.409:
            db.execute("TRUNCATE accounts")
            return self.fill(db, chance.choice([500, self.rows]))
        db.execute("UPDATE accounts SET balance = balance + %s WHERE id = %s", [amount, second])

    def keep_writing(self):
        chance = random.Random(11)
        while not self.done.is_set():
            with contextlib.suppress(psycopg.OperationalError), self.postgres.connect("shop") as db:
                while not self.done.wait(0.002):
                    with db.transaction(force_rollback=chance.random() < 0.05):
                        self.transact(db, chance)
                    self.transactions += 1

    def keep_watching(self):
        while not self.done.wait(0.02):
            with contextlib.suppress(OSError, websocket.WebSocketException, ValueError):
                watcher = Subscriber(self.server, "total")
                with contextlib.closing(watcher.socket):
                    while True:
                        self.totals.update(row["total"] for row in watcher.table.values())
                        watcher.read()

    def test_the_table_ends_equal_and_a_total_that_every_transaction_keeps_never_changes(self):
        self.pg(ACCOUNTS)
        with self.postgres.connect("shop") as db:
            self.fill(db, self.rows)
        self.done, self.totals, self.transactions = threading.Event(), set(), 0
        self.start()
        writer, watcher = (threading.Thread(target=work, daemon=True) for work in (self.keep_writing, self.keep_watching))
        self.addCleanup(self.done.set)
        writer.start()
        self.sql(self.follow() + "CREATE MATERIALIZED VIEW total AS SELECT SUM(balance) AS total, SUM(LENGTH(note)) AS size FROM accounts")
        watcher.start()
        for turn in range(KILLS):
            # The short pauses end within a snapshot, which comes first and after the slot is lost.
            time.sleep(self.chance.choice([0.02, 0.06, 0.12] if turn % 7 < 3 else [0.3, 0.8, 1.5]))
            if turn % 7 == 6:
                self.server.stop(signal.SIGKILL)
                wait_until(lambda: not self.pg("SELECT 1 FROM pg_replication_slots WHERE active"))
                self.pg("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
                self.start()
            elif self.chance.random() < 0.6:
                self.kill()
            else:
                self.postgres.kill()
                self.postgres.start()
        wait_until(lambda: self.transactions > 1000)
        self.assertTrue(writer.is_alive() and watcher.is_alive())
        self.done.set()
        writer.join()
        self.assert_equal_rows()
        self.assertEqual(self.sql("SELECT * FROM total"), self.pg("SELECT sum(balance) AS total, sum(length(note)) AS size FROM accounts"))
        self.kill()
        watcher.join()
        self.assertEqual(self.totals - {None}, {1_000_000})


class Slots(FollowingCase):
    def test_a_large_value_outlasts_updates_of_its_row_and_of_its_key(self):
        self.start_following()
        self.pg("UPDATE accounts SET balance = 11 WHERE id = 1")
        self.assert_equal_rows()
        self.kill()
        self.pg("UPDATE accounts SET id = 7 WHERE id = 1; UPDATE accounts SET id = 8, balance = 0 WHERE id = 7")
        self.assert_equal_rows()

    def test_the_slot_moves_while_the_table_is_quiet_and_is_dropped_with_it(self):
        self.start_following()
        self.pg("CREATE TABLE other AS SELECT generate_series(1, 100000)")
        end = self.pg("SELECT pg_current_wal_lsn()::text AS lsn")[0]["lsn"]
        wait_until(lambda: self.pg(f"SELECT 1 FROM pg_replication_slots WHERE confirmed_flush_lsn >= '{end}'"))
        wait_until(lambda: self.sql("SELECT * FROM sys.streams WHERE lag_bytes < 100000 AND status = 'running'"))
        self.assertLess(self.server.metric('weir_stream_lag_bytes{stream="accounts"}'), 1_000_000)
        self.sql("DROP TABLE accounts")
        self.assertEqual((self.slots(), self.pg("SELECT * FROM pg_publication")), ([], []))

    def test_after_a_slot_was_lost_or_moved_on_only_the_differences_are_applied(self):
        self.start_following()
        self.sql("CREATE MATERIALIZED VIEW v AS SELECT * FROM accounts")
        for key, spoil in [(2, "pg_drop_replication_slot(slot_name)"), (3, "pg_replication_slot_advance(slot_name, pg_current_wal_lsn())")]:
            given = self.sql("SELECT rows_out FROM sys.views")[0]["rows_out"]
            self.server.stop()
            self.pg(f"DELETE FROM accounts WHERE id = {key}; INSERT INTO accounts VALUES ({10 * key}, 1, 'new')")
            wait_until(lambda: not self.pg("SELECT 1 FROM pg_replication_slots WHERE active"))
            self.pg(f"SELECT {spoil} FROM pg_replication_slots")
            self.start()
            self.assert_equal_rows()
            # Only the new row has come out of the view.
            self.assertEqual(self.sql("SELECT rows_out FROM sys.views"), [{"rows_out": given + 1}])

    def test_a_column_that_is_added_on_both_sides_gets_the_values_of_the_old_rows(self):
        self.start_following()
        self.pg("ALTER TABLE accounts ADD owner text DEFAULT 'nobody'; UPDATE accounts SET balance = 0 WHERE id = 2")
        self.assert_equal_rows()
        self.sql("ALTER TABLE accounts ADD owner STRING")
        self.assert_equal_rows("SELECT id, balance, owner FROM accounts ORDER BY id")

    def test_a_table_that_is_made_anew_is_followed(self):
        self.start_following()
        self.pg("DROP TABLE accounts;" + ACCOUNTS + "INSERT INTO accounts VALUES (2, 5, 'again')")
        self.assert_equal_rows()

    def test_a_copied_or_restored_folder_leaves_the_slot_of_the_original_alone(self):
        self.start_following()
        self.sql("CREATE SAVEPOINT 'saved'")
        self.server.stop()
        shutil.copytree(self.folder / "weir-data", self.folder / "copy")
        self.pg("UPDATE accounts SET balance = 0")
        self.start("--data", "copy")
        self.assertIn("'slot.name'", self.wait_for_error("sys.streams", "status = 'held'"))
        self.assertEqual(self.server.metric('weir_stream_held{stream="accounts"}'), 1)
        self.sql("DROP TABLE accounts")
        self.assertEqual(self.slots(), ["weir_accounts"])
        self.restore("saved")
        self.wait_for_error("sys.streams", "status = 'held'")
        self.sql("ALTER TABLE accounts SET ('slot.name' = 'second')")
        self.assert_equal_rows()
        self.assertEqual(self.slots(), ["second", "weir_accounts"])
        self.server.stop()
        self.start()
        self.assert_equal_rows()

    def test_a_second_server_cannot_take_a_slot(self):
        self.start_following()
        other = Server(self.folder, "--data", "other")
        self.addCleanup(other.stop)
        self.assertIn("choose another 'slot.name'", other.post("/v1/sql", self.follow())["error"]["message"])

    def test_weir_run_takes_a_snapshot_and_makes_nothing(self):
        self.pg(ACCOUNTS + "INSERT INTO accounts VALUES (1, 10), (2, 20)")
        run = self.weir("run", "--format", "csv", "-c", self.follow() + "SELECT SUM(balance) AS n FROM accounts")
        self.assertEqual(run.stdout, "n\n30\n")
        self.assertEqual(self.slots(), [])


class Changes(FollowingCase):
    def follow_table(self, script):
        self.pg(script)
        self.start()
        self.sql(self.follow())
        self.assert_equal_rows()

    def assert_follows(self, *scripts):
        for script in scripts:
            self.pg(script)
            self.assert_equal_rows()

    def test_a_key_may_have_several_rows_within_a_transaction(self):
        self.follow_table("""CREATE TABLE accounts (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, balance int, note text);
          ALTER TABLE accounts REPLICA IDENTITY FULL, ALTER note SET STORAGE EXTERNAL;
          INSERT INTO accounts VALUES (1, 1, repeat('long', 9999)), (2, 2, NULL), (3, 2, NULL), (4, NULL, NULL), (5, NULL, NULL)""")
        self.assert_follows(
            "UPDATE accounts SET id = id + 1",
            "UPDATE accounts SET id = 8 - id; UPDATE accounts SET id = id - 1",
            "INSERT INTO accounts VALUES (1, 7), (1, 8), (9, 9); DELETE FROM accounts WHERE balance IN (7, 8)",
            "INSERT INTO accounts VALUES (5, 7); DELETE FROM accounts WHERE balance = 1",
            "TRUNCATE accounts; INSERT INTO accounts VALUES (1, 1), (2, 2); DELETE FROM accounts WHERE id = 1")

    def test_partitions_whose_identity_is_not_that_of_their_table_and_which_are_truncated(self):
        self.follow_table("""CREATE TABLE accounts (id int PRIMARY KEY, balance int, note text) PARTITION BY RANGE (id);
          ALTER TABLE accounts REPLICA IDENTITY FULL, ALTER note SET STORAGE EXTERNAL;
          CREATE TABLE low PARTITION OF accounts FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF accounts DEFAULT;
          INSERT INTO accounts VALUES (1, 1, repeat('long', 9999)), (11, 11, NULL)""")
        self.assert_follows("INSERT INTO accounts VALUES (2, 2), (3, 3); DELETE FROM accounts WHERE id = 2",
                            "UPDATE accounts SET id = 4 WHERE id = 1", "TRUNCATE high")

    def test_values_that_change_without_being_sent(self):
        self.follow_table("""CREATE TYPE mood AS ENUM ('low'); CREATE TABLE accounts (id int PRIMARY KEY, balance int, note mood);
          CREATE FUNCTION md5(mood) RETURNS text RETURN md5($1::text); CREATE FUNCTION length(mood) RETURNS int RETURN length($1::text);
          INSERT INTO accounts VALUES (1, 1, 'low')""")
        self.assert_follows("ALTER TABLE accounts ALTER balance TYPE int USING balance * 100",
                            "ALTER TYPE mood RENAME VALUE 'low' TO 'sad'")

    def test_harmless_changes_do_not_add_up_to_a_new_snapshot(self):
        self.pg("ALTER DATABASE shop SET log_replication_commands = on")
        self.start_following()
        before = self.count_snapshots()
        self.assertGreater(before, 0)
        for change in ("TRUNCATE accounts", "ALTER TABLE accounts ALTER balance SET DEFAULT 1", "VACUUM FULL accounts"):
            self.assert_follows(change)
            time.sleep(2.5)
        self.kill()
        self.assert_follows("INSERT INTO accounts VALUES (7, 7)")
        self.assertEqual(self.count_snapshots(), before)
        self.assert_follows("ALTER TABLE accounts ALTER balance TYPE int USING balance * 100")

    def test_a_table_that_another_inherits_from_is_held_or_refused(self):
        self.start_following()
        self.pg("CREATE TABLE heir () INHERITS (accounts)")
        self.assertIn("heir inherits from", self.wait_for_error("sys.streams", "status = 'held'"))
        self.assertIn("heir inherits from", self.weir("run", "-c", self.follow()).stderr)

    def test_the_bounds_of_an_array_are_dropped(self):
        self.pg("CREATE TABLE t (id int PRIMARY KEY, a int[]); INSERT INTO t VALUES (1, '[0:1]={1,NULL}')")
        self.start()
        self.sql(self.follow("t", "id INT PRIMARY KEY, a INT[]"))
        self.assert_becomes(lambda: self.sql("SELECT a FROM t"), [{"a": [1, None]}])
        self.pg("UPDATE t SET a = '[-2:-2]={7}'")
        self.assert_becomes(lambda: self.sql("SELECT a FROM t"), [{"a": [7]}])


class RepeatedKeys(FollowingCase):
    def assert_held_until(self, cure, key):
        self.assertIn(f'have the key "{key}"', self.wait_for_error("sys.streams", "status = 'held'"))
        self.pg(cure)
        wait_until(lambda: self.sql("SELECT * FROM sys.streams WHERE status = 'running'"))
        self.assert_equal_rows("SELECT balance FROM accounts ORDER BY balance")

    def test_a_key_with_no_constraint_is_checked_in_snapshots_and_in_changes(self):
        self.pg("""CREATE TABLE accounts (id int, balance int, note text); ALTER TABLE accounts REPLICA IDENTITY FULL;
          CREATE UNIQUE INDEX ON accounts (id) WHERE balance < 0; CREATE UNIQUE INDEX ON accounts (id, balance);
          INSERT INTO accounts VALUES (1, 1), (2, 2), (1, 3)""")
        run = self.weir("run", "-c", self.follow() + "SELECT * FROM accounts")
        self.assertIn('have the key "1"', run.stderr)
        self.assertEqual(run.returncode, 1)
        self.start()
        self.sql(self.follow())
        self.assert_held_until("DELETE FROM accounts WHERE balance = 3", 1)
        for change, key in [("INSERT INTO accounts VALUES (2, 4)", 2), ("INSERT INTO accounts VALUES (5, 4), (5, 5)", 5),
                            ("UPDATE accounts SET id = 1, balance = 4 WHERE id = 5", 1)]:
            before = self.sql(EVERYTHING)
            self.pg(change)
            self.wait_for_error("sys.streams", "status = 'held'")
            self.assertEqual(self.sql(EVERYTHING), before)
            self.assert_held_until("DELETE FROM accounts WHERE balance = 4", key)

    def test_a_key_that_is_unique_after_each_transaction_needs_no_constraint(self):
        self.pg("""CREATE TABLE accounts (id int, balance int, note text); ALTER TABLE accounts REPLICA IDENTITY FULL;
          INSERT INTO accounts VALUES (1, 1), (2, 2), (NULL, 0), (NULL, 0)""")
        self.start()
        self.sql(self.follow(more=", 'on-error' = 'skip'"))
        wait_until(lambda: self.pg("SELECT 1 FROM pg_replication_slots WHERE active"))
        reader = self.pg("SELECT active_pid FROM pg_replication_slots")
        for change in ("UPDATE accounts SET id = id + 1", "INSERT INTO accounts VALUES (2, 7); DELETE FROM accounts WHERE balance = 1",
                       "TRUNCATE accounts; INSERT INTO accounts VALUES (2, 8), (NULL, 0), (NULL, 0)",
                       "INSERT INTO accounts SELECT i, i FROM generate_series(10, 20000) i"):
            self.pg(change)
            self.assert_equal_rows("SELECT count(*) AS n, sum(id * balance) AS total FROM accounts WHERE id IS NOT NULL")
        self.assertEqual(self.pg("SELECT active_pid FROM pg_replication_slots"), reader)

    def test_keys_that_only_weirs_type_makes_equal(self):
        self.pg("CREATE TABLE accounts (id numeric PRIMARY KEY, balance int); INSERT INTO accounts VALUES (1.001, 1)")
        self.start()
        self.sql(self.follow(columns="id DECIMAL(5, 2) PRIMARY KEY, balance INT"))
        self.pg("INSERT INTO accounts VALUES (1.002, 2)")
        self.assert_held_until("DELETE FROM accounts WHERE balance = 1", "1.00")
        self.pg("INSERT INTO accounts VALUES (1.003, 3), (2, 4); DELETE FROM accounts WHERE balance = 3")
        self.assert_equal_rows("SELECT balance FROM accounts ORDER BY balance")

    def test_a_slow_snapshot_is_tried_seldom_unless_the_table_is_altered(self):
        self.pg("""ALTER DATABASE shop SET log_replication_commands = on; CREATE TABLE accounts (id int, balance int, note text);
          ALTER TABLE accounts REPLICA IDENTITY FULL; INSERT INTO accounts VALUES (1, 1), (1, 2)""")
        self.start()
        self.sql(self.follow())
        # The next snapshot is slow, because it waits for this transaction.
        with self.postgres.connect("shop", autocommit=False) as open_transaction:
            open_transaction.execute("SELECT pg_current_xact_id()")
            wait_until(lambda: self.pg("SELECT 1 FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted"))
            time.sleep(3)
        wait_until(lambda: not self.slots())
        before = self.count_snapshots()
        time.sleep(4)
        self.assertEqual(self.count_snapshots(), before)
        self.pg("DELETE FROM accounts WHERE balance = 2")
        self.sql("ALTER TABLE accounts SET ('slot.name' = 'weir_accounts')")
        self.assert_equal_rows()

    def test_a_constraint_that_is_dropped(self):
        self.start_following()
        self.pg("ALTER TABLE accounts REPLICA IDENTITY FULL, DROP CONSTRAINT accounts_pkey; INSERT INTO accounts VALUES (2, 4)")
        self.assert_held_until("DELETE FROM accounts WHERE balance = 4", 2)


class Setup(FollowingCase):
    def statement_in(self, refusal):
        self.assertNotIn(PASSWORD, refusal)
        return refusal.split("in PostgreSQL, run: ")[1].split(" (line ")[0]

    def test_a_refusal_gives_all_the_statements_that_mend_it_and_the_users_writes_go_on(self):
        self.pg(f"""CREATE TABLE accounts (id int, balance int, note text); INSERT INTO accounts VALUES (1, 10, 'a');
          CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'""")
        self.start()
        statements = self.statement_in(self.refusal(self.follow(user="guest")))
        self.assertRegex(statements, "REPLICA IDENTITY FULL; ALTER ROLE guest REPLICATION; GRANT SELECT .*; CREATE PUBLICATION")
        self.pg("UPDATE accounts SET balance = balance + 1")
        self.assertEqual(self.slots(), [])
        self.pg(statements)
        self.sql(self.follow(user="guest"))
        self.assert_equal_rows()
        self.pg("UPDATE accounts SET id = 2")
        self.assert_equal_rows()

    def test_a_server_that_does_not_log_rows(self):
        other = self.enterContext(Postgres(wal_level="replica"))
        other.run("CREATE DATABASE shop")
        other.run(ACCOUNTS, "shop")
        self.start()
        self.assertEqual(self.statement_in(self.refusal(self.follow(port=other.port))), "ALTER SYSTEM SET wal_level = logical")

    def test_names_that_postgresql_lacks_and_a_key_that_it_does_not_send(self):
        self.pg(ACCOUNTS)
        self.start()
        self.assertIn("acounts", self.refusal(self.follow("acounts")))
        self.assertIn("colour", self.refusal(self.follow(columns=COLUMNS + ", colour STRING")))
        self.assertIn("PRIMARY KEY", self.refusal(self.follow(columns="id INT, balance INT")))
        self.assertIn("REPLICA IDENTITY FULL", self.refusal(self.follow(columns="id INT, balance INT PRIMARY KEY")))

    def test_a_value_that_does_not_fit_holds_the_table_and_names_its_column(self):
        self.pg("CREATE TABLE accounts (id int PRIMARY KEY, balance text, note text); INSERT INTO accounts VALUES (1, '10')")
        self.start()
        self.sql(self.follow())
        wait_until(lambda: self.sql("SELECT * FROM accounts"))
        self.pg("INSERT INTO accounts VALUES (2, '20'), (3, 'many')")
        self.assertRegex(self.wait_for_error("sys.streams", "status = 'held'"), 'key "3", "many" in the column "balance".*on-error')
        self.assertEqual(self.sql("SELECT id FROM accounts"), [{"id": 1}])
        self.sql("ALTER TABLE accounts SET ('on-error' = 'skip')")
        self.assert_becomes(lambda: self.sql("SELECT id FROM accounts ORDER BY id"), [{"id": 1}, {"id": 2}])
        self.assertEqual(len(self.sql("SELECT * FROM sys.rejected")), 1)


class Example(FollowingCase):
    def test_the_script_prints_what_the_readme_shows(self):
        folder = ROOT / "examples/live_orders"
        readme = (folder / "README.md").read_text()
        self.set_variables(PGHOST="127.0.0.1", PGPORT=str(self.postgres.port), PGUSER="postgres", PGPASSWORD=PASSWORD, PGDATABASE="shop",
                           PYTHONPATH=str(ROOT / "client/python"))
        self.pg((folder / "shop.sql").read_text())
        self.start("--init", folder / "totals.sql")
        wait_until(lambda: self.sql("SELECT * FROM totals"))
        script = self.enterContext(subprocess.Popen([sys.executable, "-B", folder / "follow.py"], stdout=subprocess.PIPE, text=True))
        self.addCleanup(script.kill)
        printed = script.stdout.readline()
        self.pg(re.search('psql -c "(.*)"', readme)[1])
        self.assertIn(f"```text\n{printed}{script.stdout.readline()}```", readme)


if __name__ == "__main__":
    unittest.main()

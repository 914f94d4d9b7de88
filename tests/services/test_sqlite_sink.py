import contextlib
import sqlite3
import unittest

from service_case import ServiceCase
from sink_rules import EverySinkWithColumns


class SqliteSink(EverySinkWithColumns, ServiceCase):
    def options(self):
        return "'connector' = 'sqlite', 'path' = 'out.db'"

    def outside(self):
        return self.sqlite("out.db", "SELECT * FROM out")

    def wipe(self):
        for path in self.folder.glob("out.db*"):
            path.unlink()

    def leave(self):
        self.other = self.enterContext(contextlib.closing(sqlite3.connect(self.folder / "out.db", timeout=30)))
        self.other.execute("BEGIN IMMEDIATE")

    def come_back(self):
        self.other.close()

    def add_note(self):
        self.sqlite("out.db", "ALTER TABLE out ADD note TEXT; UPDATE out SET note = 'mine' WHERE k = 'a'")

    def test_a_change_that_a_trigger_ignores_holds_the_sink(self):
        self.start()
        self.sql(f"CREATE TABLE t (id INT PRIMARY KEY, k STRING); CREATE SINK out AS SELECT k, COUNT(*) AS n FROM t GROUP BY k "
                 f"WITH ({self.options()})")
        self.server.wait_for_sinks()
        for act, change, rows in [("INSERT", "INSERT INTO t VALUES (1, NULL)", [{"k": None, "n": 1}]),
                                  ("UPDATE", "INSERT INTO t VALUES (2, NULL)", [{"k": None, "n": 2}]), ("DELETE", "DELETE FROM t", [])]:
            self.sqlite("out.db", f"CREATE TRIGGER skip BEFORE {act} ON out BEGIN SELECT RAISE(IGNORE); END")
            self.sql(change)
            self.assertIn(f"has ignored the {act}", self.wait_for_error(test="status = 'held'"))
            self.sqlite("out.db", "DROP TRIGGER skip")
            self.assert_becomes(self.outside, rows)
            self.server.wait_for_sinks()


if __name__ == "__main__":
    unittest.main()

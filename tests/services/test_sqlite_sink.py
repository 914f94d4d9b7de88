import contextlib
import sqlite3
import unittest

from sink_case import ServiceCase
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


if __name__ == "__main__":
    unittest.main()

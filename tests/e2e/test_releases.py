"""What each release has stored still opens, and goes on to the rows that the release itself gave.

`test_releases.py write VERSION FOLDER` stores the files of the program in $WEIR. They keep the path of FOLDER, which must be empty.
"""
import json
import os
import shutil
import signal
import sys
import unittest
from pathlib import Path

from harness import Case, Server, read_sqlite, wait_until
from workload import AFTER_CHECKPOINT, AFTER_UPGRADE, BEFORE_CHECKPOINT, RELEASES, in_order, pack, send, unpack, unpack_each

# These run after the checkpoint, so that the next start finds them in the log.
LATER_STATEMENTS = """
  CREATE MATERIALIZED VIEW in_the_log AS SELECT k, SUM(CAST(cost AS DEC)) AS total FROM s GROUP BY k;
  CREATE SINK db_in_the_log FROM in_the_log WITH ('connector' = 'sqlite', 'path' = 'out.db');
  CREATE OR REPLACE MATERIALIZED VIEW all_time_peak AS SELECT MAX(total) AS peak FROM all_time;
  CREATE OR REPLACE MATERIALIZED VIEW in_the_log AS
    SELECT k, SUM(CAST(cost AS DEC)) AS total, COUNT(*) AS n FROM s WHERE k <> 'c' GROUP BY k;
  ALTER STREAM trimmed ADD extra NUMERIC"""
REPLACEMENT = """CREATE OR REPLACE MATERIALIZED VIEW succeeded AS
  SELECT window_start, SUM(v) AS total, COUNT(*) AS n FROM trimmed GROUP BY TUMBLE(ts, INTERVAL '2' MINUTE) EMIT CHANGES"""


def feed(server, folder, numbers):
    send(server, numbers, ("s", "trimmed"))
    server.sql(f"INSERT INTO names VALUES ('a', 'from {numbers.start}')")
    with open(folder / "followed.jsonl", "a") as followed:
        followed.write("".join(f'{{"n": {number}}}\n' for number in numbers))
    wait_until(lambda: server.sql("SELECT * FROM followed_total") == [{"total": sum(range(numbers.stop))}])


def go_on(server, folder):
    """Sends the remaining rows, and returns the rows of every view and sink."""
    feed(server, folder, AFTER_UPGRADE)
    views = [view["name"] for view in server.sql("SHOW VIEWS")]
    queries = [f"{verb} `{view}`" for view in views for verb in ("SELECT * FROM", "DESCRIBE")] + [
        "SELECT id, late_watermark FROM LATE(tumbling)", "SELECT raw FROM sys.rejected",
        "SELECT name, status, rows_in, late_rows FROM sys.views",
        "SELECT name, `rows`, duplicates, rejected, watermark FROM sys.streams WHERE name IN ('s', 'trimmed', 'names')"]
    found = {query: server.sql(query) for query in queries}
    server.wait_for_sinks()
    for table in read_sqlite(folder / "out.db", "SELECT name FROM sqlite_schema WHERE name LIKE 'db%'"):
        found[table["name"]] = read_sqlite(folder / "out.db", f"SELECT * FROM {table['name']}")
    found["db_late"] = read_sqlite(folder / "late.db", "SELECT id, late_watermark FROM db_late")
    found["lines"] = (folder / "out.csv").read_text().splitlines()
    found["parts"] = [line for part in folder.glob("parts/part-*") for line in part.read_text().splitlines()]
    return in_order(found)


def write(version, folder):
    shutil.copy(RELEASES / "schema.sql", folder)
    (folder / "colours.csv").write_text("k,colour\na,red\nb,green\n")
    (folder / "followed.jsonl").touch()
    server = Server(folder, "--init", "schema.sql", "--checkpoint-interval", "1h")
    feed(server, folder, BEFORE_CHECKPOINT)
    server.sql(REPLACEMENT + "; CHECKPOINT;" + LATER_STATEMENTS)
    feed(server, folder, AFTER_CHECKPOINT)
    server.wait_for_sinks()
    server.sql("CREATE SAVEPOINT 'savepoint'")
    server.stop(signal.SIGKILL)
    stored = Path(shutil.copytree(folder, folder.with_name(folder.name + "-stored")))
    server = Server(folder)
    (stored / "expected.json").write_text(json.dumps(go_on(server, folder), indent=1))
    server.stop()
    pack(stored, RELEASES / f"{version}.tar.xz")


def comparable(found):
    """How many changes a view passes to those that read it is no part of its meaning, so it can differ between releases."""
    counters = "SELECT name, status, rows_in, late_rows FROM sys.views"
    views = [json.loads(view) for view in found[counters]]
    for view in views:
        if view["name"] in ("extremes", "rolled_up", "window_leaders"):
            del view["rows_in"]
    return found | {counters: views}


class Releases(Case):
    def check_every_release(self, *flags):
        for folder, expected in unpack_each("[0-9]*.tar.xz", self.folder):
            server = Server(folder, *flags)
            self.addCleanup(server.stop)
            self.assertEqual(comparable(go_on(server, folder)), comparable(expected))

    def first_release(self):
        return unpack(RELEASES / "0.1.0.tar.xz", self.folder / "project")

    def test_a_data_folder_goes_on(self):
        self.check_every_release()

    def test_its_init_script_is_left_alone(self):
        folder = self.first_release()
        # The script's own statements are those from before the replacements and the ALTER.
        (folder / "again.sql").write_text((folder / "schema.sql").read_text() + REPLACEMENT + ";" + LATER_STATEMENTS)
        server = Server(folder, "--init", "again.sql")
        self.addCleanup(server.stop)
        self.assertEqual(comparable(go_on(server, folder)), comparable(json.loads((folder / "expected.json").read_text())))

    def test_text_whose_meaning_has_changed_is_rewritten_and_logged(self):
        server = Server(self.first_release())
        self.addCleanup(server.stop)
        self.assertIn("CAST(cost AS DECIMAL(10,0)) AS whole", server.sql("SHOW CREATE meanings")[0]["sql"])
        self.assertEqual(server.sql("SELECT CAST(1.25 AS NUMERIC) AS n"), [{"n": 1.25}])
        server.stop()
        self.assertRegex(server.log, r'"meanings" keeps its meaning: NUMERIC .* is now written DECIMAL\(10,0\).*create it again')

    def test_the_signatures_of_its_state_have_not_changed(self):
        """Release 0.1.0 stored no signatures, so its state is assumed to match these. Changing one needs a migration."""
        server = Server(self.first_release())
        self.addCleanup(server.stop)
        rows = server.sql("SELECT * FROM sys.signatures ORDER BY object, step")
        found = "".join(f"{row['object']}: {row['signature']}\n" for row in rows)
        if "WEIR_REWRITE" in os.environ:
            (RELEASES / "0.1.0-signatures.txt").write_text(found)
        self.assertEqual(found, (RELEASES / "0.1.0-signatures.txt").read_text())

    def test_it_goes_on_from_the_upgraded_checkpoint(self):
        folder = self.first_release()
        Server(folder).stop(signal.SIGKILL)
        Server(folder).stop()
        server = Server(folder)
        self.addCleanup(server.stop)
        self.assertEqual(comparable(go_on(server, folder)), comparable(json.loads((folder / "expected.json").read_text())))

    def test_a_savepoint_goes_on(self):
        self.check_every_release("--data", "new", "--restore", "savepoint", "--threads", "3")


if __name__ == "__main__":
    write(sys.argv[2], Path(sys.argv[3])) if sys.argv[1:2] == ["write"] else unittest.main()

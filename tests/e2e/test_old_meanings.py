"""Definitions of the first release whose text has since changed its meaning still give what that release gave.

`test_old_meanings.py write FOLDER` stores the files of the program in $WEIR, which must be that release.
"""
import json
import shutil
import signal
import sys
import unittest
from pathlib import Path

from harness import Case, Server
from workload import RELEASES, in_order, pack, unpack

ARCHIVE = RELEASES / "meanings-0.1.0.tar.xz"
SCHEMA = r"""
  SET 'table.local-time-zone' = 'Europe/Berlin';
  CREATE STREAM e (k STRING, `all` INT, price DECIMAL(38,10), ts TIMESTAMP(3), squared AS price * price,
    WATERMARK FOR ts AS ts - INTERVAL '1' DAY);
  CREATE TABLE plain (n INT);
  CREATE TABLE nanos (t TIMESTAMP(9) PRIMARY KEY, k STRING, v INT);
  CREATE VIEW thirds AS SELECT price / 3 AS third FROM e;
  CREATE MATERIALIZED VIEW products AS SELECT k, SUM(price * price) AS p, SUM(squared) AS s FROM e GROUP BY k;
  CREATE MATERIALIZED VIEW quotients AS SELECT SUM(third) AS q FROM thirds;
  CREATE MATERIALIZED VIEW epochs AS SELECT EXTRACT(EPOCH FROM ts) % 2 AS odd, SUM(all - 1) AS n FROM e GROUP BY 1;
  CREATE MATERIALIZED VIEW days AS SELECT all + 1 AS n, ts + INTERVAL '1' DAY AS a, ts - INTERVAL '1 02' DAY TO HOUR AS b FROM e;
  CREATE MATERIALIZED VIEW weeks AS SELECT TUMBLE_START(ts, INTERVAL '1' WEEK) AS w, COUNT(*) AS n FROM e
    GROUP BY TUMBLE(ts, INTERVAL '1' WEEK) EMIT CHANGES;
  CREATE MATERIALIZED VIEW replaced AS SELECT REGEXP_REPLACE(k, '(.)', '$1\1\\') AS a, REGEXP_REPLACE(k, '(.)', '$' || '1') AS b,
    COUNT(*) AS n FROM e GROUP BY 1, 2;
  CREATE MATERIALIZED VIEW parts AS SELECT SPLIT_PART(k || ',z', ',', `all` % 3 - 1) AS p, k isnull,
    EXTRACT(EPOCH FROM CAST(ts AS DATE)) AS midnight FROM e;
  CREATE MATERIALIZED VIEW crossed AS SELECT a.k, COUNT(*) AS n FROM e a, e b, nanos c
    WHERE a.k = c.k AND (b.k = c.k AND v > 1 OR b.k = c.k AND v = 0) GROUP BY a.k;
  CREATE MATERIALIZED VIEW ties AS SELECT MAX_BY(v, k) AS v FROM nanos;
  CREATE MATERIALIZED VIEW candles AS SELECT k, FIRST_VALUE(`all`) AS opened, LAST_VALUE(`all`) AS closed, LISTAGG(`all`) AS each
    FROM e GROUP BY k;
"""


def feed(server, numbers):
    """The rows are in order of time, around a change of the clocks."""
    for n in numbers:
        server.sql(f"""INSERT INTO e VALUES ('{"ab"[n % 2]}', {n}, 0.0012345678 * {n}, '2025-03-{24 + n} 12:00:0{n}.75Z');
                       INSERT INTO plain VALUES ({n});
                       INSERT INTO nanos VALUES ('2025-01-01 00:00:0{n % 4}', '{"ab"[n % 2]}', {9 - n})""")


def go_on(server):
    feed(server, range(5, 8))
    names = ["plain", "nanos"] + [view["name"] for view in server.sql("SHOW VIEWS")]
    return in_order({f"{verb} {name}": server.sql(f"{verb} {name}") for name in names for verb in ("SELECT * FROM", "DESCRIBE")})


def write(folder):
    (folder / "schema.sql").write_text(SCHEMA)
    server = Server(folder, "--init", "schema.sql", "--checkpoint-interval", "1h")
    feed(server, range(1, 4))
    server.sql("CHECKPOINT")
    feed(server, range(4, 5))
    server.stop(signal.SIGKILL)
    stored = Path(shutil.copytree(folder, folder.with_name(folder.name + "-stored")))
    server = Server(folder)
    (stored / "expected.json").write_text(json.dumps(go_on(server), indent=1))
    server.stop()
    pack(stored, ARCHIVE)


class OldMeanings(Case):
    def setUp(self):
        super().setUp()
        self.project = unpack(ARCHIVE, self.folder / "project")
        self.expected = json.loads((self.project / "expected.json").read_text())

    def test_the_rows_and_types_stay_through_two_starts(self):
        Server(self.project).stop()
        server = Server(self.project, "--init", "schema.sql")
        self.addCleanup(server.stop)
        self.assertEqual(go_on(server), self.expected)
        self.assertEqual(server.sql("SHOW CREATE epochs")[0]["sql"].count("FLOOR"), 1)
        self.assertIn("CREATE STREAM plain", server.sql("SHOW CREATE plain")[0]["sql"])

    def test_the_log_names_each_object_and_its_change(self):
        server = Server(self.project)
        server.stop()
        for name, words in [("plain", "'retention' = 'off'"), ("nanos", "TIMESTAMP"), ("products", "decimals"), ("epochs", "EPOCH"),
                            ("days", "local clock"), ("weeks", "Monday"), ("replaced", "groups"), ("candles", "event time")]:
            self.assertRegex(server.log, f'upgrade: .*"{name}".*{words}')

    def test_replacing_a_view_gives_it_the_new_meaning(self):
        server = Server(self.project)
        self.addCleanup(server.stop)
        server.sql("CREATE OR REPLACE MATERIALIZED VIEW products AS SELECT SUM(price * price) AS p FROM e")
        self.assertEqual(server.sql("DESCRIBE products")[0]["type"], "DECIMAL(38,18)")


if __name__ == "__main__":
    write(Path(sys.argv[2])) if sys.argv[1:2] == ["write"] else unittest.main()

"""Times work with a tenth of the memory that its state needs, against the same work in memory.

Usage: spilling.py WEIR [WORK...]

Each is run as a SELECT over a file, and as a view on a server that is sent the same rows. Each key has two rows, which lie far apart.
"""
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from durability import Server

WEIR = str(Path(sys.argv[1]).resolve())
KEYS = 2_000_000
ROWS_A_SECOND = 1000
# State lives for as long as this many rows take to come, so that much of it expires on the way.
LIFE = f"INTERVAL '{KEYS // ROWS_A_SECOND // 2}' SECOND"
REQUEST_ROWS = 100_000
COLUMNS = "k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
# Each has the options of the stream, and a query.
WORKS = {
    "tumble": ("", "SELECT COUNT(*) AS n, SUM(v) AS v FROM s GROUP BY k, TUMBLE(ts, INTERVAL '1' DAY)"),
    "session": ("", f"SELECT COUNT(*) AS n, SUM(v) AS v FROM s GROUP BY k, SESSION(ts, {LIFE})"),
    "join": ("", "SELECT 1 AS n, a.v + b.v AS v FROM (SELECT * FROM s WHERE v % 2 = 0) a JOIN (SELECT * FROM s WHERE v % 2 = 1) b "
                 f"ON a.k = b.k AND b.ts BETWEEN a.ts - {LIFE} AND a.ts + {LIFE}"),
    "dedup": (f", 'dedup.key' = 'v', 'dedup.retention' = '{KEYS // ROWS_A_SECOND} s'", "SELECT 1 AS n, v FROM s"),
}


def requests():
    """A key's second row comes a quarter of `KEYS` rows after its first."""
    lag = KEYS // 4 + 1

    def row(i):
        return f"{(i - lag * (i % 2)) // 2 * 2654435761 % 2**40},{i},{1_700_000_000_000 + i * 1000 // ROWS_A_SECOND}\n"

    return ["".join(map(row, range(first, first + REQUEST_ROWS))) for first in range(0, 2 * KEYS, REQUEST_ROWS)]


def summary_of(query):
    return f"SELECT COUNT(*) AS rows, SUM(n) AS n, SUM(v) AS v FROM ({query})"


def as_select(work, memory, path):
    """Returns its answer and its seconds."""
    options, query = work
    sql = f"CREATE STREAM s ({COLUMNS}) WITH ('connector' = 'filesystem', 'path' = '{path}'{options}); {summary_of(query)}"
    started = time.perf_counter()
    answer = subprocess.run([WEIR, "run", "--memory", memory, "-c", sql], check=True, stdout=subprocess.PIPE).stdout
    return answer, time.perf_counter() - started


def as_view(work, memory, bodies):
    """Returns its answer, its seconds, and the most state that it had."""
    options, query = work
    with tempfile.TemporaryDirectory() as folder:
        server = Server(WEIR, folder, "1d", "--memory", memory)
        try:
            with_options = f"WITH ({options[2:]})" if options else ""
            server.post("/v1/sql", f"CREATE STREAM s ({COLUMNS}) {with_options}; CREATE MATERIALIZED VIEW v AS {summary_of(query)}")
            started, most = time.perf_counter(), 0
            for body in bodies:
                server.post("/v1/streams/s", body)
                most = max(most, state_bytes(server))
            answer = server.post("/v1/sql", "ADVANCE WATERMARK ON s TO TIMESTAMP '2024-01-01'; SELECT * FROM v")["results"][1]["rows"]
            return answer, time.perf_counter() - started, most
        finally:
            server.kill()


def state_bytes(server):
    sql = "SELECT state_bytes FROM sys.views UNION ALL SELECT dedup_bytes FROM sys.streams"
    return sum(row["state_bytes"] or 0 for row in server.post("/v1/sql", sql)["results"][0]["rows"])


def main(names, folder):
    bodies = requests()
    (folder / "rows.csv").write_text("".join(bodies))
    for name in names:
        *view, needed = as_view(WORKS[name], "16GiB", bodies)
        tenth = f"{needed // 10 >> 10}KiB"
        print(f"{name} needs {needed >> 20} MiB", flush=True)
        for kind, (expected, roomy), (answer, tight, *_) in (
                ("SELECT", *(as_select(WORKS[name], memory, folder / "rows.csv") for memory in ("16GiB", tenth))),
                ("view", view, as_view(WORKS[name], tenth, bodies))):
            if answer != expected:
                sys.exit(f"the {kind} gave {answer} with little memory, and {expected} with much")
            print(f"  {kind}: {roomy:.2f} s, and {tight:.2f} s with a tenth: {tight / roomy:.1f}x", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[2:] or WORKS, Path(scratch))

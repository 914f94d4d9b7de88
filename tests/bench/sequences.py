"""Times an as-of join beside DuckDB, and a pattern beside Flink. It compares their answers too.

Usage: sequences.py WEIR as-of|patterns
"""
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers

WEIR = Path(sys.argv[1]).resolve()
RUNS = 5
ROWS = 10_000_000
SYMBOLS = 5000


def write_rows(path, count, millis_apart, value, where="TRUE", form="csv"):
    """Rows of a symbol, a value and a time, which is up to a second out of order. No two of a symbol have one time."""
    query = (f"SELECT g * 7919 % {SYMBOLS} AS sym, {value} AS v, "
             f"DATE_FORMAT(TO_TIMESTAMP_LTZ(1700000000000 + g * {millis_apart} - g * 31 % 1000, 3), 'yyyy-MM-dd HH:mm:ss.SSS') AS ts "
             f"FROM generate_series(0, {count - 1}) g WHERE {where}")
    with open(path, "w") as out:
        subprocess.run([WEIR, "run", "--format", form, "-c", query], check=True, stdout=out)


def table(name, path, form, watermark=", WATERMARK FOR ts AS ts - INTERVAL '2' SECOND"):
    return (f"CREATE TABLE {name} (sym BIGINT, v BIGINT, ts TIMESTAMP(3){watermark}) "
            f"WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{form}');\n")


def in_turns(*commands):
    """The median seconds of each, after checking that all print the same."""
    def timed(command):
        started = time.perf_counter()
        return peers.output_of(*command), time.perf_counter() - started

    rounds = [[timed(command) for command in commands] for _ in range(RUNS)]
    assert len({output for runs in rounds for output, _ in runs}) == 1, rounds[0]
    return [statistics.median(seconds for _, seconds in runs) for runs in zip(*rounds)]


def measure_as_of(folder):
    files = {"trades": folder / "trades.csv", "prices": folder / "prices.csv"}
    write_rows(files["trades"], ROWS, 1, "1 + g * 13 % 100")
    write_rows(files["prices"], ROWS // 10, 10, "1 + g * 104729 % 9973")
    query = ("SELECT COUNT(*) AS n, SUM(t.v * p.v) AS turnover FROM {trades} t ASOF JOIN {prices} p ON t.sym = p.sym AND t.ts >= p.ts")
    own = query.format(trades="trades", prices="prices")
    commands = [[WEIR, "run", "--format", "csv", "-c", "".join(table(name, path, "csv", *more) for name, path in files.items()) + own]
                for more in ((), ("",))]
    if peers.duckdb():
        columns = {"sym": "BIGINT", "v": "BIGINT", "ts": "TIMESTAMP"}
        sources = {name: f"read_csv('{path}', header=true, columns={columns})" for name, path in files.items()}
        commands.append([*peers.duckdb(), "-csv", "-c", query.format(**sources)])
    marked, plain, *theirs = in_turns(*commands)
    print(f"with watermarks: {marked:.2f} s; with none: {plain:.2f} s",
          *(f"DuckDB {seconds:.2f} s: {seconds / marked:.2f}x and {seconds / plain:.2f}x" for seconds in theirs), sep="; ")


def measure_patterns(folder):
    """Flink cannot share one file of JSON between its two readers, so it gets the same lines dealt into two."""
    value = "g * g % 1000003 % 100"
    write_rows(folder / "all.json", ROWS // 2, 1, value, form="json")
    (folder / "halves").mkdir()
    for half in (0, 1):
        write_rows(folder / f"halves/{half}", ROWS // 2, 1, value, f"g % 2 = {half}", "json")
    query = ("SELECT COUNT(*) AS n, SUM(falls) AS falls, SUM(depth) AS depth FROM ticks MATCH_RECOGNIZE (PARTITION BY sym ORDER BY ts "
             "MEASURES COUNT(D.v) AS falls, S.v - LAST(D.v) AS depth AFTER MATCH SKIP PAST LAST ROW "
             "PATTERN (S D+ U) WITHIN INTERVAL '1' MINUTE "
             "DEFINE S AS S.v >= 50, D AS D.v < COALESCE(LAST(D.v, 1), S.v), U AS U.v >= LAST(D.v));\n")
    command = [WEIR, "run", "--format", "json", "-c", table("ticks", folder / "all.json", "json") + query]
    ours, = in_turns(command)
    print(f"Weir: {ours:.2f} s", end="")
    if peers.flink():
        source = table("ticks", folder / "halves", "json")
        (folder / "rows.sql").write_text(source + query)
        sink = "CREATE TABLE void (n BIGINT, falls BIGINT, depth BIGINT) WITH ('connector' = 'blackhole');\n"
        (folder / "job.sql").write_text(f"{source}{sink}INSERT INTO void {query}")
        said = peers.output_of(*peers.flink(), *peers.FLINK_TUNING, folder / "rows.sql").splitlines()
        assert [json.loads(line) for line in said if line.startswith("{")] == [json.loads(peers.output_of(*command))], said
        theirs = peers.time_flink(folder / "job.sql")
        print(f"; Flink {theirs:.1f} s: {theirs / ours:.1f}x", end="")
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"as-of": measure_as_of, "patterns": measure_patterns}[sys.argv[2]](Path(scratch))

"""Times each stateful operator with some work and with ten times as much. It should take at most twelve times as long.

Usage: growth.py WEIR [WORD...], where the words pick cases by their names
"""
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
STREAM = "CREATE STREAM {} (k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '{}' SECOND);\n"


def rows(table, first, count, k="0", v="g * 7919 % 1000003", second="g"):
    """One commit. The expressions can read g, the number of the row."""
    return (f"INSERT INTO {table} SELECT {k}, {v}, TO_TIMESTAMP_LTZ(1700000000000 + 1000 * ({second}), 3) "
            f"FROM generate_series({first}, {first + count - 1}) g;\n")


def commits(table, count, size, **columns):
    return "".join(rows(table, number * size, size, **columns) for number in range(count))


def view(query, delay=0):
    return STREAM.format("s", delay) + f"CREATE MATERIALIZED VIEW v AS {query};\n"


def rolling(call, panes):
    """Each commit has one row for each of five keys, in a new pane. A query would bring the view up to date, so these are VALUES."""
    window = f"HOP(ts, INTERVAL '1' SECOND, INTERVAL '{panes}' SECOND)"
    return view(f"SELECT k, window_end, {call} FROM s GROUP BY k, {window} EMIT CHANGES") + "".join(
        "INSERT INTO s VALUES " + ", ".join(f"({k}, {second}, TO_TIMESTAMP_LTZ({second}000, 3))" for k in range(5)) + ";\n"
        for second in range(1, 1001))


def leaders(keys):
    """The ten best drop to the bottom in each commit."""
    return view("SELECT k, SUM(v) AS total FROM s GROUP BY k ORDER BY total DESC LIMIT 10") + rows("s", 0, keys, k="g", v="-g") \
        + commits("s", keys // 50, 10, k="g", v="-10000000")


def hot_key(join, count):
    return STREAM.format("t", 100_000) + view(f"SELECT COUNT(*) FROM s {join}", 100_000) \
        + "".join(rows(table, first, 100) for first in range(0, count, 100) for table in "st")


def frame(call, size):
    return view(f"SELECT MAX(x) FROM (SELECT {call} OVER (ORDER BY ts ROWS {size} PRECEDING) AS x FROM s)") + commits("s", size // 10, 200)


def pattern(clauses, count, v):
    return view(f"SELECT * FROM s MATCH_RECOGNIZE (ORDER BY ts MEASURES COUNT(*) AS n {clauses})") + commits("s", count // 100, 100, v=v)


def one_group(query, count):
    return view(query) + commits("s", count // 50, 50, second="0")


HOP = "GROUP BY HOP(ts, INTERVAL '1' MINUTE, INTERVAL '10' MINUTE) EMIT CHANGES"
SESSIONS = "TABLE(SESSION(TABLE s PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' SECOND))"
CASES = {
    "panes a window of HOP with EMIT CHANGES": (72, lambda n: rolling("SUM(v)", n)),
    "panes a window of MAX in such a HOP": (72, lambda n: rolling("MAX(v)", n)),
    "keys under LIMIT 10, whose leaders drop out": (10_000, leaders),
    "rows of one key in an interval join": (
        2000, lambda n: hot_key("JOIN t ON s.k = t.k AND t.ts BETWEEN s.ts AND s.ts + INTERVAL '2' SECOND", n)),
    "rows of one key in an as-of join": (2000, lambda n: hot_key("ASOF JOIN t ON s.k = t.k AND s.ts >= t.ts", n)),
    "rows in the frame of MIN": (500, lambda n: frame("MIN(v)", n)),
    "rows in the frame of PERCENTILE": (500, lambda n: frame("PERCENTILE(v, 0.9)", n)),
    "rows in a group of PERCENTILE": (10_000, lambda n: one_group("SELECT PERCENTILE(v, 0.9) FROM s", n)),
    "rows in a HOP of PERCENTILE": (10_000, lambda n: one_group(f"SELECT PERCENTILE(v, 0.9) FROM s {HOP}", n)),
    "rows in a HOP of COUNT(DISTINCT)": (10_000, lambda n: one_group(f"SELECT COUNT(DISTINCT v) FROM s {HOP}", n)),
    "rows that stay under a condition on NOW()": (
        10_000, lambda n: one_group("SELECT COUNT(v) FROM s WHERE ts > NOW() - INTERVAL '50' YEAR", n)),
    "rows in one partial match": (5000, lambda n: pattern("PATTERN (A B* C) DEFINE A AS v = 0, C AS v < 0", n, "g")),
    "rows in a partial match with a running sum": (
        5000, lambda n: pattern("PATTERN (A B* C) DEFINE A AS v = 0, B AS SUM(B.v) > 0, C AS v < 0", n, "g")),
    "rows in one session, before aggregation": (10_000, lambda n: view(f"SELECT * FROM {SESSIONS}") + commits("s", n // 50, 50)),
    "days between two rows under FILL": (2000, lambda n: view("SELECT COUNT(*) FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) FILL")
                                         + rows("s", 0, 2, second=f"(g - 1) * {n} * 86400")),
}


def seconds_of(weir, *scripts):
    """The best time of each, less that of an empty script. They take turns, so that all meet the same noise."""
    def once(script):
        with tempfile.NamedTemporaryFile("w", suffix=".sql") as file:
            file.write(script)
            file.flush()
            started = time.perf_counter()
            done = subprocess.run([weir, "run", file.name], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            return time.perf_counter() - started

    start, *times = map(min, zip(*([once(script) for script in (STREAM.format("s", 0), *scripts)] for _ in range(RUNS))))
    return [seconds - start for seconds in times]


def main():
    weir, words = Path(sys.argv[1]).resolve(), sys.argv[2:]
    for name, (size, script) in CASES.items():
        if all(word in name for word in words):
            few, many = seconds_of(weir, script(size), script(10 * size))
            print(f"{size} {name}: {few:.3f} s; ten times as many: {many:.3f} s, {many / few:.1f}x", flush=True)
    if all(word in "EVERY" for word in words):
        script = rolling("SUM(v)", 720)
        each, paced = seconds_of(weir, script, script.replace("CHANGES", "CHANGES EVERY INTERVAL '1' SECOND"))
        print(f"a HOP of 720 panes with EMIT CHANGES: {each:.3f} s; with EVERY second: {paced:.3f} s")


if __name__ == "__main__":
    main()

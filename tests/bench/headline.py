"""Times windows over a file of ad clicks on Weir and on its peers, which take turns.

Usage: headline.py BUILD_FOLDER peers|all-peers|flink|untidy

Weir and DuckDB are timed as whole processes. Of ClickHouse and Polars, only the query's time counts. Of Flink only the job's time
counts, its JVM is warm, its input is split for its two readers, and its output is dropped. The rows of all but Flink are compared
with DuckDB's.
"""
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
from files import BUILD, COLUMNS, generate

ROUNDS = 3
MINUTE = "make_timestamp_ms(epoch_ms(ts) // 60000 * 60000) AS window_start"
# Each has the SQL for Weir and Flink, and the same answer as batch SQL for DuckDB.
WORKLOADS = {
    "tumble": (
        """SELECT window_start, ad_id, campaign_id, COUNT(*) AS n, SUM(cost) AS total
           FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '60' SECOND))
           GROUP BY window_start, window_end, ad_id, campaign_id""",
        f"SELECT {MINUTE}, ad_id, campaign_id, count(*) AS n, sum(cost) AS total FROM clicks GROUP BY ALL"),
    "hop": (
        """SELECT window_start, ad_id, COUNT(*) AS n, SUM(cost) AS total
           FROM TABLE(HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '60' SECOND))
           GROUP BY window_start, window_end, ad_id""",
        """SELECT make_timestamp_ms((pane - back) * 10000) AS window_start, ad_id, sum(n)::BIGINT AS n, sum(total) AS total
           FROM (SELECT epoch_ms(ts) // 10000 AS pane, ad_id, count(*) AS n, sum(cost) AS total FROM clicks GROUP BY ALL),
                range(6) r(back) GROUP BY ALL"""),
    "session": (
        """SELECT SESSION_START(ts, INTERVAL '10' SECOND) AS window_start, user_id, COUNT(*) AS n, SUM(cost) AS total
           FROM clicks GROUP BY user_id, SESSION(ts, INTERVAL '10' SECOND)""",
        """SELECT min(ts) AS window_start, user_id, count(*) AS n, sum(cost) AS total
           FROM (SELECT *, sum(opens) OVER (PARTITION BY user_id ORDER BY ts) AS session
                 FROM (SELECT user_id, ts, cost,
                              coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > INTERVAL 10 SECOND, true)::INT AS opens
                       FROM clicks))
           GROUP BY user_id, session"""),
    "distinct": (
        """SELECT window_start, country, device, COUNT(DISTINCT user_id) AS n, SUM(cost) AS total
           FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)) WHERE cost > 0.5
           GROUP BY window_start, window_end, country, device""",
        """SELECT make_timestamp_ms(epoch_ms(ts) // 10000 * 10000) AS window_start, country, device,
                  count(DISTINCT user_id) AS n, sum(cost) AS total FROM clicks WHERE cost > 0.5 GROUP BY ALL"""),
}
UNTIDY_EVENTS = 5_000_000
UNTIDY_COLUMNS = {**{name: kind for name, kind in COLUMNS.items() if name != "country"},
                  "geo": "ROW(country VARCHAR, city VARCHAR)", "title": "VARCHAR", "referrer": "VARCHAR"}
UNTIDY_WORKLOADS = {
    "tumble": WORKLOADS["tumble"],
    "text": (
        """SELECT window_start, geo.city, device, COUNT(referrer) AS n, MAX(title) AS title
           FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), geo.city, device""",
        f"SELECT {MINUTE}, geo.city, device, count(referrer) AS n, max(title) AS title FROM clicks GROUP BY ALL"),
}


def table(path, columns):
    listed = ", ".join(f"{name} {kind.replace('VARCHAR', 'STRING')}" for name, kind in columns.items())
    return (f"CREATE TABLE clicks ({listed}, WATERMARK FOR ts AS ts - INTERVAL '3' SECOND)\n"
            f"WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'json');\n")


def seconds_of(command, output):
    with open(output, "w") as out:
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=out)
        return time.perf_counter() - started


def time_flink(query, halves, folder):
    script = folder / "flink.sql"
    script.write_text(f"{table(halves, COLUMNS)}CREATE VIEW answer AS {query};\n"
                      "CREATE TABLE void (window_start TIMESTAMP(3), n BIGINT, total DECIMAL(38,4)) WITH ('connector' = 'blackhole');\n"
                      "INSERT INTO void SELECT window_start, n, total FROM answer;\n")
    return peers.time_flink(script)


def check_rows(ours, theirs):
    differing = peers.output_of(*peers.duckdb(), "-noheader", "-list", "-c", "SET TimeZone='UTC'; SELECT count(*) FROM "
                                f"((FROM '{ours}' EXCEPT ALL FROM '{theirs}') UNION ALL (FROM '{theirs}' EXCEPT ALL FROM '{ours}'))")
    if int(differing) > 0:
        sys.exit(f"{differing.strip()} rows of {ours.stem} differ from DuckDB's")


def compare(name, queries, data, columns, others, folder):
    """Returns the median seconds of each program. `others` are the peers that are given only the workload's name."""
    streaming, batch = queries
    source = f"read_json('{data}', format='newline_delimited', columns={columns})"
    timers = {"Weir": lambda rows: seconds_of([BUILD / "weir", "run", "--format", "csv", "-c", table(data, columns) + streaming], rows),
              "reading alone": lambda rows: seconds_of([BUILD / "tests/weir_load", "read", data], rows)}
    if peers.duckdb():
        timers["DuckDB"] = lambda rows: seconds_of(
            [*peers.duckdb(), "-c", f"CREATE VIEW clicks AS FROM {source}; COPY ({batch}) TO '{rows}' (FORMAT csv)"], "/dev/null")
    for peer, command in others.items():
        timers[peer] = lambda rows, command=command: float(peers.output_of(*command, name, data, rows))
    rounds = [{who: timer(folder / f"{who}.csv") for who, timer in timers.items()} for _ in range(ROUNDS)]
    for who in ("Weir", *others) if peers.duckdb() else ():
        check_rows(folder / f"{who}.csv", folder / "DuckDB.csv")
    return {who: statistics.median(each[who] for each in rounds) for who in timers}


def split_in_two(data, halves):
    halves.mkdir()
    with open(data) as lines, open(halves / "0", "w") as even, open(halves / "1", "w") as odd:
        for number, line in enumerate(lines):
            (odd if number % 2 else even).write(line)


def main(part, folder):
    workloads, columns = (UNTIDY_WORKLOADS, UNTIDY_COLUMNS) if part == "untidy" else (WORKLOADS, COLUMNS)
    data = generate(folder, "untidy", UNTIDY_EVENTS) if part == "untidy" else generate(folder, "json")
    others = {"ClickHouse": peers.clickhouse(), "Polars": peers.polars()} if part == "all-peers" else {}
    with_flink = part == "flink" and peers.flink()
    if with_flink:
        split_in_two(data, folder / "halves")
    for name, queries in workloads.items():
        seconds = compare(name, queries, data, columns, {peer: command for peer, command in others.items() if command}, folder)
        if with_flink:
            seconds["Flink"] = time_flink(queries[0], folder / "halves", folder)
        ours = seconds.pop("Weir")
        print(f"{name}: {ours:.2f} s", *(f"{who} {took:.2f} s, {took / ours:.2f}x" for who, took in seconds.items()), sep="; ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[2], Path(scratch))

"""Times queries over files of generated ad clicks, beside DuckDB.

Usage: files.py BUILD_FOLDER csv|ad-hoc|scaling|ingest|threads|rows|hop
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import peers

BUILD = Path(sys.argv[1]).resolve()
EVENTS = 10_000_000
COLUMNS = {"click_id": "VARCHAR", "ad_id": "BIGINT", "campaign_id": "BIGINT", "user_id": "BIGINT",
           "country": "VARCHAR", "device": "VARCHAR", "cost": "DECIMAL(10,4)", "ts": "TIMESTAMP(3)"}
TUMBLE = "SELECT window_start, ad_id, campaign_id, COUNT(*), SUM(cost) FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id, campaign_id"
Command = Sequence[str | Path]


def generate(folder: Path, form: str, events: int = EVENTS, hot_percent: int = 0) -> Path:
    path = folder / f"{events}-{hot_percent}.{form}"
    with path.open("w") as out:
        subprocess.run([BUILD / "tests/weir_load", form, str(events), str(hot_percent)], stdout=out, check=True)
    os.sync()
    return path


def weir(path: Path, query: str = TUMBLE, *flags: str) -> Command:
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    return [BUILD / "weir", "run", "--format", "csv", *flags, "-c",
            f"CREATE STREAM clicks ({columns}, WATERMARK FOR ts AS ts - INTERVAL '3' SECOND) "
            f"WITH ('connector' = 'filesystem', 'path' = '{path}'); {query}"]


def duckdb_tumble(path: Path) -> str:
    source = f"read_csv('{path}', header=true" if path.suffix == ".csv" else f"read_json('{path}', format='newline_delimited'"
    return ("COPY (SELECT make_timestamp_ms(epoch_ms(ts) // 60000 * 60000), ad_id, campaign_id, count(*), sum(cost) "
            f"FROM {source}, columns={COLUMNS}) GROUP BY ALL) TO '/dev/stdout' (FORMAT csv)")


def run(command: Command) -> tuple[float, int]:
    """The seconds that it took, and its peak resident MiB."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss // 1024


def in_turns(*commands: Command) -> list[tuple[float, int]]:
    """Medians of five. The commands take turns, so that all meet the same noise."""
    rounds = [[run(command) for command in commands] for _ in range(5)]
    return [(statistics.median(seconds for seconds, _ in runs), statistics.median(peak for _, peak in runs)) for runs in zip(*rounds)]


def beside_duckdb(ours: Command, sql: str) -> list[tuple[float, int]]:
    """As `in_turns`. If DuckDB cannot be installed, there is only the first."""
    return in_turns(ours, *([[*peers.duckdb(), "-c", sql]] if peers.duckdb() else []))


def measure_csv(folder: Path) -> None:
    path = generate(folder, "csv")
    ours, *theirs = beside_duckdb(weir(path), duckdb_tumble(path))
    print(f"CSV: {ours[0]:.2f} s", *(f"DuckDB {seconds:.2f} s: {seconds / ours[0]:.2f}x" for seconds, _ in theirs), sep="; ")


def measure_ad_hoc(folder: Path) -> None:
    for form in ("csv", "json"):
        path = generate(folder, form)
        query = f"SELECT country, COUNT(*), SUM(cost), MAX(ts) FROM '{path}' GROUP BY country"
        ours, *theirs = beside_duckdb([BUILD / "weir", "run", "-c", query], query)
        print(f"{form}, nothing declared: {ours[0]:.2f} s", *(f"DuckDB {seconds:.2f} s: {seconds / ours[0]:.2f}x" for seconds, _ in theirs), sep="; ")
        path.unlink()


def scaled_script(folder: Path, kind: str, size: int) -> Path:
    """Writes a script, and the files that it reads, with `size` of one kind of thing."""
    folder = folder / f"{kind}-{size}"
    (folder / "in").mkdir(parents=True)
    query = f"SELECT * FROM '{folder}/in'"
    if kind == "CSV columns":
        (folder / "in/a").write_text(",".join(f"c{i}" for i in range(size)) + "\n" + (",".join(map(str, range(size))) + "\n") * 1000)
    elif kind == "JSON keys":
        (folder / "in/a").write_text((json.dumps({f"c{i}": i for i in range(size)}) + "\n") * 1000)
    elif kind == "bytes a row":
        (folder / "in/a").write_text((json.dumps({"text": "x" * size}) + "\n") * 100)
    elif kind == "files":
        for i in range(size):
            (folder / f"in/{i}").write_text("n\n" + f"{i}\n" * 100)
    elif kind == "values of IN":
        (folder / "in/a").write_text("n\n" + "\n".join(map(str, range(100_000))))
        query += f" WHERE n IN ({', '.join(map(str, range(0, 2 * size, 2)))})"
    else:
        query = "CREATE STREAM s (n INT, t STRING); INSERT INTO s VALUES " + ", ".join(f"({i}, 'x')" for i in range(size))
    (folder / "query.sql").write_text(query)
    return folder / "query.sql"


def measure_scaling(folder: Path) -> None:
    usual = {"CSV columns": 1000, "JSON keys": 1000, "bytes a row": 300_000, "files": 1000, "values of IN": 20_000, "rows of VALUES": 20_000}
    for kind, size in usual.items():
        # In another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            scripts = list(pool.map(partial(scaled_script, folder, kind), (size, 10 * size)))
        few, many = in_turns(*([BUILD / "weir", "run", "--format", "csv", script] for script in scripts))
        print(f"{size} {kind}: {few[0]:.2f} s, {few[1]} MiB; ten times as many: {many[0] / few[0]:.1f}x the time, {many[1] / few[1]:.1f}x the memory")


def measure_ingest(folder: Path) -> None:
    *lines, rate = subprocess.run([BUILD / "tests/weir_load", "ingest", BUILD / "weir"], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    print(*lines, sep="\n")
    if peers.duckdb():
        theirs = EVENTS / in_turns([*peers.duckdb(), "-c", duckdb_tumble(generate(folder, "json"))])[0][0]
        print(f"DuckDB's tumble reads {theirs:.0f} events a second, so ingest is {float(rate.split()[1]) / theirs:.2f}x that")


def measure_threads(folder: Path) -> None:
    for hot_percent in (0, 90):
        path = generate(folder, "json", hot_percent=hot_percent)
        (one, _), (two, _) = in_turns(weir(path, TUMBLE, "--threads", "1"), weir(path, TUMBLE, "--threads", "2"))
        print(f"{hot_percent}% of rows on one key: {one:.2f} s on 1 thread, {two:.2f} s on 2: {one / two:.2f}x")
        path.unlink()


def measure_rows(folder: Path) -> None:
    few, many = in_turns(weir(generate(folder, "json", EVENTS // 2)), weir(generate(folder, "json", 5 * EVENTS)))
    print(f"5 million rows: {few[0]:.2f} s, {few[1]} MiB; 50 million: {many[0]:.2f} s, {many[1]} MiB: {many[0] / few[0]:.1f}x the time")


def measure_hop(folder: Path) -> None:
    path = generate(folder, "json")
    # The outer query reads every row, and writes one.
    short, long = in_turns(*(weir(path, "SELECT SUM(n), SUM(total) FROM (SELECT COUNT(*) AS n, SUM(cost) AS total FROM clicks "
                                        f"GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '{size}' SECOND), ad_id)") for size in (60, 600)))
    print(f"HOP every 10 s: {short[0]:.2f} s for 1 minute, {long[0]:.2f} s for 10: {long[0] / short[0]:.2f}x the time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"csv": measure_csv, "ad-hoc": measure_ad_hoc, "scaling": measure_scaling, "ingest": measure_ingest, "threads": measure_threads,
         "rows": measure_rows, "hop": measure_hop}[sys.argv[2]](Path(scratch))

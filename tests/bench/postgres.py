"""Times Weir's PostgreSQL wire beside PostgreSQL 15, and how long a commit there takes to reach a subscriber.

Usage: postgres.py WEIR
"""
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crowd import Server, read_until_ready, seconds_of
from postgres_server import PASSWORD, PROGRAMS, Postgres

ROWS = 1_000_000
ROUNDS = 5


def psql(url, *commands):
    flags = ["-XAq", "-v", "ON_ERROR_STOP=1", "-o", os.devnull, *(f"-c{each}" for each in commands)]
    subprocess.run([PROGRAMS / "psql", *flags, url], check=True)


def pgbench(url, script, *flags):
    return subprocess.Popen([PROGRAMS / "pgbench", "-n", "-M", "prepared", "-f", script, *flags, url], stdout=subprocess.PIPE, text=True)


def rate_of(bench):
    return float(re.search(r"tps = (\d+)", bench.communicate()[0])[1])


def compare(what, urls, rate):
    """The two take turns, since the machine's speed drifts."""
    theirs, ours = map(statistics.median, zip(*([rate(url) for url in urls] for _ in range(ROUNDS))))
    print(f"{what}: PostgreSQL {theirs:,.0f} a second, Weir {ours:,.0f}, ratio {ours / theirs:.2f}", flush=True)


def time_wire(postgres, server, folder):
    urls = [postgres.url(), f"postgresql://127.0.0.1:{server.port}"]
    numbers = f"SELECT i, i, 'row ' || i FROM generate_series(1, {ROWS}) g(i)"
    psql(urls[0], f"CREATE TABLE totals (k int PRIMARY KEY, total bigint, name text); INSERT INTO totals {numbers}",
         "VACUUM ANALYZE", "CHECKPOINT")
    psql(urls[1], f"CREATE TABLE amounts (k int, amount bigint, name text); INSERT INTO amounts {numbers}",
         "CREATE MATERIALIZED VIEW totals AS SELECT k, SUM(amount) AS total, MAX(name) AS name FROM amounts GROUP BY k", "CHECKPOINT")
    (folder / "read.sql").write_text(f"\\set k random(1, {ROWS})\nSELECT total, name FROM totals WHERE k = :k;\n")
    compare("prepared reads of one key, 8 clients", urls, lambda url: rate_of(pgbench(url, folder / "read.sql", "-c8", "-j2", "-T3")))
    compare("rows fetched", urls, lambda url: ROWS / seconds_of(lambda: psql(url, "SELECT * FROM totals")))

    lines = (f"{i}\t{i % 50_000}\tDE\t{i % 97}.25\t2026-01-01 00:{i % 60:02}:07.123+00\n" for i in range(ROWS))
    (folder / "clicks.tsv").write_text("".join(lines))

    def copy(url):
        psql(url, "CREATE TABLE clicks (id bigint, ad int, country text, cost numeric(9, 2), ts timestamptz)")
        seconds = seconds_of(lambda: psql(url, f"\\copy clicks FROM '{folder}/clicks.tsv'"))
        psql(url, "DROP TABLE clicks", "CHECKPOINT")
        return ROWS / seconds
    compare("rows copied in", urls, copy)


def time_changes(postgres, server, folder):
    """A row is stamped just before its commit, so the times include PostgreSQL's own sync."""
    postgres.run("CREATE TABLE orders (id bigserial PRIMARY KEY, stamp double precision)")
    server.sql(f"""CREATE TABLE orders (id BIGINT PRIMARY KEY, stamp DOUBLE) WITH ('connector' = 'postgres-cdc', 'hostname' = '127.0.0.1',
        'port' = '{postgres.port}', 'username' = 'postgres', 'password' = '{PASSWORD}', 'database-name' = 'postgres');
      CREATE MATERIALIZED VIEW stamps AS SELECT * FROM orders""")
    (folder / "write.sql").write_text("INSERT INTO orders (stamp) VALUES (extract(epoch from clock_timestamp()));\n")
    subscriber = server.subscribe(view="stamps")
    read_until_ready(subscriber)
    for beside, readers in [("alone", None), ("beside 8 clients that read keys as fast as they can", ["-c8", "-j2", "-T15"])]:
        reading = readers and pgbench(f"postgresql://127.0.0.1:{server.port}", folder / "read.sql", *readers)
        writing = pgbench(postgres.url(), folder / "write.sql", "-c4", "-R1000", "-t3750")
        delays = []
        while len(delays) < 15_000:
            changes = json.loads(subscriber.recv())["changes"]
            now = time.time()
            delays += [1000 * (now - change["row"]["stamp"]) for change in changes]
        cuts = statistics.quantiles(delays, n=100)
        print(f"from a commit to a subscriber, at {rate_of(writing):,.0f} a second, {beside}: p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms",
              f"({rate_of(reading):,.0f} reads a second)" if reading else "", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, Postgres(fsync="on", shared_buffers="512MB", max_wal_size="4GB") as postgres:
        with Server(os.path.abspath(sys.argv[1]), folder) as server:
            time_wire(postgres, server, Path(folder))
            time_changes(postgres, server, Path(folder))


if __name__ == "__main__":
    main()

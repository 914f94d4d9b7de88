"""Times joins of many small tables that are written in a random order.

Usage: join_order.py WEIR
"""
import os
import random
import statistics
import sys
import tempfile

from crowd import Server, seconds_of

TABLES = 60


def chain(chance, count):
    """Each table's `next` is the `id` of the one after it, and the first has its `id` fixed."""
    tables = chance.sample(range(TABLES), count)
    tests = [f"t{a}.next = t{b}.id" for a, b in zip(tables, tables[1:])] + [f"t{tables[0]}.id = 3"]
    chance.shuffle(tables)
    chance.shuffle(tests)
    return f"SELECT {', '.join(f't{n}.name' for n in tables)} FROM {', '.join(f't{n}' for n in tables)} WHERE {' AND '.join(tests)}"


def main():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder, Server(os.path.abspath(sys.argv[1]), folder) as server:
        for n in range(TABLES):
            rows = ", ".join(f"({own}, {other}, 'row {own}')" for own, other in enumerate(chance.sample(range(10), 10)))
            server.sql(f"CREATE TABLE t{n} (id INT PRIMARY KEY, next INT, name STRING); INSERT INTO t{n} VALUES {rows}")
        for count in (20, 40, 60):
            queries = [chain(chance, count) for _ in range(20)]
            assert all(len(server.sql(query)) == 1 for query in queries)
            times = [seconds_of(lambda: server.sql(query)) * 1000 for query in queries]
            print(f"{count} tables: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms", flush=True)


if __name__ == "__main__":
    main()

"""Times an online-auction workload on Weir and on Flink, and compares their rows.

Usage: compare.py WEIR [QUERY...]
"""
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
from events import events

HERE = Path(__file__).resolve().parent
TIMED_EVENTS = 5_000_000
# Flink is slow to hand rows over.
CHECKED_EVENTS = 200_000
RUNS = 3


def schema(path: Path) -> str:
    return (HERE / "schema.sql").read_text().replace("{path}", str(path))


def as_job(types: str, query: str) -> str:
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(types.split(", ")))
    return f"CREATE TABLE void ({columns}) WITH ('connector' = 'blackhole');\nINSERT INTO void {query}\n"


def write_events(folder: Path) -> None:
    """Flink cannot share one file of JSON between its two readers, so it gets the same lines dealt into two."""
    (folder / "halves").mkdir()
    (folder / "few.jsonl").write_text("".join(events(CHECKED_EVENTS)))
    with open(folder / "all.jsonl", "w") as whole, open(folder / "halves/0", "w") as even, open(folder / "halves/1", "w") as odd:
        for number, line in enumerate(events(TIMED_EVENTS)):
            whole.write(line)
            (odd if number % 2 else even).write(line)


def flink(folder: Path, scripts: list[str], *options: str) -> list[str]:
    paths = [folder / f"{number}.sql" for number in range(len(scripts))]
    for path, script in zip(paths, scripts):
        path.write_text(script)
    said = subprocess.run([*peers.flink(), *options, *paths], stdout=subprocess.PIPE, text=True)
    if said.returncode != 0:
        sys.exit("\n".join(line for line in said.stdout.splitlines() if line.startswith("!")))
    return re.split(r"(?m)^# .*\n", said.stdout)[1:]


def rows_of(lines: str) -> list[str]:
    return sorted(json.dumps(list(json.loads(line).values())) for line in re.sub(r"T([0-9:.]{12})Z", r" \1", lines).splitlines())


def check_rows(weir: str, folder: Path, queries: dict[str, tuple[str, str]]) -> None:
    few = schema(folder / "few.jsonl")
    for (name, (_, query)), theirs in zip(queries.items(), flink(folder, [few + query for _, query in queries.values()])):
        for script in (query, f"CREATE MATERIALIZED VIEW v AS {query} SELECT * FROM v"):
            ours = subprocess.run([weir, "run", "--format", "json", "-c", few + script], check=True, capture_output=True, text=True).stdout
            if not ours or rows_of(ours) != rows_of(theirs):
                sys.exit(f"{name}: {len(rows_of(ours))} rows differ from Flink's {len(rows_of(theirs))}")


def time_weir(weir: str, script: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run([weir, "run", "--format", "csv", "-c", script], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(RUNS))


def time_flink(folder: Path, job: str) -> float:
    (folder / "job.sql").write_text(schema(folder / "halves") + job)
    return peers.time_flink(folder / "job.sql")


def main() -> None:
    weir, *chosen = sys.argv[1:]
    queries = {name: (types, query) for name, types, query in re.findall(r"(?ms)^-- ([\w-]+): (.*?)\n(.*?;)", (HERE / "queries.sql").read_text())
               if name in chosen or not chosen}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(folder)
        if peers.flink():
            check_rows(weir, folder, queries)
        ratios = []
        for name, (types, query) in queries.items():
            ours = [time_weir(weir, schema(folder / "all.jsonl") + script) for script in (query, as_job(types, query))]
            print(f"{name}: SELECT {ours[0]:.2f} s, job {ours[1]:.2f} s", end="")
            if peers.flink():
                theirs = time_flink(folder, as_job(types, query))
                ratios.append([theirs / seconds for seconds in ours])
                print(f"; Flink {theirs:.1f} s: {ratios[-1][0]:.1f}x and {ratios[-1][1]:.1f}x", end="")
            print(flush=True)
        if ratios:
            print("geometric mean: {:.1f}x and {:.1f}x".format(*map(statistics.geometric_mean, zip(*ratios))))


if __name__ == "__main__":
    main()

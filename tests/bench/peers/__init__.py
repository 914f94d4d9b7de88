"""The programs that Weir is timed beside. Each is installed in the user's cache folder when it is first needed.

Each function returns the start of the command that runs its peer. If the peer cannot be installed, it says so and returns None.
"""
import functools
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir-peers"
FLINK_TUNING = ["parallelism.default=2", "pipeline.object-reuse=true", "taskmanager.memory.managed.size=2g"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def provide(name, result, *command):
    """Runs `command` unless `result` is there already. Returns whether it is there afterwards."""
    if not result.exists():
        try:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"skipped {name}, which could not be installed: {error}", flush=True)
    return result.exists()


def from_conda(name, folder, result, *packages):
    return provide(name, HOME / folder / result, "micromamba", "create", "-y", "-q", "-p", HOME / folder, "-c", "conda-forge", *packages)


@functools.cache
def duckdb():
    return [HOME / "duck/bin/duckdb"] if from_conda("DuckDB", "duck", "bin/duckdb", "duckdb-cli=1.5") else None


@functools.cache
def polars():
    is_there = from_conda("Polars", "polars", "bin/python", "python=3.12", "polars")
    return [HOME / "polars/bin/python", HERE / "polars_clicks.py"] if is_there else None


@functools.cache
def clickhouse():
    """ClickHouse as its makers' package chdb embeds it."""
    module = HOME / "chdb/node_modules/chdb"
    is_there = provide("ClickHouse", module, "npm", "install", "--prefix", HOME / "chdb", "--ignore-scripts", "--silent", "chdb@3.4.0")
    return ["node", HERE / "clickhouse_clicks.mjs", module] if is_there else None


@functools.cache
def flink():
    """An embedded Flink. See FlinkScript.java for its arguments."""
    jars, classes = f"{HOME}/flink/pyflink/lib/*", HOME / "classes"
    if not (from_conda("Flink", "flink", "pyflink/lib", "--no-deps", "apache-flink-libraries=2.2.0") and
            provide("Flink", classes / "FlinkScript.class", "javac", "-proc:none", "-nowarn", "-d", classes, "-cp", jars,
                    HERE / "FlinkScript.java")):
        return None
    return ["java", "-Xms4g", "-Xmx6g", "-XX:+UseParallelGC", "-Dlog4j2.level=OFF", "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", f"{jars}:{classes}", "FlinkScript"]


def time_flink(job):
    """The seconds of the better of two runs of the script `job` in one JVM. Only the job's own time counts."""
    said = output_of(*flink(), *FLINK_TUNING, job, job)
    return min(int(line.split()[1]) for line in said.splitlines() if line.startswith("job_ms")) / 1000

"""Runs one workload of headline.py on the streaming engine of Polars, and prints the seconds that the query took.

Usage: polars_clicks.py WORKLOAD CLICKS.json ROWS.csv
"""
import sys
import time

import polars as pl

TS = pl.col("ts")
TOTALS = {"n": pl.len(), "total": pl.col("cost").sum()}


def start(size):
    return TS.dt.truncate(size).alias("window_start")


def tumble(clicks):
    return clicks.group_by(start("60s"), "ad_id", "campaign_id").agg(**TOTALS)


def hop(clicks):
    panes = clicks.group_by(start("10s"), "ad_id").agg(**TOTALS).join(pl.LazyFrame({"back": range(6)}), how="cross")
    return panes.group_by(pl.col("window_start") - pl.duration(seconds=pl.col("back") * 10, time_unit="ms"), "ad_id").agg(
        pl.sum("n", "total"))


def session(clicks):
    opens = ((TS.diff() > pl.duration(seconds=10)) | (pl.col("user_id").diff() != 0)).fill_null(True)
    return clicks.sort("user_id", "ts").group_by(opens.cum_sum().alias("session")).agg(
        TS.min().alias("window_start"), pl.first("user_id"), **TOTALS).drop("session")


def distinct(clicks):
    return clicks.filter(pl.col("cost") > 0.5).group_by(start("10s"), "country", "device").agg(
        n=pl.n_unique("user_id"), total=TOTALS["total"])


if __name__ == "__main__":
    workload, data, rows = sys.argv[1:]
    started = time.perf_counter()
    schema = {"ad_id": pl.Int64, "campaign_id": pl.Int64, "user_id": pl.Int64, "country": pl.String, "device": pl.String,
              "cost": pl.Float64, "ts": pl.String}
    source = pl.scan_ndjson(data, schema=schema).with_columns(TS.str.to_datetime("%Y-%m-%d %H:%M:%S%.3f", time_unit="ms", cache=False))
    query = {"tumble": tumble, "hop": hop, "session": session, "distinct": distinct}[workload]
    query(source).sink_csv(rows, float_precision=4, engine="streaming")
    print(time.perf_counter() - started)

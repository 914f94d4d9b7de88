"""Tests the alerting rules of examples/monitoring with promtool, over the series that a real server gives."""
import json
import re
import subprocess
import unittest

from harness import PATIENCE, ROOT, Case

PROMTOOL = ROOT / ".tools/bin/promtool"
RULES = ROOT / "examples/monitoring/weir-alerts.yml"
# The text of each rule, by the name of its alert.
ALERTS = dict(re.findall(r"(?s)- alert: (\w+)\n(.*?)(?=\n\n|\Z)", RULES.read_text()))
GIB = 2**30

STREAM_ROWS = 'weir_stream_rows_total{stream="s"}'
WATERMARK = 'weir_stream_watermark_timestamp_seconds{stream="s"}'
REJECTED = 'weir_stream_rejected_total{stream="s"}'
SLOT_LAG = 'weir_stream_lag_bytes{stream="s"}'
CHECKPOINT = "weir_checkpoint_timestamp_seconds"
SAVEPOINT = "weir_savepoint_timestamp_seconds"
SOURCE_ERROR = 'weir_stream_source_error{stream="s"}'
VIEW_UP = 'weir_view_up{view="v"}'
LATE = 'weir_view_late_rows_total{view="v"}'
STATE = 'weir_view_state_bytes{view="v"}'
RESULT = 'weir_view_result_bytes{view="v"}'
SINK_UP = 'weir_sink_up{sink="k"}'
SINK_LAG = 'weir_sink_lag_rows{sink="k"}'


def requests(status, route="ingest"):
    return f'weir_http_requests_total{{route="{route}",status="{status}"}}'


# Each series has a sample a minute for an hour, in promtool's notation: "0+60x60" starts at 0 and rises by 60, 60 times.
BUSY = {"up": "1x60", STREAM_ROWS: "0+1000x60", WATERMARK: "0+60x60", CHECKPOINT: "0+60x60", requests(200): "0+10x60",
        'weir_view_rows_in_total{view="v"}': "0+1000x60", "weir_disk_free_bytes": f"{6 * GIB}x60", SAVEPOINT: "-3000x60"}

# What differs from a busy, healthy server, and the only alert that may and must fire. None takes a series away.
SCENARIOS = {
    "all is well": ({}, None),
    "the server is idle": ({STREAM_ROWS: "5x60", WATERMARK: "0x60", CHECKPOINT: "0x60"}, None),
    "it has been idle since its start": ({STREAM_ROWS: "5x60", WATERMARK: "0x60", CHECKPOINT: None}, None),
    "it falls idle and restarts": ({STREAM_ROWS: "0+1000x20 20000x39", CHECKPOINT: "0+60x20 stale"}, None),
    "one old row ends a quiet time": ({STREAM_ROWS: "5x30 6x29", WATERMARK: "0x60", CHECKPOINT: "0x31 1900x28"}, None),
    "one scrape fails": ({"up": "1x20 0 1x38"}, None),
    "the server is down": ({"up": "1x20 0x39"}, "WeirDown"),
    "one commit is slow": ({"weir_commits_stuck": "0x20 1 0x38"}, None),
    "commits are stuck": ({"weir_commits_stuck": "0x20 1x39"}, "WeirCommitsStuck"),
    "a few requests fail": ({requests(503): "1x20 9x39", requests(400): "1x20 9x39"}, None),
    "queries keep failing": ({requests(503, "sql"): "0+5x60", requests(400, "sql"): "0+5x60"}, None),
    "the disk is full": ({requests(507): "0+5x60"}, "WeirIngestFailing"),
    "a sender keeps sending bad rows": ({requests(400): "0+5x60"}, "WeirIngestRefused"),
    "checkpoints stop": ({CHECKPOINT: "0+60x20 1200x39"}, "WeirCheckpointsStopped"),
    "there never is a checkpoint": ({CHECKPOINT: None}, "WeirCheckpointsStopped"),
    "the disk is filling": ({"weir_disk_free_bytes": f"{4 * GIB}x60"}, "WeirDiskLow"),
    "no savepoints are scheduled": ({SAVEPOINT: None}, None),
    "savepoints stop": ({SAVEPOINT: "-7000x60"}, "WeirSavepointsStopped"),
    "a stream is held": ({'weir_stream_held{stream="s"}': "1x60", SOURCE_ERROR: "1x60"}, "WeirStreamHeld"),
    "a source restarts": ({SOURCE_ERROR: "0x20 1x3 0x35"}, None),
    "a source stays away": ({SOURCE_ERROR: "1x60"}, "WeirSourceError"),
    "a slot catches up": ({SLOT_LAG: f"{2 * GIB}x10 1000x49"}, None),
    "a slot stays behind": ({SLOT_LAG: f"{2 * GIB}x60"}, "WeirSlotLag"),
    "a stream has no event time": ({WATERMARK: None}, None),
    "a watermark stands still": ({WATERMARK: "0+60x10 600x49"}, "WeirWatermarkStuck"),
    "a few rows are bad or late": ({REJECTED: "0+9x60", LATE: "0+9x60"}, None),
    "many rows are bad": ({REJECTED: "0+11x60"}, "WeirRejectedRows"),
    "all rows are bad": ({REJECTED: "0+11x60", STREAM_ROWS: "5x60"}, "WeirRejectedRows"),
    "many rows are late": ({LATE: "0+11x60"}, "WeirLateRows"),
    "a view fails": ({VIEW_UP: "1x20 0x39"}, "WeirViewFailed"),
    "a view is held": ({VIEW_UP: "0x60", 'weir_view_held{view="v"}': "1x60"}, "WeirViewHeld"),
    "a view is large": ({STATE: f"{13 * GIB}x60", RESULT: f"{12 * GIB}x60"}, None),
    "a view is near its limit": ({STATE: f"{13 * GIB}x60", RESULT: f"{13 * GIB}x60"}, "WeirViewNearStateLimit"),
    "a sink's service restarts": ({SINK_UP: "1x20 0 0 0 1x36", SINK_LAG: "0x20 500000x9 0x29"}, None),
    "a sink's service stays away": ({SINK_UP: "0x60", SINK_LAG: "500000x60"}, "WeirSinkDown"),
    "a sink is held": ({SINK_UP: "0x60", 'weir_sink_held{sink="k"}': "1x60", SINK_LAG: "500000x60"}, "WeirSinkHeld"),
    "a sink is too slow": ({SINK_LAG: "0+10000x60"}, "WeirSinkBehind"),
}


def as_scraped(series):
    name, _, labels = series.partition("{")
    return f'{name}{{job="weir",instance="a",{labels or "}"}'


def unit_test(name, series, alert):
    """Asks which alerts have fired at any time in the hour. The expected one must have each label that its summary shows."""
    labels = ["alertname", *re.findall(r"\$labels\.(\w+)", ALERTS.get(alert, ""))]
    has_labels = "".join(f',{label}!=""' for label in labels)
    fired = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    return {"name": name, "interval": "1m",
            "input_series": [{"series": as_scraped(key), "values": values} for key, values in series.items() if values],
            "promql_expr_test": [{"expr": f'group by (alertname) (count_over_time(ALERTS{{alertstate="firing"{more}}}[1h]))',
                                  "eval_time": "1h", "exp_samples": fired} for more in ("", has_labels)]}


class Alerts(Case):
    def promtool(self, *arguments):
        run = subprocess.run([PROMTOOL, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE)
        self.assertEqual(run.returncode, 0, run.stdout)
        return run.stdout

    def real_metrics(self):
        server = self.serve("--savepoint-to", "backups")
        server.sql("""CREATE STREAM s (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
            CREATE MATERIALIZED VIEW v AS SELECT window_end, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
            CREATE SINK k FROM v WITH ('connector' = 'sqlite', 'path' = 'a.db')""")
        for row in ("2025-01-01 00:00:00", "no time"):
            server.post("/v1/streams/s", json.dumps({"ts": row}))
        server.sql("CHECKPOINT")
        server.wait_for_sinks()
        return server.metrics()

    def test_promtool_accepts_the_rules(self):
        self.assertIn(f"{len(ALERTS)} rules found", self.promtool("check", "rules", "--lint-fatal", RULES))

    def test_each_metric_of_the_rules_is_one_that_the_server_gives(self):
        named = set(re.findall(r"\b(?:weir|process)_\w+", RULES.read_text()))
        self.assertGreater(len(named), 10)
        self.assertEqual(named - set(re.findall(r"(?m)^# TYPE (\w+)", self.real_metrics())), set())

    def test_each_alert_fires_when_it_should_and_not_otherwise(self):
        self.assertEqual({alert for _, alert in SCENARIOS.values()} - {None}, set(ALERTS))
        real = {series: f"{value}x60" for series, value in re.findall(r"(?m)^(\w\S*) (\S+)$", self.real_metrics())}
        # Prometheus adds the first, the second needs PostgreSQL, and the others need a server in trouble.
        made_up = {"up", SLOT_LAG, requests(503), requests(507), requests(503, "sql"), requests(400, "sql")}
        self.assertEqual(set(BUSY).union(*(changes for changes, _ in SCENARIOS.values())) - set(real), made_up)
        tests = [unit_test(name, real | BUSY | changes, alert) for name, (changes, alert) in SCENARIOS.items()]
        # JSON is YAML too.
        (self.folder / "tests.yml").write_text(json.dumps({"rule_files": [str(RULES)], "evaluation_interval": "1m", "tests": tests}))
        self.promtool("test", "rules", self.folder / "tests.yml")

    def test_the_manual_lists_each_alert(self):
        self.assertEqual(re.findall(r"(?m)^\| `(Weir\w+)`", (ROOT / "docs/monitoring.md").read_text()), list(ALERTS))


if __name__ == "__main__":
    unittest.main()

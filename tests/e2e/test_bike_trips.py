"""Real trips go in by curl, and Apache Flink's answer comes out of a WebSocket and SQLite, also after kill -9."""
import json
import re
import signal
import sys
import unittest

from harness import ROOT, Case, Subscriber

SHARED = ROOT.parent / "shared"
CASE = SHARED / "cases/windows/bikes_tumble.sql"
TRIPS = SHARED / "data/edinburgh-bikes-2020-11.csv"


class BikeTrips(Case):
    def check(self, server, subscriber, expected):
        self.assertCountEqual(subscriber.rows(len(expected)), expected)
        server.wait_for_sinks()
        in_sqlite = [{**row, "window_start": row["window_start"].replace("T", " ").rstrip("Z")} for row in expected]
        self.assertCountEqual(self.sqlite("bikes.db", "SELECT * FROM trips_db"), in_sqlite)
        self.assertEqual(server.sql("SELECT late_rows FROM sys.views"), [{"late_rows": 959}])

    def test_the_answer_survives_a_kill(self):
        case = CASE.read_text()
        expected = [json.loads(row) for row in re.findall(r"(?m)^--> (.*)$", case)]
        self.assertEqual(len(expected), 116)
        stream, query = re.sub(r"(?m)^--.*$|WITH \(.*\)", "", case).split(";")[:2]

        server = self.serve()
        server.sql(f"{stream}; CREATE MATERIALIZED VIEW trips AS {query};"
                   "CREATE SINK trips_db FROM trips WITH ('connector' = 'sqlite', 'path' = 'bikes.db')")
        subscriber = Subscriber(server, "trips")
        self.assertEqual(server.post("/v1/streams/arrivals", TRIPS.read_text())["rejected"], 0)
        server.sql("ADVANCE WATERMARK ON arrivals TO TIMESTAMP '2022-01-01 00:00:00'")
        self.check(server, subscriber, expected)

        server.stop(signal.SIGKILL)
        server = self.serve()
        self.check(server, Subscriber(server, "trips"), expected)


if __name__ == "__main__":
    if not (CASE.exists() and TRIPS.exists()):
        print("skipped: ../shared is not there")
        sys.exit(77)
    unittest.main()

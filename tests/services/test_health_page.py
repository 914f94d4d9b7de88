"""The console's Health page, in a browser, while each service is away."""
import json
import subprocess
import unittest
from pathlib import Path

from postgres_server import Postgres
from services import ClickHouse, Kafka, Redis
from service_case import ServiceCase


class HealthPage(ServiceCase):
    def test_each_fault_has_its_error_and_what_to_do(self):
        self.start()
        self.sql("CREATE STREAM s (k INT NOT NULL); CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k")
        with Kafka() as kafka, Redis(self.folder / "redis") as redis, ClickHouse(self.folder / "clickhouse") as house, Postgres() as pg:
            kafka.create("t", 1)
            options = {"Kafka": f"'upsert-kafka', 'topic' = 't', 'properties.bootstrap.servers' = '{kafka.address}'",
                       "Redis": f"'redis', 'url' = 'redis://127.0.0.1:{redis.port}', 'password' = '{redis.password}'",
                       "ClickHouse": f"'clickhouse', 'url' = '{house.url}', 'password' = '{house.password}'",
                       "PostgreSQL": f"'postgres', 'url' = '{pg.url()}'"}
            for service, text in options.items():
                self.sql(f"CREATE SINK to_{service} FROM v WITH ('connector' = {text})")
            self.server.wait_for_sinks()
        self.sql("INSERT INTO s VALUES (1)")
        shown = subprocess.check_output(["node", Path(__file__).with_name("read_problems.mjs"), self.server.url, "4"])
        cards = {name: (error, advice) for name, error, advice in json.loads(shown)}
        for service in options:
            error, advice = cards[f"to_{service}"]
            self.assertIn("127.0.0.1", error)
            self.assertIn(f"Check that {service} is running", advice)


if __name__ == "__main__":
    unittest.main()

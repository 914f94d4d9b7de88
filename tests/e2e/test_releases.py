"""What each release has stored still opens, and goes on as a server does that has had all the rows.

`test_releases.py write VERSION FOLDER` stores this build's files, by way of an empty FOLDER whose path they keep.
"""
import json
import shutil
import signal
import sys
import tarfile
import unittest
from pathlib import Path

from harness import ROOT, Case, Server

RELEASES = ROOT / "tests/releases"


def send(server, numbers):
    """With repeats, late rows and bad ones."""
    rows = [{"id": i - (30 if i % 17 == 0 else 0), "k": "abc"[i * i % 7 % 3], "v": "bad" if i % 41 == 0 else i * 7 % 11, "cost": i / 4,
             "ts": 1_700_000_000 + i - (100 if i % 29 == 0 else i % 4)} for i in numbers]
    assert "accepted" in server.post("/v1/streams/s", "\n".join(map(json.dumps, rows)))


def write(version, folder):
    shutil.copy(RELEASES / "schema.sql", folder)
    server = Server(folder, "--init", "schema.sql", "--checkpoint-interval", "1h")
    send(server, range(0, 100))
    server.sql("CHECKPOINT")
    send(server, range(100, 200))
    server.wait_for_sinks()
    server.sql("CREATE SAVEPOINT 'savepoint'")
    server.stop(signal.SIGKILL)
    for working in folder.glob("weir-data/state/working-*"):
        shutil.rmtree(working)
    with tarfile.open(RELEASES / f"{version}.tar.xz", "w:xz") as archive:
        archive.add(folder, ".")


class Releases(Case):
    def contents(self, folder, *flags, first):
        server = Server(folder, *flags)
        self.addCleanup(server.stop)
        send(server, range(first, 400))
        queries = [f"SELECT * FROM {view['name']}" for view in server.sql("SHOW VIEWS")] + [
            "SELECT id, late_watermark FROM LATE(tumbling)", "SELECT raw FROM sys.rejected", "SELECT name, `rows`, duplicates, rejected, watermark FROM sys.streams"]
        found = {query: server.sql(query) for query in queries}
        server.wait_for_sinks()
        found |= {"db": self.sqlite(folder / "out.db", "SELECT * FROM db"), "lines": (folder / "out.csv").read_text().splitlines()}
        return {name: sorted(map(json.dumps, rows)) for name, rows in found.items()}

    def test_the_data_folder_and_the_savepoint_of_every_release_go_on(self):
        archives = sorted(RELEASES.glob("*.tar.xz"))
        self.assertGreater(len(archives), 0)
        for archive in archives:
            stored, restored, fresh = (self.folder / archive.name / name for name in ("stored", "restored", "fresh"))
            with tarfile.open(archive) as files:
                files.extractall(stored)
                files.extractall(restored)
            fresh.mkdir()
            expected = self.contents(fresh, "--init", str(stored / "schema.sql"), first=0)
            self.assertEqual([name for name, rows in expected.items() if not rows], [])
            self.assertEqual(self.contents(stored, first=200), expected)
            self.assertEqual(self.contents(restored, "--data", "new", "--restore", "savepoint", first=200), expected)


if __name__ == "__main__":
    write(sys.argv[2], Path(sys.argv[3])) if sys.argv[1:2] == ["write"] else unittest.main()

"""Real files need no declaration and no option, and give what Python's own readers do."""
import csv
import json
import sys
import unittest
from datetime import datetime

from harness import ROOT, Case

DATA = ROOT.parent / "shared/data"


class SharedFiles(Case):
    def test_every_value_comes_through(self):
        paths = [*DATA.glob("*.csv"), *DATA.glob("*.jsonl")]
        self.assertGreater(len(paths), 2)
        for path in paths:
            with self.subTest(path=path), path.open(newline="") as text:
                written = list(csv.DictReader(text) if path.suffix == ".csv" else map(json.loads, text))
                run = self.weir("run", "--format", "json", "-c", f"SELECT * FROM '{path}'")
                self.assertEqual((run.returncode, run.stderr), (0, ""))
                read = list(map(json.loads, run.stdout.splitlines()))
                self.assertEqual(len(read), len(written))
                for ours, theirs in zip(read, written):
                    self.check(ours, theirs)

    def check(self, ours, theirs):
        if isinstance(theirs, dict):
            for key, value in theirs.items():
                self.check(ours[key], value)
        elif isinstance(theirs, list):
            for one, other in zip(ours, theirs, strict=True):
                self.check(one, other)
        elif ours is None:
            self.assertIn(theirs, (None, ""))
        elif not isinstance(ours, str):
            self.assertEqual(ours, float(theirs))
        elif ours != theirs:
            self.assertEqual(datetime.fromisoformat(ours), datetime.fromisoformat(theirs))


if __name__ == "__main__":
    if not DATA.exists():
        print("skipped: ../shared is not there")
        sys.exit(77)
    unittest.main()

"""Runs examples/ad_pipeline whole, with all its services."""
import shutil
import subprocess
import sys
import unittest

from harness import ROOT, WEIR, skip_without


class Example(unittest.TestCase):
    def test_the_ad_pipeline_counts_every_click_once(self):
        run = subprocess.run([sys.executable, "-B", ROOT / "examples/ad_pipeline/pipeline.py", WEIR],
                             capture_output=True, text=True, timeout=400)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        self.assertIn("ClickHouse has the right 96 rows", run.stdout)


if __name__ == "__main__":
    if not shutil.which("minio"):
        skip_without("minio")
    unittest.main()

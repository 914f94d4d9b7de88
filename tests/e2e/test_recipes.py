"""Runs the recipe of docs/recipes.md that test_docs.py cannot, because it needs a server with tokens."""
import os
import re
import secrets
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from harness import PATIENCE, ROOT, WEIR, Case


class Recipes(Case):
    def test_a_customer_sees_only_its_own_rows(self):
        page = (ROOT / "docs/recipes.md").read_text()
        recipe = page.partition("\n## A dashboard for each customer\n")[2].partition("\n## ")[0]
        _, commands, output = re.findall(r"(?ms)^```\w+\n(.*?)^```$", recipe)
        self.enterContext(mock.patch.dict(os.environ, WEIR_TOKEN=secrets.token_hex(32), WEIR_SIGNING_KEY=secrets.token_hex(32),
                                          PATH=f"{Path(WEIR).parent}:{os.environ['PATH']}"))
        self.serve()
        run = subprocess.run(["bash", "-ec", commands], cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual((run.stdout, run.stderr), (output, ""))


if __name__ == "__main__":
    unittest.main()

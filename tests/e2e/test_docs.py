"""Runs the examples of every page.

In a `console` block, each command after `$ ` must print what stands below it. A page's `sql` blocks are one script,
and its `csv` blocks are what that prints. A `websocket` block is a conversation after those commands, in which … is any
string.
"""
import collections
import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import websocket

from harness import PATIENCE, ROOT, WEIR, Case, Server
from workload import unpack_each

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
# A command goes on over several lines while a double quote is open.
COMMAND_AND_OUTPUT = re.compile(r'(?m)^\$ ((?:[^"\n]|"[^"]*")*)\n((?:(?!\$ ).*\n)*)')


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def anchors_of(page):
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", page.read_text())]


class Docs(Case):
    def shell(self, command, folder, **variables):
        path = f"{Path(WEIR).parent}:{os.environ['PATH']}"
        return subprocess.run(["bash", "-c", command], cwd=folder, env={**os.environ, "PATH": path, **variables}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE)

    def test_commands_print_what_the_pages_show(self):
        pages = [page for page in PAGES if blocks(page, "console")]
        self.assertIn(ROOT / "README.md", pages)
        for page in pages:
            with self.subTest(page=page):
                folder = self.folder / str(PAGES.index(page))
                shutil.copytree(page.parent, folder) if "examples" in page.parts[-3:] else folder.mkdir()
                self.follow_page(page, folder)

    def follow_page(self, page, folder):
        server = Server(folder)
        self.addCleanup(server.stop)
        for command, output in COMMAND_AND_OUTPUT.findall("".join(blocks(page, "console"))):
            server.wait_for_sinks()
            self.assertEqual(self.shell(command.replace("localhost:7878", server.address), folder, WEIR_URL=server.address).stdout, output)
        for conversation in blocks(page, "websocket"):
            self.converse(server, conversation)

    def test_the_readme_works_on_the_folder_of_each_release(self):
        for folder, _ in unpack_each("[0-9]*.tar.xz", self.folder):
            self.follow_page(ROOT / "README.md", folder)

    def converse(self, server, conversation):
        socket = websocket.create_connection(f"ws://{server.address}/v1/ws", timeout=PATIENCE)
        self.addCleanup(socket.close)
        # Messages with one id keep their order, but those with different ids can overtake each other.
        received = collections.defaultdict(list)
        for line in conversation.splitlines():
            if line.startswith("→"):
                socket.send(line[2:])
                continue
            wanted = json.loads(line[2:]).get("id")
            while not received[wanted]:
                message = socket.recv()
                received[json.loads(message).get("id")].append(message)
            self.assertRegex(received[wanted].pop(0), "^" + re.escape(line[2:]).replace("…", ".*") + "$")

    def test_scripts_print_what_the_pages_show(self):
        pages = [page for page in PAGES if blocks(page, "sql")]
        self.assertIn(ROOT / "docs/time.md", pages)
        for page in pages:
            with self.subTest(page=page):
                run = self.weir("run", "--format", "csv", "-c", "".join(blocks(page, "sql")))
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertEqual(run.stdout, "".join(blocks(page, "csv")))

    def test_the_functions_are_those_that_the_program_lists(self):
        listed = [json.loads(line) for line in self.weir("run", "--format", "json", "-c", "SHOW FUNCTIONS").stdout.splitlines()]
        page = ROOT / "docs/functions.md"
        text = page.read_text().partition("\n## ")[0]
        for kind, title in (("aggregate", "Aggregates"), ("scalar", "Scalar functions")):
            text += f"\n## {title}\n\n| Call | Gives |\n|---|---|\n"
            text += "".join(f"| `{each['usage']}` | {each['meaning']} |\n" for each in listed if each["kind"] == kind)
        if "WEIR_REWRITE" in os.environ:
            page.write_text(text)
        self.assertEqual(text, page.read_text())

    def test_links_lead_somewhere(self):
        links = [(page, *link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text())]
        self.assertGreater(len(links), 10)
        self.assertEqual([], [(page, path) for page, path, _ in links if not (page.parent / path).exists()])
        self.assertEqual([], [(page, path, anchor) for page, path, anchor in links
                              if anchor and anchor not in anchors_of(page.parent / path if path else page)])

    def test_the_demo_shows_a_closed_window_twice(self):
        demo = self.shell(f"'{ROOT}/examples/ad_clicks/demo.sh' weir 5", self.folder)
        self.assertEqual(demo.returncode, 0, demo.stdout)
        day, time, ad, clicks = re.search(r'insert {"window_start": "(.*)T(.*)Z", "ad_id": (\d), "clicks": (\d+)', demo.stdout).groups()
        self.assertRegex(demo.stdout, rf"{day} {time} │ {ad} +│ {clicks} ")


if __name__ == "__main__":
    unittest.main()

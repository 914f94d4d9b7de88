"""Runs the real program, named by $WEIR, and talks to it with clients that are not ours."""
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import websocket

ROOT = Path(__file__).resolve().parents[2]
WEIR = str(Path(os.environ.get("WEIR", ROOT / "build/weir")).resolve())
PATIENCE = int(os.environ.get("WEIR_PATIENCE", 60))
os.environ["no_proxy"] = "127.0.0.1,localhost"


def skip_without(what):
    """Ends a test program whose service is missing. CI installs every service, so there it is a failure."""
    print(f"{what} is missing")
    sys.exit(1 if os.environ.get("CI") else 77)


def wait_until(is_met):
    deadline = time.monotonic() + PATIENCE
    while not is_met():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def read_sqlite(path, query):
    shown = subprocess.run(["sqlite3", "-json", "-cmd", ".timeout 30000", path, query], capture_output=True, text=True, check=True)
    return json.loads(shown.stdout or "[]")


def make_certificate(folder, name, subject="IP:127.0.0.1"):
    """Gives the paths of a certificate that is its own authority, and of its key."""
    paths = [f"{folder}/{name}.pem", f"{folder}/{name}.key"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}",
                    "-addext", f"subjectAltName={subject}", "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True)
    return paths


class Server:
    def __init__(self, folder, *flags, address="127.0.0.1:0", command="serve", program=(WEIR,)):
        self.process = subprocess.Popen([*program, command, "--listen", address, *flags], cwd=folder,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        line = self.process.stdout.readline()
        if not line.startswith("listening on "):
            raise RuntimeError(self.process.communicate()[1])
        self.url = line.strip().removeprefix("listening on ")
        self.address = self.url.partition("://")[2]
        self.token = os.environ.get("WEIR_TOKEN", "")

    def stop(self, how=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(how)
            self.log = self.process.communicate(timeout=PATIENCE)[1]
            assert self.process.returncode == (0 if how == signal.SIGTERM else -how), self.log

    def post(self, path, body):
        reply = subprocess.run(["curl", "-sS", "-H", f"Authorization: Bearer {self.token}", "--data-binary", "@-", self.url + path],
                               input=body.encode(), capture_output=True, check=True, timeout=PATIENCE)
        return json.loads(reply.stdout)

    def sql(self, script):
        reply = self.post("/v1/sql", script)
        assert "results" in reply, reply
        return reply["results"][-1]["rows"]

    def metrics(self):
        return subprocess.run(["curl", "-sSf", self.address + "/metrics"], capture_output=True, text=True, check=True, timeout=PATIENCE).stdout

    def metric(self, name):
        return float(dict(line.rsplit(" ", 1) for line in self.metrics().splitlines())[name])

    def kibibytes(self, field):
        """One of the sizes of memory that Linux reports for the process."""
        status = dict(line.split(":") for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        return int(status[field].split()[0])

    def wait_for_sinks(self):
        try:
            wait_until(lambda: not self.sql("SELECT * FROM sys.sinks WHERE status <> 'running' OR lag_rows > 0"))
        except AssertionError as error:
            raise TimeoutError(self.sql("SELECT * FROM sys.sinks")) from error


class Subscriber:
    def __init__(self, server, view, **options):
        self.socket = websocket.create_connection(f"ws://{server.address}/v1/ws", timeout=PATIENCE)
        self.socket.send(json.dumps({"type": "subscribe", "id": "a", "view": view, **options}))
        self.table = {}
        while self.read()["type"] != "ready":
            pass

    def read(self):
        message = json.loads(self.socket.recv())
        assert message["type"] != "error", message
        for change in message.get("changes", []):
            assert (change["op"] == "insert") != (change["key"] in self.table), change
            if change["op"] == "delete":
                del self.table[change["key"]]
            else:
                self.table[change["key"]] = change["row"]
        return message

    def rows(self, count):
        """Reads until there are that many, then hangs up."""
        while len(self.table) < count:
            self.read()
        self.socket.close()
        return list(self.table.values())


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def serve(self, *flags, **options):
        server = Server(self.folder, *flags, **options)
        self.enterContext(mock.patch.dict(os.environ, WEIR_URL=server.url))
        self.addCleanup(server.stop)
        return server

    def weir(self, *arguments, **options):
        return subprocess.run([WEIR, *arguments], cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE, **options)

    def sqlite(self, database, query):
        return read_sqlite(self.folder / database, query)

"""A real server, and the clients that the benchmarks put on it."""
import http.client
import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import websocket

os.environ["no_proxy"] = "127.0.0.1"


class Refused(Exception):
    pass


class Server:
    def __init__(self, weir, folder, *flags, port=0):
        self.process = subprocess.Popen([weir, "serve", "--listen", f"127.0.0.1:{port}", *flags], cwd=folder,
                                        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.port = int(self.process.stdout.readline().rpartition(":")[2])
        self.own = threading.local()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def post(self, path, body, headers=None):
        """Each thread keeps one connection."""
        if not hasattr(self.own, "connection"):
            self.own.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            self.own.connection.request("POST", path, body, headers or {})
            reply = json.load(self.own.connection.getresponse())
        except (OSError, http.client.HTTPException):
            del self.own.connection
            raise
        if "error" in reply:
            raise Refused(reply["error"]["message"])
        return reply

    def sql(self, script):
        return self.post("/v1/sql", script)["results"][-1]["rows"]

    def send(self, stream, lines, at_once=50_000):
        lines = list(lines)
        for first in range(0, len(lines), at_once):
            self.post(f"/v1/streams/{stream}", "\n".join(lines[first:first + at_once]))
        self.sql("SELECT 1")

    def ask_and_stall(self, script):
        """Returns a socket on which a query has been sent, and nothing is read."""
        stalled = socket.socket()
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", self.port))
        stalled.sendall(f"POST /v1/sql HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(script)}\r\n\r\n{script}".encode())
        return stalled

    def subscribe(self, **members):
        subscriber = websocket.create_connection(f"ws://127.0.0.1:{self.port}/v1/ws", timeout=300, skip_utf8_validation=True)
        subscriber.send(json.dumps({"type": "subscribe", "id": "a", **members}))
        return subscriber

    def mebibytes(self, field="VmHWM"):
        """By default the most that has been resident."""
        status = dict(line.split(":") for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        return int(status[field].split()[0]) >> 10

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def read_until_ready(subscriber):
    """Returns the rows by key."""
    table = {}
    while (message := json.loads(subscriber.recv()))["type"] != "ready":
        if message["type"] == "error":
            raise Refused(message["error"]["message"])
        if message["type"] == "reset":
            table.clear()
        table.update((change["key"], change["row"]) for change in message.get("changes", []))
    return table


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started

"""One port with TLS for HTTP, WebSocket and PostgreSQL's protocol."""
import http.client
import json
import os
import signal
import socket
import ssl
import subprocess
import unittest
from unittest import mock

import psycopg
import websocket

from harness import PATIENCE, WEIR, Case, make_certificate, wait_until


class Tls(Case):
    def setUp(self):
        super().setUp()
        self.certificate, self.key = make_certificate(self.folder, "server")
        self.enterContext(mock.patch.dict(os.environ, WEIR_CA_FILE=self.certificate, CURL_CA_BUNDLE=self.certificate, WEIR_TOKEN="owner"))
        self.server = self.serve("--tls-cert", self.certificate, "--tls-key", self.key)
        self.server.sql("CREATE STREAM s (v INT); INSERT INTO s VALUES (1)")
        self.place = ("127.0.0.1", int(self.server.address.split(":")[1]))

    def postgres(self, mode):
        return psycopg.connect(f"postgresql://weir:owner@{self.server.address}/weir?sslmode={mode}&sslrootcert={self.certificate}")

    def websocket(self):
        connection = websocket.create_connection(f"wss://{self.server.address}/v1/ws", PATIENCE, sslopt={"ca_certs": self.certificate},
                                                 header=["Authorization: Bearer owner"])
        self.addCleanup(connection.close)
        return connection

    def test_each_protocol_carries_large_messages(self):
        text = "x" * 3_000_000
        self.assertEqual(self.server.sql(f"SELECT '{text}' AS x"), [{"x": text}])
        with self.postgres("verify-full") as connection:
            self.assertEqual(connection.execute("SELECT %s || v FROM s", [text]).fetchall(), [(text + "1",)])
        live = self.websocket()
        live.send(json.dumps({"type": "subscribe", "id": 1, "sql": f"SELECT '{text}' AS x FROM s"}))
        self.assertEqual([json.loads(live.recv()) for _ in range(3)][2]["changes"][0]["row"], {"x": text})

    def test_no_session_ticket_comes_while_a_client_writes_its_request(self):
        context = ssl.create_default_context(cafile=self.certificate)
        with context.wrap_socket(socket.create_connection(self.place, PATIENCE), server_hostname="127.0.0.1") as secure:
            secure.sendall(b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            self.assertIn(b" 200 ", secure.recv(100))
            self.assertEqual((secure.version(), secure.session.has_ticket), ("TLSv1.3", False))

    def test_plain_connections_are_told_why_not(self):
        plain = http.client.HTTPConnection(self.server.address, timeout=PATIENCE)
        self.addCleanup(plain.close)
        plain.request("GET", "/healthz")
        reply = plain.getresponse()
        self.assertEqual(reply.status, 400)
        self.assertIn("https://", reply.read().decode())
        with mock.patch.dict(os.environ, WEIR_URL=f"http://{self.server.address}"):
            self.assertIn("use https://", self.weir("watch", "s").stderr)
        with self.assertRaisesRegex(psycopg.OperationalError, "takes only TLS"):
            self.postgres("disable")

    def test_bytes_before_the_handshake_are_never_taken_for_encrypted_ones(self):
        with socket.create_connection(self.place, PATIENCE) as raw:
            raw.sendall(b"\0\0\0\x08\x04\xd2\x16\x2f" + b"\0\0\0\x13\0\x03\0\0user\0weir\0\0")
            with self.assertRaises((OSError, EOFError)) as caught:
                if raw.recv(1) != b"S":
                    raise EOFError
                ssl.create_default_context(cafile=self.certificate).wrap_socket(raw, server_hostname="127.0.0.1").close()
        self.assertNotIsInstance(caught.exception, TimeoutError)

    def test_the_commands_verify_the_server(self):
        self.assertEqual(self.weir("send", "s", input="v\n2\n").returncode, 0)
        self.assertEqual(self.weir("shell", "--format", "csv", "-c", "SELECT SUM(v) AS n FROM s").stdout, "n\n3\n")
        with subprocess.Popen([WEIR, "watch", "s"], stdout=subprocess.PIPE, text=True) as watcher:
            self.assertIn("1", watcher.stdout.readline() + watcher.stdout.readline())
            watcher.terminate()
        for variables in ({"WEIR_CA_FILE": ""}, {"WEIR_CA_FILE": make_certificate(self.folder, "other")[0]},
                          {"WEIR_URL": self.server.url.replace("127.0.0.1", "localhost")}):
            with mock.patch.dict(os.environ, variables):
                self.assertIn("certificate", self.weir("shell", "-c", "SELECT 1").stderr)

    def test_a_hangup_brings_new_files_into_use_unless_they_are_wrong(self):
        old = self.websocket()
        first = ssl.get_server_certificate(self.place)
        make_certificate(self.folder, "server")
        self.server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: ssl.get_server_certificate(self.place) != first)
        os.replace(make_certificate(self.folder, "other")[1], self.key)
        self.server.process.send_signal(signal.SIGHUP)
        while "--tls-key cannot use" not in self.server.process.stderr.readline():
            self.assertIsNone(self.server.process.poll())
        self.assertEqual(self.server.sql("SELECT v FROM s"), [{"v": 1}])
        old.send('{"type":"ping"}')
        self.assertEqual(old.recv(), '{"type":"pong"}')
        self.assertIn("--tls-key cannot use", self.weir("serve", "--listen", "127.0.0.1:0", "--data", "other", "--tls-cert",
                                                        self.certificate, "--tls-key", self.key).stderr)


if __name__ == "__main__":
    unittest.main()

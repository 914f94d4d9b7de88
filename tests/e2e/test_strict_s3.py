"""Savepoints go to a stand-in for the strictest stores: those that want a checksum, and parts that are all of one size."""
import base64
import hashlib
import json
import os
import random
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qs, urlsplit

from harness import Case


class StrictStore(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status, xml=""):
        self.send_response(status)
        self.send_header("ETag", '"tag"')
        self.send_header("Content-Length", str(len(xml)))
        self.end_headers()
        self.wfile.write(xml.encode())

    def refuse(self, code):
        self.reply(400, f"<Error><Code>{code}</Code></Error>")

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def do_GET(self):
        self.reply(200, "<ListBucketResult/>")

    def do_DELETE(self):
        self.reply(204)

    def do_PUT(self):
        body = self.body()
        if self.headers["Content-MD5"] != base64.b64encode(hashlib.md5(body).digest()).decode():
            return self.refuse("InvalidDigest")
        if "partNumber" in parse_qs(urlsplit(self.path).query):
            self.server.part_sizes.append(len(body))
        self.reply(200)

    def do_POST(self):
        self.body()
        sizes = self.server.part_sizes
        if len(set(sizes[:-1])) > 1 or sizes[-1:] > sizes[:1]:
            return self.refuse("InvalidPart")
        self.reply(200, "<Result><UploadId>1</UploadId></Result>")

    def log_message(self, *_):
        pass


class StrictS3(Case):
    def serve_beside_store(self, **variables):
        self.store = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), StrictStore))
        self.store.part_sizes = []
        threading.Thread(target=self.store.serve_forever, args=(0.05,), daemon=True).start()
        self.addCleanup(self.store.shutdown)
        with mock.patch.dict(os.environ, AWS_ACCESS_KEY_ID="key", AWS_SECRET_ACCESS_KEY="secret", **variables):
            return self.serve("--s3-endpoint", f"http://127.0.0.1:{self.store.server_port}")

    def test_parts_are_of_one_size_and_have_checksums(self):
        server = self.serve_beside_store()
        server.sql("CREATE STREAM s (text STRING)")
        chance = random.Random(1)
        for size in range(700_000, 1_500_000, 70_000):
            server.post("/v1/streams/s", json.dumps({"text": chance.randbytes(size).hex()}))
        server.sql("CREATE SAVEPOINT 's3://backups/a'")
        self.assertGreaterEqual(len(self.store.part_sizes), 3)

    def test_requests_to_loopback_never_go_through_a_proxy(self):
        asked = []

        class Proxy(StrictStore):
            def do_GET(self):
                asked.append(self.path)
                self.refuse("AccessDenied")

            do_PUT = do_POST = do_DELETE = do_GET

        proxy = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Proxy))
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        self.addCleanup(proxy.shutdown)
        server = self.serve_beside_store(http_proxy=f"http://127.0.0.1:{proxy.server_port}", no_proxy="", NO_PROXY="")
        server.sql("CREATE SAVEPOINT 's3://backups/a'")
        self.assertEqual(asked, [])


if __name__ == "__main__":
    unittest.main()

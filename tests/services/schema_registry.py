"""Stands in for Confluent's schema registry, with the three calls of its REST interface that Weir makes."""
import io
import json
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import avro.io
import avro.schema


class Calls(BaseHTTPRequestHandler):
    def answer(self, status, reply):
        body = json.dumps(reply).encode()
        self.send_response(status if self.server.is_up else 503)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path == "/subjects":
            return self.answer(200, list(self.server.subjects))
        number = int(self.path.removeprefix("/schemas/ids/"))
        if not 0 < number <= len(self.server.schemas):
            return self.answer(404, {"error_code": 40403, "message": "Schema not found"})
        self.answer(200, {"schema": self.server.schemas[number - 1]})

    def do_POST(self):
        subject = self.path.removeprefix("/subjects/").removesuffix("/versions")
        number = self.server.id_of(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["schema"])
        if self.server.subjects.setdefault(subject, number) != number:
            return self.answer(409, {"error_code": 409, "message": "Schema being registered is incompatible with an earlier schema"})
        self.answer(200, {"id": number})

    def log_message(self, *_):
        pass


class SchemaRegistry(ThreadingHTTPServer):
    def __init__(self, certificate=None, key=None):
        super().__init__(("127.0.0.1", 0), Calls)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.schemas, self.subjects, self.is_up = [], {}, True
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def id_of(self, schema):
        if schema not in self.schemas:
            self.schemas.append(schema)
        return self.schemas.index(schema) + 1

    def encode(self, schema, value):
        out = io.BytesIO()
        avro.io.DatumWriter(avro.schema.parse(json.dumps(schema))).write(value, avro.io.BinaryEncoder(out))
        return struct.pack(">bI", 0, self.id_of(json.dumps(schema))) + out.getvalue()

    def decode(self, message):
        schema = avro.schema.parse(self.schemas[int.from_bytes(message[1:5], "big") - 1])
        return avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(io.BytesIO(message[5:])))

"""Stands before a mock cluster of one broker, and adds what that lacks: TLS, SASL, looking up times, a limit on the size of
batches, topics that do not exist, and partitions that are added later."""
import base64
import hashlib
import hmac
import io
import socket
import socketserver
import ssl
import struct
import threading

from harness import make_certificate

PRODUCE, LIST_OFFSETS, METADATA, OFFSET_FETCH, SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 0, 2, 3, 9, 17, 18, 36
MESSAGE_TOO_LARGE, SASL_AUTHENTICATION_FAILED = 10, 58


def text(value):
    return struct.pack(">h", len(value)) + value


class Reader(io.BytesIO):
    def numbers(self, layout):
        return struct.unpack(">" + layout, self.read(struct.calcsize(">" + layout)))

    def count(self):
        return self.numbers("i")[0]

    def text(self):
        return self.read(max(0, self.numbers("h")[0]))


def receive(stream):
    size = stream.read(4)
    return stream.read(struct.unpack(">i", size)[0]) if size else b""


def committed_offsets(kafka, group, topic, partitions):
    """Reads a group's committed offsets as a lag monitor does. Reading them with kcat would move them."""
    request = struct.pack(">hhi", OFFSET_FETCH, 1, 1) + text(b"monitor") + text(group.encode()) + struct.pack(">i", 1) + text(topic.encode())
    request += struct.pack(f">i{partitions}i", partitions, *range(partitions))
    with socket.create_connection(kafka.address.split(":")) as broker, broker.makefile("rb") as replies:
        broker.sendall(struct.pack(">i", len(request)) + request)
        reply = Reader(receive(replies)[8:])
    reply.text()
    return [(reply.numbers("iq")[1], reply.text(), reply.read(2))[0] for _ in range(reply.count())]


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        try:
            client = self.server.tls.wrap_socket(self.request, server_side=True) if self.server.tls else self.request
            with client, socket.create_connection(("127.0.0.1", self.server.broker_port)) as self.broker:
                self.replies, requests = self.broker.makefile("rb"), client.makefile("rb")
                self.is_known = self.server.login is None
                while request := receive(requests):
                    reply = self.answer(request)
                    client.sendall(struct.pack(">i", 4 + len(reply)) + request[4:8] + reply)
        except OSError:
            pass

    def answer(self, request):
        body = Reader(request)
        kind, version, _ = body.numbers("hhi")
        body.text()
        if kind == SASL_HANDSHAKE:
            self.mechanism = body.text()
            return struct.pack(">hi", 0, 1) + text(self.mechanism)
        if kind == SASL_AUTHENTICATE:
            said = (self.plain if self.mechanism == b"PLAIN" else self.scram)(body.read(body.count()))
            return (struct.pack(">h", SASL_AUTHENTICATION_FAILED if said is None else 0) + text(b"Invalid username or password")
                    + struct.pack(">i", len(said or b"")) + (said or b"") + bytes(8 if version else 0))
        if kind == PRODUCE and (reply := self.refusal_of_large_batch(body)):
            return reply
        if kind != API_VERSIONS and not self.is_known:
            raise ConnectionError
        if kind == LIST_OFFSETS and (reply := self.offsets_by_time(body, version)):
            return reply
        self.broker.sendall(struct.pack(">i", len(request)) + request)
        reply = receive(self.replies)[4:]
        if not reply:
            raise ConnectionError
        if kind == API_VERSIONS and reply[:2] == bytes(2):
            return struct.pack(">hi6h", 0, Reader(reply[2:]).count() + 2, SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 1) + reply[6:]
        broker, front = (text(b"127.0.0.1") + struct.pack(">i", port) for port in (self.server.broker_port, self.server.server_address[1]))
        return (self.narrowed(reply) if kind == METADATA else reply).replace(broker, front)

    def plain(self, message):
        self.is_known = message == self.server.login
        return b"" if self.is_known else None

    def scram(self, message):
        """SCRAM-SHA-256, as in RFC 5802. Kafka 4 wants its nonce back exactly, where Kafka 3.7 takes any that ends with it."""
        fields = dict(part.split(b"=", 1) for part in message.split(b",") if b"=" in part)
        if b"p" not in fields:
            self.nonce = fields[b"r"] + b"server"
            challenge = b"r=" + self.nonce + b",s=" + base64.b64encode(b"salt") + b",i=4096"
            self.exchange = message.split(b",", 2)[2] + b"," + challenge + b","
            return challenge
        exchange = self.exchange + message.rpartition(b",p=")[0]
        salted = hashlib.pbkdf2_hmac("sha256", self.server.login.split(b"\0")[2], b"salt", 4096)
        key = hmac.digest(salted, b"Client Key", "sha256")
        proof = bytes(a ^ b for a, b in zip(key, hmac.digest(hashlib.sha256(key).digest(), exchange, "sha256")))
        has_nonce = fields[b"r"] == self.nonce if self.server.is_kafka_4 else fields[b"r"].endswith(self.nonce)
        self.is_known = has_nonce and fields[b"p"] == base64.b64encode(proof)
        signature = hmac.digest(hmac.digest(salted, b"Server Key", "sha256"), exchange, "sha256")
        return b"v=" + base64.b64encode(signature) if self.is_known else None

    def refusal_of_large_batch(self, body):
        """Version 7 of the request, in which librdkafka sends one batch."""
        body.text()
        body.numbers("hii")
        topic, (_, partition, size) = body.text(), body.numbers("iii")
        if size <= self.server.most_batch_bytes:
            return None
        return struct.pack(">i", 1) + text(topic) + struct.pack(">iihqqqi", 1, partition, MESSAGE_TOO_LARGE, -1, -1, -1, 0)

    def offsets_by_time(self, body, version):
        body.read(5 if version > 1 else 4)
        topics, topic, count = body.count(), body.text(), body.count()
        asked = [body.numbers("iq") for _ in range(count)]
        if topics > 1 or asked[0][1] < 0:
            return None
        return bytes(4 if version > 1 else 0) + struct.pack(">i", 1) + text(topic) + struct.pack(">i", count) + b"".join(
            struct.pack(">ihqq", partition, 0, time, self.server.offset_at(partition, time)) for partition, time in asked)

    def narrowed(self, reply):
        """Version 2 of the reply."""
        old = Reader(reply)
        for _ in range(old.count()):
            old.count(), old.text(), old.count(), old.text()
        old.text(), old.count()
        new = reply[:old.tell() + 4]
        for _ in range(old.count()):
            error, name, internal, partitions = old.read(2), old.text(), old.read(1), []
            for _ in range(old.count()):
                start = old.tell()
                old.read(10), old.read(4 * old.count()), old.read(4 * old.count())
                partitions.append(reply[start:old.tell()])
            partitions = partitions[:self.server.shown.get(name.decode(), len(partitions))]
            new += (error if partitions else struct.pack(">h", 3)) + text(name) + internal + struct.pack(">i", len(partitions)) + b"".join(partitions)
        return new


class KafkaFront(socketserver.ThreadingTCPServer):
    daemon_threads = True
    is_kafka_4 = False
    most_batch_bytes = 2**20

    def __init__(self, kafka, secured_in=None):
        """Given a folder, it puts its certificate there, and wants TLS and the login weir / k4fka-pw."""
        super().__init__(("127.0.0.1", 0), Connection)
        self.broker_port = int(kafka.address.rpartition(":")[2])
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.shown, self.offset_at, self.tls, self.login = {}, None, None, None
        if secured_in:
            self.tls, self.login = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), b"\0weir\0k4fka-pw"
            self.tls.load_cert_chain(*make_certificate(secured_in, "ca", "IP:127.0.0.1,DNS:127.0.0.1"))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

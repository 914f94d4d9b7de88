"""Stands before a mock cluster of one broker, and adds what that lacks: TLS, SASL PLAIN, looking up times, topics that do not
exist, and partitions that are added later."""
import io
import socket
import socketserver
import ssl
import struct
import threading

from services import output_of

LIST_OFFSETS, METADATA, OFFSET_FETCH, SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 2, 3, 9, 17, 18, 36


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
    """Asks as a lag monitor does. kcat would move them."""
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
            return struct.pack(">hi", 0, 1) + text(b"PLAIN")
        if kind == SASL_AUTHENTICATE:
            self.is_known = body.read(body.count()) == self.server.login
            return struct.pack(">h", 0 if self.is_known else 58) + text(b"Invalid username or password") + bytes(12 if version else 4)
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

    def __init__(self, kafka, secured_in=None):
        """Given a folder, it puts its certificate there, and wants TLS and the login weir / k4fka-pw."""
        super().__init__(("127.0.0.1", 0), Connection)
        self.broker_port = int(kafka.address.rpartition(":")[2])
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.shown, self.offset_at, self.tls, self.login = {}, None, None, None
        if secured_in:
            output_of("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1,DNS:127.0.0.1",
                      "-keyout", secured_in / "key.pem", "-out", secured_in / "ca.pem")
            self.tls, self.login = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), b"\0weir\0k4fka-pw"
            self.tls.load_cert_chain(secured_in / "ca.pem", secured_in / "key.pem")
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

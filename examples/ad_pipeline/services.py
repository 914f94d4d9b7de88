"""Starts Redis, ClickHouse, MinIO and librdkafka's mock cluster on loopback, and reads them with their own clients."""
import atexit
import ctypes
import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

os.environ["no_proxy"] = "127.0.0.1,localhost"


def free_port() -> int:
    """It stays bound, but does not listen: a server that asks for it gets it, and the system gives it to no one else."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    atexit.register(holder.close)
    return holder.getsockname()[1]


def output_of(*command: object, text: str = "") -> str:
    done = subprocess.run([str(word) for word in command], input=text.encode(errors="surrogateescape"), capture_output=True, timeout=60)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]}: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode()


class Service:
    """A server process with a folder and a port, both of which it keeps when it is started again."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.port = free_port()
        self.environment: dict[str, str] = {}
        folder.mkdir(parents=True)

    def command(self) -> list[object]:
        raise NotImplementedError

    def probe(self) -> None:
        """Raises an error until it is ready."""
        raise NotImplementedError

    def start(self) -> None:
        command = [str(word) for word in self.command()]
        if not shutil.which(command[0]):
            raise SystemExit(f"{command[0]} is not on the PATH; in a checkout of Weir, ./run pipeline installs it")
        with open(self.folder / "output", "a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env={**os.environ, **self.environment}, stdout=log, stderr=log)
        for _ in range(1200):
            try:
                return self.probe()
            except (RuntimeError, OSError):
                if self.process.poll() is not None:
                    break
                time.sleep(0.05)
        self.stop()
        raise RuntimeError((self.folder / "output").read_text())

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Redis(Service):
    password = "p@ss/w0rd"

    def command(self) -> list[object]:
        return ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "", "--requirepass", self.password]

    def probe(self) -> None:
        self.call("PING")

    def call(self, *words: object):
        return json.loads(output_of("redis-cli", "-p", self.port, "-a", self.password, "--no-auth-warning", "-e", "--json", *words))

    def hashes(self, prefix: str) -> dict[str, dict[str, str]]:
        script = """local all = {} for _, key in ipairs(redis.call('KEYS', '*')) do
          if key:sub(1, #ARGV[1]) == ARGV[1] then table.insert(all, {key, redis.call('HGETALL', key)}) end end return all"""
        return {key: dict(zip(fields[::2], fields[1::2])) for key, fields in self.call("EVAL", script, 0, prefix)}


class ClickHouse(Service):
    password = "cl1ck-pw"

    def __init__(self, folder: Path):
        super().__init__(folder)
        self.native_port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "config.xml").write_text(f"""<yandex><logger><level>warning</level><console>1</console></logger>
          <listen_host>127.0.0.1</listen_host><http_port>{self.port}</http_port><tcp_port>{self.native_port}</tcp_port>
          <path>{folder}/data/</path><users_config>config.xml</users_config><mark_cache_size>5368709120</mark_cache_size>
          <timezone>Asia/Tokyo</timezone><profiles><default/></profiles><quotas><default/></quotas><users><default>
          <password>{self.password}</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
          </default></users></yandex>""")

    def command(self) -> list[object]:
        return ["clickhouse-server", "--config-file=config.xml"]

    def probe(self) -> None:
        self.query("SELECT 1")

    def query(self, sql: str) -> list[dict]:
        text = output_of("clickhouse-client", "--host=127.0.0.1", f"--port={self.native_port}", f"--password={self.password}",
                         "--format=JSONEachRow", "--output_format_json_quote_64bit_integers=0", f"--query={sql}")
        return [json.loads(line) for line in text.split("\n") if line]


class Minio(Service):
    def __init__(self, folder: Path):
        super().__init__(folder)
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = {"AWS_ACCESS_KEY_ID": "weir-key", "AWS_SECRET_ACCESS_KEY": "s3-s3cret", "AWS_ENDPOINT_URL": self.url}
        self.environment = {"MINIO_ROOT_USER": "weir-key", "MINIO_ROOT_PASSWORD": "s3-s3cret", "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}

    def command(self) -> list[object]:
        return ["minio", "server", "--certs-dir", "certs", "--address", f"127.0.0.1:{self.port}", "data"]

    def probe(self) -> None:
        self.request("GET", "")

    def request(self, method: str, path: str, *flags: str) -> str:
        return output_of("curl", "-sSf", "-X", method, "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "weir-key:s3-s3cret",
                         "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *flags, f"{self.url}/{path}")

    def keys(self, bucket: str) -> list[str]:
        return re.findall("<Key>(.*?)</Key>", self.request("GET", bucket + "?list-type=2"))


class Kafka:
    """The mock cluster runs on threads of this process, and speaks Kafka's protocol. It keeps about 5 MB a partition."""

    def __init__(self, brokers: int = 1):
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        for name in ("conf_new", "new", "mock_cluster_new"):
            getattr(library, "rd_kafka_" + name).restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        settings = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(settings, b"log_level", b"0", None, 0)
        self.client = ctypes.c_void_p(library.rd_kafka_new(0, settings, None, 0))
        self.cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.client, brokers))
        self.address = library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode()

    def control(self, function: str, *arguments: object) -> None:
        """One of rdkafka_mock.h."""
        getattr(self.library, "rd_kafka_mock_" + function)(self.cluster, *(each.encode() if isinstance(each, str) else each for each in arguments))

    def create(self, topic: str, partitions: int) -> None:
        self.control("topic_create", topic, partitions, 1)

    def send(self, topic: str, partition: int, messages: list[str], *flags: str) -> None:
        output_of("kcat", "-b", self.address, "-P", "-t", topic, "-p", partition, "-D", "\x1e", *flags, text="\x1e".join(messages))

    def read(self, topic: str) -> list[dict]:
        return [json.loads(line) for line in output_of("kcat", "-b", self.address, "-C", "-t", topic, "-e", "-q", "-J", "-X", "fetch.wait.max.ms=10").split("\n") if line]

    def __enter__(self):
        return self

    def __exit__(self, *_: object) -> None:
        self.control("cluster_destroy")
        self.library.rd_kafka_destroy(self.client)

"""A real PostgreSQL on loopback, for the tests of Weir's connectors and as the model for its wire."""
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import PATIENCE, skip_without
from services import free_port

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
try:
    import psycopg
except ImportError:
    skip_without("psycopg")
if not (PROGRAMS / "initdb").exists():
    skip_without("PostgreSQL 15")

PASSWORD = "pg-s3cret"
# PostgreSQL refuses to run as root.
AS_OWNER = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}


class Postgres:
    """It keeps its folder and its port when it is started again. It survives a kill, though not a loss of power."""

    def __init__(self, **settings):
        self.port = free_port()
        self.settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", "wal_level": "logical",
                         "fsync": "off", "timezone": "UTC", "jit": "off", **settings}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "password").write_text(PASSWORD)
        if AS_OWNER:
            shutil.chown(self.folder, **AS_OWNER)
        subprocess.run([PROGRAMS / "initdb", "data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--no-sync",
                        "--encoding=UTF8", "--locale=C"], cwd=self.folder, check=True, capture_output=True, **AS_OWNER)
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        """After a kill it fails to start until the last of its earlier processes has gone."""
        self.process = None
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if not self.process or self.process.poll() is not None:
                with open(self.folder / "log", "a") as log:
                    flags = [f"--{name}={value}" for name, value in self.settings.items()]
                    self.process = subprocess.Popen([PROGRAMS / "postgres", "-D", "data", *flags], cwd=self.folder, stderr=log, **AS_OWNER)
            with contextlib.suppress(psycopg.OperationalError):
                return self.connect().close()
            time.sleep(0.02)
        raise RuntimeError((self.folder / "log").read_text())

    def kill(self):
        """Every process ends at once with no checkpoint, so the next start is a recovery from a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, database="postgres"):
        return f"postgresql://postgres:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres", **options):
        return psycopg.connect(self.url(database), **{"autocommit": True, **options})

    def run(self, script, database="postgres"):
        """Gives the rows of its first statement."""
        with self.connect(database, row_factory=psycopg.rows.dict_row) as connection:
            cursor = connection.execute(script)
            return cursor.fetchall() if cursor.description else None


class WithPostgres(unittest.TestCase):
    """The tests of a class share a server. Each has a new database there, named `shop`."""

    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(Postgres())

    def setUp(self):
        super().setUp()
        if self.postgres.process.poll() is not None:
            self.postgres.start()
        self.postgres.run("DROP DATABASE IF EXISTS shop WITH (FORCE)")
        self.postgres.run("CREATE DATABASE shop")

    def pg(self, script):
        return self.postgres.run(script, "shop")

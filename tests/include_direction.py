"""Includes point one way between the rooms, and each heavy library stays in its own."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A room may include itself and those before it.
ROOMS = ["parser/value", "parser", "planner"] + [f"executor/{room}" for room in (
    "platform", "column", "expression", "window", "state", "aggregate", "operator", "format", "connector", "storage",
    "ingest", "result", "dataflow", "commit", "runtime", "recovery", "session", "engine")] + ["server", "server/cli"]

LIBRARY_ROOMS = {
    "tao/": {"parser"},
    "rocksdb/": {"executor/storage"},
    "simdjson": {"executor/expression", "executor/format"},
    "thrift/": {"executor/format"},
    "sqlite3": {"executor/connector"},
    "librdkafka/": {"executor/connector"},
    "hiredis/": {"executor/connector"},
    "libpq": {"executor/connector"},
    "curl/": {"executor/platform"},
    "boost/beast": {"server", "client"},
    "boost/asio": {"server", "client"},
}


def room_of(path):
    return max((room for room in [*ROOMS, "client"] if path.startswith(room + "/")), key=len, default=None)


def is_allowed(source, included):
    room, target = room_of(source), room_of(included)
    if room is None or included.startswith("tests/"):
        return False
    if target is None:
        return all(room in rooms for library, rooms in LIBRARY_ROOMS.items() if included.startswith(library))
    if included == "client/wire_stream.h":
        return room in ("client", "server")
    if "client" in (room, target):
        return target == "client" and room in ("client", "server/cli")
    return ROOMS.index(target) <= ROOMS.index(room)


class IncludeDirection(unittest.TestCase):
    def test_the_rule_refuses_what_it_should(self):
        self.assertTrue(is_allowed("executor/engine/a.cpp", "planner/b.h"))
        self.assertFalse(is_allowed("planner/a.cpp", "executor/column/b.h"))
        self.assertFalse(is_allowed("executor/operator/a.cpp", "executor/format/b.h"))
        self.assertFalse(is_allowed("client/a.cpp", "parser/value/b.h"))
        self.assertFalse(is_allowed("server/a.cpp", "client/b.h"))
        self.assertFalse(is_allowed("executor/engine/a.cpp", "rocksdb/db.h"))

    def test_every_include_points_the_right_way(self):
        includes = [(str(path.relative_to(ROOT)), included)
                    for top in ("parser", "planner", "executor", "server", "client")
                    for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".cpp")
                    for included in re.findall(r'(?m)^#include ["<](.*)[">]', path.read_text())]
        self.assertGreater(len(includes), 100)
        self.assertEqual([], [pair for pair in includes if not is_allowed(*pair)])


if __name__ == "__main__":
    unittest.main()

"""Random values for files that have types, and what Weir should print for them.

A shape is the name of a plain kind, `[element]` for an array, `(key, value)` for a map, or a dict for a row.
"""
import datetime
import json
import struct
from decimal import Decimal

from harness import Case

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def as_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def random_plain(chance, kind):
    def between(least, most):
        return chance.choice([least, most, 0, 1, chance.randint(least, most), chance.randint(least, most)])

    if "int" in kind:
        bits = int(kind.partition("int")[2])
        return between(0, 2 ** bits - 1) if kind.startswith("u") else between(-2 ** (bits - 1), 2 ** (bits - 1) - 1)
    if kind.startswith("decimal"):
        precision, scale = map(int, kind.split("_")[1:])
        return Decimal(f"{between(1 - 10 ** precision, 10 ** precision - 1)}e-{scale}")
    return {"bool": lambda: chance.random() < 0.5,
            "float": lambda: as_float(chance.uniform(-1e6, 1e6)),
            "double": lambda: chance.choice([0.0, 1e300, chance.uniform(-1, 1)]),
            "string": lambda: "".join(chance.choices("aab\0\1\"\\\né😀", k=chance.choice([0, 1, 3, 40]))),
            "date": lambda: EPOCH.date() + datetime.timedelta(between(-700_000, 2_900_000)),
            "millis": lambda: EPOCH + datetime.timedelta(milliseconds=between(-9 * 10 ** 12, 9 * 10 ** 12)),
            "micros": lambda: EPOCH + datetime.timedelta(microseconds=between(-9 * 10 ** 15, 9 * 10 ** 15))}[kind]()


def random_value(chance, shape, nulls):
    if chance.random() < nulls:
        return None
    if isinstance(shape, list):
        return [random_value(chance, shape[0], nulls) for _ in range(chance.randrange(4))]
    if isinstance(shape, tuple):
        return {random_plain(chance, shape[0]): random_value(chance, shape[1], nulls) for _ in range(chance.randrange(4))}
    if isinstance(shape, dict):
        return {name: random_value(chance, part, nulls) for name, part in shape.items()}
    return random_plain(chance, shape)


def as_printed(value, shape):
    """Converts a value to what Weir prints. It is safe to apply twice, and a FLOAT or a DOUBLE may be given as any number."""
    if value is None:
        return None
    if isinstance(shape, list):
        return [as_printed(each, shape[0]) for each in value]
    if isinstance(shape, tuple):
        return {str(key): as_printed(each, shape[1]) for key, each in dict(value).items()}
    if isinstance(shape, dict):
        return {name: as_printed(each, shape[name]) for name, each in value.items()}
    if isinstance(value, datetime.datetime):
        value = value.astimezone(datetime.timezone.utc)
        return value.isoformat(timespec="microseconds" if value.microsecond % 1000 else "milliseconds").replace("+00:00", "Z")
    if isinstance(value, datetime.date):
        return value.isoformat()
    return as_float(float(value)) if shape == "float" else float(value) if shape == "double" else value


def read_printed(text, shapes=None):
    rows = [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]
    return as_printed(rows, [shapes]) if shapes else rows


class TypedFileCase(Case):
    def rows(self, script, shapes=None):
        run = self.weir("run", "--format", "json", "-c", script)
        self.assertEqual(run.returncode, 0, run.stderr)
        return read_printed(run.stdout, shapes)

    def refusal(self, script):
        run = self.weir("run", "-c", script)
        self.assertEqual(run.returncode, 1)
        return run.stderr

"""Turns the server's JSON into Python's values, and back."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID, uuid4

from .errors import WeirError

Row = dict[str, Any]
Reader = Callable[[Any], Any]


def _time_reader(parse: Reader) -> Reader:
    def read(text: str) -> Any:
        if text.startswith("0000"):
            raise WeirError("unsupported", f"Python has no year 0, so it cannot hold {text}; cast the value to STRING in the query")
        return parse(text)
    return read


INTEGERS = ("TINYINT", "SMALLINT", "INT", "BIGINT")
_SCALAR_READERS: dict[str, Reader] = {
    **dict.fromkeys(INTEGERS, int),
    "BOOLEAN": lambda value: value in (True, "true"),  # The keys of a map arrive as text.
    "FLOAT": float,
    "DOUBLE": float,
    "DECIMAL": Decimal,
    "DATE": _time_reader(date.fromisoformat),
    "TIMESTAMP": _time_reader(datetime.fromisoformat),
}
_TYPE_TOKEN = re.compile(r"`(?:[^`]|``)*`|[<>,]|[^\s<>,(]+(?:\([^)]*\))?")
# `json` can write a number only from an int or a float. So a Decimal is written as a string with this mark, and then unquoted.
_NUMBER_MARK = uuid4().hex
_MARKED_NUMBER = re.compile(f'"{_NUMBER_MARK}([^"]*)"')


def _fraction(text: str) -> float | Decimal:
    number = float(text)
    is_short = len(text) < 16 and "e" not in text and "E" not in text
    return number if is_short or repr(number) == text or Decimal(repr(number)) == Decimal(text) else Decimal(text)


def read_json(text: str | bytes) -> Any:
    """A number that a float would round becomes a Decimal."""
    return json.loads(text, parse_float=_fraction)


def kind_of(sql_type: str) -> str:
    return re.split("[(<]", sql_type)[0]


def _read_type(tokens: list[str]) -> Reader:
    """Takes the tokens of one type, such as MAP<STRING, DATE>, from the end of the list."""
    kind = kind_of(tokens.pop())
    names: list[str] = []
    parts: list[Reader] = []
    while kind in ("ROW", "ARRAY", "MAP") and tokens.pop() != ">":
        if kind == "ROW":
            name = tokens.pop()
            names.append(name[1:-1].replace("``", "`") if name.startswith("`") else name)
        parts.append(_read_type(tokens))
    nested: dict[str, Reader] = {
        "ROW": lambda row: {name: read(row[name]) for name, read in zip(names, parts, strict=True)},
        "ARRAY": lambda array: [parts[0](element) for element in array],
        "MAP": lambda entries: {parts[0](key): parts[1](value) for key, value in entries.items()},
    }
    read = nested.get(kind) or _SCALAR_READERS.get(kind, lambda value: value)
    return lambda value: None if value is None else read(value)


def row_reader(columns: Iterable[tuple[str, str]]) -> Callable[[Row], Row]:
    readers = {name: _read_type(_TYPE_TOKEN.findall(sql_type)[::-1]) for name, sql_type in columns}
    return lambda row: {name: readers[name](value) for name, value in row.items()}


def _plain(value: Any) -> Any:
    """Gives what `json` can write, for a value that it cannot."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{_NUMBER_MARK}{value:f}" if value.is_finite() else str(value)
    if isinstance(value, UUID):
        return str(value)
    if hasattr(value, "tolist"):
        # NumPy would give a time in nanoseconds as an int.
        return (value.astype("datetime64[us]") if str(getattr(value, "dtype", "")) == "datetime64[ns]" else value).tolist()
    raise TypeError(f"Weir has no type for a value of the class {type(value).__name__}")


_encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


def json_of(value: Any) -> str:
    text = _encode(value)
    return "".join(_MARKED_NUMBER.split(text)) if _NUMBER_MARK in text else text


def _parameter(value: Any) -> str:
    """The server takes a number with an exponent for a DOUBLE, and any other for an exact one."""
    if hasattr(value, "tolist"):
        value = _plain(value)
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return json_of(json_of(float(value)))
    return f"{value:.17e}" if isinstance(value, float) else json_of(value)


def with_parameters(message: dict[str, Any], params: Sequence[Any] | None) -> str:
    """Writes a message as JSON, with its "params" if it has any."""
    if isinstance(params, str | bytes | dict):
        raise TypeError("params must be a list or a tuple, with the values of $1, $2 and so on")
    text = json_of(message)
    return f'{text[:-1]},"params":[{",".join(map(_parameter, params))}]}}' if params else text

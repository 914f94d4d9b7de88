"""What a statement gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .values import INTEGERS, Row, kind_of, row_reader, with_parameters

if TYPE_CHECKING:
    import pandas

# These hold a NULL without rounding the other values of its column.
_PANDAS_TYPES = {
    **dict.fromkeys(INTEGERS, "Int64"),
    "BOOLEAN": "boolean",
    "FLOAT": "float64",
    "DOUBLE": "float64",
    "STRING": "string",
    "TIMESTAMP": "datetime64[us, UTC]",
}


class Column(NamedTuple):
    name: str
    type: str


def columns_in(message: dict[str, Any]) -> list[Column]:
    return [Column(column["name"], column["type"]) for column in message["columns"]]


def data_frame(columns: list[Column], rows: list[Row]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(
        {name: pandas.Series([row[name] for row in rows], dtype=_PANDAS_TYPES.get(kind_of(sql_type), object)) for name, sql_type in columns}
    )


@dataclass(frozen=True)
class Result:
    """The columns and rows of a script's last statement, and the notices of all its statements."""

    columns: list[Column]
    rows: list[Row]
    notices: list[str]
    # The columns that tell rows apart, and the one that says when a row is about.
    key: list[str] = field(default_factory=list)
    time: str | None = None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self.columns, self.rows)


def sql_request(text: str, params: Sequence[Any] | None) -> dict[str, Any]:
    return {"url": "/v1/sql", "params": {"numbers": "string"}, "content": with_parameters({"sql": text}, params)}


def result_in(reply: dict[str, Any]) -> Result:
    results = reply["results"]
    if not results:
        return Result([], [], [])
    columns = columns_in(results[-1])
    notices = [notice for result in results for notice in result["notices"]]
    return Result(columns, list(map(row_reader(columns), results[-1]["rows"])), notices, results[-1]["key"], results[-1]["time"])

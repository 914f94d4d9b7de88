"""Cuts rows into requests, and decides which failures are tried again. It does no input or output."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

from .errors import WeirError, pause_after
from .values import json_of

if TYPE_CHECKING:
    import pandas

Rows: TypeAlias = "Iterable[Mapping[str, Any]] | pandas.DataFrame"

BATCH_ROWS = 10_000
BATCH_BYTES = 4 << 20
_PASSING_FAILURES = ("unreachable", "busy", "cancelled", "disk_full", "storage_error", "scope_limit")


@dataclass
class Receipt:
    """`errors` has the first skipped rows of each batch, where a "line" is the number of a row, counted from 1."""

    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    errors: list[dict[str, Any]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def _records(frame: "pandas.DataFrame") -> Iterator[Mapping[str, Any]]:
    """An index with a name is data, as after `groupby`. NaN and NaT are how pandas writes a NULL."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    whole = frame.reset_index(named) if named else frame
    if whole.columns.has_duplicates:
        raise ValueError(f"the DataFrame has more than one column named {whole.columns[whole.columns.duplicated()][0]!r}")
    for start in range(0, len(whole), BATCH_ROWS):
        part = whole.iloc[start:][:BATCH_ROWS]
        yield from part.astype(object).where(part.notna(), None).to_dict("records")


def _batches(rows: Rows) -> Iterator[list[str]]:
    lines: list[str] = []
    size = 0
    for row in _records(rows) if hasattr(rows, "iloc") else rows:
        if not isinstance(row, Mapping):
            raise TypeError(f"send takes a DataFrame or a list of dicts, but a row has the class {type(row).__name__}")
        lines.append(json_of(dict(row)))
        size += len(lines[-1])
        if len(lines) == BATCH_ROWS or size >= BATCH_BYTES:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


class Sending:
    """One call of `send`. Post each of its `requests` until `take` has had a reply to it."""

    def __init__(self, stream: str, partition: str | None, idempotency_key: str | None, retry_for: float) -> None:
        self.receipt = Receipt()
        self._url = f"/v1/streams/{quote(stream, safe='')}"
        self._partition = {"partition": partition} if partition else {}
        self._key = quote(idempotency_key or uuid.uuid4().hex)
        self._retry_for = retry_for
        self._rows_sent = 0
        self._failures = 0
        self._deadline = 0.0

    def requests(self, rows: Rows) -> Iterator[dict[str, Any]]:
        for lines in _batches(rows):
            self._failures = 0
            self._deadline = time.monotonic() + self._retry_for
            yield {
                "url": self._url,
                "params": {"first-line": self._rows_sent + 1, **self._partition},
                "headers": {"Content-Type": "application/x-ndjson", "Idempotency-Key": f"{self._key}/{self._rows_sent}"},
                "content": "\n".join(lines),
                "timeout": 60,
            }
            self._rows_sent += len(lines)

    def take(self, reply: dict[str, Any]) -> None:
        self.receipt.accepted += reply["accepted"]
        self.receipt.duplicates += reply["duplicates"]
        self.receipt.rejected += reply["rejected"]
        self.receipt.errors += reply["errors"]
        self.receipt.notices += [notice for notice in reply.get("notices", []) if notice not in self.receipt.notices]

    def pause_or_raise(self, error: WeirError) -> float:
        """Gives the seconds to wait before the request is posted again."""
        if error.code not in _PASSING_FAILURES or time.monotonic() >= self._deadline:
            if self._rows_sent:
                error.add_note(f"The first {self._rows_sent} rows had been sent before this, and are stored.")
            raise error
        self._failures += 1
        return pause_after(self._failures)

"""Applies the messages of one subscription to its rows. It does no input or output."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from websockets.exceptions import WebSocketException

from .address import Address
from .errors import error_from, pause_after
from .results import Column, columns_in, data_frame
from .values import Row, json_of, row_reader, with_parameters

if TYPE_CHECKING:
    import pandas

LOST_CONNECTION = (OSError, EOFError, WebSocketException)


@dataclass(frozen=True)
class Change:
    """A delete has the row that was deleted. `final` says that the row can only age out."""

    op: Literal["insert", "update", "delete"]
    key: str
    row: Row
    final: bool


def subscribe_request(target: str | None, view: str | None, sql: str | None, last: str | None, from_now: bool) -> dict[str, Any]:
    if [target, view, sql].count(None) != 2:
        raise TypeError("subscribe takes either the name of a view or a query")
    if target is not None:
        view, sql = (target, None) if len(target.split()) == 1 else (None, target)
    request = {"view": view, "sql": sql, "last": last, "from": "now" if from_now else None}
    return {name: value for name, value in request.items() if value is not None}


class Feed:
    """What both kinds of subscription show. While one catches up it keeps its old rows, so that they are never part of a snapshot."""

    def __init__(self, address: Address, request: dict[str, Any], params: Sequence[Any] | None) -> None:
        self.columns: list[Column] = []
        self.watermark: datetime | None = None
        self.notices: list[str] = []
        self._address = address
        self._request = request
        self._params = params
        self._is_closed = False
        self._was_ready = False
        self._failures = 0
        self._cursor: str | None = None
        self._entries: dict[str, Change] = {}
        # These came with the last "subscribed". The entries are None unless it is catching up.
        self._coming_entries: dict[str, Change] | None = None
        self._coming_columns: list[Column] = []
        self._first_notices: list[str] = []
        self._read_row = row_reader([])

    @property
    def rows(self) -> list[Row]:
        """The rows as of the last changes that were given, in no order."""
        return [entry.row for entry in self._entries.values()]

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self.columns, self.rows)

    def _greetings(self) -> list[str]:
        after = {"after": self._cursor} if self._cursor else {}
        subscribe = with_parameters({"type": "subscribe", "id": 1, "numbers": "string", **self._request, **after}, self._params)
        return [json_of({"type": "auth", "token": self._address.token}), subscribe] if self._address.token else [subscribe]

    def _pause_or_raise(self, error: Exception) -> float:
        """Gives the seconds to wait before connecting again. A server that was never reached is an error."""
        if not self._was_ready:
            raise self._address.unreachable(error) from error
        self._failures += 1
        return pause_after(self._failures)

    def _take(self, text: str | bytes) -> list[Change] | None:
        """Gives the changes that a message has made to `rows`, or None if there is nothing to tell."""
        message = json.loads(text)
        match message["type"]:
            case "subscribed":
                self._coming_columns = columns_in(message)
                self._read_row = row_reader(self._coming_columns)
                self._coming_entries = dict(self._entries)
                self.notices = self._first_notices = message.get("notices", [])
            case "reset":
                self._coming_entries = {}
            case "ready":
                return self._catch_up(message["cursor"])
            case "changes":
                return self._apply(message)
            case "error" if message["error"]["code"] == "cancelled":
                raise ConnectionError(message["error"]["message"])
            case "error":
                raise error_from(message["error"])
        return None

    def _apply(self, message: dict[str, Any]) -> list[Change] | None:
        entries = self._entries if self._coming_entries is None else self._coming_entries
        changes = []
        for sent in message["changes"]:
            op, key = sent["op"], sent["key"]
            if op == "delete":
                changes.append(Change(op, key, entries.pop(key).row, False))
            else:
                entries[key] = Change(op, key, self._read_row(sent["row"]), sent["final"])
                changes.append(entries[key])
        if "notices" in message:
            self.notices = self._first_notices + message["notices"]
        if self._coming_entries is not None:
            return None
        self._cursor = message.get("cursor")
        self.watermark = datetime.fromisoformat(message["watermark"]) if message.get("watermark") else None
        return changes or None

    def _catch_up(self, cursor: str) -> list[Change] | None:
        old, new = self._entries, self._coming_entries or {}
        changes = [Change("delete", key, entry.row, False) for key, entry in old.items() if key not in new]
        for key, entry in new.items():
            if key not in old or (old[key].row, old[key].final) != (entry.row, entry.final):
                changes.append(Change("update" if key in old else "insert", key, entry.row, entry.final))
        self.columns, self._entries, self._coming_entries = self._coming_columns, new, None
        self._cursor, self._failures = cursor, 0
        is_first, self._was_ready = not self._was_ready, True
        return changes if changes or is_first else None

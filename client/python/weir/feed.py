"""Applies the messages of one subscription to its rows. It does no input or output."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from websockets.exceptions import WebSocketException

from .address import Address
from .errors import error_from, pause_after
from .results import Column, columns_in, data_frame
from .tokens import Tokens, is_about_token
from .values import Row, json_of, read_json, row_reader, with_parameters

if TYPE_CHECKING:
    import pandas

LOST_CONNECTION = (OSError, EOFError, WebSocketException)


class StaleTokenError(ConnectionError):
    """The server has refused a token, and a new one may do."""


@dataclass(frozen=True)
class Change:
    """A delete has the row that was deleted. `final` says that the row can only age out."""

    op: Literal["insert", "update", "delete"]
    key: str
    row: Row
    final: bool
    # If the rows are ordered by something that is nested or not selected, this sorts as they do.
    sort: str = ""


def subscribe_request(target: str | None, view: str | None, sql: str | None, last: str | None, from_now: bool) -> dict[str, Any]:
    if [target, view, sql].count(None) != 2:
        raise TypeError("subscribe takes either the name of a view or a query")
    if target is not None:
        view, sql = (target, None) if len(target.split()) == 1 else (None, target)
    request = {"view": view, "sql": sql, "last": last, "from": "now" if from_now else None}
    return {name: value for name, value in request.items() if value is not None}


def _in_order(rows: list[Row], order: dict[str, Any]) -> list[Row]:
    """Sorts by one column. NaN is the greatest number."""
    def key(row: Row) -> tuple[bool, Any]:
        value = row[order["column"]]
        return (True, 0) if value != value else (False, value)

    nulls = [row for row in rows if row[order["column"]] is None]
    others = sorted((row for row in rows if row[order["column"]] is not None), key=key, reverse=order["descending"])
    return nulls + others if order["nulls_first"] else others + nulls


class Feed:
    """The base of both kinds of subscription. It keeps its old rows while it catches up, so it never shows half a snapshot."""

    def __init__(self, address: Address, tokens: Tokens, request: dict[str, Any], params: Sequence[Any] | None) -> None:
        self.columns: list[Column] = []
        self.key: list[str] = []
        self.time: str | None = None
        self.watermark: datetime | None = None
        self.notices: list[str] = []
        self._address = address
        self._tokens = tokens
        self._has_old_token = False
        self._renewal: float | None = None
        self._order: list[dict[str, Any]] = []
        self._request = request
        self._params = params
        self._is_closed = False
        self._was_ready = False
        self._failures = 0
        self._cursor: str | None = None
        self._entries: dict[str, Change] = {}
        # The last "subscribed" message sets these. `_coming_entries` collects the rows until "ready", and is otherwise None.
        self._coming_entries: dict[str, Change] | None = None
        self._subscribed: dict[str, Any] = {}
        self._first_notices: list[str] = []
        self._read_row = row_reader([])

    @property
    def rows(self) -> list[Row]:
        """The rows as of the last changes that were given, in the order of the query's ORDER BY if it has one."""
        entries = list(self._entries.values())
        if any(entry.sort for entry in entries):
            return [entry.row for entry in sorted(entries, key=lambda entry: entry.sort)]
        rows = [entry.row for entry in entries]
        for order in reversed(self._order):
            rows = _in_order(rows, order)
        return rows

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self.columns, self.rows)

    def _auth(self, token: str) -> list[str]:
        """The answer to the ping says when the token expires, whatever this machine's clock says."""
        self._renewal = None
        return [json_of({"type": "auth", "token": token}), json_of({"type": "ping"})] if token else []

    def _until_renewal(self) -> float | None:
        return None if self._renewal is None else max(self._renewal - time.monotonic(), 0)

    def _greetings(self, token: str) -> list[str]:
        after = {"after": self._cursor} if self._cursor else {}
        subscribe = with_parameters({"type": "subscribe", "id": 1, "numbers": "string", **self._request, **after}, self._params)
        return [*self._auth(token), subscribe]

    def _pause_or_raise(self, error: Exception) -> float:
        """Gives the seconds to wait before connecting again. A server that was never reached is an error."""
        if not self._was_ready and not isinstance(error, StaleTokenError):
            raise self._address.unreachable(error) from error
        self._failures += 1
        return pause_after(self._failures)

    def _take(self, text: str | bytes) -> list[Change] | None:
        """Gives the changes that a message has made to `rows`, or None if there is nothing to tell."""
        message = read_json(text)
        match message["type"]:
            case "subscribed":
                self._subscribed = message
                self._read_row = row_reader(columns_in(message))
                self._coming_entries = dict(self._entries)
                self.notices = self._first_notices = message.get("notices", [])
            case "reset":
                self._coming_entries = {}
            case "ready":
                self._note_place(message)
                return self._catch_up()
            case "pong" if self._tokens.can_renew and "expires_in_ms" in message:
                self._renewal = time.monotonic() + max(0.75 * message["expires_in_ms"] / 1000, 0.2)
            case "changes":
                return self._apply(message)
            case "error":
                error = error_from(message["error"])
                has_run_out = self._was_ready and self._tokens.can_renew and error.code == "token_expired"
                if has_run_out or (is_about_token(error) and self._has_old_token):
                    self._tokens.forget()
                    raise StaleTokenError(error.message)
                raise error
        return None

    def _note_place(self, message: dict[str, Any]) -> None:
        self._cursor = message.get("cursor")
        # A row from the year 1 can put the watermark in the year 0, which Python lacks.
        watermark = message.get("watermark")
        self.watermark = datetime.fromisoformat(watermark) if watermark and watermark >= "0001" else None

    def _apply(self, message: dict[str, Any]) -> list[Change] | None:
        entries = self._entries if self._coming_entries is None else self._coming_entries
        changes = []
        for sent in message["changes"]:
            op, key = sent["op"], sent["key"]
            if op == "delete":
                changes.append(Change(op, key, entries.pop(key).row, False))
            else:
                entries[key] = Change(op, key, self._read_row(sent["row"]), sent["final"], sent.get("sort", ""))
                changes.append(entries[key])
        if "notices" in message:
            self.notices = self._first_notices + message["notices"]
        if self._coming_entries is not None:
            return None
        self._note_place(message)
        return changes or None

    def _catch_up(self) -> list[Change] | None:
        old, new = self._entries, self._coming_entries or {}
        changes = [Change("delete", key, entry.row, False) for key, entry in old.items() if key not in new]
        for key, entry in new.items():
            if key not in old or (old[key].row, old[key].final) != (entry.row, entry.final):
                changes.append(Change("update" if key in old else "insert", key, entry.row, entry.final, entry.sort))
        self.columns, self._entries, self._coming_entries = columns_in(self._subscribed), new, None
        self.key, self.time, self._order = (self._subscribed[name] for name in ("key", "time", "order"))
        self._failures = 0
        is_first, self._was_ready = not self._was_ready, True
        return changes if changes or is_first else None

"""The client for ordinary code, whose calls wait."""

import contextlib
import time
from collections.abc import Generator, Sequence
from typing import Any, Self

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync import client as sockets

from .address import Address
from .errors import WeirError
from .feed import LOST_CONNECTION, Change, Feed, subscribe_request
from .results import Result, result_in, sql_request
from .sending import Receipt, Rows, Sending
from .tokens import Tokens, TokenSource, is_about_token, with_token


def _send_all(socket: sockets.ClientConnection, messages: list[str]) -> None:
    """A server that refuses a token hangs up, and the next message that is received says why."""
    with contextlib.suppress(ConnectionClosed):
        for message in messages:
            socket.send(message)


class Subscription(Feed):
    """An iterator over lists of changes, the first of which inserts the rows that were there. It reconnects by itself."""

    def __init__(self, address: Address, tokens: Tokens, request: dict[str, Any], params: Sequence[Any] | None) -> None:
        super().__init__(address, tokens, request, params)
        self._socket: sockets.ClientConnection | None = None
        self._changes = self._follow()
        self._first = [next(self._changes)]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> list[Change]:
        return self._first.pop() if self._first else next(self._changes)

    def close(self) -> None:
        """Ends the iteration, even if another thread is waiting in it."""
        self._is_closed = True
        if self._socket:
            self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self) -> Generator[list[Change], None, None]:
        while not self._is_closed:
            try:
                with sockets.connect(**self._address.socket_options()) as self._socket:
                    self._has_old_token = self._tokens.has_old
                    _send_all(self._socket, self._greetings(self._tokens.get()))
                    while not self._is_closed:
                        if (changes := self._take(self._receive(self._socket))) is not None:
                            yield changes
            except LOST_CONNECTION as error:
                if not self._is_closed:
                    time.sleep(self._pause_or_raise(error))

    def _receive(self, socket: sockets.ClientConnection) -> str | bytes:
        while True:
            if self._until_renewal() == 0:
                self._tokens.forget()
                _send_all(socket, self._auth(self._tokens.get()))
            with contextlib.suppress(TimeoutError):
                return socket.recv(self._until_renewal())


class Connection:
    def __init__(self, address: Address, tokens: Tokens) -> None:
        self._address = address
        self._tokens = tokens
        self._http = httpx.Client(**address.http_options())

    def sql(self, text: str, params: Sequence[Any] | None = None) -> Result:
        """Runs a script, in which $1, $2 and so on stand for `params`."""
        return result_in(self._post(sql_request(text, params)))

    def send(
        self, stream: str, rows: Rows, *, partition: str | None = None, idempotency_key: str | None = None, retry_for: float = 60
    ) -> Receipt:
        """Stores rows in batches. While the server is away a batch is tried again for `retry_for` seconds, and is never stored twice."""
        sending = Sending(stream, partition, idempotency_key, retry_for)
        for request in sending.requests(rows):
            while True:
                try:
                    sending.take(self._post(request))
                    break
                except WeirError as error:
                    time.sleep(sending.pause_or_raise(error))
        return sending.receipt

    def subscribe(
        self,
        target: str | None = None,
        params: Sequence[Any] | None = None,
        *,
        view: str | None = None,
        sql: str | None = None,
        last: str | None = None,
        from_now: bool = False,
    ) -> Subscription:
        """Follows a view or a query, and returns once it has the present rows. A `target` of one word is the name of a view."""
        return Subscription(self._address, self._tokens, subscribe_request(target, view, sql, last, from_now), params)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _post(self, request: dict[str, Any]) -> dict[str, Any]:
        has_old_token = self._tokens.has_old
        try:
            with self._address.reaching():
                return self._address.reply_in(self._http.post(**with_token(request, self._tokens.get())))
        except WeirError as error:
            if not (has_old_token and is_about_token(error)):
                raise
        # A request with a wrong token has done nothing, so it can be made again.
        self._tokens.forget()
        return self._post(request)


def connect(url: str | None = None, token: TokenSource = None) -> Connection:
    """The defaults are WEIR_URL, or else the usual local server, and WEIR_TOKEN. Nothing is sent until the first call."""
    return Connection(Address(url), Tokens(token))

"""The client for asyncio. Its calls mean what those of `weir.connect` do."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Generator, Sequence
from typing import Any, Self

import httpx
from websockets.asyncio import client as sockets
from websockets.exceptions import ConnectionClosed

from .address import Address
from .errors import WeirError
from .feed import LOST_CONNECTION, Change, Feed, subscribe_request
from .results import Result, result_in, sql_request
from .sending import Receipt, Rows, Sending
from .tokens import AsyncTokenSource, Tokens, is_about_token, with_token


async def _send_all(socket: sockets.ClientConnection, messages: list[str]) -> None:
    """A server that refuses a token hangs up, and the next message that is received says why."""
    with contextlib.suppress(ConnectionClosed):
        for message in messages:
            await socket.send(message)


class Subscription(Feed):
    """It connects when it is first awaited, entered by `async with`, or iterated."""

    def __init__(self, address: Address, tokens: Tokens, request: dict[str, Any], params: Sequence[Any] | None) -> None:
        super().__init__(address, tokens, request, params)
        self._socket: sockets.ClientConnection | None = None
        self._changes = self._follow()
        self._first: list[list[Change]] = []

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> list[Change]:
        return self._first.pop() if self._first else await anext(self._changes)

    async def close(self) -> None:
        self._is_closed = True
        if self._socket:
            await self._socket.close()

    async def __aenter__(self) -> Self:
        if not self._was_ready:
            self._first.append(await anext(self._changes))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def _follow(self) -> AsyncGenerator[list[Change], None]:
        while not self._is_closed:
            try:
                async with sockets.connect(**self._address.socket_options()) as self._socket:
                    self._has_old_token = self._tokens.has_old
                    await _send_all(self._socket, self._greetings(await self._tokens.get_async()))
                    while not self._is_closed:
                        if (changes := self._take(await self._receive(self._socket))) is not None:
                            yield changes
            except LOST_CONNECTION as error:
                if not self._is_closed:
                    await asyncio.sleep(self._pause_or_raise(error))

    async def _receive(self, socket: sockets.ClientConnection) -> str | bytes:
        while True:
            if self._until_renewal() == 0:
                self._tokens.forget()
                await _send_all(socket, self._auth(await self._tokens.get_async()))
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(socket.recv(), self._until_renewal())


class Connection:
    def __init__(self, address: Address, tokens: Tokens) -> None:
        self._address = address
        self._tokens = tokens
        self._http = httpx.AsyncClient(**address.http_options())

    async def sql(self, text: str, params: Sequence[Any] | None = None) -> Result:
        return result_in(await self._post(sql_request(text, params)))

    async def send(
        self, stream: str, rows: Rows, *, partition: str | None = None, idempotency_key: str | None = None, retry_for: float = 60
    ) -> Receipt:
        sending = Sending(stream, partition, idempotency_key, retry_for)
        for request in sending.requests(rows):
            while True:
                try:
                    sending.take(await self._post(request))
                    break
                except WeirError as error:
                    await asyncio.sleep(sending.pause_or_raise(error))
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
        return Subscription(self._address, self._tokens, subscribe_request(target, view, sql, last, from_now), params)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _post(self, request: dict[str, Any]) -> dict[str, Any]:
        has_old_token = self._tokens.has_old
        try:
            with self._address.reaching():
                return self._address.reply_in(await self._http.post(**with_token(request, await self._tokens.get_async())))
        except WeirError as error:
            if not (has_old_token and is_about_token(error)):
                raise
        # A request with a wrong token has done nothing, so it can be made again.
        self._tokens.forget()
        return await self._post(request)


def connect(url: str | None = None, token: AsyncTokenSource = None) -> Connection:
    return Connection(Address(url), Tokens(token))

"""The client for asyncio. Its calls mean what those of `weir.connect` do."""

import asyncio
from collections.abc import AsyncGenerator, Generator, Sequence
from typing import Any, Self

import httpx
from websockets.asyncio import client as sockets

from .address import Address
from .errors import WeirError
from .feed import LOST_CONNECTION, Change, Feed, subscribe_request
from .results import Result, result_in, sql_request
from .sending import Receipt, Rows, Sending


class Subscription(Feed):
    """It connects when it is first awaited, entered by `async with`, or iterated."""

    def __init__(self, address: Address, request: dict[str, Any], params: Sequence[Any] | None) -> None:
        super().__init__(address, request, params)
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
                async with sockets.connect(self._address.socket_url, max_size=None, close_timeout=1) as self._socket:
                    for greeting in self._greetings():
                        await self._socket.send(greeting)
                    while not self._is_closed:
                        if (changes := self._take(await self._socket.recv())) is not None:
                            yield changes
            except LOST_CONNECTION as error:
                if not self._is_closed:
                    await asyncio.sleep(self._pause_or_raise(error))


class Connection:
    def __init__(self, address: Address) -> None:
        self._address = address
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
        return Subscription(self._address, subscribe_request(target, view, sql, last, from_now), params)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _post(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._address.reaching():
            return self._address.reply_in(await self._http.post(**request))


def connect(url: str | None = None, token: str | None = None) -> Connection:
    return Connection(Address(url, token))

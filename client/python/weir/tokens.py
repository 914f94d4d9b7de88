"""The token in use, which a function may supply."""

import inspect
import os
from collections.abc import Awaitable, Callable
from typing import Any

from .errors import WeirError

TokenSource = str | Callable[[], str] | None
AsyncTokenSource = TokenSource | Callable[[], Awaitable[str]]


class Tokens:
    """A function is asked when there is no token yet, or the last has been forgotten."""

    def __init__(self, source: AsyncTokenSource) -> None:
        self.can_renew = callable(source)
        self._source = source or os.environ.get("WEIR_TOKEN", "")
        self._latest: str | None = None

    @property
    def has_old(self) -> bool:
        return self.can_renew and self._latest is not None

    def forget(self) -> None:
        self._latest = None

    def get(self) -> str:
        token = self._ask()
        if not isinstance(token, str):
            raise TypeError("the function for tokens must return a str; weir.aio also takes one that is async")
        self._latest = token
        return token

    async def get_async(self) -> str:
        asked = self._ask()
        self._latest = token = await asked if inspect.isawaitable(asked) else str(asked)
        return token

    def _ask(self) -> str | Awaitable[str]:
        return self._latest or (self._source() if callable(self._source) else self._source)


def is_about_token(error: WeirError) -> bool:
    return error.code in ("unauthorized", "token_expired")


def with_token(request: dict[str, Any], token: str) -> dict[str, Any]:
    return {**request, "headers": {**request.get("headers", {}), "Authorization": f"Bearer {token}"}} if token else request

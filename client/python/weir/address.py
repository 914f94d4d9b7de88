"""Where a server is, and how its HTTP replies are read."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
from websockets.exceptions import InvalidStatus

from .errors import WeirError, error_from
from .values import read_json


class Address:
    def __init__(self, url: str | None) -> None:
        url = url or os.environ.get("WEIR_URL") or "127.0.0.1:7878"
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.socket_url = f"{self.url.replace('http', 'ws', 1)}/v1/ws"
        self._tls = ssl.create_default_context(cafile=os.environ.get("WEIR_CA_FILE") or None) if self.url.startswith("https:") else None

    def http_options(self) -> dict[str, Any]:
        # A query may run for as long as the server lets it.
        return {"base_url": self.url, "verify": self._tls or True, "timeout": httpx.Timeout(None, connect=10)}

    def socket_options(self) -> dict[str, Any]:
        return {"uri": self.socket_url, "ssl": self._tls, "max_size": None, "close_timeout": 1}

    def unreachable(self, cause: Exception) -> WeirError:
        if isinstance(cause, InvalidStatus):
            with suppress(ValueError, LookupError, TypeError):
                return error_from(read_json(bytes(cause.response.body))["error"])
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return WeirError("untrusted", f"the certificate of {self.url} cannot be trusted; see WEIR_CA_FILE: {cause}")
        return WeirError("unreachable", f"no whole reply came from {self.url}: {cause}")

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.TransportError as error:
            raise self.unreachable(error) from error

    def reply_in(self, response: httpx.Response) -> dict[str, Any]:
        try:
            reply: dict[str, Any] = read_json(response.content)
        except ValueError:
            raise WeirError("unreachable", f"{self.url} answered with the status {response.status_code}, but not as Weir does") from None
        if "error" in reply:
            raise error_from(reply["error"])
        return reply

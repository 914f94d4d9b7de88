"""A client of Weir, the streaming SQL server. `weir.aio` has the same calls for asyncio."""

from . import aio
from .blocking import Connection, Subscription, connect
from .errors import WeirError
from .feed import Change
from .results import Column, Result
from .sending import Receipt

__all__ = ["Change", "Column", "Connection", "Receipt", "Result", "Subscription", "WeirError", "aio", "connect"]

"""The one exception of the package, and the pauses between tries."""

import random
from typing import Any


class WeirError(Exception):
    """Its `code` is the server's, or "unreachable". `line` and `column` are a place in the SQL or in the rows."""

    def __init__(self, code: str, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(code, message, line, column)
        self.code = code
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return self.message


def error_from(error: dict[str, Any]) -> WeirError:
    return WeirError(error["code"], error["message"], error.get("line"), error.get("column"))


def pause_after(failures: int) -> float:
    """Gives ever more seconds, unevenly, so that clients do not all come back at once."""
    return 0.1 * 2.0 ** min(failures, 5) * random.uniform(0.5, 1)

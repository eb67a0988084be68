"""MCP lists tools a page at a time. Each page gives the cursor for the next."""

from typing import Any

from schemalint.errors import InputError
from schemalint.jsondata import Json


class Pages:
    """The pages of one listing."""

    def __init__(self) -> None:
        self.pages: list[tuple[Any, list[Any]]] = []  # each one's own cursor, and its tools
        self._cursor: Any = None
        self._seen: set[str] = set()

    def add(self, tools: list[Any], next_cursor: Any) -> Json | None:
        """Takes a page. Returns the parameters of the next request, or None after the last."""
        if self._cursor == "" and tools == self.pages[0][1]:
            return None  # "" is a valid cursor, but this server meant it as the end
        self.pages.append((self._cursor, tools))
        if next_cursor is None:
            return None
        if str(next_cursor) in self._seen:
            raise InputError("its pages go round in a circle")
        self._cursor = next_cursor
        self._seen.add(str(next_cursor))
        return {"cursor": next_cursor}

    def tools(self) -> list[Any]:
        return [tool for _, page in self.pages for tool in page]

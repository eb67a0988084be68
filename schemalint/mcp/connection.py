"""A channel to a server that carries JSON-RPC messages as lines of bytes."""

import json
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, Protocol

from schemalint import jsondata
from schemalint.jsondata import Json, section

BUFFER_BYTES = 2**16  # what a pipe holds
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

OnMessage = Callable[[bytes], None]
OnLog = Callable[[str], None]  # with a line of a command's standard error, secrets and all
OnEnd = Callable[[str | None], None]  # with the reason, unless the server ended well


class Connection(Protocol):
    def send(self, line: bytes) -> None:
        """Never waits for the server."""

    def close(self, grace: float) -> None:
        """Gives the server `grace` seconds to finish, and then leaves nothing running."""


def to_line(message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def from_line(line: bytes) -> Any:
    """None if it is not JSON. It is lenient, so that a NaN in one tool does not cost the rest."""
    with suppress(ValueError):
        return jsondata.parse(line, unique_keys=False)
    with suppress(ValueError, RecursionError):
        return json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    return None


def is_stateless(request: Json) -> bool:
    """Whether it is in a revision with no handshake, where each request says who is asking."""
    return VERSION_KEY in section(request, "params", "_meta")


def own_id() -> str:
    """An id for a request of our own, which cannot collide with the client's ids."""
    return f"schemalint-{os.urandom(8).hex()}"


def id_key(id: Any) -> Any:
    """A request's id as a dictionary key, even if it is invalid, such as a list."""
    return repr(id) if type(id) in (dict, list) else id


def answered(id: Any, keys: Collection[Any]) -> Any:
    """The key of the request that an answer is for. Some servers answer the id 1 as "1"."""
    if (key := id_key(id)) in keys:
        return key
    return next((each for each in keys if str(each) == str(id)), key)


def error_line(id: Any, code: int, message: str) -> bytes:
    return to_line({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})

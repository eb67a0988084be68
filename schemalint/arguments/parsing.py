"""Takes arguments as text, bytes or Python values, within the limits."""

import re
from typing import Any

from schemalint import jsondata, limits
from schemalint.errors import InputError, LimitError
from schemalint.text import clip

SURELY_SMALL = 2 * limits.ARGUMENT_CONTAINERS  # characters, too few to pass either limit
_STRING = rb'(?s)"(?:[^"\\]++|\\.)*+"?'


def text_of(raw: Any) -> bytes:
    """The JSON text of arguments. Raises InputError, or ValueError for half a surrogate pair."""
    if isinstance(raw, str):
        text = raw.encode()
    else:
        text = bytes(raw) if is_text(raw) else jsondata.encode(raw)
    if len(text) >= SURELY_SMALL:
        _check_size(text)
    return text


def _check_size(text: bytes) -> None:
    if len(text) > limits.ARGUMENT_BYTES:
        raise LimitError(f"larger than {limits.ARGUMENT_BYTES >> 20} MiB, which is the limit")
    most = limits.ARGUMENT_CONTAINERS
    if _openings(text) > most and _openings(re.sub(_STRING, b"", text)) > most:
        raise LimitError(f"more than {most:,} objects and lists, which is the limit")


def _openings(text: bytes) -> int:
    return text.count(b"{") + text.count(b"[")


def value_of(raw: Any, text: bytes) -> Any:
    """A private value for arguments and their text. Raises ValueError or InputError."""
    return jsondata.parse(text) if is_text(raw) else jsondata.copy(raw, text)


def is_text(raw: Any) -> bool:
    return isinstance(raw, str | bytes | bytearray)


def why_unreadable(error: Exception) -> str:
    match error:
        case InputError():
            return str(error)
        case jsondata.TooDeep() | RecursionError():
            return jsondata.TOO_DEEP
        case jsondata.CutOff():
            return "the JSON is cut off; send it whole"
        case jsondata.TrailingText():
            return "more follows the JSON value; send one value, with nothing after it"
    return f"not valid JSON: {clip(str(error), 160)}"

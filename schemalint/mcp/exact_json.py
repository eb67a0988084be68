"""JSON that is written back exactly as it was read, huge numbers and lone surrogates too."""

import json
import math
import sys
from typing import Any

from schemalint.jsondata import Json
from schemalint.text import whole_characters

_AS_ZEROS = bytes.maketrans(b"123456789E-+", b"000000000e00")
# A fraction with more digits than a float holds has at least eight on one side of its point.
_INEXACT_SHAPES = (
    b"." + b"0" * 8,
    b"0" * 8 + b".",
    b"0" * 16 + b"e",
    b"0e000",
    b"NaN",
    b"Infinity",
)


class _Number(float):
    """A number with its original text, since a float cannot hold 1e999 or twenty digits."""

    def __init__(self, text: str) -> None:
        self.text = text


def may_be_rounded(line: bytes) -> bool:
    """False if floats surely hold all of its numbers: none is long, huge, tiny or NaN.

    An integer is exact at any length.
    """
    shape = line.translate(_AS_ZEROS)
    return any(sign in shape for sign in _INEXACT_SHAPES)


def read(line: bytes, unique_keys: bool = False) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(
            line.decode("utf-8-sig", "replace"),
            strict=False,
            parse_float=_Number,
            object_pairs_hook=_without_repeats if unique_keys else None,
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("it repeats a key")
    return members


def to_line(value: Any) -> bytes:
    parts: list[str] = []
    _write(value, parts)
    return "".join(parts).encode() + b"\n"


def _write(value: Any, parts: list[str]) -> None:
    if type(value) is dict and value:
        for index, (key, item) in enumerate(value.items()):
            parts += ("," if index else "{", json.dumps(key), ":")
            _write(item, parts)
        parts.append("}")
    elif type(value) is list and value:
        for index, item in enumerate(value):
            parts.append("," if index else "[")
            _write(item, parts)
        parts.append("]")
    elif type(value) is _Number:
        parts.append(value.text)
    elif type(value) is float and math.isinf(value):  # it was a number too large for a float
        parts.append("1e999" if value > 0 else "-1e999")
    else:
        parts.append(json.dumps(value))


def nearest_plain(value: Any) -> Any:
    """The value with ordinary floats and valid Unicode, as the rest of the package needs."""
    if type(value) is dict:
        return {nearest_plain(key): nearest_plain(item) for key, item in value.items()}
    if type(value) is list:
        return [nearest_plain(item) for item in value]
    if type(value) is _Number:
        return float(value) if math.isfinite(value) else math.copysign(sys.float_info.max, value)
    return whole_characters(value, "replace") if type(value) is str else value


def made_exact(edited: Any, original: Any) -> Any:
    """Puts the exact numbers and text of `original` back wherever `edited` did not change them.

    `edited` was made from `nearest_plain(original)`.
    """
    if type(edited) is dict and type(original) is dict:
        keys = {nearest_plain(key): key for key in original}
        return {
            keys.get(key, key): made_exact(item, original[keys[key]]) if key in keys else item
            for key, item in edited.items()
        }
    if type(edited) is list and type(original) is list and len(edited) == len(original):
        return list(map(made_exact, edited, original))
    is_kept = type(edited) in (str, float) and type(original) in (str, _Number)
    return original if is_kept and edited in (original, nearest_plain(original)) else edited

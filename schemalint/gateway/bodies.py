"""JSON as clients and servers really write it, which is not always strict JSON."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from schemalint import jsondata
from schemalint.mcp import exact_json

_SURROGATE = rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"


class Parsed(NamedTuple):
    value: Any
    is_strict: bool  # False where it has NaN, 1e999 or half a surrogate pair, which msgspec loses

    def encode(self, changed: Any) -> bytes:
        """Something made from the value, written so that nothing else in it changes."""
        if self.is_strict:
            with suppress(UnicodeEncodeError):  # JSON text within it held half a pair
                return msgspec.json.encode(changed)
        return exact_json.to_line(changed).rstrip()


def parse_reply(content: bytes) -> Parsed | None:
    """None if no SDK could read it either. As in the SDKs, the last of two equal keys counts."""
    with suppress(ValueError, RecursionError):
        return Parsed(msgspec.json.decode(content), is_strict=True)
    with suppress(ValueError, RecursionError):
        return Parsed(json.loads(content.decode("utf-8-sig", errors="replace")), is_strict=False)
    return None


def parse_request(content: bytes) -> Parsed | None:
    """None unless writing it again would change nothing for the provider."""
    with suppress(ValueError):
        jsondata.parse(content)  # which refuses a repeated key
        return parse_reply(content)
    with suppress(ValueError):
        # A client in JavaScript that shortens a text may cut an emoji in two.
        jsondata.parse(re.sub(_SURROGATE, rb"\\u0020", content))
        return Parsed(json.loads(content), is_strict=False)
    return None

"""Copies of what a provider or its SDK gave, in a form that can be sent back."""

from typing import Any

import msgspec

from schemalint import limits
from schemalint.jsondata import Json


def pruned(fields: Json, dropped: Any = (), nulls: Any = ()) -> Json:
    """A shallow copy with neither the `dropped` keys nor any null but those under `nulls`."""
    return {
        key: value
        for key, value in fields.items()
        if key not in dropped and (value is not None or key in nulls)
    }


def whole_characters(text: str, errors: str = "surrogatepass") -> str:
    """Text with the two halves of each surrogate pair joined. `errors` is for a lone half."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def plain_copy(value: Any, binary: bool, errors: str = "surrogatepass", depth: int = 0) -> Any:
    """A deep copy that a client can encode. Bytes become base64, unless the API is `binary`."""
    if type(value) is str:
        return whole_characters(value, errors)
    if isinstance(value, dict | list | tuple) and depth > limits.NESTING + 20:
        return None  # far past what any arguments may have, and short of Python's own limit
    if isinstance(value, dict):
        return {
            plain_copy(key, binary, errors): plain_copy(item, binary, errors, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain_copy(item, binary, errors, depth + 1) for item in value]
    return value if binary and type(value) is bytes else msgspec.to_builtins(value, enc_hook=str)

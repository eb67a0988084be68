"""JSON values: exact parsing, copying, comparing, and pointers into them."""

from collections.abc import Callable, Iterable
from typing import Any

import jiter
import msgspec

from schemalint import limits
from schemalint.errors import InputError, LimitError
from schemalint.text import whole_characters

Json = dict[str, Any]
Steps = tuple[str | int, ...]

TOO_DEEP = f"nested more than {limits.NESTING} levels deep, which is the limit"
TYPE_NAMES: dict[type, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
    dict: "object",
    list: "array",
}


_split = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode


class TooDeep(ValueError):
    """JSON text that nests past the limit."""


class CutOff(ValueError):
    """JSON text that ends inside its value."""


class TrailingText(ValueError):
    """JSON text that goes on after its value."""


# The parser has one class of error, and tells the cause only in its first words.
_PARSE_ERRORS = {"recursion": TooDeep, "EOF": CutOff, "trailing characters": TrailingText}


def parse(text: bytes, unique_keys: bool = True) -> Any:
    """Strict JSON, with large integers exact. Raises ValueError."""
    try:
        return jiter.from_json(text, allow_inf_nan=False, catch_duplicate_keys=unique_keys)
    except ValueError as error:
        for start, kind in _PARSE_ERRORS.items():
            if str(error).startswith(start):
                raise kind(str(error)) from None
        raise


def decode(text: bytes) -> Any:
    """JSON that we encoded ourselves. jiter reuses known strings, which makes lookups quicker."""
    try:
        return jiter.from_json(text)
    except ValueError:  # a rewrite has nested it past jiter's limit
        return msgspec.json.decode(text)


def dump_object(value: Any) -> Any:
    """An SDK's object as the JSON that it stands for on the wire."""
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    for plain in (str, int, float):
        if isinstance(value, plain):
            return plain(value)
    if hasattr(value, "items") and not isinstance(value, type):
        return dict(value.items())
    raise TypeError(f"a {type(value).__name__} is not JSON")


def encode(value: Any, hook: Callable[[Any], Any] = dump_object) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=hook)
    except RecursionError:
        raise LimitError(TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None


def content_key(value: Any, hook: Callable[[Any], Any] = dump_object) -> bytes:
    """A cache's key for a value: different values give different bytes.

    JSON would not do, since its encoder writes infinity as null. So the key is MessagePack.
    """
    try:
        return msgspec.msgpack.encode(value, enc_hook=hook)
    except (OverflowError, RecursionError, TypeError, ValueError):
        # It has an integer past 64 bits. Or it is not JSON, and then this raises and says why.
        return encode(copy(value, encode(value, hook)))


def item_keys(key: bytes) -> list[bytes] | None:
    """The content key of each item, from that of a list. None if the key does not give them."""
    try:
        return list(map(bytes, _split(key)))
    except msgspec.DecodeError:
        return None


def copy(value: Any, encoded: bytes | None = None) -> Any:
    """A private copy in plain JSON types. `encoded` is `encode(value)`, if that is at hand."""
    encoded = encoded or encode(value)
    try:
        copied = jiter.from_json(encoded)
    except ValueError:
        raise LimitError(TOO_DEEP) from None
    # The encoder writes NaN and Infinity as null.
    if b"null" in encoded and copied != value and not is_finite(value):
        raise InputError("NaN and Infinity are not JSON")
    return copied


def is_finite(value: Any) -> bool:
    """Whether a value has no NaN or Infinity anywhere in it."""
    import json

    try:
        json.dumps(value, allow_nan=False, skipkeys=True, default=lambda _: None)
    except ValueError:
        return False
    return True


def type_of(value: Any) -> str:
    """The narrowest JSON Schema type of a value."""
    return "integer" if type(value) is float and value.is_integer() else TYPE_NAMES[type(value)]


def same(a: Any, b: Any) -> bool:
    """JSON equality, in which true is not 1."""
    if type(a) is dict and type(b) is dict:
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if type(a) is list and type(b) is list:
        return len(a) == len(b) and all(map(same, a, b))
    return bool(a == b) and (type(a) is bool) == (type(b) is bool)


def canonical(value: Any) -> bytes:
    """The same bytes for equal values, whatever the order of their keys."""
    return msgspec.json.encode(value, order="sorted")


def distinct(values: Iterable[Any]) -> list[Any]:
    """The values, in order, without repeats."""
    return list({canonical(value): value for value in values}.values())


def escape(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def to_pointer(steps: Iterable[str | int]) -> str:
    return "".join(f"/{escape(str(step))}" for step in steps)


def to_steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def lookup(value: Any, steps: Iterable[str | int]) -> Any:
    """The value at the end of `steps`. Raises LookupError."""
    for step in steps:
        if type(value) is list and str(step).isdecimal():
            value = value[int(step)]
        elif type(value) is dict:
            value = value[step]
        else:
            raise LookupError(step)
    return value


def objects(value: Any) -> list[tuple[int, Json]]:
    """The objects in a list, with their indexes. Anything but a list has none."""
    if type(value) is not list:
        return []
    return [(index, item) for index, item in enumerate(value) if type(item) is dict]


def section(value: Any, *keys: str) -> Json:
    """The object under a chain of keys, or an empty one."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value if type(value) is dict else {}


def without(value: Json, *keys: str) -> Json:
    """A shallow copy that lacks some keys."""
    out = value.copy()
    for key in keys:
        if key in out:
            del out[key]
    return out


def pruned(fields: Json, dropped: Any = (), nulls: Any = ()) -> Json:
    """A shallow copy with neither the `dropped` keys nor any null but those under `nulls`."""
    return {
        key: value
        for key, value in fields.items()
        if key not in dropped and (value is not None or key in nulls)
    }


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

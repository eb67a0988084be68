"""Translates between a value as the schema's author means it and as the model sends it."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from schemalint import limits
from schemalint.errors import LimitError
from schemalint.jsondata import Json, Steps


class Unfit(Exception):
    """A value that the shown schema has no form for."""


class Fault:
    """Stands in a decoded value for a part that could not be restored."""

    def __init__(self, message: str, decoding: "Decoding") -> None:
        self.message = message
        decoding.faulty = True
        decoding.faults += 1
        if decoding.faults > limits.UNREADABLE_VALUES:
            most = f"{limits.UNREADABLE_VALUES:,}"
            raise LimitError(
                f"more than {most} values cannot be read, which is the limit; the last: {message}"
            )


class Decoding:
    """One value's way back. `rescue` reads text that is not quite JSON, or raises ValueError."""

    faulty = False
    faults = 0
    rescue: Callable[[str], Any] | None = None


class Encoding:
    """One value's way out."""

    def __init__(self, fits: Callable[[Json, Any], bool]) -> None:
        self.fits = fits  # whether a value fits a node of the shown schema
        self.tried: dict[tuple[int, int], Any] = {}
        self.omits_nulls = False  # whether some null was sent as left out, as the user allowed


class Codec:
    """Null, and a value of an unexpected type, pass through decoding for the validator to judge."""

    label = ""  # a key to wrap such a value in
    keeps_shape = False  # whether only its members are translated, each on its own
    translates_default = False  # or else a default moves to the description

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def member(self, key: str) -> tuple["Codec | None", bool]:
        """The codec under a key as sent, and whether null there means left out."""
        return None, False

    def with_default(self, downgraded: Json) -> Json:
        """A node with its default as it is sent, if the codec translates defaults."""
        return downgraded

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        raise NotImplementedError

    def encode(self, value: Any, encoding: Encoding) -> Any:
        raise NotImplementedError

    def locate(self, sent: Any, steps: Steps) -> Steps:
        """Where a part of the decoded value stands in `sent`."""
        return steps


class Part(msgspec.Struct):
    """A node as the model is shown it. With no codec, its values need no translation."""

    downgraded: Json
    codec: Codec | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.downgraded, self.codec))


def decode(codec: Codec | None, sent: Any, decoding: Decoding) -> Any:
    return sent if codec is None else codec.decode(sent, decoding)


def encode(codec: Codec | None, value: Any, encoding: Encoding) -> Any:
    return value if codec is None else codec.encode(value, encoding)


def locate(codec: Codec | None, sent: Any, steps: Steps) -> Steps:
    return steps if codec is None else codec.locate(sent, steps)


class Link(Codec):
    """The codec of a definition, which may refer to itself."""

    __eq__ = object.__eq__

    def __init__(self) -> None:
        self.part = Part({})

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        return decode(self.part.codec, sent, decoding)

    def encode(self, value: Any, encoding: Encoding) -> Any:
        return encode(self.part.codec, value, encoding)

    def locate(self, sent: Any, steps: Steps) -> Steps:
        return locate(self.part.codec, sent, steps)


class Wrapped(Codec):
    """A value sent as the only property of an object."""

    def __init__(self, key: str, inner: Codec | None) -> None:
        self.key, self.inner = key, inner

    def member(self, key: str) -> tuple[Codec | None, bool]:
        return self.inner, False

    def _holds(self, sent: Any) -> bool:
        return type(sent) is dict and len(sent) == 1 and self.key in sent

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if not self._holds(sent):
            return Fault(f'expected an object whose only key is "{self.key}"', decoding)
        return decode(self.inner, sent[self.key], decoding)

    def encode(self, value: Any, encoding: Encoding) -> Any:
        return {self.key: encode(self.inner, value, encoding)}

    def locate(self, sent: Any, steps: Steps) -> Steps:
        return (self.key, *locate(self.inner, sent[self.key], steps)) if self._holds(sent) else ()

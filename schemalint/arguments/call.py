"""The outcome of checking one call."""

from typing import Any

import msgspec

from schemalint.jsondata import Steps
from schemalint.wire.replies import RawCall

UNKNOWN_KEY = "unknown-key"


class Problem(msgspec.Struct, frozen=True):
    """One thing that is wrong with a call or an answer."""

    pointer: str
    """Where it is, as a JSON Pointer in the original schema's names and shapes."""
    message: str
    """What is wrong, as in "expected at least 1, got -50"."""
    cause: str
    """The keyword that failed, such as "minimum", or a word such as "json" or "unknown-key"."""


class Call(msgspec.Struct):
    """A model's call to a tool, restored to the tool's original shape and checked."""

    name: str
    """The tool's original name. If there is no such tool, the name that the model gave."""
    ok: bool
    """Whether the call is whole and valid, and so can run."""
    arguments: Any = None
    """The arguments as plain JSON, in the original shape. None unless `ok`."""
    raw: Any = None
    """The arguments as the model sent them."""
    namespace: str | None = None
    """The tool's `Namespace`, if it has one."""
    sent_name: str | None = None
    """The name that the model knows the tool by."""
    parsed: Any = None
    """A Python tool's values: the instance of a type, or the keywords for a function."""
    id: Any = None
    """The id that the call's result has to carry. None where the API has none."""
    problems: list[Problem] = []
    """What is wrong with it. Empty when `ok`."""
    repairs: list[str] = []
    """The slips that were mended, in words."""
    feedback: str = ""
    """What to tell the model, so that it calls again. Empty when `ok`."""
    origin: RawCall | None = None
    """For `Toolset.results`: the call as it stood in its reply. Not for your own use."""


class Restored(msgspec.Struct, frozen=True):
    """A call in its original shape, for a receiver that checks it for itself."""

    arguments: Any  # None unless restored
    restored: bool
    feedback: str  # what we would tell the model; empty if the call is valid


class Issue(msgspec.Struct):
    """A problem, with what repair and feedback need to know about it."""

    steps: Steps
    cause: str
    message: str
    wants: frozenset[str] = frozenset()  # the types due, where the value has another
    near: str | None = None  # the declared key that an undeclared one resembles

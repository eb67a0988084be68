"""The outcome of checking one call."""

from typing import Any

import msgspec

from schemalint.jsondata import Steps

UNKNOWN_KEY = "unknown-key"


class Problem(msgspec.Struct, frozen=True):
    pointer: str  # within the arguments, in the original schema's names and shapes
    message: str
    cause: str  # the keyword that failed, or a word such as "json" or "unknown-key"


class Call(msgspec.Struct):
    name: str  # the original one, if the tool exists
    ok: bool
    arguments: Any = None  # None unless ok
    raw: Any = None  # as the model sent them
    namespace: str | None = None
    sent_name: str | None = None  # the name that the model knows the tool by
    parsed: Any = None  # the instance, where the tool was a Pydantic model
    id: Any = None
    problems: list[Problem] = []
    repairs: list[str] = []
    feedback: str = ""  # for the model; empty when ok
    origin: Any = None  # the wire's own record of the call, which its result has to answer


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

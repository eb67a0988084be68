"""The owner of what the package remembers between calls. It is safe across threads and forks.

A shared cache holds only JSON and what was made from JSON. Anything that refers to a user's
function or class is kept on that object, with `memo_of`, and so is let go along with it.
"""

import os
import weakref
from _thread import allocate_lock
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

Value = TypeVar("Value")

_MB = 2**20

_lock = allocate_lock()
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while it is held
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Cache(Generic[Value]):
    """Results by the content of their input, bounded in entries and in bytes of input.

    Values must not change once they are stored.
    """

    def __init__(self, entries: int = 4096, size: int = 8 * _MB) -> None:
        self._values: dict[Hashable, Value] = {}
        self._entries, self._size, self._used = entries, size, 0
        self.get = self._values.get

    def put(self, key: Hashable, value: Value, size: int) -> None:
        if size > self._size:
            return
        with _lock:
            self._used += size
            is_full = len(self._values) >= self._entries or self._used > self._size
            if is_full:
                self._used = size
        # Starting afresh when full spares every hit the bookkeeping of an eviction order.
        # Dropping a value can run a user's finaliser, so the lock is released first.
        if is_full:
            self._values.clear()
        self._values[key] = value

    def clear(self) -> None:
        self._values.clear()
        self._used = 0


# Each entry says what is kept, and under which key.
_SHARED: dict[str, Cache[Any]] = {
    # For `lint`
    "findings": Cache(),  # of a whole input
    "tool results": Cache(),  # the findings of one tool, for when it comes in another list
    "request heads": Cache(size=16 * _MB),  # a request without its later messages, as read
    "messages": Cache(entries=16384, size=24 * _MB),  # one message of a history, as read
    # For `validate`
    "bare checkers": Cache(),  # of a tool with no target
    # For `Toolset`, `Output` and `prepare`
    "catalogues": Cache(entries=1024),  # of a whole input, with the options
    "definitions": Cache(entries=2048),  # of one entry of a list, for a new subset of known tools
    "compiled tools": Cache(entries=2048),  # of a definition, with the options
    "named tools": Cache(entries=16384, size=16 * _MB),  # the tools that a past message calls
    "past values": Cache(entries=16384, size=16 * _MB),  # a past call or answer, as it is sent
    # Validators take tens of kilobytes each, so far fewer of them are kept.
    "checkers": Cache(entries=256),  # of a compiled tool's original schema
    "downgraded validators": Cache(entries=256),  # of its downgraded schema, for `encode`
}


def shared(name: str) -> Cache[Any]:
    """One of the caches that the whole process shares."""
    return _SHARED[name]


def clear() -> None:
    """Empties every shared cache."""
    for cache in _SHARED.values():
        cache.clear()


class _Memo(dict[Any, Any]):
    def __init__(self, owner: object) -> None:
        self.owner = weakref.ref(owner)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ()  # cloudpickle copies a function's attributes, and needs none of this


def memo_of(owner: object) -> dict[Any, Any]:
    """A dict that is stored on an object itself, and so lives just as long as that object.

    A weak dictionary would not do. What is read from a function refers to its annotations and
    defaults, and if one of them leads back to the function, the key is never let go.
    """
    memo = vars(owner).get("__schemalint__")
    # `functools.wraps` copies the attributes of one function to another.
    if type(memo) is not _Memo or memo.owner() is not owner:
        memo = _Memo(owner)
        setattr(owner, "__schemalint__", memo)  # noqa: B010 (no type has this attribute)
    return memo


def kept_by(owner: object, otherwise: Cache[Value]) -> Cache[Value]:
    """A small cache for values that refer to `owner`. If there is no owner, `otherwise`."""
    if owner is None:
        return otherwise
    memo = memo_of(owner)
    own: Cache[Value] = memo.get(otherwise) or memo.setdefault(otherwise, Cache(entries=16))
    return own


def by_class(compute: Callable[[type], Value]) -> Callable[[type], Value]:
    """Remembers an answer for each class, without keeping the class alive."""
    known: weakref.WeakKeyDictionary[type, Value] = weakref.WeakKeyDictionary()

    def remembered(kind: type) -> Value:
        try:
            return known[kind]
        except KeyError:
            return known.setdefault(kind, compute(kind))

    return remembered


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """As in Python 3.12. That of 3.11 holds a lock, on which a forked child can hang."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            # If two threads compute it at once, both get the first result.
            return vars(instance).setdefault(self._compute.__name__, self._compute(instance))

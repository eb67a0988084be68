"""Caches that are safe across threads and forks."""

import os
from _thread import allocate_lock
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

Value = TypeVar("Value")

_lock = allocate_lock()
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while it is held
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Cache(Generic[Value]):
    """Results by the content of their input, bounded in entries and in bytes of input.

    Values must not change once they are stored.
    """

    def __init__(self, entries: int = 4096, size: int = 8 * 2**20) -> None:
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

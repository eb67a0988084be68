"""A cache for results that depend only on the content of their input."""

from _thread import allocate_lock
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Bounded in entries and in bytes of input, and safe across threads. Values must not change."""

    def __init__(self, entries: int = 4096, size: int = 8 * 2**20) -> None:
        self._values: dict[Hashable, Value] = {}
        self._entries, self._size, self._used = entries, size, 0
        self._lock = allocate_lock()
        self.get = self._values.get

    def put(self, key: Hashable, value: Value, size: int) -> None:
        if size > self._size:
            return
        with self._lock:
            # Starting afresh when full spares every hit the bookkeeping of an eviction order.
            if len(self._values) >= self._entries or self._used + size > self._size:
                self.clear()
            self._values[key] = value
            self._used += size

    def clear(self) -> None:
        self._values.clear()
        self._used = 0

"""Bounds the work that goes into one invalid call."""

from time import thread_time

from schemalint import limits


class Deadline:
    """Runs from the first look at it, in processor time so that a busy machine does not count."""

    _end: float | None = None

    def has_passed(self) -> bool:
        now = thread_time()
        if self._end is None:
            self._end = now + limits.EXPLAINING_SECONDS
        return now > self._end

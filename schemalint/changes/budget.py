"""Bounds the work on one pair of schemas. It counts steps, so every machine gives one verdict."""

from schemalint import limits


class OutOfSteps(Exception):
    """The comparison has used up its budget."""


class Budget:
    def __init__(self) -> None:
        self.refill()

    def refill(self, share: float = 1) -> None:
        self._left = int(share * limits.COMPARISON_STEPS)

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise OutOfSteps

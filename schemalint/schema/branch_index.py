"""Finds the branches of a union that an object could fit, without trying every one."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from schemalint.jsondata import Json

# Some keys of an object, each with the values that it may hold, or None if those are not listed.
Keys = Mapping[str, Collection[Any] | None]


class BranchIndex:
    """Each branch is filed under the one of its required keys that it shares with fewest others.

    Answers are the branches' numbers, in order. They may include too many, but never too few.
    """

    def __init__(self, required: Sequence[Keys]) -> None:
        self._anywhere: list[int] = []  # the branches that require nothing
        self._by_key: dict[str, list[int]] = {}
        self._any_value: dict[str, list[int]] = {}
        self._by_value: dict[tuple[str, Any], list[int]] = {}
        needs = [{key: _scalars(values) for key, values in keys.items()} for keys in required]
        key_uses = Counter(key for own in needs for key in own)
        value_uses = Counter((key, value) for own in needs for key in own for value in own[key])

        def rivals(need: tuple[str, Collection[Any]]) -> int:
            key, values = need
            return max((value_uses[key, value] for value in values), default=key_uses[key])

        for number, own in enumerate(needs):
            if own:
                self._file(number, *min(own.items(), key=rivals))
            else:
                self._anywhere.append(number)

    def _file(self, number: int, key: str, values: Collection[Any]) -> None:
        self._by_key.setdefault(key, []).append(number)
        for value in values:
            self._by_value.setdefault((key, value), []).append(number)
        if not values:
            self._any_value.setdefault(key, []).append(number)

    def for_object(self, value: Json) -> list[int]:
        """The branches that an object could fit."""
        return self.for_keys({key: [item] for key, item in value.items() if key in self._by_key})

    def for_keys(self, allowed: Keys, others: bool = False) -> list[int]:
        """The branches that some object could fit if it has only these keys, or any `others`."""
        found = set(self._anywhere)
        for key in self._by_key if others else allowed.keys() & self._by_key.keys():
            found.update(self._under(key, _scalars(allowed.get(key))))
        return sorted(found)

    def _under(self, key: str, values: Collection[Any]) -> Iterable[int]:
        if not values:
            return self._by_key[key]
        listing = (number for value in values for number in self._by_value.get((key, value), ()))
        return [*self._any_value.get(key, ()), *listing]


def _scalars(values: Collection[Any] | None) -> Collection[Any]:
    """The values if all can be looked up. Otherwise none, which stands for any value."""
    return values if values and {dict, list}.isdisjoint(map(type, values)) else ()

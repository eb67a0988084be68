"""Finds the tag of a union: a property whose value says which branch an object belongs to."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

Branch = TypeVar("Branch")


def index_by_tag(
    branches: Sequence[Branch], literals: Callable[[Branch], Mapping[str, Collection[object]]]
) -> dict[str, dict[str, list[Branch]]]:
    """For each property that could be the tag, the branches that each of its strings selects.

    `literals` gives the properties that a branch limits to certain values, with those values. A
    property could be the tag if every branch limits it. For a cat and a dog, the result is
    `{"kind": {"cat": [cat], "dog": [dog]}}`. Properties come in the order of the first branch.
    """
    limited = [literals(branch) for branch in branches]
    indexes: dict[str, dict[str, list[Branch]]] = {}
    for name in limited[0] if limited else ():
        if all(name in own for own in limited):
            index = indexes[name] = {}
            for branch, own in zip(branches, limited, strict=True):
                for tag in dict.fromkeys(value for value in own[name] if type(value) is str):
                    index.setdefault(tag, []).append(branch)
    return indexes

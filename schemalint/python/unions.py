"""Which branch of a union Pydantic takes for a value, and how long it needs to find out."""

from functools import partial
from typing import Any

from pydantic_core import core_schema

from schemalint import jsondata, limits
from schemalint.jsondata import Json
from schemalint.python.core_type import CoreType, choices_of


def plausible_branches(core: CoreType, union: Json, sent: Any) -> list[Json]:
    """The branches that a glance does not rule out. If only one is left, nobody need be asked."""
    if union["type"] == "tagged-union":
        return []  # asking costs only the discriminator
    return [branch for branch in choices_of(union) if _is_plausible(core, branch, sent)]


def _is_plausible(core: CoreType, branch: Json, sent: Any) -> bool:
    node = core.innermost(branch)
    record = core.records.get(id(node))
    if record is None or sent is None:
        return True
    if type(sent) is not dict:
        return type(sent) not in (str, int, float, bool)
    for key, values in record.tags.items():
        if type(tag := sent.get(key)) is str and tag not in values:
            return False
    return True


def chosen_branch(core: CoreType, union: Json, sent: Any, as_json: bool) -> Json:
    """The branch that Pydantic takes. Raises what it or the user's validators raise."""
    branch: Json = core.validate(union, _naming_its_branch, sent, as_json)
    return branch


def _naming_its_branch(union: Json) -> Json:
    """The same union, but its result is the branch that won."""

    def named(branch: Json, schema: Any) -> Any:
        return core_schema.no_info_after_validator_function(partial(_first, branch), schema)

    if union["type"] == "union":
        return union | {"choices": [named(branch, branch) for branch in choices_of(union)]}
    anything = core_schema.any_schema()
    return union | {"choices": {tag: named(b, anything) for tag, b in union["choices"].items()}}


def _first(first: Json, _: Any) -> Json:
    return first


def omitted_tag(core: CoreType, branches: list[Json], sent: Json) -> tuple[str, list[Any]] | None:
    """A key that `sent` lacks and that tells two of the branches apart, with its values."""
    values: dict[str, list[list[Any]]] = {}
    for branch in flattened(core, branches):
        record = core.records.get(id(core.beneath_validators(branch)))
        for key, own in record.tags.items() if record else ():
            if key not in sent:
                values.setdefault(key, []).append(own)
    for key, (first, *others) in values.items():
        if any(not any(value in first for value in other) for other in others):
            return key, jsondata.distinct(value for own in values[key] for value in own)
    return None


def flattened(core: CoreType, branches: list[Json]) -> list[Json]:
    """The branches, with each union among them replaced by its own."""
    found = []
    for branch in branches:
        inner = core.innermost(branch)
        found += flattened(core, choices_of(inner)) if inner["type"] == "union" else [branch]
    return found


def takes_too_long(core: CoreType, sent: Any) -> bool:
    """Whether Pydantic would need too many steps for a value.

    Without a discriminator it tries every branch of a union in full. If the union contains itself,
    each level multiplies the work, and a few hundred bytes can take minutes.
    """
    known: dict[tuple[int, int], int] = {}

    def steps(node: Json, value: Any) -> int:
        if type(value) not in (dict, list):
            return 1
        node = core.beneath_validators(node)
        key = (id(node), id(value))
        if key not in known:
            known[key] = 1  # for a union that is its own branch
            if node["type"] == "union":
                known[key] = sum(steps(branch, value) for branch in choices_of(node))
            elif node["type"] == "tagged-union":
                known[key] = max(steps(branch, value) for branch in _by_tag(node, value))
            else:
                known[key] += sum(steps(own, item) for _, own, item in core.members(node, value))
        return known[key]

    total = steps(core.root, sent)
    return total > limits.UNION_STEPS and total > limits.UNION_STEPS_PER_VALUE * len(known)


def _by_tag(union: Json, value: Any) -> list[Json]:
    key = union["discriminator"]
    tag = value.get(key) if type(key) is str and type(value) is dict else None
    branch = union["choices"].get(tag) if type(tag) is str else None
    return [branch] if branch else choices_of(union)

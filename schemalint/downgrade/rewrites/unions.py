"""Unions that are shown as such: `anyOf`, or `oneOf` where the target takes it."""

from functools import partial
from typing import Any

from schemalint.downgrade.codec import Decoding, Part, decode
from schemalint.downgrade.describe import as_json, laid_over
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import closed_in_words, layers
from schemalint.downgrade.rewrites.branches import Union
from schemalint.downgrade.rewrites.json_text import in_words
from schemalint.downgrade.rewrites.overlapping_branches import with_mixes
from schemalint.downgrade.widen import CONDITIONAL, asks_only, optional_parts, shown_union
from schemalint.jsondata import Json, canonical, distinct, same, type_of, without
from schemalint.linting import rewrites
from schemalint.schema.keywords import (
    ANNOTATIONS,
    CONSTRAINTS,
    SCALARS,
    is_null,
    literals_of,
    types_of,
)
from schemalint.schema.merge import MAYBE, merge
from schemalint.schema.values import declared_types, type_of_members

_MOST_BRANCHES = 1000  # where each has to be told from every other
_FEW = 16  # branches, which are quicker to compare than to hash
_LITERAL = ANNOTATIONS | {"type", "enum", "const"}


def union_to_show(rewriter: Rewriter, node: Json) -> str | None:
    """The keyword of the union that takes a node's place. Any other is laid over the node."""
    union = shown_union(node)
    if union is None or asks_only(node, union) or not layers.keeps(rewriter, union):
        return union
    return union if _has_split_enum(rewriter, node[union]) else None


def _has_split_enum(rewriter: Rewriter, branches: list[Any]) -> bool:
    joins = rewrites.JOIN_CONSTANTS in rewriter.policy.rewrites
    return joins and sum(map(_is_literal, branches)) > 1


def split_annotations(node: Json) -> tuple[Json, Json]:
    """What a node asks of a value, and the rest of it."""
    outer = {key: value for key, value in node.items() if key not in CONSTRAINTS and key != MAYBE}
    return without(node, *outer), outer


def lower_union(rewriter: Rewriter, node: Json, keyword: str, pointer: str) -> Part | None:
    policy, original = rewriter.policy, node[keyword]
    if policy.drops("anyOf"):
        return in_words(rewriter, node, pointer, "the target has no unions")
    changes, effects = len(rewriter.changes), len(rewriter.effects)
    base, outer = split_annotations(without(node, keyword))
    branches = _multiplied_out(rewriter, base, outer, original, pointer) if base else original
    if len(original) > _MOST_BRANCHES and not all(map(_is_literal, original)):
        lowered = rewriter.keeping_shape(lambda: _listed(rewriter, branches, pointer))
        if lowered is None:
            return in_words(
                rewriter, node, pointer, f"it has more than {_MOST_BRANCHES:,} branches"
            )
        parts = [Part(downgraded) for downgraded in lowered.downgraded["anyOf"]]
    else:
        may_mix = keyword == "anyOf" and not closed_in_words.is_closed(policy, node)
        parts = _lower_branches(rewriter, branches, may_mix, pointer)
    downgraded, is_exact = [part.downgraded for part in parts], len(rewriter.effects) == effects
    if is_exact and _can_stay(rewriter, keyword, downgraded, len(rewriter.changes) > changes):
        return Part({keyword: downgraded} | outer)
    if keyword == "oneOf":
        layers.record_any_of(rewriter, outer, original, pointer)
    return union_of(rewriter, parts, outer, pointer)


def _can_stay(rewriter: Rewriter, keyword: str, downgraded: list[Json], has_changed: bool) -> bool:
    """Whether a union whose branches take the same values as before can keep its spelling."""
    if not downgraded or rewriter.policy.always_rewrites or _has_split_enum(rewriter, downgraded):
        return False
    return (
        layers.takes_one_of(rewriter.policy, downgraded) if keyword == "oneOf" else not has_changed
    )


def _multiplied_out(
    rewriter: Rewriter, base: Json, outer: Json, branches: list[Any], pointer: str
) -> list[Any]:
    """Each branch with the constraints that stood beside the union."""
    rewriter.record_change(
        pointer, "equivalent", "moved what stood beside the union into its branches"
    )
    if conditions := {key: base[key] for key in CONDITIONAL if key in base}:
        # Only one union is multiplied out, and the others are described.
        base = without(base, *conditions) | {MAYBE: optional_parts(base)}
        outer |= conditions
        rewriter.move_to_description(outer, conditions, pointer)
    only_type = base.keys() == {"type"}
    return [
        branch
        if only_type and rewriter.possible_types(branch) <= declared_types(base)
        else merge(branch, base)
        for branch in branches
    ]


def _listed(rewriter: Rewriter, branches: list[Any], pointer: str) -> Part:
    parts = (rewriter.lower(branch, pointer) for branch in branches)
    return Part({"anyOf": [part.downgraded for part in parts if part]})


def _lower_branches(
    rewriter: Rewriter, branches: list[Any], may_mix: bool, pointer: str
) -> list[Part]:
    narrows = rewriter.policy.narrows
    mixes = may_mix and len(branches) - sum(map(_is_scalar, branches)) > 1
    if mixes and narrows:
        branches = with_mixes(rewriter, distinct(branches), pointer)
    parts = [rewriter.lower(branch, pointer) for branch in branches]
    if mixes and not narrows and any(part and part.codec for part in parts):
        # The branches stay open, but none can restore the keys of another.
        added = with_mixes(rewriter, branches, pointer)[len(parts) :]
        parts += [rewriter.lower(mix, pointer) for mix in added]
    if None in parts:
        rewriter.record_change(pointer, "equivalent", "dropped a branch that no value satisfies")
    return [part for part in parts if part]


def union_of(rewriter: Rewriter, parts: list[Part], outer: Json, pointer: str) -> Part | None:
    """The shortest `anyOf` of lowered branches. `outer` holds its annotations."""
    branches = _flattened(rewriter, parts, outer)
    if sum(_only_literals(branch.downgraded) for branch in branches) > 1:
        branches = _flattened(rewriter, _joined(rewriter, branches, outer, pointer), outer)
    elif branches != parts or (len(branches) == 1 and "$ref" not in branches[0].downgraded):
        rewriter.record_change(pointer, "equivalent", "flattened the union")
    return _with_codec(rewriter, branches, outer, pointer) if branches else None


def _with_codec(rewriter: Rewriter, branches: list[Part], outer: Json, pointer: str) -> Part:
    """The branches as one node, with the simplest codec that restores them all."""
    values = [branch for branch in branches if not is_null(branch.downgraded)]
    if len(values) == 1 and values[0].codec:
        outer = values[0].codec.with_default(outer)
    if len(branches) == 1 and "$ref" not in branches[0].downgraded:
        return Part(laid_over(branches[0].downgraded, outer), branches[0].codec)
    out = {"anyOf": [branch.downgraded for branch in branches]} | outer
    if all(branch.codec is None for branch in values):
        return Part(out)
    if len(values) == 1:
        return Part(out, values[0].codec)
    union = Union(branches, pointer)
    rewriter.postponed.append(partial(union.settle, rewriter))
    return Part(out, union)


def _flattened(rewriter: Rewriter, parts: list[Part], outer: Json) -> list[Part]:
    """The branches, with those of inner unions in their place, and each once."""
    branches = [branch for part in parts for branch in _spliced(rewriter, part, outer)]
    kept, alike = [], dict[bytes, list[Part]]()
    for part in branches:
        earlier = alike.setdefault(canonical(part.downgraded) if len(branches) > _FEW else b"", [])
        if not any(part == other and same(part.downgraded, other.downgraded) for other in earlier):
            earlier.append(part)
            kept.append(part)
    return kept


def _spliced(rewriter: Rewriter, part: Part, outer: Json) -> list[Part]:
    if not asks_only(part.downgraded, "anyOf"):
        return _null_apart(part)
    if "description" in part.downgraded:
        rewriter.append_description(outer, part.downgraded["description"])
    if type(part.codec) is Union:
        part.codec.is_spliced = True
    return Union.branches_of(part)


def _null_apart(part: Part) -> list[Part]:
    """A branch that may get wrapped gives its null a branch of its own, so that it stays null."""
    downgraded, types = part.downgraded, types_of(part.downgraded)
    if len(types) != 2 or "null" not in types or part.codec is None:
        return [part]
    downgraded = downgraded | {"type": types[types[0] == "null"]}
    if "enum" in downgraded:
        downgraded["enum"] = [member for member in downgraded["enum"] if member is not None]
    return [Part(downgraded, part.codec), Part({"type": "null"})]


def _joined(rewriter: Rewriter, branches: list[Part], outer: Json, pointer: str) -> list[Part]:
    """The branches with their constants in one enum. What each meant goes to the description."""
    members, meanings, others = [], [], []
    for branch in branches:
        downgraded = branch.downgraded
        if not _only_literals(downgraded):
            others.append(branch)
            continue
        labels = _possible_literals(downgraded)
        members += [decode(branch.codec, label, Decoding()) for label in labels]
        if text := downgraded.get("description") or downgraded.get("title"):
            meanings.append(f"{', '.join(map(as_json, labels))}: {text.rstrip('. ')}.")
    changes = len(rewriter.changes)
    members = distinct(members)
    joined = members and rewriter.lower(
        {"type": type_of_members(members), "enum": members}, pointer
    )
    if joined and "anyOf" in joined.downgraded and not any(branch.codec for branch in branches):
        split = joined.downgraded["anyOf"]
        if len(split) >= len(branches) - len(others):  # the target wants them apart
            del rewriter.changes[changes:]
            return branches
    if meanings:
        rewriter.append_description(outer, *meanings)
    rewriter.record_change(pointer, "equivalent", "joined the constant branches in one enum")
    return [joined, *others] if joined else others


def _possible_literals(downgraded: Json) -> list[Any]:
    allowed = declared_types(downgraded)
    return [member for member in literals_of(downgraded) or () if type_of(member) in allowed]


def _only_literals(downgraded: Json) -> bool:
    return downgraded.keys() <= _LITERAL and bool(literals_of(downgraded))


def _is_scalar(node: Any) -> bool:
    return type(node) is dict and type(node.get("type")) is str and node["type"] in SCALARS


def _is_literal(node: Any) -> bool:
    return type(node) is dict and literals_of(node) is not None

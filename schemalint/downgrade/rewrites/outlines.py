"""The outline of a union's branch: a look at a value and at its members, never deeper."""

from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

from schemalint.downgrade.codec import Codec, Part
from schemalint.jsondata import TYPE_NAMES, Json
from schemalint.schema.branch_index import Keys
from schemalint.schema.keywords import CONTAINERS, TYPES, literals_of, types_of

KIND = TYPE_NAMES | {int: "number"}
# For each type that a value may have, its literals, or None for any value of that type.
Look = dict[str, Collection[Any] | None]
ANYTHING: Look = dict.fromkeys(TYPES)


def plain_look(downgraded: Json) -> Look:
    kinds = ["number" if name == "integer" else name for name in types_of(downgraded) or TYPES]
    if (literals := literals_of(downgraded)) is None:
        return dict.fromkeys(kinds)
    return {
        kind: _collected(kind, [value for value in literals if KIND[type(value)] == kind])
        for kind in kinds
    }


def joined_look(looks: list[Look]) -> Look:
    """The look of the values that have any of these."""
    joined: Look = {}
    for kind in dict.fromkeys(kind for look in looks for kind in look):
        own = [look[kind] for look in looks if kind in look]
        values = [value for literals in own for value in literals or ()]
        joined[kind] = None if None in own else _collected(kind, values)
    return joined


def _collected(kind: str, literals: list[Any]) -> Collection[Any]:
    """A set, unless they are objects or lists, which no set can hold."""
    return literals if kind in CONTAINERS else frozenset(literals)


def _listed(look: Look) -> list[Any] | None:
    """All the values of a look, if it has only literals."""
    return None if None in look.values() else [x for own in look.values() for x in own or ()]


def _fits(look: Look, value: Any) -> bool:
    literals = look.get(KIND[type(value)], ())
    return literals is None or value in literals


def _overlap(a: Look, b: Look) -> set[str]:
    """The types at which two looks share a value."""
    return {
        kind
        for kind, ours in a.items()
        if kind in b
        and (ours is None or (theirs := b[kind]) is None or any(x in theirs for x in ours))
    }


class BranchOutline(NamedTuple):
    branch: Part  # of the union
    codec: Codec | None  # what, inside that branch, restores such a value
    look: Look
    required: frozenset[str] = frozenset()
    members: dict[str, Look] | None = None  # by key; "" for an array's items
    closed: bool = False

    def matches(self, value: Any) -> bool:
        return _fits(self.look, value) and self.misses(value) == 0

    def misses(self, value: Any) -> int:
        """How badly a container's members fit. A wrong tag counts most."""
        members = self.members or {}
        if type(value) is list:
            return bool(value and "" in members and not _fits(members[""], value[0]))
        if type(value) is not dict:
            return not _fits(self.look, value)
        wrong = sum(
            self.closed if key not in members else 0 if _fits(members[key], item) else 100
            for key, item in value.items()
        )
        return wrong + len(self.required - value.keys())

    def allowed_keys(self) -> Keys:
        return {key: _listed(look) for key, look in (self.members or {}).items()}

    def required_keys(self) -> Keys:
        """Those that every value but null has."""
        if not self._is_object():
            return {}
        members = self.members or {}
        return {key: _listed(members.get(key, ANYTHING)) for key in self.required}

    def _is_object(self) -> bool:
        return self.look.keys() - {"null"} == {"object"}

    def likeness(self) -> Hashable:
        """Outlines for which this is equal clash with the same others, and not with each other."""
        members, codec = self.members or {}, self.codec
        restored_by: Hashable = id(codec)
        if codec and codec.keeps_shape and self.closed and self._is_object():
            restored_by = tuple((id(own), omits) for own, omits in map(codec.member, members))
        looks = tuple((key, _frozen(look)) for key, look in members.items())
        return _frozen(self.look), looks, self.required, self.closed, restored_by


def _frozen(look: Look) -> tuple[Any, ...]:
    return tuple((kind, repr(own) if type(own) is list else own) for kind, own in look.items())


def clash(a: BranchOutline, b: BranchOutline) -> bool:
    """Whether some value could match both outlines and be restored in two ways."""
    kinds = _overlap(a.look, b.look) - {"null"}
    if not kinds or a.codec is b.codec:
        return False
    if kinds not in ({"object"}, {"array"}):
        return True
    if _lacks_required(a, b) or _lacks_required(b, a):
        return False
    ours, theirs = a.members or {}, b.members or {}
    shared = {key: _overlap(ours[key], theirs[key]) for key in ours.keys() & theirs.keys()}
    if _have_different_tags(a, b, shared):
        return False
    if not _differ_only_in_members(a, b, kinds, shared):
        return True
    return any(kinds and _differ(a.codec, b.codec, key, kinds) for key, kinds in shared.items())


def _lacks_required(ours: BranchOutline, theirs: BranchOutline) -> bool:
    """Whether `ours` forbids a key that `theirs` requires."""
    return ours.closed and bool(theirs.required - (ours.members or {}).keys())


def _have_different_tags(a: BranchOutline, b: BranchOutline, shared: dict[str, set[str]]) -> bool:
    """Whether either requires a key for which the two share no value."""
    return any(not kinds and key in a.required | b.required for key, kinds in shared.items())


def _differ_only_in_members(
    a: BranchOutline, b: BranchOutline, kinds: set[str], shared: dict[str, set[str]]
) -> bool:
    """Whether comparing the codecs of the shared members settles how two containers restore."""
    if not all(outline.codec is None or outline.codec.keeps_shape for outline in (a, b)):
        return False
    return a.closed and b.closed if kinds == {"object"} else bool(shared)


def _differ(a: Codec | None, b: Codec | None, key: str, kinds: set[str]) -> bool:
    (ours, we_omit), (theirs, they_omit) = (c.member(key) if c else (None, False) for c in (a, b))
    return (ours is not theirs and kinds != {"null"}) or ("null" in kinds and we_omit != they_omit)

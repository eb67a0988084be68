"""Tells the branches of a rewritten union apart, so that each value has one way back.

A branch is picked by its outline: a look at a value and at its members, never deeper. Branches
that could share a value and would restore it differently are wrapped until they cannot. That
keeps restoring linear, however deeply unions nest.
"""

from itertools import combinations
from typing import Any, NamedTuple

from schemalint.downgrade.codec import (
    Codec,
    Decoding,
    Encoding,
    Link,
    Part,
    Unfit,
    Wrapped,
    decode,
    encode,
    locate,
)
from schemalint.downgrade.names import unused_name
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.layers import LAYERS
from schemalint.downgrade.widen import asks_only
from schemalint.jsondata import TYPE_NAMES, Json, Steps
from schemalint.schema.draft2020 import name_in
from schemalint.schema.keywords import TYPES, is_null, literals_of, types_of

_CONTAINERS = (dict, list)
_FEW = 8  # branches, which are quicker to try than to remember
_MOST_FORMS = 10_000
_KIND = TYPE_NAMES | {int: "number"}
# For each type that a value may have, its literals, or None for any value of that type.
Look = dict[str, list[Any] | None]
_ANYTHING: Look = dict.fromkeys(TYPES)


def _fits(look: Look, value: Any) -> bool:
    literals = look.get(_KIND[type(value)], ())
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


class Union(Codec):
    __eq__ = object.__eq__  # its branches may yet be wrapped

    def __init__(self, branches: list[Part], pointer: str) -> None:
        self.branches, self.pointer = branches, pointer
        self.is_spliced = False  # its branches went into a larger union
        self._is_settled = False
        self._by_kind: dict[str, list[BranchOutline]] = {}
        # A key that tells the objects apart, and the branches by its value.
        self._tag, self._by_tag = "", dict[str, list[BranchOutline]]()
        self._listed: dict[str, set[Any]] = {}  # with many branches: each key, and its literals
        self._picked: dict[tuple[Any, ...], Codec | None] = {}  # by an object's form

    @staticmethod
    def branches_of(part: Part) -> list[Part]:
        """The branches of a shown `anyOf`, each with its codec."""
        if type(part.codec) is Union:
            codecs = {id(branch.downgraded): branch.codec for branch in part.codec.branches}
            return [
                Part(downgraded, codecs.get(id(downgraded)))
                for downgraded in part.downgraded["anyOf"]
            ]
        return [
            Part(downgraded, None if is_null(downgraded) else part.codec)
            for downgraded in part.downgraded["anyOf"]
        ]

    def settle(self, rewriter: Rewriter) -> None:
        """Makes the branches distinguishable. It waits until every definition is lowered."""
        if self._is_settled or self.is_spliced:
            return
        self._is_settled = True
        while True:
            outlines = [o for branch in self.branches for o in _outlines(rewriter, branch, branch)]
            clashing = {
                id(_to_wrap(a.branch, b.branch))
                for a, b in combinations(outlines, 2)
                if a.branch is not b.branch and _clash(a, b)
            }
            if not clashing:
                break
            for index, branch in enumerate(self.branches):
                if id(branch) in clashing:
                    self.branches[index] = self._wrap(rewriter, branch, index)
        for outline in outlines:
            for kind in outline.look:
                self._by_kind.setdefault(kind, []).append(outline)
        objects = self._by_kind.get("object", [])
        self._tag, self._by_tag = _tag_of(objects)
        self._listed = _literals_by_key(objects) if len(objects) > _FEW else {}

    def _wrap(self, rewriter: Rewriter, branch: Part, index: int) -> Part:
        taken = [other.codec.key for other in self.branches if type(other.codec) is Wrapped]
        key = unused_name(
            branch.codec.label if branch.codec and branch.codec.label else f"option_{index + 1}",
            taken,
        )
        wrapper = rewriter.closed_object({key: dict(branch.downgraded)})
        branch.downgraded.clear()  # in place, since the shown union already lists this very object
        branch.downgraded.update(wrapper)
        rewriter.record_change(
            self.pointer, "reversible", f'wrapped a branch in "{key}" to tell it from another'
        )
        return Part(branch.downgraded, Wrapped(key, branch.codec))

    def _pick(self, sent: Any) -> Codec | None:
        outlines = self._by_kind.get(_KIND[type(sent)])
        if not outlines or sent is None:
            return None
        if self._by_tag and type(sent) is dict and type(tag := sent.get(self._tag)) is str:
            outlines = self._by_tag.get(tag, outlines)
        if len(outlines) == 1:
            return outlines[0].branch.codec
        if type(sent) is not dict or not self._listed:
            return _nearest(outlines, sent)
        if (form := self._form_of(sent)) not in self._picked:
            if len(self._picked) >= _MOST_FORMS:
                return _nearest(outlines, sent)
            self._picked[form] = _nearest(outlines, sent)
        return self._picked[form]

    def _form_of(self, sent: Json) -> tuple[Any, ...]:
        """The cache key for choosing a branch: an object's keys and tag values."""
        listed = self._listed
        return len(sent), *(
            (key, type(item), item if type(item) not in _CONTAINERS and item in listed[key] else ())
            for key, item in sent.items()
            if key in listed
        )

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        return decode(self._pick(sent), sent, decoding)

    def locate(self, sent: Any, steps: Steps) -> Steps:
        return locate(self._pick(sent), sent, steps)

    def encode(self, value: Any, encoding: Encoding) -> Any:
        key = (id(self), id(value))
        if key not in encoding.tried:  # or nested unions would try each subtree again and again
            encoding.tried[key] = (value, self._first_fit(value, encoding))
        if not (found := encoding.tried[key][1]):
            raise Unfit
        return found[0]

    def _first_fit(self, value: Any, encoding: Encoding) -> list[Any]:
        # JSON text takes anything, so it comes last.
        for downgraded, codec in sorted(self.branches, key=lambda branch: _is_text(branch.codec)):
            try:
                sent = encode(codec, value, encoding)
            except Unfit:
                continue
            own = (
                o
                for o in self._by_kind.get(_KIND[type(sent)], ())
                if o.branch.downgraded is downgraded
            )
            # In an open object, keys that the outline lacks do not keep it from being picked.
            picked = any(outline.matches(sent) for outline in own) or self._pick(sent) is codec
            if picked and encoding.fits(downgraded, sent):
                return [sent]
        return [None] if value is None else []


def _nearest(outlines: list[BranchOutline], sent: Any) -> Codec | None:
    """With no exact match, the nearest branch gives the most useful feedback."""
    return min(outlines, key=lambda outline: outline.misses(sent)).branch.codec


def _literals_by_key(objects: list[BranchOutline]) -> dict[str, set[Any]]:
    """Empty if some literal is an object or a list, which no set can hold."""
    listed: dict[str, set[Any]] = {key: set() for outline in objects for key in outline.required}
    for key, look in (entry for outline in objects for entry in (outline.members or {}).items()):
        if look.get("object") or look.get("array"):
            return {}
        listed.setdefault(key, set()).update(*filter(None, look.values()))
    return listed


def _tag_of(objects: list[BranchOutline]) -> tuple[str, dict[str, list[BranchOutline]]]:
    """A key that all require and limit to certain strings, and the outlines by those strings."""
    for key in sorted(objects[0].required) if len(objects) > 1 else ():
        looks = [(o.members or {}).get(key, {}) if key in o.required else {} for o in objects]
        if all(look.keys() == {"string"} and look["string"] for look in looks):
            by_tag: dict[str, list[BranchOutline]] = {}
            for outline, look in zip(objects, looks, strict=True):
                for tag in look["string"] or ():
                    by_tag.setdefault(tag, []).append(outline)
            if len(by_tag) > 1:
                return key, by_tag
    return "", {}


def _is_text(codec: Codec | None) -> bool:
    while isinstance(codec, Wrapped | Link):
        codec = codec.inner if isinstance(codec, Wrapped) else codec.part.codec
    return codec is not None and codec.label == "json"


def _to_wrap(a: Part, b: Part) -> Part:
    """Of two branches that clash, the one whose values are already furthest from the original."""
    return max(
        b, a, key=lambda p: -1 if type(p.codec) is Wrapped else bool(p.codec) + _is_text(p.codec)
    )


def _outlines(rewriter: Rewriter, part: Part, branch: Part) -> list[BranchOutline]:
    downgraded, codec = part
    if not (LAYERS.isdisjoint(downgraded) or asks_only(downgraded, "anyOf")) or (
        "$ref" in downgraded and not asks_only(downgraded, "$ref")
    ):  # its members may be declared anywhere
        return [BranchOutline(branch, codec, _look(rewriter, downgraded, None, ""))]
    if "$ref" in downgraded:
        return _outlines(rewriter, rewriter.links[name_in(downgraded["$ref"])].part, branch)
    if "anyOf" in downgraded:
        if type(codec) is Union:
            codec.settle(rewriter)
        return [o for inner in Union.branches_of(part) for o in _outlines(rewriter, inner, branch)]
    members = {
        key: _look(rewriter, child, codec, key)
        for key, child in downgraded.get("properties", {}).items()
    }
    if "items" in downgraded:
        members = {"": _look(rewriter, downgraded["items"], codec, "")}
    closed = "properties" in downgraded and downgraded.get("additionalProperties", False) is False
    look = _look(rewriter, downgraded, None, "")
    return [
        BranchOutline(
            branch, codec, look, frozenset(downgraded.get("required", ())), members, closed
        )
    ]


def _look(rewriter: Rewriter, downgraded: Any, holder: Codec | None, key: str) -> Look:
    """The types and literals of a node. `holder` is its parent's codec, and `key` its name."""
    codec = holder.member(key)[0] if holder else None
    while type(codec) is Link:
        codec = codec.part.codec
    if type(codec) is Union or type(downgraded) is bool:  # a union may yet be wrapped
        return _ANYTHING
    if "$ref" in downgraded:
        looks: dict[str, Look] = rewriter.derived.setdefault(_look, {})
        if (name := name_in(downgraded["$ref"])) not in looks:
            looks[name] = _look(rewriter, rewriter.links[name].part.downgraded, None, "")
        return looks[name]
    if "anyOf" in downgraded:
        return _joined([_look(rewriter, branch, None, "") for branch in downgraded["anyOf"]])
    return _plain_look(downgraded)


def _joined(looks: list[Look]) -> Look:
    joined: Look = {}
    for look in looks:
        for kind, literals in look.items():
            known = joined.get(kind, [])
            joined[kind] = None if known is None or literals is None else known + literals
    return joined


def _plain_look(downgraded: Json) -> Look:
    kinds = ["number" if name == "integer" else name for name in types_of(downgraded) or TYPES]
    if (literals := literals_of(downgraded)) is None:
        return dict.fromkeys(kinds)
    return {kind: [value for value in literals if _KIND[type(value)] == kind] for kind in kinds}


def _clash(a: BranchOutline, b: BranchOutline) -> bool:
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

"""Tells the branches of a rewritten union apart, so that each value has one way back.

A branch is picked by its outline: a look at a value and at its members, never deeper. Branches
that could share a value and would restore it differently are wrapped until they cannot. That
keeps restoring linear, however deeply unions nest.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

from schemalint.cache import cached_property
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
from schemalint.downgrade.rewrites.fields import Fields
from schemalint.downgrade.rewrites.layers import LAYERS
from schemalint.downgrade.rewrites.literals import Labelled
from schemalint.downgrade.rewrites.outlines import (
    ANYTHING,
    KIND,
    BranchOutline,
    Look,
    clash,
    joined_look,
    plain_look,
)
from schemalint.downgrade.widen import asks_only
from schemalint.jsondata import Json, Steps
from schemalint.schema.branch_index import BranchIndex, Keys
from schemalint.schema.draft2020 import name_in
from schemalint.schema.keywords import is_null

_CONTAINERS = (dict, list)
_FEW = 8  # branches, which are quicker to try than to look up
_MOST_FORMS = 10_000


class Union(Codec):
    __eq__ = object.__eq__  # its branches may yet be wrapped

    def __init__(self, branches: list[Part], pointer: str) -> None:
        self.branches, self.pointer = branches, pointer
        self.is_spliced = False  # its branches went into a larger union
        self._is_settled = False
        self._outlines: list[list[BranchOutline]] = [[] for _ in branches]  # of each branch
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
            self._outlines = [_outlines(rewriter, branch, branch) for branch in self.branches]
            outlines = [outline for own in self._outlines for outline in own]
            if not (clashing := set(map(id, _to_wrap(outlines)))):
                break
            taken = {branch.codec.key for branch in self.branches if type(branch.codec) is Wrapped}
            for index, branch in enumerate(self.branches):
                if id(branch) in clashing:
                    self._wrap(rewriter, index, taken)
        for outline in outlines:
            for kind in outline.look:
                self._by_kind.setdefault(kind, []).append(outline)
        objects = self._by_kind.get("object", [])
        self._tag, self._by_tag = _tag_of(objects)
        self._listed = _literals_by_key(objects) if len(objects) > _FEW else {}

    def _wrap(self, rewriter: Rewriter, index: int, taken: set[str]) -> None:
        """Wraps a branch in a key that no branch is wrapped in, and keeps `taken` up to date."""
        branch = self.branches[index]
        label = branch.codec and branch.codec.label
        key = unused_name(label or f"option_{index + 1}", taken)
        if type(branch.codec) is Wrapped:
            taken.discard(branch.codec.key)
        taken.add(key)
        wrapper = rewriter.closed_object({key: dict(branch.downgraded)})
        branch.downgraded.clear()  # in place, since the shown union already lists this very object
        branch.downgraded.update(wrapper)
        rewriter.record_change(
            self.pointer, "reversible", f'wrapped a branch in "{key}" to tell it from another'
        )
        self.branches[index] = Part(branch.downgraded, Wrapped(key, branch.codec))

    def _pick(self, sent: Any) -> Codec | None:
        outlines = self._by_kind.get(KIND[type(sent)])
        if not outlines or sent is None:
            return None
        if self._by_tag and type(sent) is dict and type(tag := sent.get(self._tag)) is str:
            outlines = self._by_tag.get(tag, outlines)
        if len(outlines) == 1:
            return outlines[0].branch.codec
        if type(sent) is not dict or not self._listed:
            return _nearest(outlines, sent)
        if (form := self._form_of(sent)) in self._picked:
            return self._picked[form]
        candidates = (self._by_kind["object"][n] for n in self._index_as_sent.for_object(sent))
        exact = next((outline for outline in candidates if not outline.misses(sent)), None)
        codec = exact.branch.codec if exact else _nearest(outlines, sent)
        if len(self._picked) < _MOST_FORMS:
            self._picked[form] = codec
        return codec

    @cached_property
    def _index_as_sent(self) -> BranchIndex:
        return BranchIndex([outline.required_keys() for outline in self._by_kind["object"]])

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
        for number in self._to_try(value):
            downgraded, codec = self.branches[number]
            try:
                sent = encode(codec, value, encoding)
            except Unfit:
                continue
            # In an open object, keys that the outline lacks do not keep it from being picked.
            own = self._outlines[number]
            picked = any(outline.matches(sent) for outline in own) or self._pick(sent) is codec
            if picked and encoding.fits(downgraded, sent):
                return [sent]
        return [None] if value is None else []

    def _to_try(self, value: Any) -> list[int]:
        """The numbers of the branches that may take a value as written."""
        numbers: Iterable[int] = range(len(self.branches))
        if type(value) is dict and len(self.branches) > _FEW:
            owners, index = self._index_as_written
            numbers = dict.fromkeys(owners[n] for n in index.for_object(value))
        # JSON text takes anything, so it comes last.
        return sorted(numbers, key=lambda number: _is_text(self.branches[number].codec))

    @cached_property
    def _index_as_written(self) -> tuple[list[int], BranchIndex]:
        """The number of the branch that each outline belongs to, and an index of the outlines."""
        owners = [number for number, own in enumerate(self._outlines) for _ in own]
        return owners, BranchIndex([_as_written(o) for own in self._outlines for o in own])


def _as_written(outline: BranchOutline) -> Keys:
    """What an object has to hold before it is encoded, to fit an outline afterwards."""
    required, fields = outline.required_keys(), outline.codec
    if type(fields) is not Fields:
        return {} if fields else required
    return {
        name: _before_encoding(required[key], fields.codecs.get(key))
        for name, key in fields.sent_as.items()
        if key in required and key not in fields.optional
    }


def _before_encoding(
    literals: Collection[Any] | None, codec: Codec | None
) -> Collection[Any] | None:
    if type(codec) is Labelled and literals is not None:
        return [*codec.members.values(), *(literal for literal in literals if literal is None)]
    return None if codec else literals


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


def _to_wrap(outlines: list[BranchOutline]) -> Iterator[Part]:
    """Of each two branches that clash, the later in the order of `_distance`."""
    ranked = sorted(outlines, key=_distance)
    if len(ranked) <= _FEW:
        rivals: Iterable[Iterable[BranchOutline]] = (ranked[:n] for n in range(len(ranked)))
    else:
        rivals = _earlier_rivals(ranked)
    for outline, earlier in zip(ranked, rivals, strict=True):
        if any(other.branch is not outline.branch and clash(other, outline) for other in earlier):
            yield outline.branch


def _distance(outline: BranchOutline) -> int:
    """How far its branch's values are from the original. A wrapped one counts as nearest."""
    codec = outline.branch.codec
    return -1 if type(codec) is Wrapped else bool(codec) + _is_text(codec)


def _earlier_rivals(ranked: list[BranchOutline]) -> Iterator[Iterable[BranchOutline]]:
    """For each outline, the earlier ones that may clash with it. Of like ones, one will do."""
    first_like: dict[Hashable, int] = {}
    for position, outline in enumerate(ranked):
        first_like.setdefault(outline.likeness(), position)
    positions = list(first_like.values())
    index = BranchIndex([ranked[position].required_keys() for position in positions])
    for position, outline in enumerate(ranked):
        found = index.for_keys(outline.allowed_keys(), others=not outline.closed)
        yield (ranked[positions[n]] for n in found if positions[n] < position)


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
        return ANYTHING
    if "$ref" in downgraded:
        looks: dict[str, Look] = rewriter.derived.setdefault(_look, {})
        if (name := name_in(downgraded["$ref"])) not in looks:
            looks[name] = _look(rewriter, rewriter.links[name].part.downgraded, None, "")
        return looks[name]
    if "anyOf" in downgraded:
        return joined_look([_look(rewriter, branch, None, "") for branch in downgraded["anyOf"]])
    return plain_look(downgraded)

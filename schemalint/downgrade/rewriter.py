"""What a rewrite may ask of the traversal: to lower a subschema, and to keep the record."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec

from schemalint.cache import cached_property
from schemalint.downgrade.budgets import Fitting, Parameter
from schemalint.downgrade.changes import RESHAPING, Kind, SchemaChange
from schemalint.downgrade.codec import Link, Part
from schemalint.downgrade.describe import Describer, with_sentences
from schemalint.downgrade.policy import Policy
from schemalint.jsondata import Json
from schemalint.schema.draft2020 import Draft2020
from schemalint.schema.keywords import CONSTRAINTS, GROUPS
from schemalint.schema.measure import optional_names
from schemalint.schema.values import possible_types
from schemalint.text import show

_GROUP_OF = {keyword: group for group in GROUPS for keyword in group}


class NullIsOmitted(NamedTuple):
    """Which optional properties mean the same when they are null as when they are left out."""

    everywhere: bool = False
    at_root: frozenset[str] = frozenset()
    if_default: bool = False  # those whose default is null, at any depth

    def among(self, properties: Json, root: bool) -> set[str]:
        names = set(properties) if self.everywhere else set(self.at_root if root else ())
        if self.if_default:
            names.update(name for name, child in properties.items() if _defaults_to_null(child))
        return names


def _defaults_to_null(node: Any) -> bool:
    return type(node) is dict and "default" in node and node["default"] is None


class Attempt(msgspec.Struct):
    """How to go about one traversal. If the result will not do, the next attempt differs."""

    inline: bool
    null_is_omitted: NullIsOmitted = NullIsOmitted()
    output: bool = False  # whether the value is an answer, which need not be an object
    fitting: Fitting | None = None  # if the schema has to be made to fit strict mode's budgets
    inlined: frozenset[str] = (
        frozenset()
    )  # definitions that are recursive as written, but not as shown
    shares: bool = False  # whether inlining was given up, to make the schema smaller
    unrolls: bool = False  # whether recursion is spelt out, even if the target takes it
    opens_loops: bool = False
    repeats: int = 2  # how often a definition is spelt out inside itself
    deepest: int = sys.maxsize  # levels of subschemas, before the rest is only described
    longest_enum: int = sys.maxsize
    # What is assumed of a definition that is referred to before it is finished.
    effects: dict[str, frozenset[Kind]] = {}


class Reshaped(Exception):
    """A rewrite would change the shape of values that have to keep it."""


class Rewriter(ABC):
    def __init__(self, normalised: Draft2020, policy: Policy, attempt: Attempt) -> None:
        self.normalised, self.policy, self.attempt = normalised, policy, attempt
        self.follow, self.describer = normalised.follow, Describer(normalised.follow)
        self.changes: list[SchemaChange] = []
        self.effects: list[Kind] = []  # of each change but the equivalent, through references too
        self.verbatim = False  # whether values have to keep their shape here
        self.links: dict[str, Link] = {}  # the definitions as shown, with the root under "#"
        self.postponed: list[Callable[[], None]] = []  # until every definition is lowered
        self.sketched: set[str] = set()  # the definitions that some description spells out
        self.parameters: list[Parameter] = []  # what the budgets count, if they have to be met
        self.derived: dict[Any, Any] = {}  # what rewrites work out about definitions

    @abstractmethod
    def lower(self, node: Any, pointer: str) -> Part | None:
        """A subschema as it is shown, or None if no value satisfies it."""

    @abstractmethod
    def finish(self, part: Part, pointer: str) -> Part:
        """Applies the rewrites of single keywords to a node whose subschemas are lowered."""

    def keeping_shape(self, build: Callable[[], Part | None]) -> Part | None:
        """What `build` gives, or None if that would change the shape of some value.

        Keywords such as `not` speak of a value as written, so they can stay only within this.
        """
        if self.verbatim:  # only the outermost call retries, or the work would be exponential
            return build()
        changes, effects = len(self.changes), len(self.effects)
        self.verbatim = True
        try:
            return build()
        except Reshaped:
            del self.changes[changes:], self.effects[effects:]
            return None
        finally:
            self.verbatim = False

    def record_change(self, pointer: str, kind: Kind, message: str) -> None:
        if kind != "equivalent":
            self.record_effect(kind)
        self.changes.append((pointer, kind, message))

    def record_effect(self, kind: Kind) -> None:
        if self.verbatim and kind in RESHAPING:
            raise Reshaped
        self.effects.append(kind)

    def append_description(self, out: Json, *sentences: str) -> None:
        out["description"] = with_sentences(out.get("description"), sentences)

    def move_to_description(self, out: Json, keywords: Iterable[str], pointer: str) -> None:
        """Takes keywords out of a node, and says in words what they asked for."""
        grouped = (key for own in keywords if own in out for key in _GROUP_OF.get(own, (own,)))
        moving = [key for key in dict.fromkeys(grouped) if key in out]
        if not moving:
            return
        sentences = self.describer.sentences(moving, out)
        for keyword in moving:
            del out[keyword]
            leader = _GROUP_OF.get(keyword, (keyword,))[0]
            if keyword in sentences:
                kind: Kind = "checked-locally" if keyword in CONSTRAINTS else "equivalent"
                self.record_change(pointer, kind, f'moved "{keyword}" to the description')
            elif leader not in sentences:
                message = f"dropped {show(keyword)}, which constrains nothing"
                self.record_change(pointer, "equivalent", message)
        if sentences:
            self.append_description(out, *dict.fromkeys(sentences.values()))

    def pointer_as_written(self, pointer: str) -> str:
        """A shown node's pointer if the original has a subschema there, and else the root's."""
        return pointer if pointer in self._written else ""

    @cached_property
    def _written(self) -> set[str]:
        return {pointer for _, pointer, _ in self.normalised.schema.nodes}

    @cached_property
    def root_has_optional(self) -> bool:
        root = self.normalised.root
        return root.get("type") == "object" and bool(optional_names(root))

    def closed_object(self, properties: Json) -> Json:
        closed = {"additionalProperties": False} if self.policy.can_close else {}
        return {"type": "object", "properties": properties, "required": list(properties), **closed}

    def possible_types(self, node: Any) -> frozenset[str]:
        """At least the types that a node's values can have."""
        if type(node) is dict and node.keys() == {"$ref"}:
            known = self.derived.setdefault(possible_types, {})
            return possible_types(self.follow(node), self.follow, known)
        return possible_types(node, self.follow)

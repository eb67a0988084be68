"""Says why a value fails its schema, on the branch that the model chose.

The validator's own report is built whole before any of it can be read, and covers every branch of
every union. So it is asked only for verdicts, and we follow the failing ones down.
"""

from collections.abc import Iterable, Iterator
from itertools import compress, count, islice
from operator import not_
from typing import Any

from schemalint import limits
from schemalint.arguments import wording
from schemalint.arguments.call import UNKNOWN_KEY, Issue
from schemalint.arguments.deadline import Deadline
from schemalint.arguments.subschemas import Branch, IndexedUnion, Subschemas
from schemalint.downgrade.describe import Describer, bound_phrase
from schemalint.jsondata import Json, Steps, distinct, same, type_of
from schemalint.schema.keywords import CONSTRAINTS, OTHER_KEYS, UNIONS
from schemalint.schema.walk import reachable
from schemalint.text import quoted

# A subschema, the part of the value that fails it, and the way from the value to that part.
Failure = tuple[Any, Any, Steps]
Findings = Iterator[Issue | Failure]


class Explainer:
    def __init__(self, subschemas: Subschemas) -> None:
        self.subschemas, self.fits = subschemas, subschemas.fits
        self._root = subschemas.normalised.root
        self.describer = Describer(subschemas.follow)

    def explain(self, value: Any, deadline: Deadline) -> list[Issue]:
        """As many issues as the limits leave room for."""
        root = self._root
        self.subschemas.test_of(root)  # compiles them all, which is no part of this value's time
        deadline.has_passed()  # starts it, since the first verdict may already take long
        return list(islice(self._issues(root, value, deadline), limits.PROBLEMS))

    def _issues(self, root: Any, value: Any, deadline: Deadline) -> Iterator[Issue]:
        trail: list[tuple[Findings, Steps]] = [(self._findings(root, value), ())]
        seen: set[tuple[int, Steps]] = set()
        while trail:
            findings, base = trail[-1]
            if (found := next(findings, None)) is None:
                trail.pop()
                continue
            if isinstance(found, Issue):
                found.steps = base + found.steps
                yield found
            elif (visit := (id(found[0]), base + found[2])) not in seen:
                seen.add(visit)
                trail.append((self._findings(found[0], found[1]), visit[1]))
            if deadline.has_passed():
                if not isinstance(found, Issue):
                    yield Issue(base + found[2], "schema", wording.UNEXPLAINED)
                return

    def _findings(self, node: Any, value: Any) -> Findings:
        """What a node says against a value that fails it."""
        if node is False:
            yield wording.not_allowed("falseSchema", value)
            return
        if "type" in node and not self.subschemas.passes(node, "type", value):
            yield wording.failed("type", node, value)
            return
        for keyword in node:
            if keyword in wording.ASSERTIONS and not self.subschemas.passes(node, keyword, value):
                yield wording.failed(keyword, node, value)
        if type(value) is dict:
            yield from self._in_object(node, value)
        elif type(value) is list:
            yield from self._in_list(node, value)
        for part in self._parts(node, value):
            if not self.fits(part, value):
                yield part, value, ()
        for keyword in UNIONS:
            if keyword in node:
                yield from self._in_union(node, keyword, value)
        if "not" in node and self.fits(node["not"], value):
            yield self._forbidden(node, value)

    def _parts(self, node: Json, value: Any) -> Iterator[Any]:
        """The other subschemas that this very value has to fit."""
        if "$ref" in node:
            yield self.subschemas.follow(node)
        yield from node.get("allOf", ())
        if "if" in node:
            yield node.get("then" if self.fits(node["if"], value) else "else", True)
        if type(value) is dict:
            yield from (
                part for key, part in node.get("dependentSchemas", {}).items() if key in value
            )

    def _forbidden(self, node: Json, value: Any) -> Issue:
        if node["not"] in ({}, True):
            return wording.not_allowed("not", value)
        return Issue((), "not", f"breaks this rule: {self.describer.sentence('not', node)}")

    def _in_object(self, node: Json, value: Json) -> Findings:
        needed = [*node.get("required", ())]
        for key, others in node.get("dependentRequired", {}).items():
            needed += others if key in value else ()
        yield from (
            Issue((key,), "required", wording.MISSING) for key in needed if key not in value
        )
        rest, key_schema = node.get("additionalProperties", True), node.get("propertyNames", True)
        unevaluated = self._unevaluated(node, value) if "unevaluatedProperties" in node else ()
        for key in _keys_concerned(node, value):
            item = value[key]
            if key_schema is not True and not self.fits(key_schema, key):
                yield self._wrong_key(key_schema, key)
            named = self.subschemas.named(node, key)
            if not named and key in unevaluated:
                yield from self._in_member(node["unevaluatedProperties"], key, item)
            elif not named:
                yield from self._in_member(rest, key, item)
            yield from ((own, item, (key,)) for own in named if not self.fits(own, item))

    def _in_member(self, rest: Any, key: str, item: Any) -> Findings:
        """Against a member that no property or pattern names."""
        if rest is False:
            yield Issue((key,), UNKNOWN_KEY, wording.UNKNOWN)
        elif not self.fits(rest, item):
            yield rest, item, (key,)

    def _unevaluated(self, node: Json, value: Json) -> set[str]:
        """The keys that no part of the node deals with. A part that fails gets its own issues."""

        def inner_parts(part: Json) -> list[Json]:
            return [inner for inner in self._evaluating_parts(part, value) if type(inner) is dict]

        left = set(value)
        for part in reachable([node], inner_parts):
            takes_rest = part is not node and "unevaluatedProperties" in part
            if takes_rest or "additionalProperties" in part:
                return set()
            left.difference_update(part.get("properties", ()))
            if "patternProperties" in part:
                left = {key for key in left if not self.subschemas.named(part, key)}
        return left

    def _evaluating_parts(self, node: Json, value: Json) -> Iterator[Any]:
        """The subschemas whose properties count as the node's own for this value."""
        yield from self._parts(node, value)
        if "if" in node and self.fits(node["if"], value):
            yield node["if"]
        for branches in filter(None, map(node.get, UNIONS)):
            yield from [branch for branch in branches if self.fits(branch, value)] or branches

    def _wrong_key(self, key_schema: Any, key: str) -> Issue:
        why = next(self._issues(key_schema, key, Deadline()), wording.not_allowed("", key))
        return Issue((), "propertyNames", f"has a wrong key: {why.message}")

    def _in_list(self, node: Json, value: list[Any]) -> Findings:
        fixed = node.get("prefixItems", ())
        for index, (schema, item) in enumerate(zip(fixed, value, strict=False)):
            if not self.fits(schema, item):
                yield schema, item, (index,)
        if "items" in node:
            verdicts = map(self.subschemas.test_of(node["items"]), islice(value, len(fixed), None))
            for index in compress(count(len(fixed)), map(not_, verdicts)):
                yield node["items"], value[index], (index,)
        elif "unevaluatedItems" in node and self._only_surplus_is_left(node, value):
            yield Issue((), "unevaluatedItems", f"has more items than allowed ({len(value)})")
        if "contains" in node:
            matching = sum(map(self.subschemas.test_of(node["contains"]), value))
            if "minContains" not in node and not matching:
                wanted = self.describer.sketch(node["contains"])
                yield Issue((), "contains", f"expected an item that is {wanted}")
            for keyword, sign in (("minContains", -1), ("maxContains", 1)):
                if (matching - node.get(keyword, matching)) * sign > 0:
                    yield Issue((), keyword, f"expected {bound_phrase(keyword, node[keyword])}")

    def _only_surplus_is_left(self, node: Json, value: list[Any]) -> bool:
        pairs = zip(node.get("prefixItems", ()), value, strict=False)
        pairs_and_parts = [*pairs, *((part, value) for part in self._parts(node, value))]
        return len(value) > len(node.get("prefixItems", ())) and all(
            self.fits(schema, item) for schema, item in pairs_and_parts
        )

    def _in_union(self, node: Json, keyword: str, value: Any) -> Findings:
        union = self.subschemas.union(node[keyword])
        # The node is known to fail, which settles an `anyOf` that has nothing beside it.
        is_settled = CONSTRAINTS.intersection(node) == {"anyOf"} and node is not self._root
        candidates = [] if is_settled else union.candidates(value)
        fitting = list(islice((b for b in candidates if self.fits(b.node, value)), 2))
        if len(fitting) > 1 and keyword == "oneOf":
            forms = self.describer.sentence(keyword, node)
            yield Issue((), keyword, f"fits more than one form. {forms}")
        elif not fitting:
            yield self._against_all(node, keyword, union, value)

    def _against_all(
        self, node: Json, keyword: str, union: IndexedUnion, value: Any
    ) -> Issue | Failure:
        """The branch to go on with, or else the issue of the union itself."""
        live = union.by_type.get(type_of(value), [])
        if len(live) == 1 or (live and type(value) is list):
            return live[0].node, value, ()
        if union.literals is not None:
            return wording.not_among(union.literals, value)
        if not live or type(value) is not dict:
            kinds = self.describer.sketch({keyword: node[keyword]})
            wants = frozenset(() if live else union.by_type)
            return Issue((), keyword, f"expected {kinds}, got {wording.shown(value)}", wants)
        if (tagged := union.tagged(value)) and len(tagged) == 1:
            return tagged[0].node, value, ()
        if wrong_tag := _wrong_tag(union, value):
            return wrong_tag
        if not any("properties" in branch.flat for branch in live):
            forms = self.describer.sentence(keyword, node)
            return Issue((), keyword, f"fits no allowed form. {forms}")
        return max(live, key=lambda branch: _likeness(branch, value)).node, value, ()


def _keys_concerned(node: Json, value: Json) -> Iterable[str]:
    """The keys of an object that a node says something of, in the object's order."""
    if not node.keys().isdisjoint(OTHER_KEYS):
        return value
    named: set[str] = node.get("properties", {}).keys() & value.keys()
    return filter(named.__contains__, value) if len(named) > 1 else named


def _wrong_tag(union: IndexedUnion, value: Json) -> Issue | None:
    """Where every branch pins the same key, the issue of a value that picks none of them."""
    branches = union.by_type["object"]
    for name in union.shared_tags:
        allowed = distinct(literal for branch in branches for literal in branch.tags[name])
        if name not in value and all(name in b.flat.get("required", ()) for b in branches):
            choice = quoted(allowed, "or", 20)
            return Issue((name,), "required", f"{wording.MISSING}; give one of {choice}")
        if _contradicts(value, name, allowed):
            return wording.not_among(allowed, value[name], (name,))
    return None


def _likeness(branch: Branch, value: Json) -> tuple[int, int]:
    # A tag of one value says more about the model's choice than a longer enum does.
    wrong = sum(
        1 + (len(own) == 1) for name, own in branch.tags.items() if _contradicts(value, name, own)
    )
    known = len(value.keys() & branch.flat.get("properties", {}).keys())
    return -wrong, known - sum(name not in value for name in branch.flat.get("required", ()))


def _contradicts(value: Json, name: str, literals: list[Any]) -> bool:
    return name in value and not any(same(value[name], literal) for literal in literals)

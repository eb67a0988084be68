"""Says why a value fails its schema, on the branch that the model chose."""

from itertools import islice
from typing import Any

from schemalint import limits
from schemalint.arguments.call import Issue
from schemalint.arguments.feedback import with_hint
from schemalint.arguments.unknown_keys import UNKNOWN_KEY
from schemalint.downgrade.describe import Describer, bound_phrase
from schemalint.jsondata import Json, Steps, distinct, lookup, same, type_of
from schemalint.schema.draft2020 import Draft2020, NodeValidators, name_in
from schemalint.schema.keywords import COUNTS, FOR_TYPE, UNIONS, literals_of
from schemalint.schema.merge import flatten
from schemalint.schema.values import declared_types, possible_types, resolved
from schemalint.schema.walk import map_children
from schemalint.text import nearest, quoted, series, show

MOST_ISSUES = 10_000
MISSING = "is required, but missing"
# The verdict stops at the first slow pattern, but this goes on to every string.
_STEPS = limits.PATTERN_STEPS // 100
_MARK = "schemalint:fork"
# A name alone does not tell a model that a time needs its seconds and its offset.
_SAMPLES = {
    "date-time": "2025-01-31T09:30:00+01:00",
    "date": "2025-01-31",
    "time": "09:30:00+01:00",
    "duration": "P1DT2H30M",
    "uri": "https://example.com/page",
}


class Explainer:
    """The validator's own report on a union covers every branch, at a cost that doubles with each
    level. So here each union and each recursive reference is a fork: it only passes or fails, and
    we go on down one branch.
    """

    def __init__(self, modern: Draft2020, formats: bool) -> None:
        self.modern, self.describer = modern, Describer(modern.follow)
        self._forks: list[tuple[str, Any, Json]] = []  # keyword, its value, and its node
        self._definitions = {name: self._forked(node) for name, node in modern.definitions.items()}
        self._validators = NodeValidators(self._definitions, formats=formats, steps=_STEPS)

    def _forked(self, node: Any) -> Any:
        if type(node) is not dict:
            return node
        out = map_children(node, self._forked)
        forks = [key for key in UNIONS if key in out]
        if "$ref" in out and name_in(out["$ref"]) in self.modern.recursive:
            forks.append("$ref")
        for keyword in forks:
            held = out.pop(keyword)
            failure = {"const": {_MARK: len(self._forks)}}
            self._forks.append((keyword, held, node))
            # "then" is there because a lone "if" may be skipped, and its annotations with it.
            fork = {"if": {keyword: held}, "then": True, "else": failure}
            out["allOf"] = [*out.get("allOf", ()), fork]
        return out

    def explain(self, value: Any) -> list[Issue]:
        issues: list[Issue] = []
        pending: list[tuple[Any, Steps]] = [(self._definitions["#"], ())]
        seen = set()
        for node, base in pending:
            if (id(node), base) in seen or len(issues) >= MOST_ISSUES:
                continue
            seen.add((id(node), base))
            here = lookup(value, base)
            for error in islice(self._validators.of(node).iter_errors(here), MOST_ISSUES):
                steps = _true_steps(here, error.instance_path)
                found, wanted = lookup(here, steps), getattr(error.kind, "expected_value", None)
                if type(wanted) is dict and _MARK in wanted:
                    outcome = self._follow(self._forks[wanted[_MARK]], found)
                    if type(outcome) is not list:
                        pending.append((outcome, base + steps))
                        continue
                else:
                    outcome = self._worded(error.kind, found)
                for issue in outcome:
                    issue.steps = base + steps + issue.steps
                issues += outcome
        return issues

    def _follow(self, fork: tuple[str, Any, Json], value: Any) -> Any:
        """The branch to go on with, or else the issues of the fork itself."""
        keyword, held, node = fork
        if keyword == "$ref":
            return self._definitions[name_in(held)]
        follow, written = self.modern.follow, node[keyword]
        if keyword == "oneOf" and any(self._validators.fits(branch, value) for branch in held):
            return [
                Issue(
                    (),
                    keyword,
                    f"fits more than one form. {self.describer.sentence(keyword, node)}",
                )
            ]
        types = [possible_types(branch, follow) for branch in written]
        live = [index for index, allowed in enumerate(types) if type_of(value) in allowed]
        expected = f"expected {self.describer.sketch({keyword: written})}, got {_shown(value)}"
        if not live:
            return [Issue((), keyword, expected, frozenset[str]().union(*types))]
        if type(value) is not dict:
            return (
                held[live[0]]
                if len(live) == 1 or type(value) is list
                else [Issue((), keyword, expected)]
            )
        flat = {index: flatten(written[index], follow) or {} for index in live}
        flat = {index: branch if type(branch) is dict else {} for index, branch in flat.items()}
        if len(live) > 1 and (wrong_tag := self._wrong_tag(list(flat.values()), value)):
            return wrong_tag
        if len(live) > 1 and not any("properties" in branch for branch in flat.values()):
            return [
                Issue(
                    (), keyword, f"fits no allowed form. {self.describer.sentence(keyword, node)}"
                )
            ]
        return held[max(live, key=lambda index: self._likeness(flat[index], value))]

    def _wrong_tag(self, branches: list[Json], value: Json) -> list[Issue]:
        """Where every branch pins the same key, the issue of a value that picks none of them."""
        tags = [_tags(branch, self.modern) for branch in branches]
        for name in (name for name in tags[0] if all(name in other for other in tags)):
            allowed = distinct(literal for own in tags for literal in own[name])
            if name not in value and all(name in branch.get("required", ()) for branch in branches):
                return [
                    Issue(
                        (name,), "required", f"{MISSING}; give one of {quoted(allowed, 'or', 20)}"
                    )
                ]
            if _contradicts(value, name, allowed):
                return [_not_among(allowed, value[name], (name,))]
        return []

    def _likeness(self, branch: Json, value: Json) -> tuple[int, int]:
        tags = _tags(branch, self.modern)
        # A tag of one value says more about the model's choice than a longer enum does.
        wrong = sum(
            1 + (len(own) == 1) for name, own in tags.items() if _contradicts(value, name, own)
        )
        known = len(value.keys() & branch.get("properties", {}).keys())
        return -wrong, known - len(set(branch.get("required", ())) - value.keys())

    def _worded(self, kind: Any, value: Any) -> list[Issue]:
        name = kind.name
        if name == "required":
            return [Issue((kind.property,), name, MISSING)]
        if name in ("additionalProperties", "unevaluatedProperties"):
            return [
                Issue((key,), UNKNOWN_KEY, "is not a known property") for key in kind.unexpected
            ]
        if name == "type":
            wanted = series(sorted(kind.types, key=lambda t: t == "null"), "or")
            wants = declared_types({"type": list(kind.types)})
            return [Issue((), name, f"expected {wanted}, got {_shown(value)}", wants)]
        if name in ("enum", "const"):
            return [
                _not_among(kind.options if name == "enum" else [kind.expected_value], value, ())
            ]
        return [Issue((), name, self._message(kind, value))]

    def _message(self, kind: Any, value: Any) -> str:
        name = kind.name
        if name in FOR_TYPE["number"]:
            return f"expected {bound_phrase(name, kind.value)}, got {show(value)}"
        if name in COUNTS:
            return f"expected {bound_phrase(name, kind.limit)}, got {len(value)}"
        match name:
            case "pattern" if hasattr(kind, "pattern"):
                return f"expected text that matches /{kind.pattern}/, got {show(value)}"
            case "pattern":
                return "passes the limit on the time to match its pattern; send simpler text"
            case "format":
                like = f' (like "{_SAMPLES[kind.format]}")' if kind.format in _SAMPLES else ""
                return f"expected the format {kind.format}{like}, got {show(value)}"
            case "minContains" | "maxContains":
                return f"expected {bound_phrase(name, kind.limit)}"
            case "uniqueItems":
                return "expected no item to repeat"
            case "contains":
                return "expected an item of the kind that the description asks for"
            case "propertyNames":
                inner = self._worded(kind.error.kind, kind.error.instance)
                return f"has a wrong key: {inner[0].message}"
            case "not" if kind.schema not in ({}, True):
                return f"breaks this rule: {self.describer.sentence('not', {'not': kind.schema})}"
            case "additionalItems" | "unevaluatedItems":
                return f"has more items than allowed ({len(value)})"
        return f"is not allowed here, got {_shown(value)}"


def _tags(node: Json, modern: Draft2020) -> dict[str, list[Any]]:
    """The properties that a branch pins to literals."""
    declared = node.get("properties", {})
    pinned = {name: literals_of(resolved(child, modern.follow)) for name, child in declared.items()}
    return {name: literals for name, literals in pinned.items() if literals is not None}


def _contradicts(value: Json, name: str, literals: list[Any]) -> bool:
    return name in value and not any(same(value[name], literal) for literal in literals)


def _true_steps(value: Any, reported: list[str | int]) -> Steps:
    """The validator's path, which gives a key of digits as a number."""
    steps: list[str | int] = []
    for step in reported:
        steps.append(str(step) if type(value) is dict else step)
        value = value[steps[-1]]
    return tuple(steps)


def _shown(value: Any) -> str:
    kind = type_of(value)
    if kind in ("object", "array"):
        return f"an {kind}"
    return "null" if value is None else f"the {kind} {show(value)}"


def _not_among(options: list[Any], value: Any, steps: Steps) -> Issue:
    texts = [option for option in options if type(option) is str]
    near = nearest(value, texts[:2000], 0.6) if type(value) is str else None
    one_of = "one of " * (len(options) > 1)
    message = with_hint(f"expected {one_of}{quoted(options, 'or', 12)}, got {show(value)}", near)
    types = frozenset(map(type_of, options))
    return Issue(steps, "enum", message, frozenset() if type_of(value) in types else types)

"""What a target's facts ask of a downgrade, worked out once."""

import sys
from collections.abc import Callable
from functools import lru_cache

from schemalint.schema.keywords import BOUNDS, COUNTS, STANDARD
from schemalint.targets import Fact, Facts, pattern_test

# A target that objects to any of these needs values in another shape, not only fewer keywords.
_STRUCTURAL_RULES = [
    "open-object",
    "map-object",
    "implicitly-closed",
    "optional-property",
    "missing-type",
    "type-list",
    "enum-type-list",
    "unsupported-enum",
    "beside-ref",
    "beside-any-of",
    "nested-all-of",
    "recursive-schema",
    "too-deep",
    "too-many-properties",
    "too-many-enum-values",
    "too-much-text",
]
_STRUCTURAL_KEYWORDS = ("$ref", "anyOf", "allOf", "additionalProperties", "enum")
# With limits no lower than these, a small result needs no measuring.
_ROOMY = {
    ("too-deep", "objects"): 10,
    ("too-deep", "schemas"): 30,
    ("too-many-properties", None): 3000,
    ("too-many-enum-values", None): 1000,
    ("too-much-text", None): 15000,
}


class JointFacts:
    """The facts of several targets, which object to whatever any of them does."""

    def __init__(self, members: tuple[Facts, ...]) -> None:
        self.members = members
        self.by_rule: dict[str, list[Fact]] = {}
        for rule, own in (entry for facts in members for entry in facts.by_rule.items()):
            self.by_rule.setdefault(rule, []).extend(own)
        self.avoids = lru_cache(maxsize=4096)(self._avoids)

    def _avoids(self, rule: str, value: str | None = None, amount: int | str | None = None) -> bool:
        return any(facts.avoids(rule, value, amount) for facts in self.members)

    def about(self, rule: str, value: str | None = None) -> list[Fact]:
        return [fact for facts in self.members for fact in facts.about(rule, value)]

    def allowance(self, rule: str, value: str | None = None) -> int | None:
        limits = (facts.allowance(rule, value) for facts in self.members)
        return min((limit for limit in limits if limit is not None), default=None)


class Policy:
    def __init__(self, members: tuple[Facts, ...], openapi: bool) -> None:
        self.facts = facts = JointFacts(members)
        self.avoids, self.openapi = facts.avoids, openapi
        self.reads_any_draft = all(own.target.dialect == "declared" for own in members)
        self.reshapes = (
            any(map(self._has, _STRUCTURAL_RULES))
            or any(facts.avoids("unsupported-keyword", keyword) for keyword in _STRUCTURAL_KEYWORDS)
            or bool(facts.about("property-key", "nested"))
        )
        self.takes_references = not facts.avoids("unsupported-keyword", "$ref")
        self.prefers_inlining = self.drops("$ref")
        self.takes_recursion = not facts.avoids("recursive-schema", "definition")
        self.closes = facts.avoids("open-object")
        self.narrows = self.closes or facts.avoids("implicitly-closed")
        self.can_close = not self.drops("additionalProperties")
        self.takes_maps = self.can_close and not (self.closes or facts.avoids("map-object"))
        self.requires_all = facts.avoids("optional-property")
        self.required_first = facts.avoids("optional-first")
        self.needs_types = facts.avoids("missing-type", "none")
        self.types_beside_enum = not facts.avoids("enum-type-list")
        self.null_in_enum = self.openapi or not facts.avoids("unsupported-enum", "null")
        self.checks_keys = {
            place: bool(facts.about("property-key", place)) for place in ("root", "nested")
        }
        self.roomy = all((facts.allowance(*key) or least) >= least for key, least in _ROOMY.items())
        self._name_test = self._test("invalid-name")
        self._key_tests = {place: self._test("property-key", place) for place in self.checks_keys}
        self.longest_description = facts.allowance("description-too-long")
        self._longest_name = facts.allowance("name-too-long") or sys.maxsize
        by_value = {"$schema", "pattern", "patternProperties", "format"}
        by_value.update(key for key in (*COUNTS, *BOUNDS) if facts.about("large-bound", key))
        # The keywords that stay whatever their value.
        self.plain = frozenset(k for k in STANDARD - by_value if not self.drops(k))

    def _test(self, rule: str, value: str | None = None) -> Callable[[str], object]:
        return pattern_test(fact for fact in self.facts.about(rule, value) if fact.avoided)

    def allows_name(self, name: str) -> bool:
        return len(name) <= self._longest_name and bool(self._name_test(name))

    def allows_key(self, place: str, key: str) -> bool:
        return bool(self._key_tests[place](key))

    def _has(self, rule: str) -> bool:
        return any(fact.avoided for fact in self.facts.by_rule.get(rule, ()))

    def drops(self, keyword: str) -> bool:
        return self.avoids("unsupported-keyword", keyword) or self.avoids(
            "unenforced-keyword", keyword
        )


policy_for = lru_cache(maxsize=256)(Policy)

"""Verdicts on the parts of a schema, for finding the part that a value fits or fails."""

from collections.abc import Callable
from typing import Any

from schemalint.cache import cached_property
from schemalint.jsondata import Json, type_of
from schemalint.schema import patterns, validators
from schemalint.schema.branch_index import BranchIndex
from schemalint.schema.draft2020 import Draft2020
from schemalint.schema.keywords import literals_of
from schemalint.schema.merge import flatten
from schemalint.schema.values import Follow, possible_types, resolved

Test = Callable[[Any], bool]


class Subschemas:
    """Everything is compiled at its first use, which a valid call seldom comes to."""

    def __init__(self, normalised: Draft2020, formats: bool, python: bool) -> None:
        self.normalised, self.follow = normalised, normalised.follow
        self._options: Json = {
            "draft": normalised.schema.draft,
            "formats": formats,
            "python": python,
        }
        self._keyword_tests: dict[tuple[str | int, str], Test] = {}
        self._unions: dict[int, IndexedUnion] = {}

    @cached_property
    def _tests(self) -> dict[int, Test]:
        whole = self.normalised.whole()
        tests = validators.compile_subschemas(whole, **self._options)
        tests[id(self.normalised.root)] = tests.pop(id(whole))
        return tests

    def test_of(self, node: Any) -> Test:
        # What has no test is `true`, `false`, or a node that only declares keys.
        return self._tests.get(id(node)) or (lambda _: node is not False)

    def fits(self, node: Any, value: Any) -> bool:
        return self.test_of(node)(value)

    def passes(self, node: Json, keyword: str, value: Any) -> bool:
        """Whether a value passes one keyword that holds no subschema."""
        asked = node[keyword]
        key = (asked if type(asked) is str else id(asked), keyword)  # many nodes share one "type"
        if (test := self._keyword_tests.get(key)) is None:
            alone = {keyword: asked}
            test = validators.compile_subschemas(alone, **self._options)[id(alone)]
            self._keyword_tests[key] = test
        return test(value)

    def named(self, node: Json, key: str) -> list[Any]:
        """What `properties` and `patternProperties` hold for a key."""
        found = [node["properties"][key]] if key in node.get("properties", ()) else []
        for pattern, schema in node.get("patternProperties", {}).items():
            if patterns.matches(pattern, key, self._options["python"]):
                found.append(schema)
        return found

    def union(self, branches: list[Any]) -> "IndexedUnion":
        if (found := self._unions.get(id(branches))) is None:
            found = self._unions[id(branches)] = IndexedUnion(branches, self.follow)
        return found


class Branch:
    def __init__(self, node: Any, follow: Follow) -> None:
        self.node, self._follow = node, follow
        self.types = possible_types(node, follow)

    @cached_property
    def flat(self) -> Json:
        flat = flatten(self.node, self._follow)
        return flat if type(flat) is dict else {}

    @cached_property
    def only_keys(self) -> frozenset[str] | None:
        """Its properties, if it allows no other key."""
        flat = self.flat
        is_closed = flat.get("additionalProperties") is False and "patternProperties" not in flat
        return frozenset(flat.get("properties", ())) if is_closed else None

    @cached_property
    def tags(self) -> dict[str, list[Any]]:
        """The properties that it pins to literals."""
        declared = self.flat.get("properties", {}).items()
        pinned = ((name, literals_of(resolved(child, self._follow))) for name, child in declared)
        return {name: literals for name, literals in pinned if literals is not None}


class IndexedUnion:
    """An `anyOf` or `oneOf`, indexed so that a value is not tried on hundreds of branches."""

    def __init__(self, nodes: list[Any], follow: Follow) -> None:
        self.nodes = nodes
        self.branches = [Branch(node, follow) for node in nodes]
        self.by_type: dict[str, list[Branch]] = {}
        for branch in self.branches:
            for name in branch.types:
                self.by_type.setdefault(name, []).append(branch)

    def candidates(self, value: Any) -> list[Branch]:
        """The branches that the value's type, tag and keys leave."""
        if type(value) is not dict:
            return self.by_type.get(type_of(value), [])
        if (tagged := self.tagged(value)) is not None:
            return tagged
        keyed = (self.by_type["object"][n] for n in self._key_index.for_object(value))
        return [b for b in keyed if b.only_keys is None or b.only_keys.issuperset(value)]

    def tagged(self, value: Any) -> list[Branch] | None:
        """The branches that the value's tag names, if it has one."""
        if type(value) is dict:
            name, by_tag = self._tag_index
            if by_tag and type(tag := value.get(name)) is str:
                return by_tag.get(tag, [])
        return None

    @cached_property
    def shared_tags(self) -> list[str]:
        """The properties that every branch for objects pins, if there is a choice of those."""
        objects = self.by_type.get("object", [])
        names = objects[0].tags if len(objects) > 1 else ()
        return [name for name in names if all(name in branch.tags for branch in objects)]

    @cached_property
    def literals(self) -> list[Any] | None:
        """The values allowed, if each branch only lists some."""
        listed = [literals_of(branch.flat) for branch in self.branches]
        return None if None in listed else [value for own in listed for value in own or ()]

    @cached_property
    def _tag_index(self) -> tuple[str, dict[str, list[Branch]]]:
        """The tag that tells most branches apart, and the branches for each of its strings."""
        indexes: dict[str, dict[str, list[Branch]]] = {name: {} for name in self.shared_tags}
        for name, index in indexes.items():
            for branch in self.by_type["object"]:
                for tag in {tag for tag in branch.tags[name] if type(tag) is str}:
                    index.setdefault(tag, []).append(branch)
        return max(indexes.items(), key=lambda entry: len(entry[1]), default=("", {}))

    @cached_property
    def _key_index(self) -> BranchIndex:
        """Of the branches for objects."""
        objects = self.by_type.get("object", ())
        return BranchIndex(
            [{name: b.tags.get(name) for name in b.flat.get("required", ())} for b in objects]
        )

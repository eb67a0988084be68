"""Restates a sound schema in draft 2020-12, self-contained, with its definitions at the root."""

import re
from typing import Any

from schemalint.jsondata import Json, to_steps
from schemalint.schema import drafts, graph, validators, validity
from schemalint.schema.keywords import (
    ANNOTATIONS,
    CONSTRAINTS,
    DEFINITIONS,
    HOLD_SCHEMAS,
    IDENTIFIERS,
    REFERENCES,
    words,
)
from schemalint.schema.merge import MAYBE
from schemalint.schema.references import Reference, Schema, is_foreign, split_foreign
from schemalint.schema.walk import map_held, reachable, walk

ROOT = "#"
_NONE = frozenset[str]()
_LATER_ANNOTATIONS = words(
    "deprecated examples readOnly writeOnly $comment contentEncoding contentMediaType"
)
_PREFIX = "#/$defs/"
_DROPPED = IDENTIFIERS | DEFINITIONS | {"additionalItems", "dependencies", *REFERENCES}
_NEEDS_RESTATING = {
    draft: _DROPPED - {"$schema"} | ignored for draft, ignored in drafts.IGNORED_IN.items()
}


def reference_to(name: str) -> str:
    return ROOT if name == ROOT else _PREFIX + name


def name_in(reference: str) -> str:
    return reference.removeprefix(_PREFIX)


class Draft2020:
    """Every `$ref` is `#` or `#/$defs/NAME`. Nodes may be shared, so none may be changed."""

    def __init__(self, schema: Schema, root_as_definition: bool = False) -> None:
        self.schema = schema
        self.definitions: Json = {}  # with the root under ROOT
        self.origins = {id(node): pointer for node, pointer, _ in schema.nodes}
        self.restated: list[tuple[str, str]] = []  # forms of an older draft, by pointer
        self.moved: list[tuple[str, str]] = []  # definitions that have a new place
        self.unresolved: list[Reference] = []  # left out, which allows more than they would
        self.hides_keywords = False  # whether its draft ignores some that a later one reads
        self.root: Any = schema.root
        # The name of each node that is referred to, by its id.
        self.reached: dict[int, str] = {} if root_as_definition else {id(schema.root): ROOT}
        self._pending: list[tuple[str, Reference]] = []
        self._numbers: dict[str, int] = {}  # the last that was put after each name
        self._made: list[Json] = []  # alive, so that their ids in `origins` stay theirs
        if self._needs_restating():
            for kept in self._kept_definitions():
                self._reach(kept)
            self.root = self._restate(schema.root)
            for name, reference in self._pending:
                self.definitions[name] = self._restate(reference.target)
        self.definitions[ROOT] = self.root
        self.recursive = self._on_cycles() if schema.references else _NONE

    def _needs_restating(self) -> bool:
        schema = self.schema
        if schema.draft == 4 or not _NEEDS_RESTATING[schema.draft].isdisjoint(schema.keywords):
            return True
        return schema.draft != drafts.LATEST and not validity.is_valid_throughout(
            schema, drafts.LATEST
        )

    def _kept_definitions(self) -> list[Reference]:
        """Those that stay even if nothing refers to them."""
        return []

    def with_root_as_definition(self) -> "Draft2020":
        """The same, with references to the root leading to a copy of it instead."""
        return Draft2020(self.schema, root_as_definition=True)

    def follow(self, node: Json) -> Any:
        return self.definitions[name_in(node["$ref"])] if "$ref" in node else None

    def standalone(self, node: Any) -> Any:
        """One of its nodes as a whole schema, for a validator."""
        return standalone(node, self.definitions)

    def _on_cycles(self) -> frozenset[str]:
        """The names of the definitions that lie on a cycle."""
        knots = graph.cycles(self.schema)
        names = (self.reached.get(id(ref.target)) for knot in knots for ref in knot)
        return frozenset(name for name in names if name)

    def whole(self) -> Json:
        """A new root that holds the definitions too. It shares its subschemas with this one."""
        named = {name: node for name, node in self.definitions.items() if name != ROOT}
        whole: Json = self.root | {"$defs": named}
        return whole

    def unused(self) -> list[str]:
        """The pointers of the definitions that nothing refers to."""
        return [
            pointer
            for node, pointer, role in self.schema.nodes
            if role in DEFINITIONS and id(node) not in self.reached
        ]

    def _restate(self, node: Any) -> Any:
        if type(node) is not dict:
            return node
        draft, pointer = self.schema.draft, self.origins.get(id(node), "")
        ignored = drafts.IGNORED_IN[draft]
        alone = draft <= 7 and "$ref" in node  # there, a reference hides what stands beside it
        self.hides_keywords |= not ignored.isdisjoint(node)
        if alone and not CONSTRAINTS.isdisjoint(node.keys() - {"$ref"}):
            self.hides_keywords = True
        out: Json = {}
        for keyword, value in node.items():
            if keyword in REFERENCES and keyword not in ignored:
                self._refer(node, out)
            elif keyword in _DROPPED or (alone and keyword not in ANNOTATIONS):
                continue
            elif self._has_no_effect(node, keyword):
                self.moved.append((pointer, f'dropped "{keyword}", which has no effect here'))
            elif keyword in HOLD_SCHEMAS:
                out[keyword] = map_held(keyword, value, self._restate)
            else:
                out[keyword] = value
        if not alone:
            self._upgrade(node, out, pointer)
        elif "properties" in node:  # they constrain nothing, but their author has declared them
            out[MAYBE] = [self._restate({"properties": node["properties"]})]
        self.origins[id(out)] = pointer
        self._made.append(out)
        return out

    def _has_no_effect(self, node: Json, keyword: str) -> bool:
        draft = self.schema.draft
        return (
            keyword in drafts.IGNORED_IN[draft]
            or self._holds_definitions(node, keyword)
            or _is_stray(keyword, node[keyword], draft)
        )

    def _holds_definitions(self, node: Json, keyword: str) -> bool:
        """Whether a root keyword such as `components` is only a home for referred schemas."""
        if node is not self.schema.root or not self.schema.outlying or keyword in HOLD_SCHEMAS:
            return False
        return any(self.origins[id(t)].startswith(f"/{keyword}/") for t in self.schema.outlying)

    def _upgrade(self, node: Json, out: Json, pointer: str) -> None:
        if type(out.get("items")) is list:
            if items := out.pop("items"):
                out["prefixItems"] = items
            # Even an empty "items" would leave nothing for "unevaluatedItems" to judge.
            if "additionalItems" in node or "unevaluatedItems" not in self.schema.keywords:
                out["items"] = self._restate(node.get("additionalItems", {}))
            self.restated.append((pointer, 'wrote the tuple as "prefixItems"'))
        for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if type(out.get(exclusive)) is bool:
                if out.pop(exclusive) and bound in out:
                    out[exclusive] = out.pop(bound)
                self.restated.append((pointer, f'wrote "{exclusive}" as a number'))
        if "dependencies" in node:
            self._split_dependencies(node["dependencies"], out, pointer)

    def _split_dependencies(self, dependencies: Json, out: Json, pointer: str) -> None:
        restated: dict[str, list[tuple[str, Any]]] = {}
        for name, needs in dependencies.items():
            keyword = "dependentRequired" if type(needs) is list else "dependentSchemas"
            restated.setdefault(keyword, []).append((name, self._restate(needs)))
            self.moved.append((pointer, f'wrote "dependencies" as "{keyword}"'))
        for keyword, entries in restated.items():
            out[keyword] = dict(reversed(entries)) | out.get(keyword, {})

    def _refer(self, node: Json, out: Json) -> None:
        reference = self.schema.references.get(id(node))
        if reference is None:
            return
        if reference.failure or self._is_dynamic(reference):
            self.unresolved.append(reference)
            return
        out["$ref"] = reference_to(self._reach(reference))
        if is_foreign(reference.target_pointer) and not is_foreign(reference.pointer):
            self.restated.append((reference.pointer, f"bundled {node[reference.keyword]}"))
        elif out["$ref"] != node[reference.keyword]:
            self.moved.append((reference.pointer, f"pointed the reference at {out['$ref']}"))

    def _reach(self, reference: Reference) -> str:
        """The name of its target, which becomes a definition."""
        if id(reference.target) not in self.reached:
            name = self._new_name(reference.target_pointer)
            self.reached[id(reference.target)], self.definitions[name] = name, None
            self._pending.append((name, reference))
        return self.reached[id(reference.target)]

    def _is_dynamic(self, reference: Reference) -> bool:
        """Whether its target depends on the way there, having several anchors to choose from."""
        anchor = reference.keyword.replace("Ref", "Anchor")
        if reference.keyword == "$ref" or type(reference.target) is not dict:
            return False
        own = reference.target.get(anchor)
        return bool(own) and sum(node.get(anchor) == own for node, _, _ in self.schema.nodes) > 1

    def _new_name(self, pointer: str) -> str:
        uri, within = split_foreign(pointer)
        steps = [step for step in to_steps(within) if not step.isdecimal()]
        last = steps[-1] if steps else uri.rpartition("/")[2].partition(".")[0]
        base = name = re.sub(r"[^A-Za-z0-9_.-]+", "_", last)[:64] or "root"
        while name in self.definitions:
            self._numbers[base] = self._numbers.get(base, 1) + 1
            name = f"{base}_{self._numbers[base]}"
        return name


def _is_stray(keyword: str, value: Any, draft: int) -> bool:
    """Whether an older draft's free annotation has a value that the latest draft would refuse."""
    later = keyword in _LATER_ANNOTATIONS and draft < drafts.LATEST
    return later and not validity.is_valid_node({keyword: value}, drafts.LATEST)


def standalone(node: Any, definitions: Json) -> Any:
    """A node with the definitions that it reaches, placed so that `#` still means the old root."""
    names = reachable(referred_to(node), lambda name: referred_to(definitions.get(name)), str)
    named = {name: definitions[name] for name in names if name in definitions}
    if not named:
        return node
    root = named.pop(ROOT, None)
    # The old root gets an identifier of its own, within which every reference keeps its meaning.
    home = {"$id": "urn:schemalint:root", "$defs": {**named, "schemalint:node": node}}
    inner = {**root, **home} if type(root) is dict else home
    return {"$ref": "urn:schemalint:root#/$defs/schemalint:node", "$defs": {"root": inner}}


def referred_to(node: Any) -> list[str]:
    """The names of the definitions that a node and its subschemas refer to, ROOT included."""
    nodes = walk(node) if type(node) is dict else []
    return [name_in(below["$ref"]) for below, _, _ in nodes if "$ref" in below]


class NodeValidators:
    """Validators for single nodes that refer to `definitions`, each compiled at its first use."""

    def __init__(self, definitions: Json, **options: Any) -> None:
        self.definitions, self._options = definitions, options
        self._compiled: dict[int, Any] = {}

    def of(self, node: Any) -> Any:
        if id(node) not in self._compiled:
            whole = standalone(node, self.definitions)
            self._compiled[id(node)] = validators.compile_schema(whole, **self._options)
        return self._compiled[id(node)]

    def fits(self, node: Any, value: Any) -> bool:
        return bool(self.of(node).is_valid(value))

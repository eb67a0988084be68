"""What a Python tool's JSON Schema says that its type does not enforce.

`json_schema_extra`, `WithJsonSchema` or a framework can add a constraint, and `SkipJsonSchema` can
hide a field. Pydantic knows nothing of either when it validates.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar

from pydantic.errors import PydanticInvalidForJsonSchema
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticOmit

from schemalint.arguments import wording
from schemalint.jsondata import Json, without
from schemalint.python.core_schemas import config_of
from schemalint.python.core_type import CoreType
from schemalint.python.generator import Faithful
from schemalint.schema.draft2020 import Draft2020, NodeValidators, name_in
from schemalint.schema.keywords import CONSTRAINTS, is_null
from schemalint.schema.values import Follow, resolved

_HOOKS = ("pydantic_js_extra", "pydantic_js_functions", "pydantic_js_annotation_functions")
_ABOUT_TYPE = frozenset(["type", "anyOf", "oneOf", "$ref"])
_COMPARED = CONSTRAINTS - {"format"}  # a Python tool's formats are left to its type


class Constraint:
    """Keywords that only the schema states for a value."""

    def __init__(self, keywords: Json, validators: NodeValidators) -> None:
        self._keywords, self._validators = keywords, validators
        self.restates_type = not _ABOUT_TYPE.isdisjoint(keywords)
        self._singly = {key: {key: keywords[key]} for key in wording.ASSERTIONS & keywords.keys()}

    def holds_for(self, value: Any) -> bool:
        return self._fits(self._keywords, value)

    def message(self, value: Any) -> str:
        for keyword, alone in self._singly.items():
            if not self._fits(alone, value):
                return wording.failed(keyword, alone, value).message
        return wording.UNEXPLAINED

    def _fits(self, keywords: Json, value: Any) -> bool:
        validator = self._validators.of(keywords)
        try:
            return bool(validator.is_valid(value))
        except ValueError:  # no JSON, but an object that a validator made
            return True


class SchemaOnly:
    """`schema` is the tool's, as it is shown to the model. Dicts are keyed by core nodes' ids."""

    def __init__(self, core: CoreType, schema: Draft2020) -> None:
        generator = _Recorder(core)
        generated = generator.generate_inner(core.root)
        validators = NodeValidators(dict(generator.definitions.items()), python=True)
        self._core, self._shown_keys = core, generator.shown_keys
        self.hidden_nodes = generator.omitted
        self.constraints: dict[int, Constraint] = {}
        for node_id, (stated, enforced) in generator.hooked.items():
            if added := _Difference(generator.follow, generator.follow).of(stated, enforced):
                self.constraints[node_id] = Constraint(added, validators)
        # What was added to the finished schema, as by a framework.
        added = _Difference(schema.follow, generator.follow).of(schema.root, generated)
        if added:  # our own corrections only restate the type
            ours = _FaithfulRecorder(core)
            added = _Difference(schema.follow, ours.follow).of(
                added, ours.generate_inner(core.root)
            )
        self.whole = Constraint(added, NodeValidators(schema.definitions, python=True))

    def hidden_fields(self, record: Json) -> set[str]:
        """The names of the fields that the schema leaves out of a model or the like."""
        if (shown := self._shown_keys.get(id(record))) is None:
            return set()
        return {f.name for f in self._core.records[id(record)].fields if f.key not in shown}


class _Recorder(GenerateJsonSchema):
    """Generates the JSON Schema again, and notes what each node's hooks did to it."""

    ignored_warning_kinds: ClassVar[Any] = {"skipped-choice", "non-serializable-default"}  # type: ignore[misc]

    def __init__(self, core: CoreType) -> None:
        super().__init__()
        self._core = core
        self.hooked: dict[int, tuple[Json, Json]] = {}  # with the hooks, and without them
        self.omitted: set[int] = set()
        self.shown_keys: dict[int, set[str]] = {}  # of each model or the like

    def follow(self, node: Json) -> Any:
        definitions: Any = self.definitions
        return definitions.get(name_in(node["$ref"])) if "$ref" in node else None

    def generate_inner(self, schema: Any) -> Any:
        bare = _without_hooks(schema)
        try:
            stated = super().generate_inner(schema)
        except (PydanticOmit, PydanticInvalidForJsonSchema):
            self.omitted.add(id(schema))
            raise
        except Exception:  # a hook that works only while the tools are being listed
            if bare is None:
                raise
            return self.generate_inner(bare)
        if bare is not None and id(schema) not in self.hooked:
            self.hooked[id(schema)] = (deepcopy(stated), self._enforced(bare))
        self._note_shown_keys(schema, stated)
        return stated

    def _enforced(self, bare: Json) -> Any:
        """The node's schema without its hooks. What only they made possible is not hidden."""
        omitted = set(self.omitted)
        try:
            return self.generate_inner(bare)
        except (PydanticOmit, PydanticInvalidForJsonSchema):
            self.omitted = omitted
            return {}

    def _note_shown_keys(self, node: Json, stated: Json) -> None:
        """A class and its validators stand around its fields. The outermost has the last word."""
        while "schema" in node and "json_schema_input_schema" not in node:
            node = node["schema"]
        properties = resolved(stated, self.follow).get("properties")
        if id(node) in self._core.records and type(properties) is dict:
            self.shown_keys[id(node)] = set(properties)


class _FaithfulRecorder(_Recorder, Faithful):
    pass


def _without_hooks(node: Json) -> Json | None:
    """The node as its type alone would make it, or None if it has no hook."""
    metadata = node.get("metadata") or {}
    if config_of(node.get("cls")).get("json_schema_extra"):
        return node.get("schema") or without(node, "cls", "ref", "metadata")
    if any(map(metadata.get, _HOOKS)):
        return without(node, "ref") | {"metadata": without(metadata, *_HOOKS)}
    return None


class _Difference:
    """What one schema asks beyond another. Where it cannot tell, it keeps the whole keyword."""

    def __init__(self, follow_stated: Follow, follow_enforced: Follow) -> None:
        self._follow_stated, self._follow_enforced = follow_stated, follow_enforced
        self._of_references: dict[tuple[str, str], Json | None] = {}
        self._recursive: set[tuple[str, str]] = set()

    def of(self, stated: Any, enforced: Any) -> Json:
        if type(stated) is not dict:
            return {} if stated is True or stated == enforced else {"not": {}}
        enforced = enforced if type(enforced) is dict else {}
        if "$ref" in stated and "$ref" in enforced:
            return self._of_reference(stated, enforced)
        return self._of_keywords(stated, enforced)

    def _of_reference(self, stated: Json, enforced: Json) -> Json:
        if _COMPARED.intersection(stated) != {"$ref"}:
            target = self._of_reference({"$ref": stated["$ref"]}, {"$ref": enforced["$ref"]})
            beside = self.of(without(stated, "$ref"), resolved(enforced, self._follow_enforced))
            return {"allOf": [target, beside]} if target and beside else target or beside
        pair = (stated["$ref"], enforced["$ref"])
        if pair not in self._of_references:
            self._of_references[pair] = None
            added = self._of_keywords(stated, enforced)
            self._of_references[pair] = stated if added and pair in self._recursive else added
        if (known := self._of_references[pair]) is None:
            self._recursive.add(pair)
        return known or {}

    def _of_keywords(self, stated: Json, enforced: Json) -> Json:
        stated = without(resolved(stated, self._follow_stated), "$ref")
        enforced = resolved(enforced, self._follow_enforced)
        added = {}
        for keyword in _COMPARED.intersection(stated):
            if keyword not in enforced:
                added[keyword] = stated[keyword]
            elif beyond := self._comparison(keyword)(stated[keyword], enforced[keyword]):
                added[keyword] = stated[keyword] if beyond is True else beyond
        if added.get("additionalProperties") is False:
            del added["additionalProperties"]  # unknown keys have a check of their own
        if "additionalProperties" in added:
            declared = dict.fromkeys(stated.get("properties", ()), True)
            added["properties"] = declared | added.get("properties", {})
        return added

    def _comparison(self, keyword: str) -> Callable[[Any, Any], Any]:
        """Gives what the keyword adds: a value for it, True for all of it, or nothing."""
        if keyword in ("items", "additionalProperties", "propertyNames"):
            return self.of
        if keyword in ("anyOf", "oneOf", "prefixItems"):
            return self._of_lists
        if keyword == "properties":
            return self._of_properties
        if keyword == "required":
            return lambda stated, enforced: [name for name in stated if name not in enforced]
        return lambda stated, enforced: stated != enforced

    def _of_properties(self, stated: Json, enforced: Json) -> Json:
        added = {name: self.of(own, enforced.get(name, {})) for name, own in stated.items()}
        return {name: own for name, own in added.items() if own}

    def _of_lists(self, stated: list[Any], enforced: list[Any]) -> list[Any] | bool:
        if len(stated) != len(enforced):
            return True
        added = list(map(self.of, stated, enforced))
        if any(added) and len(stated) == 2 and is_null(stated[1]):
            return [added[0], stated[1]]
        return any(added)

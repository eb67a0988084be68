"""Finds the way through a Pydantic core schema, and asks Pydantic about single parts of it."""

from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import Any

import msgspec
from pydantic_core import SchemaValidator, core_schema, to_jsonable_python

from schemalint import jsondata
from schemalint.arguments.binding import framework_options
from schemalint.cache import cached_property
from schemalint.jsondata import Json
from schemalint.python.core_schemas import (
    NOT_SCHEMAS,
    RECORDS,
    CoreField,
    encoding_of,
    fields_of,
    nodes_of,
)

_HOLD_SCHEMAS = frozenset(["fields", "choices", "items_schema", "values_schema"])
# The key of the one schema that a node passes its value on to, where that is not "schema".
_INNER_KEYS = {"json-or-python": "json_schema", "call": "arguments_schema"}
_BY_NAME = ("validate_by_name", "populate_by_name")
_ANYTHING: Json = {"type": "any"}


class Record(msgspec.Struct, frozen=True):
    """How a model, dataclass, TypedDict or parameter list reads an object."""

    fields: list[CoreField]
    by_key: dict[str, CoreField]  # each key that Pydantic reads a field from
    reserved: frozenset[str]  # the fields' other names, under which a value would go astray
    others: Json | None  # the schema for undeclared keys, if they are kept
    tags: dict[str, list[Any]]  # by key, the values of each field that is a Literal


class CoreType:
    """A type's core schema. Nodes are told apart by their ids, so it keeps them all alive.

    `options` are the keywords to validate with, such as `strict`. With `reads_text` false, what was
    sent is given to Pydantic as Python values, and not as JSON text.
    """

    def __init__(
        self, root: Json, config: Json | None, options: Json, reads_text: bool = True
    ) -> None:
        self.root, self._options, self.reads_text = root, options, reads_text
        self._definitions = {node["ref"]: node for node in root.get("definitions", ())}
        nodes = list(nodes_of(root, config))
        self._configs = {id(node): own for _, own, node in nodes}
        self.records = {
            id(node): self._record(owner, node)
            for owner, _, node in nodes
            if node["type"] in RECORDS
        }
        self.declared_keys = {key for record in self.records.values() for key in record.by_key}
        unions = [node for _, _, node in nodes if node["type"] == "union"]
        self.has_unions = bool(unions)  # other than those with a discriminator
        # Only through a definition can a union contain itself.
        self.may_repeat_work = bool(self._definitions) and any(map(self._offers_containers, unions))
        self._validators: dict[tuple[int, object], SchemaValidator] = {}

    @cached_property
    def without_validators(self) -> SchemaValidator:
        """Makes the Python values, and leaves the user's validators to be run on them."""
        return SchemaValidator(_unvalidated(self.root))

    def options(self) -> Json:
        return (framework_options.get() or {}) | self._options

    def config_of(self, node: Json) -> Json:
        return self._configs.get(id(node), {})

    def inner(self, node: Json) -> Json | None:
        """The one schema that a node passes its whole value on to, if there is one."""
        kind = node["type"]
        inner: Json | None
        if kind == "definition-ref":
            inner = self._definitions[node["schema_ref"]]
        elif kind == "lax-or-strict":
            is_strict = node.get("strict", self.config_of(node).get("strict"))
            inner = node["strict_schema" if is_strict else "lax_schema"]
        elif kind == "chain":
            inner = node["steps"][0]  # the later steps see only what this one made
        else:
            inner = None if kind == "json" else node.get(_INNER_KEYS.get(kind, "schema"))
        return inner

    def innermost(self, node: Json) -> Json:
        """The node that really reads the value, or the user's validator that could change it."""
        while not runs_first(node) and (inner := self.inner(node)) is not None:
            node = inner
        return node

    def beneath_validators(self, node: Json) -> Json:
        """The node that reads the value, once the user's validators have passed it on."""
        while (inner := self.inner(node)) is not None:
            node = inner
        return node

    def members(self, node: Json, sent: Any) -> Iterator[tuple[str | int, Json, Any]]:
        """The key or index, the schema and the value of each member that a container reads."""
        record = self.records.get(id(node))
        if type(sent) is not dict:
            schemas = [field.node for field in record.fields] if record else _items(node, len(sent))
            yield from zip(range(len(sent)), schemas, sent, strict=False)
            return
        others = record.others if record else node.get("values_schema", _ANYTHING)
        for key, item in sent.items():
            field = record.by_key.get(key) if record else None
            if (schema := field.node if field else others) is not None:
                yield key, schema, item

    def _offers_containers(self, union: Json) -> bool:
        """Whether more than one of a union's branches looks inside an object or a list."""
        branches = map(self.beneath_validators, choices_of(union))
        return sum(not _HOLD_SCHEMAS.isdisjoint(branch) for branch in branches) > 1

    def _record(self, owner: Any, node: Json) -> Record:
        config, fields = self.config_of(node), fields_of(owner, node)
        by_name = self._options.get("by_name") or any(map(config.get, _BY_NAME))
        settable = [field for field in fields if field.node.get("init", True)]
        by_key = {field.name: field for field in settable if by_name}
        by_key |= {path[0]: field for field in settable for path in field.paths if len(path) == 1}
        names = {path[0] for field in fields for path in ([field.name], *field.paths)}
        others = node.get("var_kwargs_schema")
        if node.get("extra_behavior", config.get("extra_fields_behavior")) == "allow":
            others = node.get("extras_schema", _ANYTHING)
        literals = {field.key: self.innermost(field.node).get("expected") for field in settable}
        tags = {key: to_jsonable_python(own, fallback=repr) for key, own in literals.items() if own}
        return Record(fields, by_key, frozenset(names - by_key.keys()), others, tags)

    def validate(self, node: Json, variant: Callable[[Json], Any], sent: Any, as_json: bool) -> Any:
        """Runs Pydantic on one part of a value, with the schema that `variant` makes of its node.

        Raises whatever Pydantic or the user's validators raise.
        """
        key = (id(node), variant)
        if (validator := self._validators.get(key)) is None:
            definitions: Any = list(self._definitions.values())
            config: Any = self.config_of(node)
            schema = core_schema.definitions_schema(variant(node), definitions)
            validator = self._validators[key] = SchemaValidator(schema, config)
        options = self.options()
        if as_json and self.reads_text:
            return validator.validate_json(jsondata.encode(sent), **options)
        # The user's validators may change it in place.
        return validator.validate_python(jsondata.copy(sent) if as_json else sent, **options)


def _items(node: Json, count: int) -> Iterator[Json]:
    """The schemas of the `count` items of a list or tuple."""
    schemas = node.get("items_schema", _ANYTHING)
    if type(schemas) is dict:
        return repeat(schemas)
    if (index := node.get("variadic_item_index")) is None:
        return chain(schemas)
    middle = repeat(schemas[index], count - len(schemas) + 1)
    return chain(schemas[:index], middle, schemas[index + 1 :])


def choices_of(union: Json) -> list[Json]:
    choices = union["choices"]
    if type(choices) is dict:
        return list(choices.values())
    return [choice[0] if type(choice) is tuple else choice for choice in choices]


def is_users_validator(node: Json) -> bool:
    """Pydantic builds some of its own types from validator functions, such as URLs."""
    if not node["type"].startswith("function-"):
        return False
    function = node["function"]["function"]
    module = getattr(getattr(function, "func", function), "__module__", None) or ""
    return module.partition(".")[0] != "pydantic"


def runs_first(node: Json) -> bool:
    """Whether the node is a user's validator that sees the value before its type does."""
    return node["type"] != "function-after" and is_users_validator(node)


def _unvalidated(node: Any) -> Any:
    if type(node) in (list, tuple):
        return type(node)(map(_unvalidated, node))
    if type(node) is not dict or node.get("type") in ("model", "dataclass"):
        return node  # an instance is not validated again
    if type(node.get("type")) is not str:
        return {key: _unvalidated(child) for key, child in node.items()}
    name = {"ref": node["ref"]} if "ref" in node else {}
    if node["type"] == "function-after" and is_users_validator(node):
        return _unvalidated(node["schema"]) | name
    if node["type"] == "json" or is_users_validator(node) or encoding_of(node):
        return {"type": "any"} | name
    return {key: own if key in NOT_SCHEMAS else _unvalidated(own) for key, own in node.items()}

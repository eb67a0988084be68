"""What Pydantic's core schema of a type tells that its JSON Schema does not."""

from collections.abc import Iterator
from typing import Any

import msgspec

from schemalint.errors import InputError
from schemalint.jsondata import Json

# The kinds of node that read an object's keys into named fields.
RECORDS = frozenset(["model-fields", "typed-dict", "dataclass-args", "arguments", "named-tuple"])
# The keys of a node that hold the user's own data, which may look like a schema.
NOT_SCHEMAS = frozenset(
    ["default", "metadata", "serialization", "expected", "members", "config", "function"]
)


class CoreField(msgspec.Struct, frozen=True):
    owner: Any  # its class, or None for a function's parameter
    name: str
    key: str  # in the JSON Schema
    paths: list[list[Any]]  # where Pydantic looks for its value, in order
    node: Json  # its core schema

    @property
    def is_missed(self) -> bool:
        """Whether Pydantic shows it under a key that it does not read, as with an AliasPath."""
        return [self.key] not in self.paths


class TypeOutline:
    def __init__(self, core_schema: Any) -> None:
        self.fields: list[CoreField] = []
        self.classes: dict[Any, None] = {}
        self.is_computed = False  # whether the user's code has a hand in the JSON Schema
        self._mutable: list[Any] = []  # what goes into the JSON Schema, and could change in place
        for owner, _, node in nodes_of(core_schema):
            self._note_inputs(node)
            if "cls" in node:
                self._note_class(node["cls"])
            if node["type"] in RECORDS:
                self.fields += fields_of(owner, node)

    def state(self) -> Any:
        """Equal for as long as the JSON Schema stays the same, unless that is computed."""
        return [kind.__doc__ for kind in self.classes], self._mutable and repr(self._mutable)

    def keys(self, owner: Any) -> dict[str, tuple[str, ...]]:
        """By Python name, the key that a field is shown as, and then any that it is read from."""
        shown = self._shown(owner)
        return {
            field.name: (field.key, *{field.name, *(path[0] for path in field.paths)} - shown)
            for field in self.fields
            if field.owner is owner
        }

    def needs_names(self) -> bool:
        """Whether fields have to be read by name too. Raises where a value would go astray."""
        by_name = any(field.is_missed for field in self.fields)
        for field in self.fields if by_name or any(len(f.paths) > 1 for f in self.fields) else ():
            tried = field.paths + [[field.name]] * by_name
            earlier = tried[: tried.index([field.key])]
            risky = {path[0] for path in earlier} | ({field.name} if by_name else set())
            if taken := risky & self._shown(field.owner) - {field.key}:
                raise InputError(
                    f"the field {field.name!r} could take its value from the property "
                    f"{min(taken)!r}; replace the alias paths with plain aliases"
                )
        return by_name

    def _shown(self, owner: Any) -> set[str]:
        return {field.key for field in self.fields if field.owner is owner}

    def _note_class(self, kind: Any) -> None:
        self.classes[kind] = None
        self._note_extra(config_of(kind).get("json_schema_extra"))

    def _note_inputs(self, node: Json) -> None:
        if type(node.get("default")) in (list, dict, set):
            self._mutable.append(node["default"])
        if metadata := node.get("metadata"):
            self._note_extra(metadata.get("pydantic_js_extra"))
            for key in ("pydantic_js_functions", "pydantic_js_annotation_functions"):
                for hook in metadata.get(key, ()):
                    self.note_hook(hook)

    def note_hook(self, hook: Any) -> None:
        module = getattr(hook, "__module__", None) or ""
        if not module.startswith("pydantic."):
            self.is_computed = True
        elif module == "pydantic.json_schema":  # WithJsonSchema and its kin
            self._mutable.append(getattr(hook, "__self__", None))

    def _note_extra(self, extra: Any) -> None:
        if callable(extra):
            self.is_computed = True
        elif extra is not None:
            self._mutable.append(extra)


def config_of(kind: Any) -> Any:
    return getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", None) or {}


def fields_of(owner: Any, record: Json) -> list[CoreField]:
    """The fields of a node whose kind is in RECORDS, within the class `owner`."""
    if record["type"] == "arguments":  # a parameter is no schema, but has one
        return [_field(None, p["name"], p, p["schema"]) for p in record["arguments_schema"]]
    fields = record["fields"]
    named = fields.items() if type(fields) is dict else [(own["name"], own) for own in fields]
    return [_field(owner, name, own, own) for name, own in named]


def _field(owner: Any, name: str, settings: Json, node: Json) -> CoreField:
    alias = settings.get("validation_alias", settings.get("alias"))
    if alias is None or config_of(owner).get("validate_by_alias") is False:
        alias = name
    if isinstance(alias, str):
        return CoreField(owner, name, alias, [[alias]], node)
    paths = alias if isinstance(alias[0], list) else [alias]
    plain = [path[0] for path in alias if isinstance(path, list) and len(path) == 1]
    return CoreField(owner, name, plain[0] if plain and owner else name, paths, node)


def encoding_of(node: Json) -> str | None:
    """The format that a node decodes, such as "base64" for `Base64Bytes`."""
    function = node["function"]["function"] if node["type"] == "function-after" else None
    encoder = getattr(getattr(function, "__self__", None), "encoder", None)
    return encoder.get_json_format() if encoder and hasattr(encoder, "get_json_format") else None


def nodes_of(core_schema: Any, config: Json | None = None) -> Iterator[tuple[Any, Json, Json]]:
    """Each schema within it, after the class that it belongs to and the config that applies."""
    pending, seen = [(None, config or {}, core_schema)], set()
    while pending:
        owner, config, value = pending.pop()
        if type(value) is not dict:
            children = value
        elif type(value.get("type")) is not str:
            children = value.values()
        elif id(value) in seen:
            continue
        else:
            seen.add(id(value))
            owner, config = value.get("cls", owner), value.get("config", config)
            yield owner, config, value
            children = [child for key, child in value.items() if key not in NOT_SCHEMAS]
        pending += [(owner, config, own) for own in children if type(own) in (dict, list, tuple)]

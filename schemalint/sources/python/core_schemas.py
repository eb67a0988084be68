"""What Pydantic's core schema of a type tells that its JSON Schema does not."""

from collections.abc import Iterator
from typing import Any

import msgspec

from schemalint.errors import InputError
from schemalint.jsondata import Json

_NOT_SCHEMAS = frozenset(["default", "metadata", "serialization", "expected", "members", "config"])


class Field(msgspec.Struct, frozen=True):
    owner: Any  # its class, or None for a function's parameter
    name: str
    key: str  # in the JSON Schema
    paths: list[list[Any]]  # where Pydantic looks for its value, in order

    @property
    def is_missed(self) -> bool:
        """Whether Pydantic shows it under a key that it does not read, as with an AliasPath."""
        return [self.key] not in self.paths


class Outline:
    def __init__(self, core_schema: Any) -> None:
        self.fields: list[Field] = []
        self.classes: dict[Any, None] = {}
        self.is_computed = False  # whether the user's code has a hand in the JSON Schema
        self._mutable: list[Any] = []  # what goes into the JSON Schema, and could change in place
        for owner, node in _nodes(core_schema):
            self._note_inputs(node)
            if "cls" in node:
                self._note_class(node["cls"])
            if node["type"] in ("model-fields", "typed-dict"):
                self.note_fields(owner, node["fields"])
            elif node["type"] == "dataclass-args":
                self.note_fields(owner, {field["name"]: field for field in node["fields"]})
            elif node["type"] == "arguments":
                self.note_fields(None, {item["name"]: item for item in node["arguments_schema"]})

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

    def note_fields(self, owner: Any, fields: Json) -> None:
        for name, field in fields.items():
            alias = field.get("validation_alias", field.get("alias"))
            if alias is None or _config(owner).get("validate_by_alias") is False:
                alias = name
            if isinstance(alias, str):
                self.fields.append(Field(owner, name, alias, [[alias]]))
                continue
            paths = alias if isinstance(alias[0], list) else [alias]
            plain = [path[0] for path in alias if isinstance(path, list) and len(path) == 1]
            self.fields.append(Field(owner, name, plain[0] if plain and owner else name, paths))

    def _note_class(self, kind: Any) -> None:
        self.classes[kind] = None
        self._note_extra(_config(kind).get("json_schema_extra"))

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


def _config(kind: Any) -> Any:
    return getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", None) or {}


def _nodes(core_schema: Any) -> Iterator[tuple[Any, Json]]:
    """Each schema within it, with the class that it belongs to."""
    pending, seen = [(None, core_schema)], set()
    while pending:
        owner, value = pending.pop()
        if type(value) is not dict:
            children = value
        elif type(value.get("type")) is not str:
            children = value.values()
        elif id(value) in seen:
            continue
        else:
            seen.add(id(value))
            owner = value.get("cls", owner)
            yield owner, value
            children = [child for key, child in value.items() if key not in _NOT_SCHEMAS]
        pending += [(owner, child) for child in children if type(child) in (dict, list, tuple)]

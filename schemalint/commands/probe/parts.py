"""Takes a tool apart, so that it can be sent with only some of its parts.

Whatever is left out has a plain stand-in, so the rest is still a schema that servers take.
"""

from collections.abc import Callable, Collection
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from schemalint.commands.probe.questions import ANY_STRING, control_tool
from schemalint.jsondata import Json, escape, lookup, to_steps
from schemalint.schema.keywords import DEFINITIONS, HOLD_NAMED, HOLD_SCHEMAS, names_in
from schemalint.schema.walk import walk
from schemalint.wire.tools import Declaration

# What makes a node the kind of thing that it is, the most telling first.
_SHAPING = ("$ref", "oneOf", "anyOf", "prefixItems", "type", "properties", "items")
_SHAPING_WITHOUT_TYPE = ("allOf", "enum", "const")


class ToolPiece(NamedTuple):
    """A field of the tool, a property's key, a subschema's shape, or one further keyword."""

    kind: Literal["field", "key", "shape", "keyword"]
    pointer: str | None
    keyword: str | None = None


Includes = Callable[[ToolPiece], bool]


class Parts:
    def __init__(self, tool: Declaration, closed: bool) -> None:
        self.tool, self._closed, self._control = tool, closed, control_tool(closed)
        met: list[ToolPiece] = []

        def meet(part: ToolPiece) -> bool:
            met.append(part)
            return True

        self._built(meet)
        places = _places(tool.schema)
        written = {part: self.value_of(part) for part in met if part.keyword == "$ref"}
        decoded = {part: unquote(text) for part, text in written.items() if type(text) is str}
        self._references = {part: place for part, place in decoded.items() if place in places}
        self.in_order = sorted(met, key=self._lateness)

    def _lateness(self, part: ToolPiece) -> tuple[bool, bool]:
        """The sort key: a reference comes after other parts, and definitions come last.

        A server may read a definition only once something refers to it.
        """
        is_defined = (part.pointer or "/").split("/")[1] in DEFINITIONS
        return is_defined, ToolPiece("shape", part.pointer, "$ref") in self._references

    def value_of(self, part: ToolPiece) -> Any:
        if part.pointer is None:
            fields = {"name": self.tool.name, "description": self.tool.description}
            return (fields | {"strict": self.tool.strict} | self.tool.extras)[part.keyword or ""]
        node = lookup(self.tool.schema, to_steps(part.pointer))
        return node[part.keyword] if part.keyword else node

    def only(self, parts: Collection[ToolPiece]) -> Declaration:
        """The tool with these parts, less the references to what is then missing."""
        included = set(parts)
        while True:
            tool = self._built(included.__contains__)
            places, references = _places(tool.schema), included & self._references.keys()
            dangling = {part for part in references if self._references[part] not in places}
            if not dangling:
                return tool
            included -= dangling

    def _built(self, includes: Includes) -> Declaration:
        tool, control = self.tool, self._control

        def has(field: str) -> bool:
            return includes(ToolPiece("field", None, field))

        return replace(
            tool,
            name=tool.name if has("name") else control.name,
            description=tool.description if has("description") else control.description,
            strict=tool.strict if has("strict") else None,
            extras={key: value for key, value in tool.extras.items() if has(key)},
            schema=self._node(tool.schema, "", includes),
        )

    def _node(self, node: Any, pointer: str, includes: Includes) -> Any:
        shaping = self._shaping(node) if type(node) is dict else []
        if not includes(ToolPiece("shape", pointer, next(iter(shaping), None))):
            return ANY_STRING if pointer else self._control.schema
        if type(node) is not dict:
            return node
        kept = [
            key for key in node if key in shaping or includes(ToolPiece("keyword", pointer, key))
        ]
        out = {key: self._held(node, key, f"{pointer}/{escape(key)}", includes) for key in kept}
        if type(declared := node.get("properties")) is dict and declared:
            self._adjust_required(out, declared, names_in(node.get("required")))
        return out

    def _shaping(self, node: Json) -> list[str]:
        keywords = _SHAPING if "type" in node else (*_SHAPING, *_SHAPING_WITHOUT_TYPE)
        shaping = [keyword for keyword in keywords if keyword in node]
        if self._closed and node.get("additionalProperties") is False:
            shaping.append("additionalProperties")
        return shaping

    def _held(self, node: Json, keyword: str, pointer: str, includes: Includes) -> Any:
        held = node[keyword]
        if keyword not in HOLD_SCHEMAS or (type(held) is bool and keyword != "items"):
            return held
        if keyword in HOLD_NAMED and type(held) is dict:
            places = {name: f"{pointer}/{escape(name)}" for name in held}
            return {
                name: self._node(held[name], place, includes)
                for name, place in places.items()
                if keyword != "properties" or includes(ToolPiece("key", place))
            }
        if type(held) is list:
            return [self._node(each, f"{pointer}/{n}", includes) for n, each in enumerate(held)]
        return self._node(held, pointer, includes)

    def _adjust_required(self, out: Json, declared: Json, required: list[str]) -> None:
        """Sets "required" to the required properties that this trial includes.

        A required name with no property stays only if the trial includes the keyword itself.
        """
        shown, with_others = out["properties"], "required" in out
        names = [
            name for name in required if name in shown or (with_others and name not in declared)
        ]
        if not shown:
            out["properties"] = self._control.schema["properties"]
            names = [*dict.fromkeys([*names, *out["properties"]])]
        if names:
            out["required"] = names
        elif required:
            out.pop("required", None)


def _places(root: Any) -> set[str]:
    """The values that a local "$ref" can have: each subschema's pointer and anchor."""
    nodes = walk(root) if type(root) is dict else []
    return {f"#{name}" for node, pointer, _ in nodes for name in (pointer, node.get("$anchor", ""))}

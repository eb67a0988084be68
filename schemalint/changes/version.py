"""One version of a schema, read as a `Toolset` reads it."""

from functools import cache
from typing import Any

from schemalint.arguments.applicable_schemas import Places
from schemalint.arguments.call import Issue
from schemalint.arguments.checker import Checker
from schemalint.arguments.subschemas import Subschemas
from schemalint.cache import cached_property
from schemalint.downgrade.convert import Original
from schemalint.errors import ConversionError
from schemalint.jsondata import Json, copy, without
from schemalint.schema import validators
from schemalint.schema.keywords import IN_PLACE, words
from schemalint.schema.merge import MAYBE
from schemalint.schema.walk import Node, walk
from schemalint.text import show
from schemalint.wire.tools import Declaration

_RESPELT = frozenset(("pattern", "patternProperties", "format", "contentEncoding"))
_OF_NO_FORMAT = "\\ {~(%"
# The validator ignores these formats, but the types that emit them refuse other strings.
OF_PYDANTIC = words(
    """uuid1 uuid3 uuid4 uuid5 uuid6 uuid7 uuid8 name-email multi-host-uri json-string base64
    base64url file-path directory-path ipvanyaddress ipvanyinterface ipvanynetwork ipv4interface
    ipv4network ipv6interface ipv6network"""
)


class Version:
    """With `closed`, it takes no unknown key. Raises ConversionError if it cannot be compared."""

    def __init__(self, tool: Declaration, closed: bool) -> None:
        self._tool, self.closed, self._original = tool, closed, Original(tool)
        self.normalised, self.is_output = self._original.normalised, tool.output
        for reference in self.normalised.unresolved:
            text = show(reference.node[reference.keyword], 100)
            raise ConversionError(f"the reference {text} cannot be followed")
        if self.normalised.schema.references and any(map(_hides_branches, self._nodes)):
            raise ConversionError('its draft ignores the properties that stand beside a "$ref"')
        self.subschemas = Subschemas(self.normalised, True, False)
        self.places = Places(self.subschemas, closed, is_tool=not tool.output)

    @cached_property
    def _whole(self) -> Json:
        return self.normalised.whole()

    @cached_property
    def _nodes(self) -> list[Node]:
        return [(self.normalised.root, "", ""), *walk(self._whole)[1:]]

    def recursive(self) -> list[Any]:
        return [self.normalised.definitions[name] for name in sorted(self.normalised.recursive)]

    def targets(self) -> dict[int, Any]:
        """What each reference leads to, by the id of its node."""
        if not self.normalised.schema.references:
            return {}
        return {
            id(node): self.normalised.follow(node) for node, _, _ in self._nodes if "$ref" in node
        }

    def enforced(self) -> dict[int, Json]:
        """The nodes that have a pattern or a format, as the validator reads them, by their id."""
        schema = self.normalised.schema
        if _RESPELT.isdisjoint(schema.keywords):
            return {}
        meant = walk(validators.as_enforced(self._whole, schema.draft, False))
        return {
            id(node): _with_spelling_of(respelt, node, schema.draft)
            for (node, _, _), (respelt, _, _) in zip(self._nodes, meant, strict=True)
            if not _RESPELT.isdisjoint(node)
        }

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._tool, self._original, forbid=self.closed, answer=self._tool.output)

    def issues(self, value: Any) -> list[Issue]:
        """What the validator has against a value."""
        return self._checker.issues_of(copy(value))

    def pointer_of(self, node: Any) -> str | None:
        """Where a node stands in the schema as it was written."""
        return self.normalised.origins.get(id(node))


def _hides_branches(entry: Node) -> bool:
    """Whether properties that only declare keys have unions or references in them."""
    hidden = (node for part in entry[0].get(MAYBE, ()) for node, _, _ in walk(part))
    return any(not IN_PLACE.isdisjoint(node) or "$ref" in node for node in hidden)


def _with_spelling_of(respelt: Json, node: Json, draft: int) -> Json:
    out = without(node, "format")
    if "format" in respelt and _is_enforced(respelt["format"], draft):
        out["format"] = respelt["format"]
    if "pattern" in node:
        out["pattern"] = respelt["pattern"]
    elif respelt.get("format") in OF_PYDANTIC:
        out["format"] = respelt["format"]
    if keyed := node.get("patternProperties"):
        out["patternProperties"] = dict(
            zip(respelt["patternProperties"], keyed.values(), strict=True)
        )
    return out


@cache
def _is_enforced(name: str, draft: int) -> bool:
    """A format that the draft does not know, such as "int32", takes every string."""
    return not validators.compile_schema({"format": name}, draft, True).is_valid(_OF_NO_FORMAT)

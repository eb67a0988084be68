"""Spellings for servers that read a schema with a parser of their own. Values keep their shape."""

import re
from zlib import crc32

from schemalint import jsondata
from schemalint.downgrade.describe import laid_over
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.keywords import KeywordRewrite
from schemalint.jsondata import Json, without
from schemalint.linting import rewrites
from schemalint.linting.rules.server_quirks import described_branch, fills_64_bits, is_hollow
from schemalint.schema import paring
from schemalint.schema.draft2020 import ROOT, name_in
from schemalint.schema.keywords import BOUNDS, UNIONS, types_of
from schemalint.schema.walk import walk

_ANY_VALUE = "Any value."


def describe_empty(rewriter: Rewriter, downgraded: Json) -> None:
    """Gives each `{}` a description, or writes it as `true` where that is taken."""
    for node, pointer, role in walk(downgraded):
        original = rewriter.pointer_as_written(pointer)
        if node.get("additionalProperties") == {}:
            node["additionalProperties"] = True
            rewriter.record_change(original, "equivalent", 'wrote "additionalProperties" as true')
        elif not node and role not in ("", "additionalProperties"):
            node["description"] = _ANY_VALUE
            rewriter.record_change(original, "equivalent", "described the empty schema")


def shield_untyped(rewriter: Rewriter, node: Json, pointer: str) -> None:
    """Writes a node without a type so that a client keeps its description."""
    policy, is_described = rewriter.policy, node.get("description") not in (None, "", _ANY_VALUE)
    # Where a union cannot have a description beside it, the description has no safe place.
    is_isolated = policy.drops("anyOf") or policy.calls_for(rewrites.ISOLATE_ANY_OF, "description")
    if is_described and not is_isolated and paring.is_emptied(node):
        node["anyOf"] = [{}, {"type": "null"}]  # as Pydantic writes `Any | None`
        rewriter.record_change(pointer, "equivalent", "wrote any value as a union")


def name_definitions(rewriter: Rewriter, downgraded: Json) -> None:
    """Gives definitions plain names, which another tool has only if they mean the same there."""
    definitions = downgraded.get("$defs", {})
    referring = [node for node, _, _ in walk(downgraded) if "$ref" in node and node["$ref"] != ROOT]
    numbers = {name: number for number, name in enumerate(definitions)}
    leading_to = [name_in(node["$ref"]) for node in referring]
    for node, name in zip(referring, leading_to, strict=True):
        node["$ref"] = numbers[name]  # so that the mark does not depend on the names
    mark = f"{crc32(jsondata.encode(list(definitions.values()))):08x}"
    names = {name: _marked(name, f"_{number}_{mark}") for name, number in numbers.items()}
    for node, name in zip(referring, leading_to, strict=True):
        node["$ref"] = f"#/$defs/{names[name]}"
    if any(old != new for old, new in names.items()):
        downgraded["$defs"] = {names[name]: definition for name, definition in definitions.items()}
        rewriter.record_change("", "equivalent", "gave the definitions names of their own")


def _marked(name: str, ending: str) -> str:
    return re.sub(r"_\d+_[0-9a-f]{8}$|[^A-Za-z0-9]", "", name) + ending


def fill_hollow_objects(rewriter: Rewriter, downgraded: Json) -> None:
    """Says outright that an object takes the keys that only its branches declare."""
    policy = rewriter.policy
    if not (policy.calls_for(rewrites.RESPELL_SHAPE, "hollow-object") and policy.can_close):
        return
    for node, pointer, _ in walk(downgraded)[1:]:
        is_combined = not node.keys().isdisjoint((*UNIONS, "allOf"))
        if is_combined and is_hollow(node) and "unevaluatedProperties" not in node:
            node["additionalProperties"] = True
            original = rewriter.pointer_as_written(pointer)
            rewriter.record_change(original, "equivalent", 'wrote "additionalProperties" as true')


def join_descriptions(rewriter: Rewriter, downgraded: Json) -> None:
    """Where a branch takes the place of its union with null, only one description would be left."""
    if not rewriter.policy.calls_for(rewrites.RESPELL_SHAPE, "described-twice"):
        return
    for node, pointer, _ in walk(downgraded):
        if branch := described_branch(node):
            node["description"] = laid_over(branch, node)["description"]
            bare = without(branch, "description")
            node["anyOf"] = [bare if each is branch else each for each in node["anyOf"]]
            original = rewriter.pointer_as_written(pointer)
            rewriter.record_change(original, "equivalent", "joined two descriptions")


def respell_shapes(rewriter: Rewriter, downgraded: Json) -> None:
    """The traversal writes a boolean branch as a schema, which has to count as a change."""
    if not rewriter.policy.calls_for(rewrites.RESPELL_SHAPE, "boolean-branch"):
        return
    for node, pointer, _ in rewriter.normalised.schema.nodes:
        if any(type(branch) is bool for keyword in UNIONS for branch in node.get(keyword, ())):
            rewriter.record_change(pointer, "equivalent", "wrote a boolean branch in another way")


def _respell(rewriter: Rewriter, out: Json, keyword: str, pointer: str) -> Json | None:
    def is_refused(*shapes: str) -> bool:
        return any(rewriter.policy.calls_for(rewrites.RESPELL_SHAPE, shape) for shape in shapes)

    value = out[keyword]
    if keyword in BOUNDS:
        overflows = "integer" in types_of(out) and fills_64_bits(value)
        return {} if overflows and is_refused("integer-range") else None
    if keyword == "required" and not (value or out.get("properties")):
        if is_refused("required-alone", "required-empty"):
            del out[keyword]
            rewriter.record_change(pointer, "equivalent", 'dropped the empty "required"')
    elif value is False and "prefixItems" in out and is_refused("closed-tuple"):
        if rewrites.ADD_ITEMS in rewriter.policy.rewrites:
            out[keyword] = {}
        else:
            del out[keyword]
        length = len(out["prefixItems"])
        out["maxItems"] = min(length, out.get("maxItems", length))
        rewriter.record_change(pointer, "equivalent", 'closed the tuple with "maxItems"')
    return None


RESPELL_SHAPE = KeywordRewrite(rewrites.RESPELL_SHAPE, {*BOUNDS, "required", "items"}, _respell)

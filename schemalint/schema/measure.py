"""Sizes of a schema, counted as providers count them."""

from collections import Counter
from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter

from schemalint.jsondata import Json, section
from schemalint.schema.keywords import DEFINITIONS, literals_of, names_in
from schemalint.schema.walk import Node

LONG_ENUM = 250  # members


def _with_levels(nodes: list[Node], objects_only: bool) -> Iterator[tuple[Node, int, str]]:
    """Each node, its level, and the pointer of the definition or root that it is in.

    Levels start again in each definition, and references are not followed.
    """
    trail: list[tuple[str, int, str]] = []
    for entry in nodes:
        node, pointer, role = entry
        while trail and not pointer.startswith(trail[-1][0] + "/"):
            trail.pop()
        above, unit = (0, pointer) if role in DEFINITIONS or not trail else trail[-1][1:]
        counts = not objects_only or node.get("properties")
        level = above + 1 if counts else above
        trail.append((pointer, level, unit))
        yield entry, level, unit


def depth_beyond(nodes: list[Node], limit: int, objects_only: bool) -> tuple[int, str]:
    """The greatest depth, and the pointer of the first node at it. 0 if it is within the limit."""
    # A quick test first: each level takes at least one step of a pointer, and each object two.
    steps_per_level = 2 if objects_only else 1
    steps = map(str.count, map(itemgetter(1), nodes), repeat("/"))
    if len(nodes) <= limit or max(steps) < limit * steps_per_level:
        return 0, ""
    entry, level, _ = max(_with_levels(nodes, objects_only), key=itemgetter(1))
    return (level, entry[1]) if level > limit else (0, "")


def property_total(nodes: list[Node]) -> int:
    return sum([len(section(node, "properties")) for node, _, _ in nodes if "properties" in node])


def property_counts(nodes: list[Node]) -> Counter[str]:
    """By pointer, how many properties the root and each definition have, nested ones too."""
    counts: Counter[str] = Counter()
    for (node, _, _), _, unit in _with_levels(nodes, True):
        counts[unit] += len(section(node, "properties"))
    return counts


def enum_values(nodes: list[Node]) -> int:
    return sum([len(node["enum"]) for node, _, _ in nodes if type(node.get("enum")) is list])


def long_enum_text(node: Json) -> int:
    """The characters in a node's enum if that has over LONG_ENUM members, and otherwise 0."""
    members = node.get("enum")
    if type(members) is not list or len(members) <= LONG_ENUM:
        return 0
    return sum([len(member) for member in members if type(member) is str])


def text_size(nodes: list[Node]) -> int:
    """The characters in names of properties and definitions, and in literals."""
    texts: list[object] = []
    for node, _, _ in nodes:
        for keyword in ("properties", "$defs", "definitions"):
            if keyword in node:
                texts += section(node, keyword)
        for keyword in ("enum", "const"):
            if keyword in node:
                texts += literals_of(node) or ()
    return sum([len(text) for text in texts if type(text) is str])


def optional_names(node: Json) -> list[str]:
    declared, required = node.get("properties"), node.get("required")
    if type(declared) is not dict:
        return []
    if type(required) is not list:
        return list(declared)
    names = required if len(required) < 20 else set(names_in(required))
    return [name for name in declared if name not in names]


def misplaced_optional(node: Json) -> str | None:
    """The first optional property, if a required one comes after it."""
    optional = optional_names(node)
    is_early = optional and optional != list(node["properties"])[-len(optional) :]
    return optional[0] if is_early else None


def parameter_counts(nodes: list[Node], definitions: bool) -> tuple[int, int]:
    """How many properties are optional, and how many are unions. `definitions` counts theirs."""
    optional = unions = 0
    skipped = None  # the start of the pointers in the definition being passed over
    for node, pointer, role in nodes:
        if skipped and pointer.startswith(skipped):
            continue
        if role in DEFINITIONS and not definitions:
            skipped = pointer + "/"
            continue
        if "properties" in node:
            optional += len(optional_names(node))
        if role == "properties":
            listed = node.get("type")
            unions += "anyOf" in node or (type(listed) is list and len(listed) > 1)
    return optional, unions

"""Obvious mistakes in a schema, such as `"type": "int"`, and their corrections."""

import re
from collections.abc import Callable, Container, Iterator
from typing import Any

import msgspec

from schemalint.jsondata import Json, distinct, lookup, section, to_steps
from schemalint.schema import drafts
from schemalint.schema.keywords import (
    BOUNDS,
    CONSTRAINTS,
    COUNTS,
    STANDARD,
    TYPE_ALIASES,
    TYPES,
    types_of,
)
from schemalint.schema.references import Reference, Schema, split_foreign
from schemalint.text import show

_REMOVE = object()
# A root with any of these says what its parameters are in some other way than "properties".
_DECLARING = CONSTRAINTS - {"type", "properties", "required", "additionalProperties"}


class Mistake(msgspec.Struct, frozen=True):
    kind: str  # a value of the rule invalid-schema
    keyword: str
    subject: str
    help: str
    edits: Json  # the new value of each keyword, or _REMOVE


def mistakes_in(node: Json, draft: int) -> Iterator[Mistake]:
    """The mistakes among a node's own keywords, when it is read in `draft`."""
    for keyword, value in node.items():
        if value is None and keyword in STANDARD and keyword not in ("const", "default"):
            if keyword != "type":  # that may have meant "null", so it is not obvious
                yield _mistake("null", keyword, value, "remove it", {keyword: _REMOVE})
        elif (find := _FINDERS.get(keyword)) and (mistake := find(node, keyword, value, draft)):
            yield mistake


def stray_properties(root: Json) -> list[str]:
    """Parameters written directly in the root instead of in "properties", where they are lost."""
    if root.get("properties") or not _DECLARING.isdisjoint(root):
        return []
    return [
        key
        for key, value in root.items()
        if key not in STANDARD and not key.startswith(("x-", "_")) and _is_parameter(key, value)
    ]


def holds_a_whole_schema(node: Json) -> bool:
    """Whether an object's schema was put where only its properties are due."""
    inner = section(node, "properties")
    return inner.get("type") == "object" and type(inner.get("properties")) is dict


def _is_parameter(key: str, value: Any) -> bool:
    if type(value) is dict:
        return any(name in TYPE_ALIASES for name in types_of(value))
    return key != "name" and value in TYPES  # a bare schema's name may be any word


def _mistake(kind: str, keyword: str, value: Any, help: str, edits: Json) -> Mistake:
    return Mistake(kind, keyword, f'"{keyword}": {show(value, 40)}', help, edits)


def _write(kind: str, keyword: str, value: Any, meant: Any) -> Mistake:
    return _mistake(kind, keyword, value, f"write {show(meant)}", {keyword: meant})


def _type(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    written = value if type(value) is list else [value]
    meant = [
        "null" if name is None else TYPE_ALIASES.get(str(name).lower(), "") for name in written
    ]
    if "" in meant or not meant:
        return None
    if "any" in meant:
        return _mistake("type", keyword, value, "remove it to allow any value", {keyword: _REMOVE})
    corrected = distinct(meant) if type(value) is list else meant[0]
    return None if corrected == value else _write("type", keyword, value, corrected)


def _required(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    if value is True:
        help = 'remove it, and name the property in its parent\'s "required" list'
        return _mistake("required", keyword, value, help, {keyword: _REMOVE})
    if value is False or (value == [] and draft == 4):
        return _mistake("required", keyword, value, "remove it", {keyword: _REMOVE})
    if type(value) is str and type(node.get("properties")) is dict and value in node["properties"]:
        return _write("required", keyword, value, [value])
    return _repeats(node, keyword, value, draft)


def _repeats(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    if type(value) is not list or (keyword == "enum" and draft > 4):
        return None
    if len(once := distinct(value)) == len(value):
        return None
    return Mistake(
        "repeat", keyword, f'a repeated member in "{keyword}"', "list it once", {keyword: once}
    )


def _properties(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    return _write("properties", keyword, value, {}) if value == [] else None


def _tuple(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    if type(value) is not list or draft < drafts.LATEST or "prefixItems" in node:
        return None
    edits = {"prefixItems": value or _REMOVE, "items": node.get("additionalItems", {})}
    help = 'write the tuple as "prefixItems", or give "items" one schema for every element'
    return Mistake(
        "tuple", keyword, '"items" as a list', help, edits | {"additionalItems": _REMOVE}
    )


def _number(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    if type(value) is str and re.fullmatch(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,15})?", value):
        return _write("number", keyword, value, float(value) if "." in value else int(value))
    if type(value) is not bool or not keyword.startswith("exclusive") or draft == 4:
        return None
    bound = keyword.removeprefix("exclusive").lower()
    if not value or bound not in node:
        return _mistake("exclusive", keyword, value, "remove it", {keyword: _REMOVE})
    help = f'write "{keyword}": {show(node[bound])} in place of "{bound}"'
    return _mistake("exclusive", keyword, value, help, {keyword: node[bound], bound: _REMOVE})


def _examples(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    return None if type(value) is list or draft == 4 else _write("list", keyword, value, [value])


def _identifier(node: Json, keyword: str, value: Any, draft: int) -> Mistake | None:
    if type(value) is not str or not value.startswith("#") or value == "#" or draft <= 7:
        return None
    if re.fullmatch(r"#[A-Za-z_][\w.-]*", value):
        edits = {keyword: _REMOVE, "$anchor": value[1:]}
        return _mistake("identifier", keyword, value, f'write "$anchor": {show(value[1:])}', edits)
    return _mistake("identifier", keyword, value, "remove it", {keyword: _REMOVE})


_FINDERS: dict[str, Callable[[Json, str, Any, int], Mistake | None]] = {
    **dict.fromkeys((*BOUNDS, *COUNTS, "multipleOf"), _number),
    "type": _type,
    "required": _required,
    "enum": _repeats,
    "properties": _properties,
    "items": _tuple,
    "examples": _examples,
    "$id": _identifier,
}


def apply(node: Json, edits: Json) -> None:
    for keyword, value in edits.items():
        if value is _REMOVE:
            node.pop(keyword, None)
        else:
            node[keyword] = value


def can_upgrade(schema: Schema) -> bool:
    """Whether a schema would keep its meaning if it were corrected for the latest draft."""
    if schema.draft == drafts.LATEST:
        return True
    changed = drafts.IGNORED_IN[schema.draft] | {"dependencies", "$recursiveRef"}
    if schema.files or changed & schema.keywords:
        return False
    return all(_keeps_meaning(reference, schema.draft) for reference in schema.references.values())


def _keeps_meaning(reference: Reference, draft: int) -> bool:
    """Whether a reference that was written for `draft` means the same in the latest one."""
    text = reference.node[reference.keyword]
    if text == "#" and len(reference.node) == 1:
        return True
    # Up to draft 7, the constraints beside a reference are ignored.
    is_alone = CONSTRAINTS.intersection(reference.node) == {"$ref"}
    return text.startswith("#/") and (draft > 7 or is_alone)


def correct(
    schema: Schema, draft: int, only: Container[tuple[str | None, str | None]] | None = None
) -> list[tuple[str, Mistake]]:
    """Corrects mistakes in place, and returns each with its pointer.

    `only` limits it to some pairs of a pointer and a keyword.
    """
    found = [
        (entry, mistake)
        for entry in schema.nodes
        for mistake in mistakes_in(entry[0], draft)
        if only is None or (entry[1], mistake.keyword) in only
    ]
    # Look these up first, since the edits may move the nodes on the way to them.
    to_require = [
        (_holder(schema, pointer), to_steps(pointer)[-1])
        for (node, pointer, role), mistake in found
        if mistake.keyword == "required" and node["required"] is True and role == "properties"
    ]
    for (node, _, _), mistake in found:
        apply(node, mistake.edits)
    for holder, name in to_require:
        _require(holder, name)
    corrected = [(pointer, mistake) for (_, pointer, _), mistake in found]
    _retarget_tuples(schema, corrected)
    return corrected


def _require(node: Json, name: str) -> None:
    listed = node.setdefault("required", [])
    if type(listed) is list and name not in listed:
        listed.append(name)


def _retarget_tuples(schema: Schema, corrected: list[tuple[str, Mistake]]) -> None:
    """Mends the references into tuples that were rewritten as "prefixItems", innermost first."""
    for pointer, mistake in reversed(corrected):
        if mistake.kind == "tuple":
            _retarget(schema, f"#{pointer}/items", f"#{pointer}/prefixItems")
            _retarget(schema, f"#{pointer}/additionalItems", f"#{pointer}/items")


def _holder(schema: Schema, property_pointer: str) -> Json:
    """The object schema that declares the property at a pointer."""
    uri, within = split_foreign(property_pointer)
    holder: Json = lookup(schema.files[uri] if uri else schema.root, to_steps(within)[:-2])
    return holder


def _retarget(schema: Schema, old: str, new: str) -> None:
    for reference in schema.references.values():
        text = reference.node[reference.keyword]
        if f"{text}/".startswith(f"{old}/"):
            reference.node[reference.keyword] = new + text.removeprefix(old)

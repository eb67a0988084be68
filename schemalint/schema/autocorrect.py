"""Mistakes that have only one reading, and their corrections."""

import re
from collections.abc import Callable, Container, Iterator
from typing import Any

import msgspec

from schemalint.jsondata import Json, distinct, lookup, to_steps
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
from schemalint.schema.references import Schema, is_foreign
from schemalint.text import show

_REMOVE: Any = object()
_DECLARING = CONSTRAINTS - {"type", "properties", "required", "additionalProperties"}


class Mistake(msgspec.Struct, frozen=True):
    kind: str  # a value of the rule invalid-schema
    keyword: str
    subject: str
    help: str
    edits: Json  # keywords to set, or to remove


def mistakes_in(node: Json, draft: int) -> Iterator[Mistake]:
    """The mistakes among a node's own keywords, when it is read in `draft`."""
    for keyword, value in node.items():
        if value is None and keyword in STANDARD and keyword not in ("const", "default"):
            if keyword != "type":  # which may have meant "null"
                yield _mistake("null", keyword, value, "remove it", {keyword: _REMOVE})
        elif (find := _FINDERS.get(keyword)) and (mistake := find(node, keyword, value, draft)):
            yield mistake


def stray_properties(root: Json) -> list[str]:
    """Parameters written straight into a root that declares none. They count for nothing."""
    if root.get("properties") or not _DECLARING.isdisjoint(root):
        return []
    return [
        key
        for key, value in root.items()
        if key not in STANDARD and not key.startswith(("x-", "_")) and _is_parameter(key, value)
    ]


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
    """Whether a schema means the same under the latest draft, once it is corrected for that."""
    if schema.draft == drafts.LATEST:
        return True
    changed = drafts.IGNORED_IN[schema.draft] | {"dependencies", "$recursiveRef"}
    return not (schema.files or changed & schema.keywords) and all(
        reference.node[reference.keyword].startswith("#/")
        and (schema.draft > 7 or CONSTRAINTS.intersection(reference.node) == {"$ref"})
        for reference in schema.references.values()
        if reference.node[reference.keyword] != "#" or len(reference.node) > 1
    )


def correct(
    schema: Schema, draft: int, only: Container[tuple[str | None, str | None]] | None = None
) -> list[tuple[str, Mistake]]:
    """Corrects mistakes in place, all or those at some pointers and keywords, and returns them."""
    corrected = [
        (node, pointer, role, mistake)
        for node, pointer, role in schema.nodes
        for mistake in mistakes_in(node, draft)
        if only is None or (pointer, mistake.keyword) in only
    ]
    wanted = [
        pointer
        for node, pointer, role, mistake in corrected
        if mistake.keyword == "required" and node["required"] is True and role == "properties"
    ]
    parents = [_holder(schema, pointer) for pointer in wanted]
    for node, _, _, mistake in corrected:
        apply(node, mistake.edits)
    for parent, pointer in zip(parents, wanted, strict=True):
        name, listed = to_steps(pointer)[-1], parent.setdefault("required", [])
        if type(listed) is list and name not in listed:
            listed.append(name)
    for _, pointer, _, mistake in reversed(corrected):
        if mistake.kind == "tuple":
            _retarget(schema, f"#{pointer}/items", f"#{pointer}/prefixItems")
            _retarget(schema, f"#{pointer}/additionalItems", f"#{pointer}/items")
    return [(pointer, mistake) for _, pointer, _, mistake in corrected]


def _holder(schema: Schema, property_pointer: str) -> Json:
    uri, _, within = property_pointer.partition("#")
    if is_foreign(property_pointer):
        holder: Json = lookup(schema.files[uri], to_steps(within)[:-2])
    else:
        holder = lookup(schema.root, to_steps(property_pointer)[:-2])
    return holder


def _retarget(schema: Schema, old: str, new: str) -> None:
    for reference in schema.references.values():
        text = reference.node[reference.keyword]
        if f"{text}/".startswith(f"{old}/"):
            reference.node[reference.keyword] = new + text.removeprefix(old)

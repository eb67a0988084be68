"""Folds unions and conditionals into one object that allows whatever any of their parts does."""

from collections.abc import Callable
from typing import Any

from schemalint.jsondata import Json, distinct, section, without
from schemalint.schema.keywords import ANNOTATIONS, CONSTRAINTS, UNIONS, literals_of
from schemalint.schema.merge import MAYBE, flatten, schema_for_key
from schemalint.schema.values import Follow, possible_types

# The keywords whose subschemas apply only sometimes, and those that merging left over.
CONDITIONAL = (
    "allOf",
    *UNIONS,
    "if",
    "then",
    "else",
    "dependentSchemas",
    "dependentRequired",
    "not",
)
_ASKING = CONSTRAINTS | {MAYBE}
_INVITING = ("additionalProperties", "unevaluatedProperties")
_STRUCTURE = frozenset(
    ("properties", "patternProperties", "additionalProperties", "items", "required", "$ref", MAYBE)
) | set(CONDITIONAL)


def optional_parts(node: Json) -> list[Any]:
    """The schemas that may apply to the same value as `node`, and so declare keys of it."""
    parts = [part for key in (MAYBE, "allOf", *UNIONS) for part in node.get(key, ())]
    parts += [node[key] for key in ("then", "else") if key in node]
    parts += node.get("dependentSchemas", {}).values()
    # A condition only mentions keys; it says nothing of what they may hold.
    condition = section(node, "if")
    mentioned = [*condition.get("properties", ()), *condition.get("required", ())]
    for name, needed in node.get("dependentRequired", {}).items():
        mentioned += [name, *needed]
    return [*parts, {"required": mentioned}] if mentioned else parts


def _gathered(node: Json, follow: Follow) -> list[Json]:
    found, seen = [], {}
    pending = optional_parts(node)
    for part in pending:
        key = part["$ref"] if type(part) is dict and part.keys() == {"$ref"} else id(part)
        if key not in seen:
            seen[key] = flat = flatten(part, follow)
            if type(flat) is dict:
                found.append(flat)
                pending += optional_parts(flat)
    return found


def any_of(schemas: list[Any]) -> Any:
    """A schema that allows what any of these does."""
    schemas = [schema for schema in schemas if schema is not False]
    cores = distinct(without(s, *ANNOTATIONS) if type(s) is dict else {} for s in schemas)
    if len(cores) <= 1:
        return schemas[0] if schemas else False
    if (enum := _as_one_enum(cores)) is None:
        return {"anyOf": distinct(schemas)}
    texts = [s["description"] for s in schemas if type(s) is dict and "description" in s]
    return enum | {"description": " ".join(dict.fromkeys(texts))} if texts else enum


def _as_one_enum(schemas: list[Json]) -> Json | None:
    """One enum for schemas that only list literals, and agree on the type."""
    if not all(s.keys() <= {"type", "enum", "const"} and literals_of(s) for s in schemas):
        return None
    if len(distinct(schema.get("type") for schema in schemas)) > 1:
        return None
    members = distinct(member for schema in schemas for member in literals_of(schema) or ())
    return without(schemas[0], "const") | {"enum": members}


def other_values(node: Json, declares: bool) -> Any:
    """The schema of the values under undeclared keys, or False if the object invites none."""
    rest = node.get("additionalProperties", node.get("unevaluatedProperties"))
    keyed = node.get("patternProperties")
    if rest is None:
        rest = not (node.get("properties") if keyed else declares)
    return any_of([*keyed.values(), rest]) if keyed else rest


def _hinted(schema: Any, hints: list[Any]) -> Any:
    hints = [hint for hint in hints if type(hint) is dict and not _STRUCTURE.isdisjoint(hint)]
    if not hints or schema is False:
        return schema
    own = schema if type(schema) is dict else {}
    return own | {MAYBE: distinct([*own.get(MAYBE, ()), *hints])}


def widen(node: Json, follow: Follow, root: bool = False, deep: bool = True) -> Json:
    """`node` with the keys and items that its optional parts declare. Those parts stay in it.

    If `deep`, its own members learn what the parts declare within them.
    """
    parts = _gathered(node, follow)
    out = without(node, MAYBE)
    if not parts:
        return out
    invited = _invited_by(parts)
    hinted = _hinted if deep else lambda schema, hints: schema
    declared = _offered_properties(node, parts, invited, hinted)
    # An object that declares nothing takes any key as it is, but a root takes none.
    if declared or root or "unevaluatedProperties" in node:
        declared |= _mentioned_keys(node, parts, declared)
    if declared:
        out["properties"] = declared
    if "additionalProperties" in node:
        out["additionalProperties"] = hinted(node["additionalProperties"], invited)
    elif others := _invited_values(parts, invited, bool(declared)):
        out["additionalProperties"] = any_of(others)
    if deep and (items := [part["items"] for part in parts if "items" in part]):
        out["items"] = _hinted(node.get("items", True), items)
    if required := _always_required(node, follow):
        out["required"] = required
    return out


def _invited_by(parts: list[Json]) -> list[Any]:
    """The schemas that the parts give to undeclared keys."""
    return [part[key] for part in parts for key in _INVITING if part.get(key, False) is not False]


def _offered_properties(
    node: Json, parts: list[Json], invited: list[Any], hinted: Callable[[Any, list[Any]], Any]
) -> Json:
    """The node's own properties, and those that its parts declare and it does not forbid."""
    offered: dict[str, list[Any]] = {}
    for part in parts:
        for name, schema in part.get("properties", {}).items():
            offered.setdefault(name, []).append(schema)
    declared = dict(node.get("properties", {}))
    for name, schemas in offered.items():
        if name in declared:
            declared[name] = hinted(declared[name], schemas)
        elif (own := schema_for_key(node, name)) is not False:
            also = [] if own is True and "additionalProperties" not in node else [own]
            declared[name] = any_of([*schemas, *also, *invited])
    return declared


def _mentioned_keys(node: Json, parts: list[Json], declared: Json) -> Json:
    """The keys that a part requires and none declares."""
    names = (name for part in parts for name in part.get("required", ()) if name not in declared)
    schemas = {name: schema_for_key(node, name) for name in names}
    return {name: {} if own is True else own for name, own in schemas.items() if own is not False}


def _invited_values(parts: list[Json], invited: list[Any], declares: bool) -> list[Any]:
    """What undeclared keys may hold, in a node that says nothing of them itself."""
    keyed = [schema for part in parts for schema in part.get("patternProperties", {}).values()]
    has_free_part = not declares and any(_STRUCTURE.isdisjoint(part) for part in parts)
    return [*invited, *keyed, *([True] if (invited or keyed) and has_free_part else [])]


def _always_required(node: Json, follow: Follow) -> list[str]:
    names = list(node.get("required", ()))
    for union in UNIONS:
        branches = [b for b in node.get(union, ()) if "object" in possible_types(b, follow)]
        lists = [
            b.get("required", ()) if type(b) is dict else ()
            for b in (flatten(b, follow) for b in branches)
        ]
        if lists:
            in_all = set(lists[0]).intersection(*lists)
            names += [name for name in lists[0] if name in in_all]
    return list(dict.fromkeys(names))


def asks_only(node: Any, keyword: str) -> bool:
    """Whether a schema has this keyword, and nothing else that constrains a value."""
    return type(node) is dict and keyword in node and len(_ASKING.intersection(node)) == 1


def shown_union(node: Json) -> str | None:
    """The keyword of the union that a node is shown as. One beside properties is described."""
    return None if node.get("properties") else next((key for key in UNIONS if key in node), None)


def is_free(node: Any) -> bool:
    """Whether a schema allows every value."""
    return node is True or (type(node) is dict and _ASKING.isdisjoint(node))

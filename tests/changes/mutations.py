"""Changes a generated schema at random, in the ways that releases do."""

import json

from schemalint.schema.walk import walk
from tests.generate import NAMES, SCALARS, TYPES

LIMITS = {
    "minimum": [0, 1, 1.5, 2],
    "maximum": [1, 3, 7],
    "exclusiveMinimum": [0, 1],
    "multipleOf": [0.5, 2, 3],
    "minLength": [0, 1, 2],
    "maxLength": [1, 3, 8],
    "pattern": ["^[a-z]*$", "^[a-z0-9]*$", "^(?!x)", r"\d", "a", "^x?$"],
    "format": ["date", "uuid", "int32"],
    "minItems": [0, 1, 2],
    "maxItems": [0, 1, 2],
    "uniqueItems": [True, False],
    "minProperties": [1, 2],
    "maxProperties": [1, 2],
    "additionalProperties": [True, False, {"type": "string"}],
    "unevaluatedProperties": [False, {"type": "integer"}],
}


def mutated(schemas, root):
    root = json.loads(json.dumps(root))
    for _ in range(schemas.rng.choice([1, 1, 1, 2, 3])):
        node = schemas.rng.choice(walk(root))[0]
        schemas.rng.choice(_CHANGES)(schemas, node)
    return root


def _own(node):
    return [keyword for keyword in node if keyword != "$defs"]


def _drop_keyword(schemas, node):
    if _own(node):
        del node[schemas.rng.choice(_own(node))]


def _set_limit(schemas, node):
    keyword = schemas.rng.choice([key for key in LIMITS if key in node] or list(LIMITS))
    node[keyword] = json.loads(json.dumps(schemas.rng.choice(LIMITS[keyword])))


def _add_property(schemas, node):
    if "properties" in node or node.get("type") == "object":
        node.setdefault("properties", {})[schemas.rng.choice(NAMES)] = schemas.any(1)


def _drop_member(schemas, node):
    held = [node[key] for key in ("properties", "enum", "anyOf", "oneOf", "allOf") if key in node]
    if held and len(members := schemas.rng.choice(held)) > 1:
        members.pop(schemas.rng.choice(list(members)) if type(members) is dict else 0)


def _add_member(schemas, node):
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if keyword in node:
            node[keyword].append(schemas.rng.choice([schemas.any, schemas.object])(1))
    if "enum" in node and (value := schemas.rng.choice(SCALARS)) not in node["enum"]:
        node["enum"].append(value)


def _toggle_required(schemas, node):
    if node.get("properties"):
        name = schemas.rng.choice(list(node["properties"]))
        node["required"] = sorted({*node.get("required", ())} ^ {name})


def _swap_union(schemas, node):
    if "anyOf" in node:
        node["oneOf"] = node.pop("anyOf")[::-1]
    elif "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")[::-1]


def _wrap(schemas, node):
    inner = {keyword: node.pop(keyword) for keyword in _own(node)}
    node |= schemas.rng.choice(
        [
            {"allOf": [inner]},
            {"anyOf": [inner, schemas.any(1)]},
            {"oneOf": [inner, {"type": "null"}]},
            {"not": {"not": inner}},
            {"if": schemas.object(0), "then": schemas.object(0), "allOf": [inner]},
            {"dependentSchemas": {"a": schemas.object(1)}, "allOf": [inner]},
        ]
    )


def _retype(schemas, node):
    node["type"] = schemas.rng.choice([*TYPES, ["string", "null"], ["object", "array"]])


_CHANGES = [
    *[_drop_keyword, _set_limit, _add_property, _drop_member, _add_member, _toggle_required] * 2,
    *[_swap_union, _wrap, _retype],
]

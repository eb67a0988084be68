"""Whether a schema is valid by its draft's metaschema, and where it is not."""

from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import Any

import jsonschema_rs
import msgspec

from schemalint.jsondata import Json, Steps
from schemalint.schema import drafts, openapi
from schemalint.schema.keywords import HOLD_NAMED
from schemalint.schema.references import Schema
from schemalint.text import show

OPENAPI = 0  # a dialect is the number of a draft, or this
VALIDATORS: dict[int, Any] = {
    4: jsonschema_rs.Draft4Validator,
    6: jsonschema_rs.Draft6Validator,
    7: jsonschema_rs.Draft7Validator,
    2019: jsonschema_rs.Draft201909Validator,
    2020: jsonschema_rs.Draft202012Validator,
}


@cache
def _metaschema(dialect: int) -> jsonschema_rs.Validator:
    source = openapi.metaschema() if dialect == OPENAPI else {"$ref": drafts.URIS[dialect]}
    build = VALIDATORS[dialect or drafts.LATEST]
    validator: jsonschema_rs.Validator = build(source, validate_formats=False, offline=True)
    return validator


def is_valid_throughout(schema: Schema, dialect: int) -> bool:
    # A reference may lead where the metaschema does not look: another file, an unknown keyword.
    unseen = schema.outlying
    if OPENAPI < dialect <= 7 and "$defs" in schema.keywords:
        # Their metaschemas do not look into "$defs". Outlying targets also have this role.
        unseen = [node for node, _, role in schema.nodes if role == "$defs"]
    if unseen and not all(map(is_valid_node, unseen, repeat(dialect))):
        return False
    return is_valid_node(schema.root, dialect)


def is_valid_node(node: Json, dialect: int) -> bool:
    declared = node.get("$schema", drafts.URIS[drafts.LATEST])
    if dialect == OPENAPI or type(declared) is not str:
        return _metaschema(dialect).is_valid(node)
    # The library's own metaschemas need no compiling. It picks one by "$schema", so set that.
    uri = drafts.URIS[dialect]
    return jsonschema_rs.meta.is_valid(node if declared == uri else node | {"$schema": uri})


class InvalidKeyword(msgspec.Struct, frozen=True):
    """A keyword that fails the metaschema."""

    node: Json
    pointer: str
    keyword: str
    steps: Steps  # from the keyword to the wrong value


def faults(schema: Schema, dialect: int) -> Iterator[InvalidKeyword]:
    """Each keyword that fails the metaschema.

    Each node is validated alone, with `{}` for its subschemas. Otherwise a fault deep inside would
    be reported at the outermost keyword whose metaschema is a union.
    """
    metaschema = _metaschema(dialect)
    subschemas = {id(node) for node, _, _ in schema.nodes}

    def shallow(value: Any, depth: int = 1) -> Any:
        if id(value) in subschemas:
            return {}
        if depth and type(value) is dict:
            return {key: shallow(item, 0) for key, item in value.items()}
        return [shallow(item, 0) for item in value] if depth and type(value) is list else value

    for node, pointer, _ in schema.nodes:
        own = {keyword: shallow(value) for keyword, value in node.items()}
        places = {tuple(error.instance_path) for error in metaschema.iter_errors(own)}
        for place in sorted(places, key=str):
            keyword = str(place[0]) if place else next(iter(node))
            yield InvalidKeyword(node, pointer, keyword, place[1:])


def explain(fault: InvalidKeyword, dialect: int) -> str:
    """Why a keyword fails, in the words that providers using `jsonschema` would answer with."""
    if fault.keyword in HOLD_NAMED and fault.steps:
        return f"{show(fault.steps[0])} does not hold a schema"

    import jsonschema

    if dialect == OPENAPI:
        judge: Any = jsonschema.Draft202012Validator(openapi.metaschema())
    else:
        kind = jsonschema.validators.validator_for({"$schema": drafts.URIS[dialect]})
        judge = kind(kind.META_SCHEMA)
    error = jsonschema.exceptions.best_match(
        judge.iter_errors({fault.keyword: fault.node[fault.keyword]})
    )
    return str(error.message) if error else "it cannot stand with the keywords beside it"

"""Validators of values, from jsonschema-rs and always offline."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import jsonschema_rs
import msgspec

from schemalint import jsondata
from schemalint.jsondata import Json
from schemalint.schema import drafts, patterns
from schemalint.schema.formats import BASE64, FORMATS, STANDARD_NAMES
from schemalint.schema.references import Schema
from schemalint.schema.validity import VALIDATORS
from schemalint.schema.values import possible_types
from schemalint.schema.walk import children, reachable, walk

# A schema whose JSON has none of these needs no respelling.
_SIGNS = (b'"pattern', b'"format"', b'"base64"')
_CONDITIONS = frozenset(("not", "if"))


def compile_schema(
    root: Any,
    draft: int = drafts.LATEST,
    formats: bool = False,
    base: str | None = None,
    files: dict[str, Any] | None = None,
    python: bool = False,
) -> jsonschema_rs.Validator:
    """A validator for a valid schema. Raises ValueError if none can be built.

    `python` says that the schema's patterns were written for Python.
    """
    root, options = as_enforced(root, draft, python), _options(formats)
    if type(root) is dict and "$schema" in root:
        root = {**root, "$schema": drafts.URIS[draft]}
    if files:
        number = getattr(jsonschema_rs, VALIDATORS[draft].__name__.removesuffix("Validator"))
        resources = [(uri, as_enforced(file, draft, python)) for uri, file in files.items()]
        registry = jsonschema_rs.Registry(resources, number, retriever=_refuse)
        options |= {"registry": registry, "base_uri": base}
    try:
        validator: jsonschema_rs.Validator = VALIDATORS[draft](root, **options)
    except jsonschema_rs.ReferencingError as error:
        raise ValueError(error.message) from None
    return validator


def compile_subschemas(
    root: Json, draft: int = drafts.LATEST, formats: bool = False, python: bool = False
) -> dict[int, Callable[[Any], bool]]:
    """The test of each subschema, by its id. They share what they refer to, so all are cheap.

    `root` is in the latest draft, and `draft` is the one that it was written in.
    """
    meant = as_enforced(root, draft, python) | {"$schema": drafts.URIS[drafts.LATEST]}
    validators = jsonschema_rs.validator_map_for(meant, **_options(formats))
    return {
        id(node): validators[f"#{pointer}"].is_valid
        for (node, _, _), (_, pointer, _) in zip(walk(root), walk(meant), strict=True)
    }


def _options(formats: bool) -> Json:
    options = {"offline": True, "pattern_options": patterns.ENGINE_OPTIONS}
    return options | {"validate_formats": formats, "formats": FORMATS if formats else None}


def _refuse(uri: str) -> Any:
    raise ValueError(f"{uri} is never fetched")


def acceptor(node: Json, draft: int = drafts.LATEST) -> Callable[[Any], bool] | None:
    """The test of a value against one node, or None if the node cannot be judged on its own."""
    text = jsondata.encode(node)
    if b'"$ref"' in text:
        return None
    return (_small_acceptor if len(text) < 200 else _acceptor)(text, draft)


def _acceptor(text: bytes, draft: int) -> Callable[[Any], bool] | None:
    try:
        return compile_schema(jsondata.parse(text), draft).is_valid
    except ValueError:
        return None


_small_acceptor = lru_cache(maxsize=512)(_acceptor)  # the same few bounds recur everywhere


def as_enforced(root: Any, draft: int, python: bool) -> Any:
    """The schema, respelt where the validator would read it otherwise than its author did.

    Its subschemas keep their places and order.
    """
    encoded = jsondata.encode(root)
    if type(root) is not dict or not any(sign in encoded for sign in _SIGNS):
        return root
    schema = Schema(msgspec.json.decode(encoded))
    for node, _, _ in schema.nodes:
        _respell_formats(node, draft)
        _respell_patterns(node, python)
    # Formats are checked loosely, except where that would reject more. Under "oneOf", a looser
    # "date" would also match date-times, so both branches would fit and the value would fail.
    for node in _telling_strings_apart(schema):
        if type(name := node.get("format")) is str:
            node["format"] = STANDARD_NAMES.get(name, name)
    return schema.root


def _respell_formats(node: Json, draft: int) -> None:
    if draft in (6, 7) and node.get("contentEncoding") == "base64":
        del node["contentEncoding"]
        node.pop("contentMediaType", None)  # it describes the decoded text, not this string
        node["format"] = BASE64
    if node.get("format") == "email" and "@" in str(node.get("pattern")):
        del node["format"]  # Zod 4 checks only the pattern, and lets its user choose that


def _respell_patterns(node: Json, python: bool) -> None:
    if type(pattern := node.get("pattern")) is str:
        node["pattern"] = patterns.for_validator(pattern, python)
    if type(named := node.get("patternProperties")) is dict:
        respelt = node["patternProperties"] = {}
        for pattern, schema in named.items():
            spelling = patterns.for_validator(pattern, python)
            while spelling in respelt:  # another key means the same, and both must stay
                spelling += "(?:)"
            respelt[spelling] = schema


def _telling_strings_apart(schema: Schema) -> Iterator[Json]:
    """All that is under `not` or `if`, or under a `oneOf` with several branches for strings."""
    starts: list[Json] = []
    for node, _, _ in schema.nodes:
        starts += children(node, _CONDITIONS)
        branches = children(node, frozenset({"oneOf"}))
        for_strings = [b for b in branches if "string" in possible_types(b, schema.target_of)]
        if len(for_strings) > 1:
            starts += for_strings
    return reachable(starts, schema.successors)

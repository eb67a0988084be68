"""Validators of values, from jsonschema-rs and always offline."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jsonschema_rs

from schemalint import jsondata
from schemalint.jsondata import Json
from schemalint.schema import drafts, patterns
from schemalint.schema.as_meant import as_meant
from schemalint.schema.formats import FORMATS
from schemalint.schema.validity import VALIDATORS
from schemalint.schema.walk import walk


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
    root, options = as_meant(root, draft, python), _options(formats)
    if type(root) is dict and "$schema" in root:
        root = {**root, "$schema": drafts.URIS[draft]}
    if files:
        number = getattr(jsonschema_rs, VALIDATORS[draft].__name__.removesuffix("Validator"))
        resources = [(uri, as_meant(file, draft, python)) for uri, file in files.items()]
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
    meant = as_meant(root, draft, python) | {"$schema": drafts.URIS[drafts.LATEST]}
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

"""Turns a schema as written into one that can be converted and validated against."""

from schemalint import jsondata
from schemalint.errors import ConversionError
from schemalint.jsondata import Json
from schemalint.schema import autocorrect, graph, patterns, validity
from schemalint.schema.openapi import read_nullable, read_spellings
from schemalint.schema.references import Home, Schema
from schemalint.text import show


def normalise(root: Json, home: Home | None, openapi: bool) -> tuple[Schema, list[tuple[str, str]]]:
    """The schema with its mistakes corrected, and where each was. `root` is left as it is."""
    schema = Schema(root, home)
    corrected: list[tuple[str, str]] = []
    is_valid = validity.is_valid_throughout(schema, schema.draft)
    if openapi or "nullable" in schema.keywords or not is_valid:
        schema = _corrected(jsondata.copy(root), home, openapi, corrected)
    if schema.references:
        graph.check_limits(schema)
    if "pattern" in schema.keywords or "patternProperties" in schema.keywords:
        for node, pointer, _ in schema.nodes:
            for pattern in patterns.patterns_in(node):
                if patterns.enforceable(pattern) is None:
                    raise ConversionError(
                        f"{show(pattern)} is no regular expression", None, pointer
                    )
    return schema, corrected


def _corrected(root: Json, home: Home | None, openapi: bool, log: list[tuple[str, str]]) -> Schema:
    if openapi:
        for node, _, _ in Schema(root, None, openapi).nodes:
            read_spellings(node)
    schema = Schema(root, home)
    for pointer, mistake in autocorrect.correct(schema, schema.draft):
        log.append((pointer, f"corrected {mistake.subject}"))
    schema = Schema(root, home, files=schema.files)
    for fault in validity.faults(schema, schema.draft):
        reason = f'"{fault.keyword}" is invalid: {validity.explain(fault, schema.draft)}'
        raise ConversionError(reason, None, fault.pointer)
    for node, pointer, _ in schema.nodes:
        if "nullable" in node:
            read_nullable(node)
            log.append((pointer, 'read "nullable" as allowing null'))
    return Schema(root, home, files=schema.files)

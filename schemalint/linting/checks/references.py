"""References that lead nowhere, too far, or round in a circle."""

import re
from collections.abc import Iterator

from schemalint.linting.registry import (
    CONVERT,
    Hit,
    Hits,
    Shape,
    Subject,
    reference_check,
    shape_check,
)
from schemalint.schema import graph
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.references import Reference, is_foreign
from schemalint.text import nearest, show


def _hit(reference: Reference, subject: str, help: str, value: str | None = None) -> Hit:
    text = subject.replace("REF", show(reference.node[reference.keyword], 80), 1)
    return Hit(text, help, reference.keyword, value, pointer=reference.pointer)


def _failed(subject: Subject, *failures: str) -> Iterator[Reference]:
    return (ref for ref in subject.schema.references.values() if ref.failure in failures)


@reference_check("dangling-reference")
def dangling_reference(subject: Subject) -> Hits:
    defined = None
    for index, reference in enumerate(_failed(subject, "dangling", "unreadable")):
        defined = defined or [f"#{p}" for _, p, role in subject.schema.nodes if role in DEFINITIONS]
        near = (
            nearest(reference.node[reference.keyword], defined[:200], 0.85) if index < 20 else None
        )
        help = f"did you mean {show(near)}?" if near else "define it, or correct the reference"
        yield _hit(reference, "the reference REF, which leads nowhere", reference.reason or help)


@reference_check("remote-reference")
def remote_reference(subject: Subject) -> Hits:
    for reference in _failed(subject, "remote"):
        subject_text = "the reference REF, which is outside the schema and is never fetched"
        yield _hit(reference, subject_text, 'copy what it names into "$defs"')


@reference_check("file-reference")
def file_reference(subject: Subject) -> Hits:
    for reference in subject.schema.references.values():
        if is_foreign(reference.target_pointer) and not is_foreign(reference.pointer):
            text = "the reference REF, to a file that no provider can read"
            yield _hit(reference, text, f"{CONVERT} bundle it before you send the tool")


@reference_check("circular-reference")
def circular_reference(subject: Subject) -> Hits:
    for knot in graph.cycles(subject.schema, graph.in_place):
        text = (
            "the reference REF, which leads back to itself without entering a property or an item"
        )
        yield _hit(knot[0], text, "make one of the definitions say what the value is")


@reference_check("recursive-schema")
def recursive_schema(subject: Subject) -> Hits:
    for knot in graph.cycles(subject.schema):
        inside = [ref for ref in knot if ref.pointer.lstrip("/").split("/")[0] in DEFINITIONS]
        only_root = all(reference.target_pointer == "" for reference in knot) and not inside
        help = f"limit the depth, or {CONVERT} unroll it and carry the rest as JSON text"
        value = "root" if only_root else "definition"
        yield _hit((inside or knot)[0], "the recursive reference REF", help, value)


@reference_check("endless-recursion")
def endless_recursion(subject: Subject) -> Hits:
    for knot in graph.cycles(subject.schema, graph.unavoidable):
        help = f"make a property in the loop optional, or {CONVERT} do it and check it on return"
        yield _hit(knot[0], "the reference REF, in a loop with no optional step", help)


@reference_check("nested-reference")
def nested_reference(subject: Subject) -> Hits:
    for reference in subject.schema.references.values():
        text = reference.node[reference.keyword]
        if reference.failure or is_foreign(reference.target_pointer):
            continue
        if not re.fullmatch(r"#(/\$defs/[^/]+)?", text):
            value = "definitions" if re.fullmatch("#/definitions/[^/]+", text) else "elsewhere"
            help = f'move what it names into the root\'s "$defs", or {CONVERT} do it'
            hit = _hit(
                reference, 'the reference REF, which is not to the root\'s "$defs"', help, value
            )
            hit.fixable = graph.can_inline(subject.schema, reference)
            yield hit


@shape_check("mixed-definitions")
def mixed_definitions(shape: Shape) -> Hits:
    if shape.has("$defs") and shape.has("definitions"):
        help = f'move them all into "$defs", or {CONVERT} do it'
        yield Hit('"definitions" together with "$defs"', help, "definitions")

"""References that lead nowhere, too far, or round in a circle."""

import re
from collections.abc import Iterator
from typing import Any

from schemalint import jsondata
from schemalint.jsondata import Json
from schemalint.linting import inlining, rewrites, unused
from schemalint.linting.generators import Hints
from schemalint.linting.rule import Hit, Hits, Rule, Shape, Subject, having
from schemalint.schema import graph
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.references import Reference, is_foreign
from schemalint.schema.walk import children
from schemalint.secrets import redact
from schemalint.text import counted, nearest, quoted, show


def _hit(reference: Reference, subject: str, help: str, **more: Any) -> Hit:
    text = subject.replace("REF", show(redact(reference.node[reference.keyword]), 80), 1)
    return Hit(text, help, reference.keyword, pointer=reference.pointer, **more)


def _failed(subject: Subject, *failures: str) -> Iterator[Reference]:
    return (ref for ref in subject.schema.references.values() if ref.failure in failures)


DANGLING_REFERENCE = Rule("dangling-reference")


@DANGLING_REFERENCE.on_references
def dangling_reference(subject: Subject) -> Hits:
    defined = None
    for index, reference in enumerate(_failed(subject, "dangling", "unreadable")):
        defined = defined or [f"#{p}" for _, p, role in subject.schema.nodes if role in DEFINITIONS]
        near = (
            nearest(reference.node[reference.keyword], defined[:200], 0.85) if index < 20 else None
        )
        help = f"did you mean {show(near)}?" if near else "define it, or correct the reference"
        yield _hit(reference, "the reference REF, which leads nowhere", reference.reason or help)


REMOTE_REFERENCE = Rule("remote-reference")


@REMOTE_REFERENCE.on_references
def remote_reference(subject: Subject) -> Hits:
    for reference in _failed(subject, "remote"):
        subject_text = "the reference REF, which is outside the schema and is never fetched"
        yield _hit(reference, subject_text, 'copy what it names into "$defs"')


FILE_REFERENCE = Rule("file-reference", rewrites.NORMALISE)


@FILE_REFERENCE.on_references
def file_reference(subject: Subject) -> Hits:
    for reference in subject.schema.references.values():
        if is_foreign(reference.target_pointer) and not is_foreign(reference.pointer):
            text = "the reference REF, to a file that no provider can read"
            yield _hit(reference, text, 'copy what it names into "$defs"', convert="bundle it")


CIRCULAR_REFERENCE = Rule("circular-reference")


@CIRCULAR_REFERENCE.on_references
def circular_reference(subject: Subject) -> Hits:
    for knot in graph.cycles(subject.schema, graph.in_place):
        text = (
            "the reference REF, which leads back to itself without entering a property or an item"
        )
        yield _hit(knot[0], text, "make one of the definitions say what the value is")


RECURSIVE_SCHEMA = Rule(
    "recursive-schema", rewrites.UNROLL_RECURSION, values=("root", "definition")
)


@RECURSIVE_SCHEMA.on_references
def recursive_schema(subject: Subject) -> Hits:
    for knot in graph.cycles(subject.schema):
        inside = [ref for ref in knot if ref.pointer.lstrip("/").split("/")[0] in DEFINITIONS]
        only_root = all(reference.target_pointer == "" for reference in knot) and not inside
        yield _hit(
            (inside or knot)[0],
            "the recursive reference REF",
            "limit the depth",
            value="root" if only_root else "definition",
            convert="unroll it and carry the rest as JSON text",
        )


ENDLESS_RECURSION = Rule("endless-recursion", rewrites.END_LOOPS)


@ENDLESS_RECURSION.on_references
def endless_recursion(subject: Subject) -> Hits:
    for knot in graph.cycles(subject.schema, graph.unavoidable):
        text = "the reference REF, in a loop with no optional step"
        help, convert = "make a property in the loop optional", "do it and check it on return"
        yield _hit(knot[0], text, help, convert=convert)


NESTED_REFERENCE = Rule(
    "nested-reference", rewrites.GATHER_DEFINITIONS, values=("definitions", "elsewhere")
)
_NO_SHARING = Hints(zod='pass $refStrategy: "none" to zodToJsonSchema')


@NESTED_REFERENCE.on_references
def nested_reference(subject: Subject) -> Hits:
    for reference in subject.schema.references.values():
        text = reference.node[reference.keyword]
        if reference.failure or is_foreign(reference.target_pointer):
            continue
        if not re.fullmatch(r"#(/\$defs/[^/]+)?", text):
            older = re.fullmatch("#/definitions/[^/]+", text)
            inlines = inlining.can_inline(subject.schema, reference)
            yield _hit(
                reference,
                'the reference REF, which is not to the root\'s "$defs"',
                'move what it names into the root\'s "$defs"',
                value="definitions" if older else "elsewhere",
                fix=inlining.INLINE if inlines else None,
                hints=_NO_SHARING if inlines and not older else None,
            )


MIXED_DEFINITIONS = Rule("mixed-definitions", rewrites.GATHER_DEFINITIONS)


@MIXED_DEFINITIONS.on_shape
def mixed_definitions(shape: Shape) -> Hits:
    if shape.has("$defs") and shape.has("definitions"):
        yield Hit('"definitions" together with "$defs"', 'move them into "$defs"', "definitions")


UNUSED_DEFINITION = Rule("unused-definition", rewrites.NORMALISE)


@UNUSED_DEFINITION.on_node(having(*DEFINITIONS))
def unused_definition(node: Json, shape: Shape, subject: Subject) -> Hits:
    idle = unused.unused_in(subject.schema).definitions.values()
    first, first_pointer, _ = next(iter(idle), (None, "", ""))
    # One finding for them all, at the node that holds the first.
    if any(held is first for held in children(node, DEFINITIONS)):
        named = [(jsondata.to_steps(pointer)[-1], held) for held, pointer, _ in idle]
        # As compact JSON, with each one's name and a comma in place of the two braces.
        size = sum(len(jsondata.encode({name: held})) - 1 for name, held in named)
        names = quoted([name for name, _ in named], most=3)
        yield Hit(
            f"{counted(len(named), 'definition')} that nothing uses ({names}), "
            f"wasting {size:,} bytes of every request",
            "remove what no other file refers to",
            convert="leave it out",
            path=subject.tool.schema_path + first_pointer.rpartition("/")[0],
        )

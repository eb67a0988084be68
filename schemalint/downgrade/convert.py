"""Converts one schema for one target."""

from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.downgrade import openapi
from schemalint.downgrade.adjust import Adjuster
from schemalint.downgrade.changes import Note
from schemalint.downgrade.codec import Codec, Part, Wrapped
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.reshape import Reshaper, TooLarge
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.root import (
    WRAPPER,
    attach_definitions,
    needs_own_definition,
    plain_root,
)
from schemalint.downgrade.size_limits import Attempt, hoist_deep_objects
from schemalint.errors import ConversionError, LimitError
from schemalint.jsondata import Json
from schemalint.schema import drafts, graph, validity
from schemalint.schema.autocorrect import stray_properties
from schemalint.schema.draft2020 import ROOT, Draft2020
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.normalise import sound_schema
from schemalint.schema.references import Schema, split_foreign
from schemalint.schema.values import as_object
from schemalint.text import quoted, show
from schemalint.wire.tools import ABSENT, Declaration


class Original:
    """A tool's schema, made sound."""

    def __init__(self, tool: Declaration, nullable: bool = True) -> None:
        root: Any = {"type": "object", "properties": {}} if tool.schema is ABSENT else tool.schema
        if tool.file:  # a number too large for a float parses as infinity
            root = jsondata.copy(root)
        root = as_object(root)
        if type(root) is not dict:
            raise ConversionError(f"expected a schema, but found {show(root, 30)}", None, "")
        self.schema, self.mended = sound_schema(
            root, tool.home, tool.dialect == "openapi", nullable
        )
        self.modern = Draft2020(self.schema)


class Converted(msgspec.Struct):
    schema: Json  # as it is sent
    codec: Codec | None
    notes: list[Note]
    definitions: Json  # with the root under "#", all in JSON Schema and as the codecs know them
    # (empty if the schema goes as written)


def convert(original: Original, policy: Policy, inline: bool | None) -> Converted:
    """Raises ConversionError."""
    modern = original.modern
    if original.schema.references:
        _check_references(modern)
    elif names := stray_properties(original.schema.root):
        raise ConversionError(f'{quoted(names, most=3)} has to be inside "properties"', None, "")
    inline = not policy.takes_references or (policy.prefers_inlining if inline is None else inline)
    try:
        rewriter, part, shown = (_reshape if policy.reshapes else _adjust)(modern, policy, inline)
    except RecursionError:
        raise LimitError("its references nest too deeply to rewrite") from None
    notes: list[Note] = [(at, "equivalent", text) for at, text in original.mended]
    notes += rewriter.notes
    if modern.root is not original.schema.root:
        notes += [(at, "equivalent", "dropped this unused definition") for at in modern.unused()]
    if not (notes or policy.reshapes) and _goes_as_written(original.schema, policy):
        return Converted(original.schema.root, None, [], {})
    for reference in modern.unresolved:
        reason = "a dynamic reference with several anchors to choose from cannot be rewritten"
        raise ConversionError(reason, None, reference.pointer)
    notes += [(at, "equivalent", text) for at, text in (*modern.restated, *modern.moved)]
    if "$schema" in original.schema.root:
        notes.append(("", "equivalent", 'dropped "$schema"'))
    if not notes and shown != original.schema.root:
        notes.append(("", "equivalent", "respelt the schema"))
    if policy.openapi:
        shown = openapi.spell(shown, policy)
    if original.schema.files:
        notes = [(split_foreign(at or "")[1], kind, text) for at, kind, text in notes]
    return Converted(shown, part.codec, notes, rewriter.definitions)


def _check_references(modern: Draft2020) -> None:
    for reference in modern.unresolved:
        if reference.failure:
            why = {"remote": "is never fetched", "dangling": "leads nowhere"}.get(reference.failure)
            text = show(reference.node[reference.keyword], 100)
            reason = f"the reference {text} {why or f'cannot be read: {reference.reason}'}"
            raise ConversionError(reason, None, reference.pointer)
    for knot in graph.cycles(modern.schema, graph.in_place):
        if id(knot[0].target) in modern.reached:
            raise ConversionError(
                "these references only lead to one another", None, knot[0].pointer
            )


def _goes_as_written(schema: Schema, policy: Policy) -> bool:
    unusual = schema.keywords - policy.plain - DEFINITIONS - {"$ref"}
    if schema.files or any(map(policy.drops, unusual)):
        return False
    declared = policy.reads_any_draft or schema.draft == drafts.LATEST
    return declared or validity.is_valid_throughout(schema, drafts.LATEST)


def _started(rewriter: Rewriter) -> tuple[Rewriter, Part]:
    root, wrapped = plain_root(rewriter)
    if needs_own_definition(rewriter, root):
        rewriter.use(rewriter.modern.with_root_as_definition())
        root, wrapped = plain_root(rewriter)
    part = rewriter.run(root)
    if wrapped:
        inner = part.codec.member(WRAPPER)[0] if part.codec else None
        part = Part(part.shown, Wrapped(WRAPPER, inner))
    return rewriter, part


def _adjust(modern: Draft2020, policy: Policy, inline: bool) -> tuple[Rewriter, Part, Json]:
    schema = modern.schema
    inline = inline and bool(schema.references) and graph.inlines_small(schema)
    rewriter, part = _started(Adjuster(modern, policy, inline))
    if rewriter.loosened and (len(rewriter.definitions) > 1 or ROOT in modern.recursive):
        rewriter, part = _started(Adjuster(modern, policy, inline, wary=True))
    return rewriter, part, attach_definitions(part.shown, rewriter.definitions)


def _reshape(modern: Draft2020, policy: Policy, inline: bool) -> tuple[Rewriter, Part, Json]:
    attempt, translated = Attempt(policy, inline), frozenset[str]()
    while True:
        reshaper = Reshaper(
            modern, policy, attempt.inline, attempt.deepest, attempt.longest_enum, translated
        )
        try:
            _, part = _started(reshaper)
        except TooLarge:
            if attempt.retreat(reshaper.deepest_reached):
                continue
            most = f"{graph.inlining_allowance(modern.schema):,}"
            raise ConversionError(f"it expands to more than {most} subschemas", None, "") from None
        if misjudged := reshaper.misjudged():
            translated |= misjudged
            continue
        shown = attach_definitions(part.shown, reshaper.definitions)
        if reshaper.is_small() or not (rule := attempt.excess(shown)):
            return reshaper, part, shown
        if (
            rule == "too-deep"
            and policy.takes_references
            and (limit := policy.facts.allowance("too-deep", "objects"))
        ):
            hoist_deep_objects(reshaper, limit)
            shown = attach_definitions(reshaper.definitions[ROOT], reshaper.definitions)
            if not (rule := attempt.excess(shown)):
                return reshaper, part, shown
        if not attempt.shrink(shown, rule, reshaper.deepest_reached):
            raise ConversionError(f"it cannot be made to pass the rule {rule}", None, "")

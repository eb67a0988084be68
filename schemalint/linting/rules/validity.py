"""Schemas that are not valid."""

from collections.abc import Collection

from schemalint.jsondata import Json, lookup, to_pointer
from schemalint.linting import rewrites
from schemalint.linting.findings import Finding
from schemalint.linting.generators import Hints
from schemalint.linting.rule import Fix, Hit, Hits, Rule, Subject
from schemalint.schema import autocorrect, drafts, validity
from schemalint.schema.keywords import HOLD_NAMED, TYPES, words
from schemalint.schema.references import Schema
from schemalint.text import clip, nearest, quoted, show

_DIALECTS = {"2020-12": drafts.LATEST, "draft-07": 7, "openapi": validity.OPENAPI}
NO_TUPLE = Hints(
    "use z.object or z.array in place of z.tuple", "use a model or a list in place of the tuple"
)

_KINDS = words(
    """null type required repeat properties tuple number exclusive list identifier not-a-schema
    items other"""
)
INVALID_SCHEMA = Rule("invalid-schema", rewrites.NORMALISE, values=_KINDS)


@INVALID_SCHEMA.on_schema
def invalid_schema(subject: Subject) -> Hits:
    hits: dict[tuple[str | None, str | None], Hit] = {}
    for name in subject.targets.dialects:
        dialect = _DIALECTS.get(name, subject.schema.draft)
        if not validity.is_valid_throughout(subject.schema, dialect):
            for hit in _faults(subject, dialect):
                first = hits.setdefault((hit.pointer, hit.keyword), hit)
                first.only = frozenset({name, *(first.only or ())})
    return hits.values()


def _faults(subject: Subject, dialect: int) -> Hits:
    for fault in validity.faults(subject.schema, dialect):
        hit = _mistake(fault, dialect, subject.schema) or _explained(fault, dialect)
        if fault.keyword == "properties" and autocorrect.holds_a_whole_schema(fault.node):
            if fault.steps != ("type",):
                continue
            subject.misplaced += (f"{fault.pointer}/properties/",)
            hit.subject = 'a whole schema inside "properties"'
            hit.help = "move its keywords up one level"
        yield hit


def _mistake(fault: validity.InvalidKeyword, dialect: int, schema: Schema) -> Hit | None:
    """A mistake that has only one reading."""
    for mistake in autocorrect.mistakes_in(fault.node, dialect or drafts.LATEST):
        if mistake.keyword == fault.keyword:
            hit = Hit(
                mistake.subject, mistake.help, mistake.keyword, mistake.kind, pointer=fault.pointer
            )
            hit.hints = NO_TUPLE if mistake.kind == "tuple" else None
            # What is right in the draft that the schema declares can be fixed only with the draft.
            wrong_anyway = any(
                s.keyword == mistake.keyword
                for s in autocorrect.mistakes_in(fault.node, schema.draft)
            )
            hit.fix = _CORRECT if wrong_anyway or autocorrect.can_upgrade(schema) else None
            return hit
    return None


def _explained(fault: validity.InvalidKeyword, dialect: int) -> Hit:
    pointer, keyword, value = fault.pointer, fault.keyword, fault.node[fault.keyword]
    if keyword in HOLD_NAMED and fault.steps:
        name, held = str(fault.steps[0]), lookup(value, fault.steps[:1])
        if name in ("type", "required", "description", "additionalProperties"):
            help = f'move it out of "{keyword}" if it is a keyword, or give it a schema'
        else:
            help = f"write a schema, such as {show({'type': held if held in TYPES else 'string'})}"
        subject = f"{show(name)}: {show(held, 30)}, where a schema is due"
        pointer += to_pointer([keyword, name])
        return Hit(subject, help, None, "not-a-schema", convert=None, pointer=pointer)
    subject = f'"{keyword}": {show(value, 40)}'
    if keyword == "type":
        near = nearest(value, TYPES) if type(value) is str else None
        help = f"write {show(near)}" if near else f"use one of {quoted(TYPES, 'or')}"
        return Hit(subject, help, keyword, "type", convert=None, pointer=pointer)
    help = f"correct it: {clip(validity.explain(fault, dialect), 120)}"
    kind = "items" if keyword == "items" else "other"
    return Hit(subject, help, keyword, kind, convert=None, pointer=pointer)


def _correct(schema: Schema, findings: list[Finding], referred: Collection[str]) -> Json:
    places = {(finding.pointer, finding.keyword) for finding in findings}
    corrected = {
        (pointer, mistake.keyword)
        for pointer, mistake in autocorrect.correct(schema, schema.draft, places)
    }
    if places - corrected and schema.draft != drafts.LATEST and autocorrect.can_upgrade(schema):
        autocorrect.correct(Schema(schema.root), drafts.LATEST)
        schema.root["$schema"] = drafts.URIS[drafts.LATEST]
    return schema.root


_CORRECT = Fix(_correct)

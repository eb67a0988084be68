"""Converts one schema for the targets of one policy."""

from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.cache import cached_property
from schemalint.downgrade.attempts import Lowered, lower_schema
from schemalint.downgrade.budgets import Fitting
from schemalint.downgrade.changes import SchemaChange
from schemalint.downgrade.codec import Codec
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Attempt, NullIsOmitted
from schemalint.downgrade.rewrites import openapi, overflow
from schemalint.errors import ConversionError, LimitError
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema import drafts, graph, measure, validity
from schemalint.schema.autocorrect import stray_properties
from schemalint.schema.draft2020 import Draft2020
from schemalint.schema.keywords import DEFINITIONS, STANDARD
from schemalint.schema.merge import flatten
from schemalint.schema.normalise import normalise
from schemalint.schema.references import Schema, split_foreign
from schemalint.schema.values import as_object
from schemalint.schema.walk import walk
from schemalint.text import nearest, outline, quoted, show
from schemalint.wire.tools import ABSENT, Declaration, Definition


class Original:
    """A tool's schema, with its obvious mistakes corrected."""

    def __init__(self, tool: Declaration | Definition) -> None:
        root = tool.schema
        if root is ABSENT:
            root = {"type": "object", "properties": {}}
        elif isinstance(tool, Declaration) and tool.file:
            root = jsondata.copy(root)  # refuses 1e999, which a file's parser reads as infinity
        root = as_object(root)
        if type(root) is not dict:
            raise ConversionError(f"expected a schema, but found {outline(root)}", None, "")
        self.schema, self.corrected = normalise(root, tool.home, tool.dialect == "openapi")
        self.normalised = Draft2020(self.schema)


class Conversion(msgspec.Struct, frozen=True, eq=False, dict=True):
    """A schema as it is sent. Bytes are small, and give the garbage collector nothing to do."""

    schema_json: bytes
    changes: tuple[SchemaChange, ...] = ()
    codec: Codec | None = None  # None if values keep their shape
    downgraded_json: bytes | None = None  # the same in JSON Schema; None if it goes as written
    description: str | None = None  # to add to the tool's own

    @property
    def schema(self) -> Any:
        """A new copy of the schema as it is sent."""
        return msgspec.json.decode(self.schema_json)

    @cached_property
    def parameter_counts(self) -> tuple[int, int]:
        """How many properties are optional, and how many are unions."""
        return measure.parameter_counts(walk(self.schema), definitions=True)


def unconverted(original: Original) -> Conversion:
    return Conversion(jsondata.encode(original.schema.root))


def convert(
    original: Original,
    policy: Policy,
    name: str = "",
    inline: bool | None = None,
    null_is_omitted: NullIsOmitted | None = None,
    output: bool = False,
) -> Conversion:
    """The schema of the tool or output `name`, as the targets take it. Raises ConversionError."""
    normalised, schema = original.normalised, original.schema
    if policy.closes and not policy.can_close:
        reason = 'every object has to be closed, but "additionalProperties" is refused too'
        raise ConversionError(reason)
    attempt = Attempt(not policy.takes_references, null_is_omitted or NullIsOmitted(), output)
    if output and policy.has_budgets:  # a tool can go without strict mode instead
        attempt.fitting = Fitting(policy)
    if schema.references:
        _check_references(normalised)
        _plan_references(attempt, schema, policy, inline)
    if not normalised.root.get("properties"):
        _check_parameters(normalised)
    try:
        lowered = lower_schema(normalised, policy, attempt, name)
    except RecursionError:
        raise LimitError("it nests too deeply to rewrite") from None
    changes = _needed_changes(original, lowered)
    if not changes and _goes_as_written(normalised, policy):
        return unconverted(original)
    return _rewritten(normalised, policy, lowered, changes)


def _plan_references(attempt: Attempt, schema: Schema, policy: Policy, inline: bool | None) -> None:
    """Settles whether the first attempt inlines references, and whether it unrolls recursion."""
    preferred = policy.drops("$ref") if inline is None else inline
    attempt.inline |= preferred and graph.inlines_small(schema)
    unrolls = policy.calls_for(rewrites.UNROLL_RECURSION, "definition")
    attempt.unrolls = unrolls or not policy.takes_references


def _needed_changes(original: Original, lowered: Lowered) -> list[SchemaChange]:
    """The changes of which any one is a reason to rewrite a schema."""
    normalised = original.normalised
    changes: list[SchemaChange] = [
        (pointer, "equivalent", text) for pointer, text in original.corrected
    ]
    changes += lowered.changes
    if normalised.root is not original.schema.root:
        changes += [
            (pointer, "equivalent", "dropped this unused definition")
            for pointer in normalised.unused()
        ]
    return changes


def _rewritten(
    normalised: Draft2020, policy: Policy, lowered: Lowered, needed: list[SchemaChange]
) -> Conversion:
    for reference in normalised.unresolved:
        reason = "a dynamic reference with several anchors to choose from cannot be rewritten"
        raise ConversionError(reason, None, reference.pointer)
    changes = needed + _respellings(normalised, lowered)
    if not changes and lowered.downgraded != normalised.schema.root:
        changes.append(("", "equivalent", "respelt the schema"))
    if normalised.schema.files:
        changes = [(split_foreign(pointer or "")[1], kind, text) for pointer, kind, text in changes]
    sent = downgraded = jsondata.encode(lowered.downgraded)
    if policy.openapi:
        sent = jsondata.encode(openapi.spell(lowered.downgraded, policy))
    return Conversion(sent, tuple(changes), lowered.codec, downgraded, lowered.description)


def _check_references(normalised: Draft2020) -> None:
    for reference in normalised.unresolved:
        if reference.failure:
            why = {"remote": "is never fetched", "dangling": "leads nowhere"}.get(reference.failure)
            text = show(reference.node[reference.keyword], 100)
            reason = f"the reference {text} {why or f'cannot be read: {reference.reason}'}"
            raise ConversionError(reason, None, reference.pointer)
    for knot in graph.cycles(normalised.schema, graph.in_place):
        if id(knot[0].target) in normalised.reached:
            raise ConversionError(
                "these references only lead to one another", None, knot[0].pointer
            )


def _check_parameters(normalised: Draft2020) -> None:
    """Refuses a root that was meant to declare parameters, and would go out with none."""
    root = flatten(normalised.root, normalised.follow)
    if type(root) is not dict or root.get("properties"):
        return
    for key, held in root.items():
        unknown = key not in STANDARD and not key.startswith(("x-", "_")) and type(held) is dict
        if unknown and held and (nearest(key, ["properties"], 0.75) or _holds_schemas(held)):
            raise ConversionError(f'found {show(key)}; did you mean "properties"?', None, "")
    if names := stray_properties(root):
        raise ConversionError(f'{quoted(names, most=3)} has to be inside "properties"', None, "")


def _holds_schemas(held: Json) -> bool:
    return all(type(member) is dict and "type" in member for member in held.values())


def _goes_as_written(normalised: Draft2020, policy: Policy) -> bool:
    """Whether a schema that no rewrite touched can also do without being restated."""
    schema, on = normalised.schema, policy.rewrites
    if policy.always_rewrites or overflow.overflows(policy, schema.root):
        return False
    if schema.files or (normalised.moved and rewrites.GATHER_DEFINITIONS in on):
        return False
    # A recursive reference stays even where it is not enforced.
    referring = DEFINITIONS | {"$ref"} if schema.references else ()
    for keyword in schema.keywords:
        if policy.refuses(keyword) if keyword in referring else policy.drops(keyword):
            return False
    if any(map(policy.refuses_at_root, schema.root)):
        return False
    if policy.reads_any_draft or schema.draft == drafts.LATEST:
        return True
    return not normalised.hides_keywords and validity.is_valid_throughout(schema, drafts.LATEST)


def _respellings(normalised: Draft2020, lowered: Lowered) -> list[SchemaChange]:
    """What is done to a schema only because it is rewritten anyway."""
    done = [*normalised.restated, *normalised.moved, *(("", text) for text in lowered.shortened)]
    if "$schema" in normalised.schema.root:
        done.append(("", 'dropped "$schema"'))
    return [(pointer, "equivalent", text) for pointer, text in done]

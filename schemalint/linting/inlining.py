"""The fix that several rules share: it replaces a reference with the schema that it names."""

from collections.abc import Collection
from typing import Any

from schemalint import jsondata
from schemalint.jsondata import Json, section, to_steps, without
from schemalint.linting.findings import Finding
from schemalint.linting.rule import Fix
from schemalint.linting.unused import unused_in
from schemalint.schema import graph, validity
from schemalint.schema.keywords import CONSTRAINTS, IN_PLACE, words
from schemalint.schema.merge import merge
from schemalint.schema.references import Reference, Schema, is_foreign, once_per_schema
from schemalint.schema.values import types_in
from schemalint.schema.walk import children, map_children

ROOT_DEFINITIONS = ("$defs", "definitions")
# If a reference's node and its target both have one of these, their subschemas are merged.
_MERGED_BELOW = words("properties patternProperties additionalProperties items")


def can_inline(schema: Schema, reference: Reference) -> bool:
    """Whether inlining keeps the meaning, every description, and a sane size."""
    site = reference.node
    constrains = len(CONSTRAINTS.intersection(site)) > 1
    # Readers differ on what "nullable" allows beside a reference or another schema's constraints.
    if "nullable" in schema.keywords and (constrains or site.get("nullable") is True):
        return False
    if constrains and schema.draft > 7 and not types_in(schema, site):
        return False
    if "description" in schema.keywords and _may_lose_description(reference):
        return False
    return graph.can_inline(schema, reference)


def _may_lose_description(reference: Reference) -> bool:
    """Merging two subschemas keeps only one of their descriptions."""
    shared = _MERGED_BELOW.intersection(reference.node, section(reference.target))
    return any(b'"description"' in jsondata.encode(reference.node[keyword]) for keyword in shared)


@once_per_schema
def can_inline_all(schema: Schema) -> bool:
    return all(can_inline(schema, reference) for reference in schema.references.values())


def _inline(schema: Schema, findings: list[Finding], referred: Collection[str]) -> Json:
    if not validity.is_valid_throughout(schema, schema.draft):
        return schema.root
    # Definitions that this schema never used stay, since another file may use them.
    never_used = [pointer for _, pointer, _ in unused_in(schema).definitions.values()]
    kept = set(map(_definition_at, [*referred, *never_used]))
    removable = _definitions_in_use(schema) - kept
    sites = {finding.pointer for finding in findings}
    return _without_orphans(_inlined(schema.root, schema, sites), removable, schema)


INLINE = Fix(_inline, harmless=True)


def _inlined(node: Any, schema: Schema, sites: set[str | None] | None) -> Any:
    """The node with the references at the pointers in `sites` inlined. None stands for all."""
    if type(node) is not dict:
        return node
    out = map_children(node, lambda child: _inlined(child, schema, sites))
    if (
        "mapping" in section(out, "discriminator")
        and _has_branch_with_reference(node)
        and not _has_branch_with_reference(out)
    ):
        # The mapping names the definitions that were just inlined.
        out["discriminator"] = without(out["discriminator"], "mapping")
    reference = schema.references.get(id(node))
    if not (reference and (sites is None or reference.pointer in sites)):
        return out
    if not can_inline(schema, reference):
        return out
    merged = _merged_with_target(out, reference, schema)
    return jsondata.copy(merged) if merged is not False else out


def _merged_with_target(node: Json, reference: Reference, schema: Schema) -> Any:
    # Up to draft 7, constraints beside a reference have no effect, and must not gain one.
    siblings = without(node, "$ref", *(CONSTRAINTS if schema.draft <= 7 else ()))
    target = _inlined(reference.target, schema, None)
    ours, theirs = siblings.get("description"), section(target).get("description")
    if ours is not None and theirs and theirs not in ours:
        siblings["description"] = theirs if ours in theirs else f"{ours}\n\n{theirs}"
    return merge(siblings, target)


def _has_branch_with_reference(node: Json) -> bool:
    return any("$ref" in part for part in children(node, IN_PLACE))


def _without_orphans(root: Json, removable: set[tuple[str, ...]], before: Schema) -> Json:
    """Drops those of the removable definitions that nothing refers to any more."""
    while orphans := removable - _definitions_in_use(Schema(root, before.home)):
        for steps in orphans:
            if len(steps) == 2 and steps[0] in ROOT_DEFINITIONS:
                del root[steps[0]][steps[1]]
        removable -= orphans
    return {key: value for key, value in root.items() if value or key not in ROOT_DEFINITIONS}


def _definitions_in_use(schema: Schema) -> set[tuple[str, ...]]:
    pointers = (reference.target_pointer for reference in schema.references.values())
    return {_definition_at(pointer) for pointer in pointers if not is_foreign(pointer)}


def _definition_at(pointer: str) -> tuple[str, ...]:
    """The definition that a pointer leads into: ("$defs", "a") for "/$defs/a/items"."""
    return tuple(to_steps(pointer)[:2])

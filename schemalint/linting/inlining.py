"""The fix that several rules share: a reference gives way to what it names."""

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
from schemalint.schema.references import Reference, Schema, is_foreign
from schemalint.schema.values import possible_types
from schemalint.schema.walk import children, map_children

ROOT_DEFINITIONS = ("$defs", "definitions")
_MERGED_BELOW = words("properties patternProperties additionalProperties items")


def can_inline(schema: Schema, reference: Reference) -> bool:
    """Whether inlining keeps the meaning, every description, and a sane size."""
    site = reference.node
    constrains = len(CONSTRAINTS.intersection(site)) > 1
    # Readers differ on what "nullable" allows beside a reference or another schema's constraints.
    if "nullable" in schema.keywords and (constrains or site.get("nullable") is True):
        return False
    if constrains and schema.draft > 7 and not possible_types(site, schema.target_of):
        return False
    if "description" in schema.keywords and not _MERGED_BELOW.isdisjoint(site):
        shared = _MERGED_BELOW.intersection(site, section(reference.target))
        if any(b'"description"' in jsondata.encode(site[keyword]) for keyword in shared):
            return False
    return graph.can_inline(schema, reference)


def can_inline_all(schema: Schema) -> bool:
    if can_inline_all not in schema.derived:
        references = schema.references.values()
        schema.derived[can_inline_all] = all(can_inline(schema, each) for each in references)
    return bool(schema.derived[can_inline_all])


def _inline(schema: Schema, findings: list[Finding], referred: Collection[str]) -> Json:
    if not validity.is_valid_throughout(schema, schema.draft):
        return schema.root
    # Another file may be all that uses a definition which this schema never did.
    kept = {
        _home(p) for p in (*referred, *(at for _, at, _ in unused_in(schema).definitions.values()))
    }
    used = {_home(pointer) for pointer in _targets(schema)} - kept
    sites = {finding.pointer for finding in findings}
    return _without_orphans(_inlined(schema.root, schema, sites), used, schema)


INLINE = Fix(_inline, harmless=True)


def _inlined(node: Any, schema: Schema, sites: set[str | None] | None) -> Any:
    """The node with the references at `sites` inlined, or with None, all that can be."""
    if type(node) is not dict:
        return node
    out = map_children(node, lambda child: _inlined(child, schema, sites))
    if "mapping" in section(out, "discriminator") and _refers(node) and not _refers(out):
        # It names definitions, which inlining takes away.
        out["discriminator"] = without(out["discriminator"], "mapping")
    reference = schema.references.get(id(node))
    if not (reference and (sites is None or reference.pointer in sites)):
        return out
    if not can_inline(schema, reference):
        return out
    # Up to draft 7, constraints beside a reference have no effect, and must not gain one.
    siblings = without(out, "$ref", *(CONSTRAINTS if schema.draft <= 7 else ()))
    definition = _inlined(reference.target, schema, None)
    own, its = siblings.get("description"), section(definition).get("description")
    if own is not None and its and its not in own:
        siblings["description"] = its if own in its else f"{own}\n\n{its}"
    merged = merge(siblings, definition)
    return jsondata.copy(merged) if merged is not False else out


def _refers(node: Json) -> bool:
    return any("$ref" in part for part in children(node, IN_PLACE))


def _without_orphans(root: Json, removable: set[tuple[str, ...]], before: Schema) -> Json:
    """Drops those of the removable definitions that nothing refers to any more."""
    while orphans := removable - set(map(_home, _targets(Schema(root, before.home)))):
        for home in orphans:
            if len(home) == 2 and home[0] in ROOT_DEFINITIONS:
                del root[home[0]][home[1]]
        removable -= orphans
    return {key: value for key, value in root.items() if value or key not in ROOT_DEFINITIONS}


def _targets(schema: Schema) -> list[str]:
    pointers = (reference.target_pointer for reference in schema.references.values())
    return [pointer for pointer in pointers if not is_foreign(pointer)]


def _home(pointer: str) -> tuple[str, ...]:
    return tuple(to_steps(pointer)[:2])

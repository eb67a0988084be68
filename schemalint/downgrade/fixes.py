"""The edits of `check --fix`. Each keeps the set of valid values, or mends a slip."""

from typing import Any

from schemalint import jsondata
from schemalint.downgrade.adjust import drop_mapping
from schemalint.jsondata import Json, lookup, to_steps
from schemalint.linting.findings import Finding
from schemalint.schema import autocorrect, drafts, graph, validity
from schemalint.schema.keywords import CONSTRAINTS, DEFINITIONS, IN_PLACE
from schemalint.schema.merge import merge, without
from schemalint.schema.references import Schema
from schemalint.schema.walk import children, map_children


def fixed(root: Json, findings: list[Finding], keep_definitions: bool) -> Json:
    """The schema after one round of fixes. A fix may uncover another finding."""
    schema = Schema(jsondata.copy(root))
    # Slips go first and alone, since the other rewrites need a valid schema.
    if invalid := {(f.pointer, f.keyword) for f in findings if f.rule == "invalid-schema"}:
        _mend(schema, invalid)
        return schema.root
    for finding in findings:
        node = lookup(schema.root, to_steps(finding.pointer or ""))
        if finding.keyword == "const" and "const" in node:
            node["enum"] = [node.pop("const")]
        elif finding.keyword == "properties" or (
            finding.keyword == "items" and "unevaluatedItems" not in schema.keywords
        ):
            node[finding.keyword] = {}
    sites = {f.pointer for f in findings if f.keyword == "$ref"}
    containers = {f.keyword for f in findings if f.keyword in DEFINITIONS and f.pointer == ""}
    if not ((sites or containers) and validity.is_valid_throughout(schema, schema.draft)):
        return schema.root
    inlined: Json = _inlined(schema.root, schema, sites, everywhere=False)
    return inlined if keep_definitions else _without_unused(inlined, schema, containers)


def _mend(schema: Schema, places: set[tuple[str | None, str | None]]) -> None:
    mended = {
        (pointer, slip.keyword) for pointer, slip in autocorrect.mend(schema, schema.draft, places)
    }
    if places - mended and schema.draft != drafts.LATEST and autocorrect.can_upgrade(schema):
        autocorrect.mend(Schema(schema.root), drafts.LATEST)
        schema.root["$schema"] = drafts.URIS[drafts.LATEST]


def _inlined(node: Any, schema: Schema, sites: set[str | None], everywhere: bool) -> Any:
    if type(node) is not dict:
        return node
    out = map_children(node, lambda child: _inlined(child, schema, sites, everywhere))
    if "discriminator" in out and not any("$ref" in part for part in children(out, IN_PLACE)):
        drop_mapping(out)
    reference = schema.references.get(id(node))
    if not (reference and (everywhere or reference.pointer in sites)):
        return out
    if not graph.can_inline(schema, reference):
        return out
    # Up to draft 7, constraints beside a reference have no effect, and must not gain one.
    siblings = without(out, "$ref", *(CONSTRAINTS if schema.draft <= 7 else ()))
    merged = merge(siblings, _inlined(reference.target, schema, sites, everywhere=True))
    return jsondata.copy(merged) if merged is not False else out


def _without_unused(root: Json, before: Schema, containers: set[str]) -> Json:
    """Drops the definitions that inlining left unused, and any unused one that was reported."""
    were_used = _homes(before)
    while True:
        used = _homes(Schema(root))
        unused = [
            (key, name)
            for key in ("$defs", "definitions")
            for name in jsondata.section(root, key)
            if (key, name) not in used and ((key, name) in were_used or key in containers)
        ]
        for key, name in unused:
            del root[key][name]
        if not unused:
            return {key: value for key, value in root.items() if value or key not in DEFINITIONS}


def _homes(schema: Schema) -> set[tuple[str, ...]]:
    return {
        tuple(to_steps(reference.target_pointer)[:2]) for reference in schema.references.values()
    }

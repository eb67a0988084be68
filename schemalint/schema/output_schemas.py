"""Restates an MCP tool's `outputSchema` in draft 2020-12, the only one that clients have to read.

Results are never converted, so the new schema has to allow exactly what the old one did.
"""

from typing import Any

from schemalint.jsondata import Json, escape, section, without
from schemalint.schema import drafts, validity
from schemalint.schema.draft2020 import ROOT, Draft2020
from schemalint.schema.keywords import IN_PLACE
from schemalint.schema.merge import MAYBE
from schemalint.schema.references import Reference, Schema

_HOMES = ("definitions", "$defs")
_READ_ITEMS = IN_PLACE | {"$ref", "contains", "unevaluatedItems"}


def in_latest_draft(root: Any) -> Json | None:
    """None if it declares no older draft, or if its meaning could not be kept."""
    if drafts.draft_of(root) == drafts.LATEST or not _can_keep_meaning(schema := Schema(root)):
        return None
    restated = _Exact(schema)
    if restated.unresolved:
        return None
    body = restated.root | {"$schema": drafts.URIS[drafts.LATEST]}
    if definitions := without(restated.definitions, ROOT):
        body["$defs"] = definitions
    own_id = root.get("id" if schema.draft == 4 else "$id")
    if type(own_id) is str and "#" not in own_id.removesuffix("#"):
        body["$id"] = own_id
    if "type" in root and "type" not in body:
        # An older draft ignores it beside "$ref", but clients insist on finding it there.
        if section(schema.target_of(root)).get("type") != root["type"]:
            return None
        body["type"] = root["type"]
    return {key: body[key] for key in (*root, *body) if key in body}


def _can_keep_meaning(schema: Schema) -> bool:
    if "draft-03" in schema.root["$schema"]:
        return False
    if schema.draft == 2019 and {"contains", "unevaluatedItems"} <= schema.keywords:
        return False  # only since 2020-12 does the first count as evaluating an item
    if schema.draft == 2019 and "dependencies" in schema.keywords:
        return False  # validators disagree on whether it still counts
    if any(
        node.get("$schema") not in (None, schema.root["$schema"]) for node, _, _ in schema.nodes
    ):
        return False
    return validity.is_valid_throughout(schema, schema.draft)


class _Exact(Draft2020):
    """Keeps unused definitions, and adds none of the hints that a downgrade has use for."""

    def _needs_restating(self) -> bool:
        return True

    def _kept_definitions(self) -> list[Reference]:
        root = self.schema.root
        return [
            Reference(root, "", "$ref", node, f"/{home}/{escape(name)}")
            for home in _HOMES
            for name, node in section(root, home).items()
        ]

    def _restate(self, node: Any) -> Any:
        out = super()._restate(node)
        if type(out) is dict:
            out.pop(MAYBE, None)
        return out

    def _upgrade(self, node: Json, out: Json, pointer: str) -> None:
        """Some clients read every schema as draft 7, where "items" would cover the tuple too."""
        super()._upgrade(node, out, pointer)
        if "prefixItems" not in out or "items" not in out:
            return
        if "additionalItems" not in node:
            del out["items"]
        elif out["items"] is False:
            del out["items"]
            length = len(out["prefixItems"])
            out["maxItems"] = min(length, out.get("maxItems", length))
        elif _READ_ITEMS.isdisjoint(out):
            out["unevaluatedItems"] = out.pop("items")

"""Nodes of one type, of several, or of none."""

from schemalint.downgrade.codec import Part
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import layers
from schemalint.downgrade.rewrites.arrays import lower_array
from schemalint.downgrade.rewrites.json_text import as_text
from schemalint.downgrade.rewrites.nulls import nullable
from schemalint.downgrade.rewrites.objects import lower_object
from schemalint.downgrade.rewrites.unions import split_annotations, union_of
from schemalint.jsondata import Json, without
from schemalint.linting import rewrites
from schemalint.schema.keywords import CONTAINERS, FOR_TYPE, TYPED, TYPES, UNIONS, types_of

_FOREIGN = {
    name: TYPED - own | ({"format"} if name in CONTAINERS else set())
    for name, own in FOR_TYPE.items()
}
_IMPLYING = {
    "object": ("properties", "patternProperties", "additionalProperties"),
    "array": ("items", "prefixItems"),
}
_TYPING = frozenset(("$ref", "allOf", *UNIONS, "enum", "const"))


def lower_typed(rewriter: Rewriter, node: Json, pointer: str, root: bool = False) -> Part | None:
    declared = node.get("type")
    plain = type(declared) is str and _FOREIGN[declared].isdisjoint(node)
    if plain and layers.ON_MEMBERS.isdisjoint(node):
        return _lower_as(rewriter, node, node["type"], pointer, root)
    types = types_of(node)
    if _takes_as_typed(rewriter, node, types) and (
        part := rewriter.keeping_shape(
            lambda: _lower_in_place(rewriter, node, types, pointer, root)
        )
    ):
        return part
    names = [name for name in types if name != "null"] or types
    if not names:
        return _lower_typeless(rewriter, node, pointer)
    if len(types) == 1:
        if type(declared) is list:
            rewriter.record_change(pointer, "equivalent", "wrote the list of one type as that type")
        return _lower_as(rewriter, node, types[0], pointer, root)
    if len(names) == 1 and rewriter.policy.null_in_type:
        return nullable(rewriter, _lower_as(rewriter, node, names[0], pointer), pointer)
    rewriter.record_change(pointer, "equivalent", 'wrote the list of types as "anyOf"')
    bare, outer = split_annotations(node)
    return union_of(rewriter, _one_for_each(rewriter, bare, types, pointer), outer, pointer)


def _takes_as_typed(rewriter: Rewriter, node: Json, types: tuple[str, ...]) -> bool:
    """Whether the target takes the node's `type` as written, with the keywords beside it."""
    policy = rewriter.policy
    if not types:
        return not (policy.needs_types and _TYPING.isdisjoint(node))
    if type(node["type"]) is list and (policy.openapi or rewrites.SPLIT_TYPES in policy.rewrites):
        return False
    if policy.is_strict and len(types) > 1 and not set(types).isdisjoint(CONTAINERS):
        return False  # only such a type and null are known to go together
    if policy.is_strict or rewrites.DROP_MISPLACED in policy.rewrites:
        return not any(all(key in _FOREIGN[name] for name in types) for key in node)
    return True


def _lower_in_place(
    rewriter: Rewriter, node: Json, types: tuple[str, ...], pointer: str, root: bool
) -> Part:
    """Lowers the keywords of every type within the one node. No value may change its shape."""
    out = dict(node)
    if "object" in types or not FOR_TYPE["object"].isdisjoint(node):
        out = lower_object(rewriter, out, pointer, root).downgraded
    if "array" in types or not FOR_TYPE["array"].isdisjoint(node):
        out = lower_array(rewriter, out, pointer).downgraded
    layers.lower_layers(rewriter, out, pointer)
    return Part(out)


def _lower_as(rewriter: Rewriter, node: Json, name: str, pointer: str, root: bool = False) -> Part:
    """Lowers the part of a node that concerns one type."""
    if not _FOREIGN[name].isdisjoint(node):
        node = without(node, *_FOREIGN[name])
        message = f"dropped keywords that say nothing of type {name}"
        rewriter.record_change(pointer, "equivalent", message)
    node = node | {"type": name}
    if name == "object":
        part = lower_object(rewriter, node, pointer, root)
    else:
        part = lower_array(rewriter, node, pointer) if name == "array" else Part(node)
    layers.lower_layers(rewriter, part.downgraded, pointer)
    return part


def _one_for_each(
    rewriter: Rewriter, node: Json, types: tuple[str, ...], pointer: str
) -> list[Part]:
    for_any = [key for key in (*TYPED, "format") if key in node]
    own = {name: [key for key in for_any if key in _FOREIGN[name]] for name in types}
    own |= {"null": for_any} if "null" in types else {}
    parts = (_lower_as(rewriter, without(node, *own[name]), name, pointer) for name in types)
    return [rewriter.finish(part, pointer) for part in parts]


def _lower_typeless(rewriter: Rewriter, node: Json, pointer: str) -> Part | None:
    implied = tuple(name for name, keys in _IMPLYING.items() if any(map(node.get, keys)))
    if not implied:
        return as_text(rewriter, node, pointer, "it allows any type")
    # Keywords for objects say nothing of other values, so those remain valid too.
    bare, outer = split_annotations(node)
    if not rewriter.policy.needs_types:  # small models cannot write JSON text
        rewriter.record_change(pointer, "equivalent", "wrote a branch for each type")
        types = (*implied, *(name for name in TYPES if name not in (*implied, "integer")))
        return union_of(rewriter, _one_for_each(rewriter, bare, types, pointer), outer, pointer)
    why = 'it has no "type", so any other value is valid too'
    others = as_text(rewriter, {}, pointer, why, f"any value other than an {' or '.join(implied)}")
    return union_of(
        rewriter, [*_one_for_each(rewriter, bare, implied, pointer), others], outer, pointer
    )

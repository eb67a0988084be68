"""The root, which every target wants as one plain object."""

from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.widen import CONDITIONAL, widen
from schemalint.errors import ConversionError
from schemalint.jsondata import Json
from schemalint.schema.draft2020 import ROOT, Draft2020, name_in
from schemalint.schema.keywords import FOR_TYPE, TYPED, literals_of
from schemalint.schema.merge import MAYBE, flatten, without
from schemalint.schema.values import ANY_TYPE, possible_types
from schemalint.schema.walk import walk

WRAPPER = "value"
_LITERALS = ("enum", "const")
_COMBINING = frozenset((*CONDITIONAL, *_LITERALS, "$ref", MAYBE))
# These name keys, so they cannot stay once a key is renamed.
_NAMING = (*CONDITIONAL, *_LITERALS, "patternProperties", "propertyNames")
_NOT_FOR_OBJECTS = TYPED - FOR_TYPE["object"] | {"format"}


def takes_objects(modern: Draft2020) -> bool:
    """Whether the arguments are an object. One that could be anything counts, and so does null."""
    root = modern.root
    if type(root) is dict and root.get("type") == "object":
        return True
    types = possible_types(root, modern.follow)
    if not types:
        raise ConversionError("no value satisfies the schema", None, "")
    if types == ANY_TYPE:
        return (
            not any(key in root for key in ("items", "prefixItems")) if type(root) is dict else True
        )
    return types - {"null"} == {"object"}


def plain_root(rewriter: Rewriter) -> tuple[Json, bool]:
    """The root as an object that the target takes, and whether it had to be wrapped in one."""
    modern, policy, root = rewriter.modern, rewriter.policy, rewriter.modern.root
    if not takes_objects(modern):
        rewriter.note("", "reversible", f'wrapped the value in an object, under "{WRAPPER}"')
        return rewriter.closed_object({WRAPPER: root}), True
    if root is True or root.get("type") != "object":
        rewriter.note("", "equivalent", 'gave the root "type": "object"')
        root = {"type": "object"} | without(root if type(root) is dict else {}, "type")
    if "$ref" in root:
        root = _flattened(rewriter, root)
    if policy.reshapes:
        objected = not _COMBINING.isdisjoint(root)
    else:
        objected = any(policy.avoids("root-keyword", key) for key in root if key in _COMBINING)
        objected = objected or (
            not _COMBINING.isdisjoint(root) and _has_refused_key(rewriter, root)
        )
    if objected:
        root = _without_combinations(rewriter, _flattened(rewriter, root))
    if not policy.reshapes and "properties" in root and _has_refused_key(rewriter, root):
        root = dict(root)
        rewriter.tell(root, [key for key in _NAMING if key != "dependentRequired"], "")
    if policy.reshapes and not _NOT_FOR_OBJECTS.isdisjoint(root):
        root = without(root, *_NOT_FOR_OBJECTS)
        rewriter.note("", "equivalent", "dropped keywords that say nothing of type object")
    return root, False


def _has_refused_key(rewriter: Rewriter, root: Json) -> bool:
    policy = rewriter.policy
    return policy.checks_keys["root"] and any(
        not policy.allows_key("root", name) for name in root.get("properties", ())
    )


def _flattened(rewriter: Rewriter, root: Json) -> Json:
    flat = flatten(root, rewriter.follow)
    if flat is False:
        raise ConversionError("no value satisfies the schema", None, "")
    if flat is not root:
        rewriter.note("", "equivalent", "merged the root's parts into one object")
    return dict(flat)


def _without_combinations(rewriter: Rewriter, root: Json) -> Json:
    keys = [key for literal in literals_of(root) or () if type(literal) is dict for key in literal]
    if keys:
        declared = root.get("properties", {})
        root["properties"] = declared | {key: {} for key in keys if key not in declared}
    out = widen(root, rewriter.follow, hints=rewriter.policy.reshapes, root=True)
    if out.get("unevaluatedProperties") is not None and not rewriter.policy.reshapes:
        rewriter.tell(out, ["unevaluatedProperties"], "")
    keeps = () if rewriter.policy.reshapes else ("dependentRequired",)
    rewriter.tell(out, [key for key in (*CONDITIONAL, *_LITERALS) if key not in keeps], "")
    return out


def needs_own_definition(rewriter: Rewriter, root: Json) -> bool:
    """Whether references to the root can no longer lead to the root as it is sent."""
    if ROOT not in rewriter.modern.recursive:
        return False
    changed = root is not rewriter.modern.root or _has_refused_key(rewriter, root)
    return changed or (rewriter.policy.reshapes and not root.get("properties"))


def attach_definitions(root: Json, definitions: Json) -> Json:
    """The root with the definitions that it reaches."""
    if len(definitions) <= 1:
        return root
    reached = {ROOT: root}
    pending = [root]
    for node in pending:
        for below, _, _ in walk(node) if type(node) is dict else ():
            if "$ref" in below and (name := name_in(below["$ref"])) not in reached:
                reached[name] = definitions[name]
                pending.append(reached[name])
    kept = without(reached, ROOT)
    return root | {"$defs": kept} if kept else root

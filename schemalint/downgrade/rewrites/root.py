"""The root, which a tool has to have as one plain object."""

from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import layers, literals
from schemalint.downgrade.widen import CONDITIONAL, other_values
from schemalint.errors import ConversionError
from schemalint.jsondata import Json, section, without
from schemalint.linting import rewrites
from schemalint.schema.draft2020 import ROOT
from schemalint.schema.merge import flatten
from schemalint.schema.values import ANY_TYPE, possible_types

WRAPPER = "value"
_LITERALS = ("enum", "const")
_COMBINING = frozenset((*CONDITIONAL, *_LITERALS))


def is_object(rewriter: Rewriter) -> bool:
    """Whether the root can be sent as an object of its own, with no wrapper."""
    root, follow = rewriter.normalised.root, rewriter.follow
    has_set_keys = root.get("properties") or other_values(root, declares=False) is False
    if root.get("type") == "object" and (has_set_keys or not rewriter.attempt.output):
        return True
    types = possible_types(root, follow)
    if not types:
        raise ConversionError("no value satisfies the schema", None, "")
    if rewriter.attempt.output:  # an answer may be null, or an object with any keys
        return types == {"object"} and bool(section(flatten(root, follow), "properties"))
    # Arguments are an object, so a schema that allows anything, or null too, means one.
    if types == ANY_TYPE:
        return not any(key in root for key in ("items", "prefixItems"))
    return types - {"null"} == {"object"}


def object_root(rewriter: Rewriter, wrap: bool) -> Json:
    """The root as an object, without the conditions that the target refuses there."""
    root: Json = rewriter.normalised.root
    if wrap:
        message = f'wrapped the value in an object, under "{WRAPPER}"'
        rewriter.record_change("", "reversible", message)
        return rewriter.closed_object({WRAPPER: root})
    if root.get("type") != "object":
        rewriter.record_change("", "equivalent", 'gave the root "type": "object"')
        root = {"type": "object"} | without(root, "type")
    if "$ref" in root or ("allOf" in root and _refused(rewriter, root, CONDITIONAL)):
        rewriter.record_change("", "equivalent", "merged the root's parts into one object")
        if (root := flatten(root, rewriter.follow)) is False:
            raise ConversionError("no value satisfies the schema", None, "")
    if _COMBINING.isdisjoint(root):
        return root
    if _refused(rewriter, root, _LITERALS):
        root = literals.described_root(rewriter, root)
    if refused := _refused(rewriter, root, CONDITIONAL):
        root = layers.fold(rewriter, root, refused, "", root=True)
    return root


def _refused(rewriter: Rewriter, root: Json, keywords: tuple[str, ...]) -> list[str]:
    refuses = rewriter.policy.refuses_at_root
    alike = {"oneOf": "anyOf", "const": "enum"}  # what each may come to be written as
    return [k for k in keywords if k in root and (refuses(k) or refuses(alike.get(k, k)))]


def strip_root(rewriter: Rewriter, downgraded: Json) -> str | None:
    """Describes what else a root may not have. Gives its description, if that may not stay."""
    if not (refused := list(filter(rewriter.policy.refuses_at_root, downgraded))):
        return None
    needed = ("type", "properties", "description")
    rewriter.move_to_description(downgraded, [key for key in refused if key not in needed], "")
    if "description" in downgraded and rewriter.policy.refuses_at_root("description"):
        rewriter.record_change("", "equivalent", "moved the description to the tool's own")
        return str(downgraded.pop("description"))
    return None


def needs_own_definition(rewriter: Rewriter, root: Json) -> bool:
    """Whether references to the root can no longer lead to the root as it is sent."""
    if ROOT not in rewriter.normalised.recursive:
        return False
    policy, declared = rewriter.policy, root.get("properties", ())
    if rewrites.NAME_DEFINITIONS in policy.rewrites:
        return True
    renames = not all(map(policy.test(rewrites.RENAME_KEY, "root"), declared))
    return root is not rewriter.normalised.root or renames or (policy.narrows and not declared)

"""For a client that cuts a large schema, but passes on a tool's description whole.

What does not fit in the schema goes into that description. Values keep their shape.
"""

from typing import Any

from schemalint import jsondata
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema import paring
from schemalint.schema.keywords import HOLD_NAMED, types_of
from schemalint.schema.walk import walk

_LEVELS = (4, 3, 2, 1)  # of an outline, the fullest first
_KEY_SIZE = len('"description":,')
_STEPS = {"items": "[]", "additionalProperties": ".*"}


def overflows(policy: Policy, schema: Json) -> bool:
    if rewrites.MOVE_OVERFLOW not in policy.rewrites:
        return False
    limit = policy.allowance(rewrites.MOVE_OVERFLOW)
    return limit is not None and paring.size(schema) > limit


def made_to_fit(rewriter: Rewriter, downgraded: Json) -> tuple[Json, str]:
    """The schema to send, and the text to add to the tool's description.

    `downgraded` stays as it is, since a union's codec tells its branches apart by it.
    """
    policy = rewriter.policy
    limit = policy.allowance(rewrites.MOVE_OVERFLOW) or 0
    if paring.size(downgraded, descriptions=False) <= limit or not _takes_outline(policy):
        return _with_fewer_descriptions(rewriter, jsondata.copy(downgraded), limit)
    outlines = [_outline(downgraded, levels) for levels in _LEVELS]
    outline = next((each for each in outlines if paring.size(each) <= limit), outlines[-1])
    message = "sent an outline, and the whole schema in the tool's description, since it is large"
    rewriter.record_change("", "checked-locally", message)
    text = f"The arguments have to fit this JSON Schema: {jsondata.encode(downgraded).decode()}"
    return outline, text


def _takes_outline(policy: Policy) -> bool:
    """Another of the targets may need every level spelt out."""
    minds_gaps = policy.rewrites & {rewrites.DESCRIBE_EMPTY, rewrites.EMPTY_OBJECT_AS_TEXT}
    return not (minds_gaps or policy.narrows or policy.needs_types)


def _with_fewer_descriptions(rewriter: Rewriter, schema: Json, limit: int) -> tuple[Json, str]:
    """Moves the longest descriptions, until the rest fit."""
    counted = ((node, pointer) for node, pointer, _ in walk(schema) if not paring.is_emptied(node))
    described = [(node, pointer) for node, pointer in counted if node.get("description")]
    surplus, moved = paring.size(schema) - limit, {}
    for node, pointer in sorted(described, key=lambda entry: -len(entry[0]["description"])):
        if surplus <= 0 and (surplus := paring.size(schema) - limit) <= 0:
            break
        moved[pointer] = node.pop("description")
        surplus -= _KEY_SIZE + len(jsondata.encode(moved[pointer]))
        message = "moved the description to the tool's own"
        rewriter.record_change(rewriter.pointer_as_written(pointer), "equivalent", message)
    labels: dict[str, list[str]] = {}  # by description, so that each is said once
    for pointer in (pointer for _, pointer in described if pointer in moved):
        labels.setdefault(moved[pointer], []).append(_label(pointer))
    lines = [f"- {', '.join(names)}: {text}" for text, names in labels.items()]
    return schema, "\n".join(["About the arguments:", *lines]) if lines else ""


def _label(pointer: str) -> str:
    """A place as one would write it in code, such as `filters[].name`."""
    label, steps = "", iter(jsondata.to_steps(pointer))
    for step in map(str, steps):
        if step == "properties":
            label += f".{next(steps)}"
        elif step in HOLD_NAMED:
            label += f".{step}.{next(steps)}"
        elif step.isdecimal():
            label += f"[{step}]"
        else:
            label += _STEPS.get(step, f".{step}")
    return label.removeprefix(".") or "all"


def _outline(node: Any, levels: int) -> Json:
    """The types, and the members of objects and arrays so many levels down. It allows more."""
    if type(node) is not dict or "type" not in node:
        return {}
    out = {"type": node["type"]}
    if "enum" in node and levels:
        out["enum"] = node["enum"]
    if "array" in types_of(node):
        is_uniform = levels and "prefixItems" not in node
        out["items"] = _outline(node.get("items"), levels - 1) if is_uniform else {}
    if levels and "properties" in node:
        declared = node["properties"]
        out["properties"] = {name: _outline(child, levels - 1) for name, child in declared.items()}
        if required := [name for name in node.get("required", ()) if name in declared]:
            out["required"] = required
    return out

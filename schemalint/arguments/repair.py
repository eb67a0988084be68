"""Repairs of parsed arguments. Each applies only to what is invalid and has one reading."""

from collections.abc import Callable
from typing import Any

from schemalint import jsondata
from schemalint.arguments import lenient
from schemalint.arguments.call import Issue
from schemalint.arguments.unknown_keys import Guide
from schemalint.jsondata import Steps, lookup, to_pointer, type_of

_WRAPPERS = ("arguments", "args", "input", "parameters", "params", "properties", "kwargs")


def read_text(text: str) -> tuple[Any, list[str]]:
    """JSON, or what is nearly JSON. Raises ValueError."""
    try:
        return jsondata.parse(text.encode()), []
    except ValueError:
        return lenient.read(text)


def rescue_json_text(text: str, repairs: list[str]) -> Any:
    """Reads a field of JSON text that does not parse. Raises ValueError."""
    try:
        value, made = lenient.read(text)
    except ValueError:
        # Only words that cannot be the start of another value are plain text.
        bare = text.strip()
        if not bare[:1].isalpha() or any(mark in bare for mark in "{[`") or _begins_a_literal(bare):
            raise
        value, made = text, ["took plain text for a string, where JSON text was due"]
    repairs += made
    return value


def _begins_a_literal(text: str) -> bool:
    literals = ("true", "false", "null", "none", "nan", "infinity", "undefined")
    return any(literal.startswith(text.lower()) for literal in literals)


def unwrapped(sent: Any, names: tuple[str, ...], guide: Guide) -> tuple[Any, str] | None:
    """The arguments inside a needless wrapper key, and that key."""
    if type(sent) is not dict or not guide.root.declared.isdisjoint(sent):
        return None
    keys = [key for key in sent if not (key == "name" and sent[key] in names)]
    if len(keys) == 1 and keys[0] in (*_WRAPPERS, *names):
        inner = sent[keys[0]]
        if type(inner) is dict or (type(inner) is str and inner.lstrip().startswith("{")):
            return inner, keys[0]
    return None


def mend(
    box: list[Any], value: Any, issues: list[Issue], guide: Guide, locate: Callable[[Steps], Steps]
) -> list[str]:
    """Repairs the sent value, which `box` holds, where `issues` of the restored one allow it."""
    repairs = []
    places = [(issue, (0, *locate(issue.steps))) for issue in issues if issue.wants]
    for issue, place in places:
        try:
            holder, found = lookup(box, place[:-1]), lookup(value, issue.steps)
            if lookup(holder, place[-1:]) is not found:
                continue  # it lies inside JSON text, or is already repaired
        except LookupError:
            continue
        where = to_pointer(issue.steps) or "the arguments"
        if found is None or (type(found) is str and not found.strip()):
            if _is_optional(value, issue.steps, guide) and place[-1] == issue.steps[-1]:
                del holder[place[-1]]
                repairs.append(
                    f"left out {where}, which was {'null' if found is None else 'blank'}"
                )
        elif type(found) is str:
            try:
                meant, made = read_text(found)
            except ValueError:
                continue
            twice = type(meant) is str and not issue.steps and meant.startswith(("{", '"'))
            if twice or (meant is not None and type_of(meant) in issue.wants):
                holder[place[-1]] = meant
                repairs += [f"read {where} from a string", *made]
    return repairs


def _is_optional(value: Any, steps: Steps, guide: Guide) -> bool:
    if not steps or type(name := steps[-1]) is not str:
        return False
    holder = guide.holder_of(value, steps)
    return name in holder.declared and not holder.requires(name)

"""Repairs of parsed arguments. Each applies only to what is invalid and has one reading."""

import re
from itertools import takewhile
from typing import Any

from schemalint import jsondata
from schemalint.arguments import lenient
from schemalint.arguments.applicable_schemas import Place
from schemalint.arguments.call import Issue
from schemalint.arguments.deadline import Deadline
from schemalint.downgrade.codec import Codec, locate
from schemalint.jsondata import Steps, lookup, to_pointer, type_of

_WRAPPERS = ("arguments", "args", "input", "parameters", "params", "properties", "kwargs")
_THOUSANDS = r"\s*-?[1-9]\d{0,2}\.\d{3}\s*"  # or else a fraction, by where its writer lives


def rescue_json_text(text: str, repairs: list[str], deadline: Deadline) -> Any:
    """Reads a field of JSON text that does not parse. Raises ValueError."""
    if deadline.has_passed():
        raise ValueError("there is no time left for repairs")
    try:
        value, made = lenient.read_field(text)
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


def wrapper_key(sent: Any, value: Any, tool_names: tuple[str, ...], root: Place) -> str | None:
    """The needless key that the arguments are wrapped in. `value` is `sent` as restored."""
    if type(sent) is not dict or len(sent) > 2 or not root.declared.isdisjoint(sent):
        return None
    keys = [key for key in sent if not (key == "name" and sent[key] in tool_names)]
    if len(keys) != 1 or (key := keys[0]) not in (*_WRAPPERS, *tool_names):
        return None
    if _may_be_meant(key, value, root):
        return None
    inner = sent[key]
    is_object = type(inner) is dict or (type(inner) is str and inner.lstrip().startswith("{"))
    return key if is_object else None


def _may_be_meant(key: str, value: Any, root: Place) -> bool:
    """Whether a key that looks like a needless wrapper may be more than that."""
    made_by_conversion = value is not None and not (type(value) is dict and key in value)
    if made_by_conversion or _holds_objects(root, key):
        return True
    # It may also be a mistake for a property of much the same name, as "args" for "arguments".
    return any(
        name.strip("$@_").lower() in _WRAPPERS and _holds_objects(root, name)
        for name in root.declared
    )


def _holds_objects(place: Place, key: str) -> bool:
    below = place.below(key)
    return any(node for node, _ in below.parts) and below.takes("object")


class Repairer:
    """Repairs the value as sent, in place, where the issues of the restored one allow it."""

    def __init__(self, sent: Any, value: Any, root: Place, codec: Codec | None, whole: str) -> None:
        self._box, self._value, self._root, self._codec = [sent], value, root, codec
        self._whole = whole  # what to call the value itself

    @property
    def sent(self) -> Any:
        return self._box[0]

    def repair(self, issues: list[Issue], deadline: Deadline, may_omit: bool = True) -> list[str]:
        """Returns what was done. With `may_omit` false, strings are read but nothing is removed."""
        # All are located first, since a repair may change the branch that a union is read as.
        located: dict[Steps, tuple[Issue, Steps, bool]] = {}
        for issue in filter(self._has_hope, issues):
            if deadline.has_passed():
                return []
            place = self._locate(issue.steps)
            is_own_key = bool(issue.steps) and place[:-1] == self._locate(issue.steps[:-1])
            located.setdefault(issue.steps, (issue, place, is_own_key))
        in_time = takewhile(lambda _: not deadline.has_passed(), located.values())
        return [made for entry in in_time for made in self._repair(*entry, may_omit)]

    def _has_hope(self, issue: Issue) -> bool:
        """Whether the value has the wrong type, could not be restored, or is the text "null"."""
        try:
            found = lookup(self._value, issue.steps)
        except LookupError:
            return False
        return bool(issue.wants) or found is None or _spells_null(found)

    def _locate(self, steps: Steps) -> Steps:
        return (0, *locate(self._codec, self.sent, steps))

    def _repair(self, issue: Issue, place: Steps, is_own_key: bool, may_omit: bool) -> list[str]:
        try:
            holder, found = lookup(self._box, place[:-1]), lookup(self._value, issue.steps)
            item = lookup(holder, place[-1:])
        except LookupError:
            return []
        where, key = to_pointer(issue.steps) or self._whole, place[-1]
        if _spells_null(item) and is_own_key:
            is_optional = may_omit and self._is_optional(issue.steps)
            if not (is_optional or self._place_of(issue.steps).takes("null")):
                return []
            holder[key] = None
            return [f"read {where} from a string"]
        if item is not found or not issue.wants:
            return []  # it lies inside JSON text, or has the right type
        if not _says_nothing(item, issue.wants):
            return _read_string(holder, key, issue, where)
        if not (may_omit and is_own_key and self._is_optional(issue.steps)):
            return []
        del holder[key]
        return [f"left out {where}, which was {'null' if item is None else 'blank'}"]

    def _place_of(self, steps: Steps) -> Place:
        return self._root.holder_of(self._value, steps).below(steps[-1])

    def _is_optional(self, steps: Steps) -> bool:
        name = steps[-1]
        return type(name) is str and self._root.holder_of(self._value, steps).may_omit(name)


def _says_nothing(item: Any, wants: frozenset[str]) -> bool:
    """Whether a value of the wrong type can only mean that none was given."""
    if type(item) is not str:
        return item is None
    # For a list or an object, a blank could as well mean an empty one.
    return not item.strip() and wants.isdisjoint(("array", "object"))


def _read_string(holder: Any, key: str | int, issue: Issue, where: str) -> list[str]:
    """Replaces a string with the value that it spells, if that has the type due."""
    if type(holder[key]) is not str:
        return []
    meant, made = _reading(holder[key])
    is_encoded_twice = type(meant) is str and not issue.steps and meant.startswith(("{", '"'))
    if not (is_encoded_twice or (meant is not None and type_of(meant) in issue.wants)):
        return []
    holder[key] = meant
    return [f"read {where} from a string", *made]


def _spells_null(value: Any) -> bool:
    return type(value) is str and value.strip() == "null"


def _reading(text: str) -> tuple[Any, list[str]]:
    """The one value that a string spells, or None, and the repairs that reading it took."""
    if re.fullmatch(_THOUSANDS, text):
        return None, []
    try:
        return jsondata.parse(text.encode()), []
    except ValueError:
        try:
            return lenient.read_field(text)
        except ValueError:
            return None, []

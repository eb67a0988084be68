"""Follows a value through its Python type, to find what Pydantic would lose or misread.

Pydantic ignores a key that it does not know, so `Before | Whole` takes a `Before` with a bad date
for a `Whole`. Checking the JSON Schema cannot catch that, because it picks its own branch. So at
each union the audit asks Pydantic which branch it takes, and holds the value to that one.
"""

import math
import re
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import islice
from typing import Any

from pydantic_core import ValidationError, core_schema, to_jsonable_python

from schemalint import jsondata, limits
from schemalint.arguments import wording
from schemalint.arguments.call import UNKNOWN_KEY, Issue
from schemalint.jsondata import TYPE_NAMES, Json, type_of
from schemalint.python.core_schemas import RECORDS, encoding_of
from schemalint.python.core_type import CoreType, choices_of, runs_first
from schemalint.python.schema_only import SchemaOnly
from schemalint.python.unions import (
    chosen_branch,
    flattened,
    omitted_tag,
    plausible_branches,
)
from schemalint.text import quoted, series, show

RESERVED = "is a reserved name"

_TEXT = frozenset(["string"])
_DATES = frozenset(["date", "datetime", "time", "timedelta"])
_SETS = frozenset(["set", "frozenset"])
# The JSON types that a schema shows for each of Pydantic's scalars. It would convert others.
_SHOWN_TYPES = {
    "none": frozenset(["null"]),
    "bool": frozenset(["boolean"]),
    "int": frozenset(["integer"]),
    "float": frozenset(["number", "integer"]),
    **dict.fromkeys([*_DATES, "str", "bytes", "uuid", "url", "multi-host-url", "json"], _TEXT),
}
_ALWAYS_INTACT = frozenset(["none", "bool", "int", "str", "literal", "enum", "any"])
_TEXT_CHANGES = ("strip_whitespace", "to_lower", "to_upper")
_NUMBER = re.compile(r"\s*[-+]?[\d_.]*\d[\d_.]*(?:[eE][-+]?\d+)?\s*")
_BASE64 = {
    "base64": re.compile(r"[A-Za-z0-9+/\s]*+[=\s]*+"),
    "base64url": re.compile(r"[-A-Za-z0-9_+/\s]*+[=\s]*+"),
}


class Trust(Enum):
    """What is known about a part of the value before the audit looks at it."""

    FITS_SCHEMA = "it has passed the JSON Schema of this very node"
    NONE = "its JSON types and the schema's own constraints are still to be checked"
    TYPE_DECIDES = "a validator passed it on, so Pydantic may convert it as it likes"


class Audit:
    """With `forbid` false, a key that no part of the type declares may be ignored."""

    def __init__(self, core: CoreType, schema_only: SchemaOnly, forbid: bool) -> None:
        self._core, self._schema_only, self._forbid = core, schema_only, forbid
        self._intact: dict[int, bool] = {}

    def of_whole(self, sent: Any, trust: Trust) -> list[Issue]:
        return self.issues(self._core.root, sent, trust)

    def issues(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        """What is wrong with `sent` as a value of the core schema `node`."""
        if sent is not None and id(node) in self._schema_only.hidden_nodes:
            return [wording.not_allowed("validator", sent)]
        constraint = self._schema_only.constraints.get(id(node))
        if constraint and trust is not Trust.FITS_SCHEMA:
            if not constraint.holds_for(sent):
                return [Issue((), "schema", constraint.message(sent))]
            trust = Trust.FITS_SCHEMA if constraint.restates_type else trust
        return self._check_for(node)(node, sent, trust)

    def _check_for(self, node: Json) -> Callable[[Json, Any, Trust], list[Issue]]:
        kind = node["type"]
        if kind in RECORDS:
            return self._record
        if kind in ("union", "tagged-union"):
            return self._union
        if kind == "json":
            return self._json_text
        # Newer versions of Pydantic add kinds of container, such as "deque", with the same keys.
        if "keys_schema" in node or "values_schema" in node:
            return self._map
        if "items_schema" in node:
            return self._list
        if self._core.inner(node) is None:
            return self._scalar
        return self._validated_first if runs_first(node) else self._wrapper

    def _wrapper(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        if sent is None and node["type"] == "nullable":
            return []
        if _loses_base64(node, sent):
            return [Issue((), "validator", f"expected only base64 text, got {show(sent)}")]
        inner = self._core.inner(node) or {}
        if node.get("on_error", "raise") != "raise" and not self._takes(inner, sent, trust):
            return [wording.not_allowed("validator", sent)]  # Pydantic would drop it in silence
        return self.issues(inner, sent, trust)

    def _validated_first(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        """The validator is run again only if the value will not do as it was sent."""
        found = self.issues(node.get("json_schema_input_schema") or node["schema"], sent, trust)
        if not found:
            return []
        try:
            self._core.validate(node, _stopping_after_validator, sent, _is_json(trust))
        except _PassedOn as passed:
            return self.issues(node["schema"], passed.value, Trust.TYPE_DECIDES)
        except Exception:  # it may need the other fields, which only the real run has
            return [issue for issue in found if issue.cause != "type"]
        return []  # it made the value by itself

    def _scalar(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        kind = node["type"]
        if trust is Trust.NONE and (shown := _shown_types(node)) and type_of(sent) not in shown:
            return _wrong_type(series(sorted(shown), "or"), sent)
        if kind in ("int", "float") and type(sent) is bool and trust is Trust.TYPE_DECIDES:
            return _wrong_type("a number", sent)  # Pydantic would read true as 1
        if kind in _DATES and _is_unmeant_number(sent, trust):
            return [Issue((), "validator", f"expected ISO 8601 text, got the number {show(sent)}")]
        if kind == "float" and type(sent) is int and _overflows(sent):
            return [Issue((), "number", wording.TOO_LARGE)]
        return []

    def _json_text(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        if type(sent) is not str:
            return _wrong_type("string", sent)
        try:
            value = jsondata.parse(sent.encode())
        except ValueError as error:
            return [Issue((), "validator", f"is not valid JSON: {error}")]
        found = self.issues(node["schema"], value, Trust.TYPE_DECIDES) if "schema" in node else []
        for issue in found:
            place = jsondata.to_pointer(issue.steps) or "its value"
            issue.steps, issue.message = (), f"in the JSON text, {place} {issue.message}"
        return found

    def _list(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        if type(sent) not in (list, tuple):
            return _wrong_type("array", sent)
        found = self._members(node, sent, trust)
        if node["type"] in _SETS and self._merges(node, _as_it_is, sent, trust):
            found.append(Issue((), "uniqueItems", "has items that mean the same; give each once"))
        # Pydantic checks an Iterable's items only once the handler reads them.
        if node["type"] == "generator" and not self._takes(node, sent, trust, _as_list):
            found.append(Issue((), "validator", "has an item that is not valid"))
        return found

    def _map(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        if type(sent) is not dict:
            return _wrong_type("object", sent)
        found = self._members(node, sent, trust)
        if (keys := node.get("keys_schema")) is None or self._keeps_text(keys):
            return found
        for key in sent:
            for issue in self.issues(keys, key, Trust.TYPE_DECIDES):
                found.append(Issue((), issue.cause, wording.wrong_key(key, issue.message)))
        if self._merges(node, _keys_only, dict.fromkeys(sent), trust):
            found.append(Issue((), "validator", "has keys that mean the same; give each once"))
        return found

    def _keeps_text(self, node: Json) -> bool:
        """Whether a node gives back each string as it is."""
        config = self._core.config_of(node)
        changes = any(node.get(change, config.get(f"str_{change}")) for change in _TEXT_CHANGES)
        is_constrained = id(node) in self._schema_only.constraints
        return node["type"] in ("str", "any") and not (changes or is_constrained)

    def _record(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        if type(sent) is dict:
            lost = list(islice(self._lost_keys(node, sent), limits.PROBLEMS))
            return lost or self._members(node, sent, trust)
        if type(sent) in (list, tuple) and _has_positions(node):
            return self._members(node, sent, trust)
        return _wrong_type("object", sent)

    def _lost_keys(self, node: Json, sent: Json) -> Iterator[Issue]:
        """The keys that would be ignored, or would set a field that the model was not shown."""
        record, hidden = self._core.records[id(node)], self._schema_only.hidden_fields(node)
        filled: dict[str, str] = {}
        for key in sent:
            field = record.by_key.get(key)
            if key in record.reserved or (field and field.name in hidden):
                yield Issue((key,), "validator", RESERVED)
            elif field and (first := filled.setdefault(field.name, key)) != key:
                yield Issue((key,), "validator", f"means the same as {show(first)}; give only one")
            elif field is None and record.others is None:
                if key in self._core.declared_keys:
                    yield Issue((key,), UNKNOWN_KEY, "does not go with the other properties")
                elif self._forbid:
                    yield Issue((key,), UNKNOWN_KEY, wording.UNKNOWN)

    def _members(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        found: list[Issue] = []
        for step, schema, item in self._core.members(node, sent):
            if trust is Trust.FITS_SCHEMA and self._is_always_intact(schema):
                continue
            for issue in self.issues(schema, item, trust):
                issue.steps = (step, *issue.steps)
                found.append(issue)
            if len(found) >= limits.PROBLEMS:
                break
        return found

    def _is_always_intact(self, node: Json) -> bool:
        """Whether a value that fits the node's JSON Schema needs no audit, as most do not."""
        if (known := self._intact.get(id(node))) is None:
            inner, kind = self._core.inner(node), node["type"]
            if id(node) in self._schema_only.hidden_nodes or "on_error" in node:
                known = False
            elif inner is None or "function" in node:
                known = kind in _ALWAYS_INTACT
            else:
                known = self._is_always_intact(inner)
            self._intact[id(node)] = known
        return known

    def _union(self, node: Json, sent: Any, trust: Trust) -> list[Issue]:
        # The JSON Schema may have passed the value on another branch than Pydantic takes.
        trust = Trust.NONE if trust is Trust.FITS_SCHEMA else trust
        branches = plausible_branches(self._core, node, sent)
        if len(branches) == 1:
            return self.issues(branches[0], sent, trust)
        if issue := self._between_tags(branches, sent, trust):
            return [issue]
        try:
            chosen = chosen_branch(self._core, node, sent, _is_json(trust))
        except ValidationError:
            return [Issue((), "validator", "fits no allowed form")]
        except Exception:  # a validator needs the other fields, so any branch could be the one
            each = (self.issues(branch, sent, trust) for branch in branches or choices_of(node))
            return [issue for own in each for issue in own if issue.cause != "type"]
        found = self.issues(chosen, sent, trust)
        if all(issue.cause == "type" for issue in found):
            return found  # nothing is lost, and strict mode may take a branch that converts nothing
        return self._failures_of_meant_branch(branches, sent, trust) or found

    def _between_tags(self, branches: list[Json], sent: Any, trust: Trust) -> Issue | None:
        """The issue of an object that leaves out its tag, and so fits several branches."""
        if type(sent) is not dict or not omitted_tag(self._core, branches, sent):
            return None
        possible = [b for b in flattened(self._core, branches) if self._takes_whole(b, sent, trust)]
        if tag := omitted_tag(self._core, possible, sent):
            key, values = tag
            return Issue((key,), "required", f"{wording.MISSING}; give {quoted(values, 'or', 20)}")
        return None

    def _takes_whole(self, node: Json, sent: Any, trust: Trust) -> bool:
        return self._takes(node, sent, trust) and not self.issues(node, sent, trust)

    def _failures_of_meant_branch(
        self, branches: list[Json], sent: Any, trust: Trust
    ) -> list[Issue]:
        """Why Pydantic passed over the branch that has all the keys, such as a bad date in it."""
        for branch in branches if type(sent) is dict else ():
            record = self._core.records.get(id(self._core.beneath_validators(branch)))
            if record and record.by_key.keys() >= sent.keys():
                try:
                    self._core.validate(branch, _as_it_is, sent, _is_json(trust))
                except ValidationError as error:
                    return issues_in(error, sent)
                except Exception:
                    continue
        return []

    def _takes(
        self, node: Json, sent: Any, trust: Trust, variant: Callable[[Json], Any] | None = None
    ) -> bool:
        try:
            self._core.validate(node, variant or _as_it_is, sent, _is_json(trust))
        except Exception:
            return False
        return True

    def _merges(self, node: Json, variant: Callable[[Json], Any], sent: Any, trust: Trust) -> bool:
        """Whether two members become one, as the keys "1" and "01" of a `dict[int, str]` do."""
        if len(sent) < 2:
            return False
        try:
            return len(self._core.validate(node, variant, sent, _is_json(trust))) < len(sent)
        except Exception:  # the real run reports it
            return False


def issues_in(error: ValidationError, sent: Any) -> list[Issue]:
    """Pydantic's errors, at their places in the value."""
    issues = []
    for entry in error.errors(include_url=False, include_input=False, include_context=False):
        steps, message = _steps_present(sent, entry["loc"]), entry["msg"]
        if steps and "[key]" in entry["loc"] and "[key]" not in steps:
            steps, message = steps[:-1], wording.wrong_key(steps[-1], message)
        issues.append(Issue(steps, "validator", message))
    return issues


def _steps_present(value: Any, location: tuple[int | str, ...]) -> jsondata.Steps:
    """A Pydantic error's location, without the labels that it adds for unions."""
    steps: jsondata.Steps = ()
    for step in location:
        try:
            value, steps = jsondata.lookup(value, [step]), (*steps, step)
        except LookupError:
            continue
    return steps


class _PassedOn(BaseException):
    """Carries what a validator passed on. It is no Exception, which that validator might catch."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _stopping_after_validator(node: Json) -> Json:
    def stop(value: Any) -> None:
        raise _PassedOn(value)

    return node | {"schema": core_schema.no_info_plain_validator_function(stop)}


def _as_it_is(node: Json) -> Json:
    return node


def _as_list(node: Json) -> Json:
    return node | {"type": "list"}


def _keys_only(node: Json) -> Json:
    return {"type": "dict", "keys_schema": node["keys_schema"]}


def _is_json(trust: Trust) -> bool:
    """Whether Pydantic reads this part from JSON text. A validator passes on Python objects."""
    return trust is not Trust.TYPE_DECIDES


def _shown_types(node: Json) -> frozenset[str] | None:
    if "missing" in node:  # an enum that reads other values by itself, in `_missing_`
        return None
    if members := node.get("expected", node.get("members")):
        return frozenset(map(type_of, to_jsonable_python(members, fallback=repr)))
    return _SHOWN_TYPES.get(node["type"])


def _has_positions(record: Json) -> bool:
    """Whether it is a named tuple. A function's parameters are read only by keyword."""
    parameters = record.get("arguments_schema", ())
    return record["type"] == "named-tuple" or any(
        p.get("mode") != "keyword_only" for p in parameters
    )


def _wrong_type(wanted: str, sent: Any) -> list[Issue]:
    if type(sent) not in TYPE_NAMES:  # an object that a validator made
        return []
    return [Issue((), "type", f"expected {wanted}, got {wording.shown(sent)}")]


def _is_unmeant_number(sent: Any, trust: Trust) -> bool:
    """Pydantic reads a number as seconds since 1970, so "20270105" is a day in August 1970."""
    if type(sent) is str:
        return bool(_NUMBER.fullmatch(sent))
    return type(sent) in (int, float) and trust is not Trust.FITS_SCHEMA


def _overflows(number: int) -> bool:
    try:
        return math.isinf(number)
    except OverflowError:
        return True


def _loses_base64(node: Json, sent: Any) -> bool:
    """Python's decoder skips what is not base64, so a `data:` URL decodes to corrupt bytes."""
    alphabet = _BASE64.get(encoding_of(node) or "")
    return type(sent) is str and alphabet is not None and not alphabet.fullmatch(sent)

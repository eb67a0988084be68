"""Leaves out what tells the model nothing. Only a schema that is rewritten anyway is shortened."""

import re
from functools import lru_cache

import msgspec

from schemalint.downgrade.describe import laid_over
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewrites.nulls import with_null_type
from schemalint.downgrade.widen import asks_only
from schemalint.jsondata import Json, section
from schemalint.linting import rewrites
from schemalint.schema.draft2020 import name_in
from schemalint.schema.keywords import HOLD_SCHEMAS, SCALARS
from schemalint.schema.walk import members_of

_NULL = {"type": "null"}
_WORDY = re.compile(b'"(title"|default":null|anyOf"|mapping")')
# The name that a generator gives to the class of a function's parameters.
_CLASS_OF_PARAMETERS = r"\w+(Arguments|Args|Input|Parameters|Params|Request|Schema)"


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower() or text


def shorten(policy: Policy, root: Json, tool: str) -> list[str]:
    """Shortens a schema in place, and says each kind of thing that it did."""
    is_wordy = _WORDY.search(msgspec.json.encode(root))  # far quicker than the walk
    return list(_Shortener(policy, root, tool).done) if is_wordy else []


class _Shortener:
    """Changes shown nodes in place. Each still takes the same values."""

    def __init__(self, policy: Policy, root: Json, tool: str) -> None:
        self.policy, self._definitions = policy, root.get("$defs", ())
        self.done: dict[str, None] = {}  # each kind of thing that it did
        title = root.get("title")
        if title and (
            _letters(title) in _letters(tool) or re.fullmatch(_CLASS_OF_PARAMETERS, title)
        ):
            self._drop(root, "title", "left out titles that only repeat a name")
        self._visit(root)

    def _drop(self, node: Json, keyword: str, what: str) -> None:
        del node[keyword]
        self.done[what] = None

    def _visit(self, node: Json) -> None:
        for keyword, held in node.items():
            if keyword in ("properties", "$defs"):
                self._visit_named(held, set(node.get("required", ())))
            elif keyword in HOLD_SCHEMAS:
                for child in members_of(keyword, held):
                    if type(child) is dict and not HOLD_SCHEMAS.isdisjoint(child):
                        self._visit(child)
        if "anyOf" in node:
            self._null_as_type(node)
        if "discriminator" in node:
            self._drop_stale_mapping(node)

    def _visit_named(self, members: Json, required: set[str]) -> None:
        for name, child in members.items():
            if type(child) is not dict:
                continue
            if not HOLD_SCHEMAS.isdisjoint(child):
                self._visit(child)
            if "title" in child and _letters(child["title"]) == _letters(name):
                self._drop(child, "title", "left out titles that only repeat a name")
            # That such a property may be left out is said already.
            if child.get("default", True) is None and (
                self.policy.requires_all or name not in required
            ):
                self._drop(child, "default", "left out defaults of null")

    def _null_as_type(self, node: Json) -> None:
        branches = node["anyOf"]
        if len(branches) != 2 or _NULL not in branches or not asks_only(node, "anyOf"):
            return
        other = branches[branches[0] == _NULL]
        if type(other) is not dict or type(other.get("type")) is not str:
            return
        # To such a target, only a branch for null ends a loop.
        if other["type"] not in SCALARS and rewrites.END_LOOPS in self.policy.rewrites:
            return
        if (short := with_null_type(self.policy, other)) is not None:
            self._drop(node, "anyOf", 'wrote unions with null as a list in "type"')
            joined = laid_over(short, node)
            node.clear()
            node |= joined

    def _drop_stale_mapping(self, node: Json) -> None:
        """An OpenAPI discriminator's mapping names definitions, which inlining takes away."""
        mapping = section(node, "discriminator", "mapping")
        if any(name_in(str(target)) not in self._definitions for target in mapping.values()):
            node["discriminator"] = dict(node["discriminator"])
            self._drop(node["discriminator"], "mapping", "left out a mapping to lost definitions")

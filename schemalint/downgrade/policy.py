"""What the facts of some targets ask of a downgrade, worked out once."""

import sys
from functools import lru_cache, partial

from schemalint.linting import rewrites
from schemalint.linting.needs import Needs
from schemalint.linting.rules import all_rules


class Policy:
    def __init__(self, needs: Needs, openapi: bool = False) -> None:
        self.needs, self.openapi = needs, openapi  # whether to write the OpenAPI dialect
        self.calls_for, self.allowance = needs.calls_for, needs.allowance
        self.rewrites = on = needs.rewrites()
        self.drops = lru_cache(maxsize=1024)(self._drops)
        self.refuses_at_root = lru_cache(maxsize=1024)(partial(self.calls_for, rewrites.FOLD_ROOT))
        self.is_strict = any(member.target.is_strict for member in needs.members)
        # Strict mode and OpenAPI rewrite nearly every schema, so they shorten all of them.
        self.always_rewrites = self.is_strict or openapi
        self.has_budgets = not on.isdisjoint(rewrites.BUDGETS)
        self.reads_any_draft = needs.dialects == {"declared"}

        self.closes = rewrites.CLOSE_OBJECT in on
        self.narrows = self.closes or rewrites.OPEN_OBJECT in on
        self.can_close = not self.drops("additionalProperties")
        self.requires_all = rewrites.REQUIRE_ALL in on
        self.needs_types = self.calls_for(rewrites.ADD_TYPE, "none")
        # Whether a key that only a condition declares has to be declared by the object itself.
        self.shows_every_key = (self.narrows or self.needs_types or self.requires_all) or bool(
            needs.facts(rewrites.RENAME_KEY, "nested")
        )
        # OpenAPI has "nullable" in place of a list with "null".
        self.null_in_type = openapi or rewrites.SPLIT_TYPES not in on
        self.null_in_enum = openapi or (
            self.null_in_type
            and rewrites.SPLIT_ENUM_TYPES not in on
            and not self.calls_for(rewrites.LABEL_MEMBERS, "null")
        )
        self.takes_references = self._takes_references()

        self._longest_name = self.allowance(rewrites.RENAME_TOOL) or sys.maxsize
        self._name_test = needs.test(rewrites.RENAME_TOOL)

    def _takes_references(self) -> bool:
        if self.refuses("$ref") or self.refuses("$defs"):
            return False
        # A reference may need a description, which has to stand beside it or beside an "anyOf".
        if rewrites.ISOLATE_REFERENCE not in self.rewrites:
            return True
        return not (self.drops("anyOf") or self.calls_for(rewrites.ISOLATE_ANY_OF, "description"))

    def avoids(self, rule: str, value: str | None = None, amount: int | str | None = None) -> bool:
        """Whether a fact says to avoid a rule, for the rules that have no rewrite to ask by."""
        return self.calls_for(all_rules()[rule], value, amount)

    def allows_name(self, name: str) -> bool:
        return len(name) <= self._longest_name and bool(self._name_test(name))

    def refuses(self, keyword: str) -> bool:
        return self.calls_for(rewrites.REMOVE_KEYWORD, keyword)

    def _drops(self, keyword: str) -> bool:
        return self.refuses(keyword) or self.calls_for(rewrites.REMOVE_UNENFORCED, keyword)


policy_for = lru_cache(maxsize=256)(Policy)

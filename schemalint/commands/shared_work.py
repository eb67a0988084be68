"""What `compat` does once for all its targets, since most of them have nothing against a tool."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from schemalint.downgrade.convert import Conversion, Original, convert
from schemalint.downgrade.policy import Policy, policy_for
from schemalint.downgrade.rewriter import NullIsOmitted
from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.targets import Target
from schemalint.wire.tools import Declaration, Definition, Request


class Screening(NamedTuple):
    """The names of the targets that one lint for all of them singles out, for one tool."""

    objecting: frozenset[str]  # they have a finding that matters, and lint the tool for themselves
    converting: frozenset[str]  # they have a finding that a conversion clears


def screen(
    tools: list[Declaration],
    targets: list[Target],
    model: str | None,
    prefix: str,
    matters: Callable[[Finding], bool],
) -> list[Screening | None]:
    """None stands for a tool that cannot be linted."""
    # The OpenAPI dialect has subschemas in other places, so its targets read a schema apart.
    openapi = tuple(target for target in targets if target.dialect == "openapi")
    others = tuple(target for target in targets if target.dialect != "openapi")
    linters = [Linter(group, None, model, prefix) for group in (openapi, others) if group]

    def screening(tool: Declaration) -> Screening | None:
        try:
            findings = [finding for linter in linters for finding in linter.lint(Request([tool]))]
        except SchemalintError:
            return None
        cleared = (f for f in findings if f.convertible and f.pointer is not None)
        return Screening(_targets_of(filter(matters, findings)), _targets_of(cleared))

    return list(map(screening, tools))


def _targets_of(findings: Iterable[Finding]) -> frozenset[str]:
    return frozenset(name for finding in findings for name in finding.targets)


class SharedConverter:
    """Converts schemas for several policies, and reads each schema only once.

    A schema that goes as written for some policies together goes as written for each of them. So
    one conversion can serve all those that lint expects to change nothing.
    """

    def __init__(
        self, policies: Iterable[Policy], converting: dict[Definition, frozenset[str]]
    ) -> None:
        self._lenient = [own for own in policies if not (own.always_rewrites or own.narrows)]
        self._converting = converting
        self._original, self._group = cache(Original), cache(self._policies_without)
        self._as_written: dict[Definition, Conversion | None] = {}

    def __call__(
        self, tool: Definition, policy: Policy, inline: bool | None, nulls: NullIsOmitted
    ) -> Conversion:
        original = self._original(tool)
        group, joint = self._group(self._converting.get(tool))
        if joint and policy in group:
            if tool not in self._as_written:
                self._as_written[tool] = None
                with suppress(SchemalintError):
                    conversion = convert(original, joint, tool.name, inline, nulls, tool.output)
                    self._as_written[tool] = None if conversion.downgraded_json else conversion
            if shared := self._as_written[tool]:
                return shared
        return convert(original, policy, tool.name, inline, nulls, tool.output)

    def _policies_without(self, names: frozenset[str] | None) -> tuple[set[Policy], Policy | None]:
        """The lenient policies that have none of these targets, and one policy for them all."""
        if names is None:
            return set(), None
        group = [own for own in self._lenient if names.isdisjoint(m.name for m in own.members)]
        members = tuple(dict.fromkeys(member for own in group for member in own.members))
        return set(group), policy_for(members) if len(group) > 1 else None

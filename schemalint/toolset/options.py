"""A toolset's options, and what follows from them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from schemalint.downgrade.policy import Policy, policy_for
from schemalint.errors import UsageError
from schemalint.linting.hosts import host_of
from schemalint.linting.needs import Needs
from schemalint.linting.rules import all_rules
from schemalint.targets import CompiledTarget, Situation, Target
from schemalint.text import series
from schemalint.wire.apis import get_api, get_wire
from schemalint.wire.base import Wire


class Options(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    targets: tuple[Target, ...]  # the output suits them all
    api: str | None = None  # by default, the first target's
    model: str | None = None
    inline_refs: bool | None = None
    extra: str = "forbid"
    formats: bool = True
    lossless: bool = False
    on_error: str = "raise"
    as_written: bool = False  # no conversion, for checking calls alone
    null_is_omitted: bool = False  # for optional properties, where a target requires them all
    reserved: tuple[int, int] = (0, 0)  # optional and union parameters that an output schema takes

    @property
    def is_strict(self) -> bool:
        return any(target.is_strict for target in self.targets)

    @property
    def target_names(self) -> str:
        return series([target.name for target in self.targets])


class Setting(NamedTuple):
    wire: Wire
    is_strict: bool  # whether every tool is to be sent in strict mode
    ordinary: Policy
    strict: Policy | None  # if some target has a strict mode
    over_budget: Policy  # strict only for the targets that have no budgets
    envelope: Policy  # of the targets whose provider reads the fields beside the schema
    most_tools: int | None
    longest_description: int | None


@lru_cache(maxsize=256)
def setting(options: Options, model: str | None, output: bool = False) -> Setting:
    """The API and the policies for tools, or for an output schema."""
    if options.extra not in ("forbid", "allow") or options.on_error not in ("raise", "skip"):
        raise UsageError('extra is "forbid" or "allow", and on_error is "raise" or "skip"')
    if not options.targets:
        raise UsageError('name at least one target, such as "openai"')
    wire = get_wire(options.api or options.targets[0].api)

    def compiled(target: Target) -> CompiledTarget:
        strict: Literal["on", "off"] = "on" if target.is_strict else "off"
        return target.compile(Situation(options.api or target.api, model, strict, output))

    def is_own(target: Target) -> bool:
        return get_api(target.api).target == wire.api.target

    def policy(targets: Iterable[Target]) -> Policy:
        return policy_for(Needs(tuple(map(compiled, targets))), openapi)

    # Only its own provider reads the OpenAPI dialect.
    openapi = all(target.dialect == "openapi" and is_own(target) for target in options.targets)
    lenient = [target.variant("ordinary") for target in options.targets]
    strict = [t if t.is_strict else t.variant("strict") for t in options.targets]
    lenient += host_of(wire.name, lenient)
    unbudgeted = (
        own if own.is_strict and not policy([own]).has_budgets else own.variant("ordinary")
        for own in options.targets
    )
    ordinary, envelope = policy(lenient), policy(filter(is_own, lenient))
    is_unsure = wire.api.has_strict and envelope.avoids("unsupported-strict")
    is_offered = output or options.is_strict or not is_unsure
    return Setting(
        wire,
        options.is_strict,
        ordinary,
        policy(strict) if is_offered and any(target.is_strict for target in strict) else None,
        policy(unbudgeted),
        envelope,
        ordinary.allowance(all_rules()["too-many-tools"]),
        ordinary.allowance(all_rules()["description-too-long"]),
    )

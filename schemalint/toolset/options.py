"""A toolset's options, and what follows from them."""

from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from schemalint.downgrade.policy import Policy, policy_for
from schemalint.errors import UsageError
from schemalint.targets import Facts, Situation, Target, facts_for
from schemalint.text import series
from schemalint.wire import get_wire
from schemalint.wire.base import Wire


class Options(msgspec.Struct, frozen=True, gc=False):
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

    def __post_init__(self) -> None:
        if isinstance(self.targets, Target):
            msgspec.structs.force_setattr(self, "targets", (self.targets,))

    @property
    def is_strict(self) -> bool:
        return any(target.is_strict for target in self.targets)

    @property
    def target_names(self) -> str:
        return series([target.name for target in self.targets])


class Setting(NamedTuple):
    wire: Wire
    ordinary: Policy
    strict: Policy | None  # if some target has a strict mode
    envelope: Policy  # of the targets whose provider reads the fields beside the schema


@lru_cache(maxsize=256)
def setting(options: Options, model: str | None, output: bool = False) -> Setting:
    """The API and the policies for tools, or for an output schema."""
    if options.extra not in ("forbid", "allow") or options.on_error not in ("raise", "skip"):
        raise UsageError('extra is "forbid" or "allow", and on_error is "raise" or "skip"')
    if not options.targets:
        raise UsageError('name at least one target, such as "openai"')
    wire = get_wire(options.api or options.targets[0].api)

    def facts(target: Target, strict: Literal["on", "off"]) -> Facts:
        return facts_for(target, Situation(options.api or target.api, model, strict, output))

    def is_own(target: Target) -> bool:
        return get_wire(target.api).target == wire.target

    # Only its own provider reads the OpenAPI dialect.
    openapi = all(target.dialect == "openapi" and is_own(target) for target in options.targets)
    ordinary = tuple(facts(target.variant("ordinary"), "off") for target in options.targets)
    variants = [t if t.is_strict else t.variant("strict") for t in options.targets]
    strict = tuple(facts(target, "on" if target.is_strict else "off") for target in variants)
    return Setting(
        wire,
        policy_for(ordinary, openapi),
        policy_for(strict, openapi) if any(target.is_strict for target in variants) else None,
        policy_for(tuple(own for own in ordinary if is_own(own.target)), openapi),
    )

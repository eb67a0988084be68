"""A toolset's options, and what follows from them."""

from functools import lru_cache

import msgspec

from schemalint.downgrade.policy import Policy, policy_for
from schemalint.errors import UsageError
from schemalint.targets import Situation, Target, facts_for
from schemalint.wire import get_wire
from schemalint.wire.base import Wire


class Options(msgspec.Struct, frozen=True, gc=False):
    target: Target
    api: str | None = None
    model: str | None = None
    inline_refs: bool | None = None
    extra: str = "forbid"
    formats: bool = True
    lossless: bool = False
    on_error: str = "raise"
    as_written: bool = False  # no conversion, for checking calls alone


@lru_cache(maxsize=256)
def setting(options: Options, model: str | None) -> tuple[Wire, Policy, Policy | None]:
    """The API, the policy for ordinary tools, and the one for strict tools if there are such."""
    if options.extra not in ("forbid", "allow") or options.on_error not in ("raise", "skip"):
        raise UsageError('extra is "forbid" or "allow", and on_error is "raise" or "skip"')
    target, wire = options.target, get_wire(options.api or options.target.api)
    ordinary = policy_for(facts_for(target.variant("ordinary"), Situation(wire.name, model, "off")))
    strict = target if target.is_strict else target.variant("strict")
    if not strict.is_strict:
        return wire, ordinary, None
    return wire, ordinary, policy_for(facts_for(strict, Situation(wire.name, model, "on")))

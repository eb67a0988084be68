"""A toolset's options, and what follows from them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from schemalint.downgrade.policy import Policy, policy_for
from schemalint.errors import UsageError
from schemalint.linting.rules import all_rules
from schemalint.linting.target_choice import host_of
from schemalint.targets import RequestKind, Target
from schemalint.text import series
from schemalint.wire.apis import get_api
from schemalint.wire.base import Wire
from schemalint.wire.registry import get_wire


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
    in_place: bool = False  # for a request's own tools, which change only where they have to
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
    strict: Policy | None  # if the API or some target has a strict mode
    over_budget: Policy  # strict only for the targets that have no budgets
    envelope: Policy  # of the targets whose provider reads the fields beside the schema
    most_tools: int | None
    longest_description: int | None
    model: str | None


@lru_cache(maxsize=256)
def setting(options: Options, model: str | None, output: bool = False) -> Setting:
    """The API and the policies for tools, or for an output schema."""
    _check(options)
    wire = get_wire(options.api or options.targets[0].api)

    def is_own(target: Target) -> bool:
        return get_api(target.api).target == wire.api.target

    def policy(targets: Iterable[Target], strict: bool = False) -> Policy:
        members = []
        for target in targets:
            mode: Literal["on", "off"] = "on" if strict or target.is_strict else "off"
            members.append(
                target.compile(RequestKind(options.api or target.api, model, mode, output))
            )
        return policy_for(tuple(members), openapi)

    def unbudgeted(target: Target) -> Target:
        stays_strict = target.is_strict and not policy([target]).has_budgets
        return target if stays_strict else target.variant("ordinary")

    # Only its own provider reads the OpenAPI dialect.
    openapi = all(target.dialect == "openapi" and is_own(target) for target in options.targets)
    lenient = [target.variant("ordinary") for target in options.targets]
    lenient += host_of(wire.name, lenient)
    ordinary, envelope = policy(lenient), policy(filter(is_own, lenient))
    strict = policy(map(_strict_variant, options.targets), strict=True)
    # Whoever wrote "strict" into a request knows the model, so only a fact about it says no.
    judge = strict if options.in_place else envelope
    is_unsure = wire.api.has_strict and judge.avoids("unsupported-strict")
    is_offered = output or options.is_strict or not is_unsure
    return Setting(
        wire,
        options.is_strict,
        ordinary,
        strict if is_offered and (strict.is_strict or wire.api.has_strict) else None,
        policy(map(unbudgeted, options.targets)),
        envelope,
        ordinary.allowance(all_rules()["too-many-tools"]),
        ordinary.allowance(all_rules()["description-too-long"]),
        model,
    )


def _check(options: Options) -> None:
    if options.extra not in ("forbid", "allow") or options.on_error not in ("raise", "skip"):
        raise UsageError('extra is "forbid" or "allow", and on_error is "raise" or "skip"')
    if not options.targets:
        raise UsageError('name at least one target, such as "openai"')


def _strict_variant(target: Target) -> Target:
    """A target with no such variant, like groq, has its facts about strict mode in itself."""
    return target if target.is_strict else target.variant("strict")

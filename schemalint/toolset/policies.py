"""What the chosen targets call for, in each of the modes that a tool can be sent in."""

from collections.abc import Iterable
from typing import NamedTuple

from schemalint.downgrade.policy import Policy, policy_for
from schemalint.linting.rules.fields import UNSUPPORTED_STRICT
from schemalint.linting.target_choice import host_of, same_provider
from schemalint.targets import RequestKind, Target
from schemalint.toolset.options import Options
from schemalint.wire.apis import Api


class Policies(NamedTuple):
    ordinary: Policy  # without strict mode
    strict: Policy | None  # if the API or some target has a strict mode
    over_budget: Policy  # strict only for the targets that have no budgets
    envelope: Policy  # of the targets whose provider reads the fields beside the schema


def policies_for(options: Options, api: Api, model: str | None, output: bool) -> Policies:
    """With `output`, those for an output schema in place of tools."""

    def is_own(target: Target) -> bool:
        return same_provider(target, api.name)

    # Only its own provider reads the OpenAPI dialect.
    openapi = all(target.dialect == "openapi" and is_own(target) for target in options.targets)

    def policy(targets: Iterable[Target], strict: bool = False) -> Policy:
        members = []
        for target in targets:
            own_api = options.api or target.api
            kind = RequestKind(
                own_api, model, "on" if strict or target.is_strict else "off", output
            )
            members.append(target.compile(kind))
        return policy_for(tuple(members), openapi)

    def unbudgeted(target: Target) -> Target:
        stays_strict = target.is_strict and not policy([target]).has_budgets
        return target if stays_strict else target.variant("ordinary")

    lenient = [target.variant("ordinary") for target in options.targets]
    lenient += host_of(api.name, lenient)
    envelope = policy(filter(is_own, lenient))
    strict = policy(map(_strict_variant, options.targets), strict=True)
    return Policies(
        policy(lenient),
        strict if _offers_strict(options, api, strict, envelope, output) else None,
        policy(map(unbudgeted, options.targets)),
        envelope,
    )


def _strict_variant(target: Target) -> Target:
    """A target with no such variant, like groq, has its facts about strict mode in itself."""
    return target if target.is_strict else target.variant("strict")


def _offers_strict(
    options: Options, api: Api, strict: Policy, envelope: Policy, output: bool
) -> bool:
    if not api.has_strict:
        return strict.is_strict
    if output or options.is_strict:
        return True
    # Whoever wrote "strict" into a request knows the model, so only a fact about that model
    # overrules them. Elsewhere it is enough that the provider may not take the field.
    judge = strict if options.in_place else envelope
    return not judge.calls_for(UNSUPPORTED_STRICT)

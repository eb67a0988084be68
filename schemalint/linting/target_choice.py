"""Chooses the targets that judge a tool, given those that the user named and the API in use."""

from collections.abc import Iterable

from schemalint.targets import CompiledTarget, RequestKind, Target, get_target
from schemalint.targets.facts import Strictness
from schemalint.wire.apis import APIS
from schemalint.wire.requests import implied_targets
from schemalint.wire.tools import Declaration, Request


def targets_for_tool(
    tool: Declaration,
    request: Request,
    named: tuple[Target, ...],
    api: str | None,
    model: str | None,
) -> tuple[CompiledTarget, ...]:
    """The targets for one tool. `named`, `api` and `model` are what the user gave, if anything."""
    targets = named or tuple(map(get_target, implied_targets(tool, request)))
    if api:
        targets += host_of(api, targets)
    written_for = api or request.api or tool.api
    compiled = {}
    for target in (_variant_for(target, tool) for target in targets):
        own_api = written_for if same_provider(target, written_for) else target.api
        request_kind = RequestKind(
            own_api, model or request.model, _strictness(target, tool), tool.output
        )
        compiled[target.name] = target.compile(request_kind)
    return tuple(compiled.values())


def host_of(api: str, targets: Iterable[Target]) -> tuple[Target, ...]:
    """The target to add for an API that only one provider serves, unless one is there already.

    For example, whatever goes to the Converse API has to suit the target "bedrock".
    """
    own = APIS[api]
    is_missing = own.has_one_host and all(target.api != api for target in targets)
    return (get_target(own.target),) if is_missing else ()


def same_provider(target: Target, api: str | None) -> bool:
    """Whether one provider defined both `api` and the target's default API."""
    return api is not None and APIS[api].target == APIS[target.api].target


def _variant_for(target: Target, tool: Declaration) -> Target:
    """The variant that the provider applies: "openai-strict" for a tool with "strict": true."""
    if tool.dialect:
        target = target.variant(tool.dialect)
    if not tool.strict:
        return target
    api = APIS.get(tool.api or "")
    if api and not api.has_strict and same_provider(target, api.name):
        return target  # this API of the provider has no strict mode, so the flag does nothing
    return target.variant("strict")


def _strictness(target: Target, tool: Declaration) -> Strictness:
    if tool.strict or target.is_strict:
        return "on"
    return "unset" if tool.strict is None else "off"

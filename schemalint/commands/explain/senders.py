"""Who sent an error, by what surrounds its wording. `rules/errors.toml` has the signs."""

import re
from collections.abc import Iterable
from functools import cache

import msgspec
import rtoml

from schemalint.commands.explain.causes import Cause
from schemalint.targets import Fact, Target, get_target, get_targets
from schemalint.targets.folder import text_of
from schemalint.wire.apis import APIS
from schemalint.wire.tools import Request


class _Sender(msgspec.Struct, forbid_unknown_fields=True):
    targets: list[str]
    signs: str


class _Wording(msgspec.Struct, forbid_unknown_fields=True):
    target: str
    rule: str
    says: str
    source: str


class _Signs(msgspec.Struct, forbid_unknown_fields=True):
    unrelated: str
    senders: list[_Sender]
    wordings: list[_Wording]


@cache
def _signs() -> _Signs:
    return msgspec.convert(rtoml.loads(text_of("", "errors")), _Signs)


def other_wordings() -> list[Cause]:
    """The wordings in rules/errors.toml, which no target's fact records."""
    return [
        Cause(each.rule, Fact("refused", "R"), each.says, [get_target(each.target)], 0)
        for each in _signs().wordings
    ]


def is_about_something_else(error: str) -> bool:
    """Whether the error is not about tools at all, but about a rate limit or a key, say."""
    return bool(re.search(_signs().unrelated, error, re.I))


def sender_in(text: str) -> tuple[Target, ...]:
    """The targets of the provider that an error or a model's id shows. Empty if it shows none."""
    found = (each for each in _signs().senders if re.search(each.signs, text, re.I))
    return get_targets(next((each.targets for each in found), []))


def receiver_of(requests: Iterable[Request]) -> tuple[Target, ...]:
    """The targets of the provider that saved requests were sent to, where they show it."""
    for request in requests:
        api = APIS.get(request.api or next((tool.api for tool in request.tools), None) or "")
        if api and api.has_one_host:
            return get_targets(api.target)
        if by_model := sender_in(request.model or ""):
            return by_model
    return ()


def with_variants(targets: Iterable[Target]) -> tuple[Target, ...]:
    """A client may turn on strict mode, or send the schema in the provider's other field."""
    kinds = ("strict", "openapi")
    return tuple(dict.fromkeys(v for t in targets for v in (t, *map(t.variant, kinds))))


def is_provider(target: Target) -> bool:
    return APIS[target.api].serves_models

"""What an error claims of a provider, as facts, for when the provider's target lacks them."""

import json
import re
from datetime import date
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from schemalint.commands.explain.causes import Cause
from schemalint.commands.explain.culprits import Clues
from schemalint.linting.findings import Finding
from schemalint.linting.rules import all_rules
from schemalint.linting.rules.keywords import UNSUPPORTED_KEYWORD
from schemalint.targets import Fact, Target, target_from_text

_LIMIT = (
    r"(?i)(?:max(?:imum)?(?: [a-z]+){0,4}:?|at most|limit(?: of| is|:)|or equal to|more than)"
    r" \(?(\d{1,7})\b"
)
# One or two character classes, which no name can make slow to match.
_PATTERN = r"pattern:? '?\^?((?:\[[\w.:-]{1,40}\](?:[*+]|\{\d{1,3},\d{1,3}\})?){1,2})\$?(?![\[(|])"
_REFUSES = (
    r"(?i)\bnot (?:be |yet )?(?:permit|allow|support|recogni)|n't (?:support|allow)"
    r"|\bun(?:supported|known|recogni|expected)|\bextra(?:neous)?\b"
)
UNKNOWN_PROVIDER_FILE = "my-provider.toml"


class Claim(NamedTuple):
    """That a provider refuses what a rule finds."""

    rule: str
    fact: Fact
    models: str | None = None  # the models for which our own facts agree, as a pattern

    def narrowed_to(self, finding: Finding) -> "Claim":
        """The claim for the finding's keyword or format alone, since the error proves no more."""
        if finding.value is None or finding.value not in (self.fact.values or [finding.value]):
            return self
        return self._replace(fact=replace(self.fact, values=(finding.value,), all_but=None))

    def for_any_case(self) -> "Claim":
        return self._replace(fact=replace(self.fact, values=None))

    def line(self) -> str:
        """The claim as a line of a target file."""
        fields = msgspec.to_builtins(self.fact)
        pairs = [f"{key} = {json.dumps(value)}" for key, value in fields.items() if value]
        return f"facts.{self.rule} = [{{ {', '.join(pairs)} }}]"


def claims_in(error: str, clues: Clues, provider: Target) -> list[Claim]:
    if clues.causes:
        return [_claim(cause, error, clues, provider) for cause in clues.causes]
    if not (clues.keywords and re.search(_REFUSES, error)):
        return []
    return [Claim(UNSUPPORTED_KEYWORD.name, _refused(values=tuple(sorted(clues.keywords))))]


def states_another_limit(error: str, cause: Cause, provider: Target) -> bool:
    """Whether the error's limit is lower than any that the provider's target has."""
    stated, known = _limit_in(error), provider.facts.get(cause.rule, [])
    if stated is None or cause.fact.limit is None:
        return False
    return all(stated < fact.limit for fact in known if fact.limit)


def as_target(claims: list[Claim], provider: Target) -> Target:
    """The provider's target, under its own name, with the claims as facts."""
    lines = {claim.rule: claim.line() for claim in reversed(claims)}
    text = "\n".join([extends_line(provider), *lines.values()])
    return target_from_text(f"{provider.name}.toml", text)


def unknown_provider() -> Target:
    """The target for a provider that we cannot identify. Most such take OpenAI's format."""
    return target_from_text(UNKNOWN_PROVIDER_FILE, 'extends = "openai"')


def extends_line(provider: Target) -> str:
    built_in = provider.parent if provider.path and provider.parent else provider
    return f'extends = "{built_in.name}"'


def _claim(cause: Cause, error: str, clues: Clues, provider: Target) -> Claim:
    known, values = cause.fact, cause.fact.values
    if cause.names_its_value and (rule := all_rules()[cause.rule]).open_values:
        named = clues.keywords if rule is UNSUPPORTED_KEYWORD else clues.quoted
        values = tuple(sorted(named.intersection(rule.values))) or values
    stated = re.search(_PATTERN, error)
    fact = _refused(
        values=values,
        limit=known.limit and (_limit_in(error) or known.limit),
        pattern=known.pattern and (stated[1] if stated and _compiles(stated[1]) else known.pattern),
    )
    return Claim(cause.rule, fact, known.models if provider in cause.targets else None)


def _refused(
    values: tuple[str, ...] | None, limit: int | None = None, pattern: str | None = None
) -> Fact:
    return Fact("refused", "R", str(date.today()), values=values, limit=limit, pattern=pattern)


def _limit_in(error: str) -> int | None:
    found = re.search(_LIMIT, error)
    return int(found[1]) if found else None


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True

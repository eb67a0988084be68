"""Turns a server's answers into facts, and those into a target file."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple, cast

import msgspec
import rtoml
from msgspec.structs import replace

from schemalint.commands.probe.samples import NO_VALUE, OTHER_VALUES, Sample
from schemalint.targets import Fact, RequestKind, Target, get_target, target_from_text
from schemalint.targets.file import Dialect, TargetFile

FIRST_LINE = "# Written by `schemalint probe --learn`, which replaces this file when it runs again."
BLIND_SPOT = "A probe sees refusals. It cannot see a keyword that is accepted and then ignored."
_SOURCE = "probe"
_REFUSING = ("refused", "disputed")


def common_base(api: str) -> Target:
    """What every target extends: the faults of a schema itself, and nothing of any provider."""
    base = target_from_text("learned.toml", f'extends = "_base"\napi = "{api}"').parent
    assert base is not None
    return base


class SampleResult(NamedTuple):
    sample: Sample
    value: str
    words: str | None  # the server's, if it refused
    limit: int | None = None  # the most that it accepted
    forbids: str | None = None  # of a spelling: the start of every text of its kind


class ProbeRecord:
    """What one model at one address answered. `base` is the target that the file extends."""

    def __init__(self, base: Target, api: str, model: str, address: str) -> None:
        self.answers: list[SampleResult] = []
        self.unanswered: list[tuple[str, str]] = []  # rules and values
        self.skips_unused = False
        self._base, self._api, self._model, self._address = base, api, model, address
        self._date = date.today().isoformat()
        self._known = base.compile(RequestKind(api, model, "on" if base.is_strict else "unset"))

    def refusals(self) -> Target:
        """A target that knows only what the server has refused so far."""
        facts = {rule: list(self._refused(own)) for rule, own in self._by_rule().items()}
        dialect = cast(Dialect, self._base.dialect)
        return Target(_SOURCE, TargetFile(api=self._api, dialect=dialect, facts=facts), get_target)

    def as_toml(self) -> str:
        facts = {
            rule: [_fields(fact) for fact in (*self._accepted(own), *self._refused(own))]
            for rule, own in self._by_rule().items()
        }
        table = {
            "title": f"{self._model}, as probed on {self._date}",
            "extends": self._base.name,
            "api": self._api,
            "model": self._model,
            **({"skips-unused": True} if self.skips_unused else {}),
            "sources": {_SOURCE: self._address},
            "facts": {rule: own for rule, own in facts.items() if own},
        }
        return f"{FIRST_LINE}\n# {BLIND_SPOT}\n\n{rtoml.dumps(table)}"

    def _by_rule(self) -> dict[str, list[SampleResult]]:
        grouped: dict[str, list[SampleResult]] = {}
        for answer in self.answers:
            grouped.setdefault(answer.sample.rule, []).append(answer)
        return grouped

    def _refused(self, answers: list[SampleResult]) -> Iterator[Fact]:
        """The widest fact comes first, since a later one replaces it."""
        refused = {answer.value: answer for answer in reversed(answers) if answer.words}
        for value, answer in sorted(refused.items()):
            spared = [a.value for a in answers if not a.words]
            spared += [own for rule, own in self.unanswered if rule == answer.sample.rule]
            yield Fact(
                "refused",
                "R",
                self._date,
                _SOURCE,
                says=answer.words or (),
                values=None if value in (NO_VALUE, OTHER_VALUES) else (value,),
                all_but=tuple(spared) if value == OTHER_VALUES and spared else None,
                limit=answer.limit,
                pattern=_pattern_without_refused(answers, value),
                output=answer.sample.output,
            )

    def _accepted(self, answers: list[SampleResult]) -> Iterator[Fact]:
        """Facts that cancel the base's refusals. Its other facts stay: no probe can test them."""
        refused = {answer.value for answer in answers if answer.words}
        values: dict[Fact, list[str]] = {}
        for answer in {a.value: a for a in answers if a.value not in refused}.values():
            if answer.value != OTHER_VALUES and (fact := self._once_accepted(answer)):
                values.setdefault(fact, []).append(answer.value)
        # What ordinary tools may hold says nothing of strict ones, nor tools of output schemas.
        has_strict = self._base.variant("strict").is_strict and not self._base.is_strict
        for fact, own in values.items():
            yield replace(
                fact,
                values=None if own == [NO_VALUE] else tuple(own),
                all_but=None,
                strict=("off", "unset") if has_strict else None,
                output=False,
            )

    def _once_accepted(self, answer: SampleResult) -> Fact | None:
        """The fact that holds now, or None if the base's own still does."""
        rule, value = answer.sample.rule, None if answer.value == NO_VALUE else answer.value
        in_force = self._known.about(rule, value)
        if any(fact.effect not in _REFUSING for fact in in_force):
            return None
        if answer.limit and any((fact.limit or 0) >= answer.limit for fact in in_force):
            return None
        if flaws := [f for f in self._base.facts.get(rule, ()) if f.effect == "flawed"]:
            return next((fact for fact in reversed(flaws) if fact.covers(value)), None)
        note = f"Tried up to {answer.limit:,}." if answer.limit else None
        return Fact("accepted", "R", self._date, _SOURCE, note=note)


def _pattern_without_refused(answers: list[SampleResult], value: str) -> str | None:
    """A pattern for all text but the spellings that the server refused, if it refused any."""
    forbidden = [a.forbids for a in answers if a.value == value and a.words and a.forbids]
    return f"(?s)(?!{'|'.join(forbidden)}).*" if forbidden else None


def _fields(fact: Fact) -> dict[str, object]:
    fields = msgspec.json.decode(msgspec.json.encode(fact))
    return {key: value for key, value in fields.items() if value not in (None, [])}

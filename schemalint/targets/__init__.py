"""The files in rules/targets/ as typed objects."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, Literal

import msgspec
import rtoml

from schemalint.errors import UsageError
from schemalint.text import unknown

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# A wheel carries the rules inside the package; a checkout has them beside it.
RULES = os.path.join(_PACKAGE, "rules")
if not os.path.isdir(RULES):
    RULES = os.path.join(os.path.dirname(_PACKAGE), "rules")

Effect = Literal[
    "refused", "disputed", "ignored", "mishandled", "flawed", "harmless", "odd", "accepted"
]
GRADES = {
    "D": "vendor documentation",
    "S": "vendor SDK or specification",
    "R": "reported or recorded live result",
    "R*": "live result, from a source without an address",
    "X": "run offline",
    "P": "third-party code or writing",
    "I": "inferred",
}
_SEVERITY_ORDER = ("refused", "disputed", "ignored", "mishandled", "flawed", "harmless", "odd")


class Situation(msgspec.Struct, frozen=True):
    """What, beside the target, decides which facts apply."""

    api: str | None = None
    model: str | None = None
    strict: Literal["on", "off", "unset"] = "unset"
    output: bool = False  # an output schema rather than a tool


class Fact(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """What a provider does about one rule. docs/architecture.md describes the fields."""

    effect: Effect
    grade: str
    date: str | None = None
    source: str | None = None
    says: str | None = None
    note: str | None = None
    values: tuple[str, ...] | None = None
    all_but: tuple[str, ...] | None = None
    limit: int | None = None
    aim: int | None = None
    pattern: str | None = None
    avoid: bool | None = None
    apis: tuple[str, ...] | None = None
    models: str | None = None
    unless_models: str | None = None
    strict: tuple[Literal["on", "off", "unset"], ...] | None = None
    output: bool | None = None

    def __post_init__(self) -> None:
        if self.grade not in GRADES:
            raise ValueError(unknown("grade", self.grade, GRADES))
        if self.effect == "refused" and self.grade in ("P", "I"):
            raise ValueError(f'grade {self.grade} is too weak for "refused"; use "disputed"')

    @property
    def avoided(self) -> bool:
        """Whether a downgrade keeps clear of it."""
        return self.effect in ("refused", "disputed") if self.avoid is None else self.avoid

    @property
    def accepts_all(self) -> bool:
        return self.effect == "accepted" and self.values is None and self.all_but is None

    def holds_in(self, situation: Situation) -> bool:
        model = situation.model or ""
        return not (
            (self.apis and situation.api not in self.apis)
            or (self.strict and situation.strict not in self.strict)
            or (self.output is not None and situation.output != self.output)
            or (self.models and not re.search(self.models, model))
            or (self.unless_models and re.search(self.unless_models, model))
        )

    def covers(self, value: str | None) -> bool:
        if self.values is not None:
            return value in self.values
        return self.all_but is None or value not in self.all_but


class _File(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    title: str = ""
    extends: str | None = None
    api: str | None = None
    model: str | None = None
    dialect: Literal["2020-12", "declared", "openapi"] | None = None
    skips_unused: bool = False
    variants: dict[Literal["strict", "ordinary", "openapi", "json-schema"], str] | None = None
    sources: dict[str, str] = {}
    facts: dict[str, list[Fact]] = {}


class Target:
    """A provider's schema rules."""

    def __init__(self, name: str, file: _File) -> None:
        parent = _built_in(file.extends) if file.extends else None
        self.name, self.title, self.parent = name, file.title, parent
        self.model: str | None = file.model or (parent.model if parent else None)
        self.api: str = file.api or (parent.api if parent else "")
        self.dialect: str = file.dialect or (parent.dialect if parent else "2020-12")
        self.skips_unused: bool = file.skips_unused or bool(parent and parent.skips_unused)
        self.own_facts = {
            rule: [_with_address(fact, file.sources) for fact in facts]
            for rule, facts in file.facts.items()
        }
        inherited = parent.facts if parent else {}
        self.facts: dict[str, list[Fact]] = {
            rule: inherited.get(rule, []) + self.own_facts.get(rule, [])
            for rule in (*inherited, *self.own_facts)
        }
        self._variants: dict[Any, str] = (
            parent._variants if parent and file.variants is None else file.variants or {}
        )
        self.is_strict = "ordinary" in self._variants

    def __repr__(self) -> str:
        return f"<target {self.name}>"

    def variant(self, kind: str) -> "Target":
        """The same provider's target for strict or ordinary tools, or for a dialect."""
        name = self._variants.get(kind)
        return _built_in(name) if name else self

    def family(self) -> list[str]:
        """The names that findings can carry when tools are checked for this target."""
        return [self.name, *(self.variant(k).name for k in self._variants if k != "ordinary")]


class _TeamTarget(Target):
    """A team's own target. Its facts follow a tool into the variants of the one it extends."""

    def __init__(self, name: str, file: _File) -> None:
        super().__init__(name, file)
        self._own_variants = {
            kind: Target(name, msgspec.structs.replace(file, extends=base, variants=None))
            for kind, base in self._variants.items()
            if kind != "ordinary"
        }

    def variant(self, kind: str) -> Target:
        return self._own_variants.get(kind) or super().variant(kind)


def _parse(text: str, origin: str) -> _File:
    try:
        return msgspec.convert(rtoml.loads(text), _File)
    except (rtoml.TomlParsingError, msgspec.ValidationError) as error:
        raise UsageError(f"{origin}: {error}") from None


def _with_address(fact: Fact, sources: dict[str, str]) -> Fact:
    return msgspec.structs.replace(fact, source=sources.get(fact.source or "", fact.source))


class Facts:
    """A target's facts in one situation. Lint and downgrade both ask here."""

    def __init__(self, target: Target, situation: Situation) -> None:
        self.target, self.name = target, target.name
        situation = msgspec.structs.replace(situation, model=situation.model or target.model)
        self.by_rule = {
            rule: applying
            for rule, facts in target.facts.items()
            if (applying := _in_force([f for f in reversed(facts) if f.holds_in(situation)]))
        }
        self.avoids = lru_cache(maxsize=4096)(self._avoids)
        self.about = lru_cache(maxsize=4096)(self._about)

    def _about(self, rule: str, value: str | None = None) -> tuple[Fact, ...]:
        """The facts that cover `value`, the gravest first.

        A later fact replaces an earlier one. Limits and patterns, which have degrees, keep one
        fact for each effect.
        """
        found: dict[str, Fact] = {}
        for fact in self.by_rule.get(rule, ()):
            if fact.covers(value):
                if fact.effect == "accepted":
                    break
                found.setdefault(fact.effect, fact)
                if fact.limit is None and fact.pattern is None:
                    break
        return tuple(found[effect] for effect in _SEVERITY_ORDER if effect in found)

    def broken_by(self, rule: str, value: str | None, amount: int | str | None) -> Fact | None:
        """The gravest fact about `value` whose limit or pattern `amount` breaks, if it has one."""
        return next((fact for fact in self.about(rule, value) if _breaks(fact, amount)), None)

    def _avoids(self, rule: str, value: str | None = None, amount: int | str | None = None) -> bool:
        return any(fact.avoided and _breaks(fact, amount) for fact in self.about(rule, value))

    def allowance(self, rule: str, value: str | None = None) -> int | None:
        """The most that a downgrade may use of a limit."""
        bounds = [fact.aim or fact.limit for fact in self.about(rule, value) if fact.avoided]
        return min((bound for bound in bounds if bound is not None), default=None)


def _in_force(latest_first: list[Fact]) -> list[Fact]:
    """The facts that can still object, now that a later one may accept every value."""
    kept = list(takewhile(lambda fact: not fact.accepts_all, latest_first))
    return kept if any(fact.effect != "accepted" for fact in kept) else []


def pattern_test(facts: Iterable[Fact]) -> Callable[[str], object]:
    """Whether a text matches every fact's pattern."""
    tests = [re.compile(p).fullmatch for p in {fact.pattern for fact in facts} if p is not None]
    return tests[0] if len(tests) == 1 else lambda text: all(test(text) for test in tests)


def _breaks(fact: Fact, amount: int | str | None) -> bool:
    if fact.limit is not None:
        return isinstance(amount, int) and amount > fact.limit
    if fact.pattern is not None:
        return isinstance(amount, str) and not re.fullmatch(fact.pattern, amount)
    return True


@lru_cache(maxsize=256)
def facts_for(target: Target, situation: Situation) -> Facts:
    return Facts(target, situation)


@cache
def _target_files() -> list[str]:
    return os.listdir(os.path.join(RULES, "targets"))


def target_names() -> list[str]:
    """The built-in targets. A file named with a leading underscore is only there to be extended."""
    return sorted(name.removesuffix(".toml") for name in _target_files() if name[0] != "_")


@cache
def _built_in(name: str) -> Target:
    if f"{name}.toml" not in _target_files():
        raise UsageError(unknown("target", name, target_names()))
    with open(os.path.join(RULES, "targets", f"{name}.toml"), encoding="utf-8") as file:
        return Target(name, _parse(file.read(), name))


@lru_cache(maxsize=64)
def _custom(path: str, text: str) -> Target:
    target = _TeamTarget(os.path.splitext(os.path.basename(path))[0], _parse(text, path))
    if target.parent is None:
        raise UsageError(f'{path}: name the target that it builds on, as in extends = "openai"')
    for rule, facts in target.own_facts.items():
        if rule not in rule_pages():
            raise UsageError(f"{path}: {unknown('rule', rule, rule_pages())}")
        for pattern in (p for f in facts for p in (f.pattern, f.models, f.unless_models) if p):
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(f"{path}: {pattern!r} is no regular expression: {error}") from None
    return target


def get_target(name: "str | os.PathLike[str]") -> Target:
    """A built-in target by name, or a team's own by the path of its file."""
    if not isinstance(name, str) and not isinstance(name, os.PathLike):
        raise UsageError(f"a target is a name or a path, not {name!r}")
    path = os.fspath(name)
    if not path.lower().endswith(".toml"):
        return _built_in(path.lstrip("_"))
    try:
        with open(path, encoding="utf-8-sig") as file:
            return _custom(path, file.read())
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read the target file {path}: {error}") from None


def get_targets(names: "Iterable[str | os.PathLike[str]]") -> tuple[Target, ...]:
    return tuple(dict.fromkeys(map(get_target, names)))


class RulePage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A rule's explanation. The examples are JSON, and run as tests."""

    what: str
    why: str
    target: str
    failing: str
    passing: str
    fix: str | None = None


@cache
def rule_pages() -> dict[str, RulePage]:
    with open(os.path.join(RULES, "explanations.toml"), encoding="utf-8") as file:
        return msgspec.convert(rtoml.loads(file.read()), dict[str, RulePage])

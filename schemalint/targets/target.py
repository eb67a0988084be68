"""A provider's schema rules: its own facts, and those of the target that it extends."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from schemalint.targets.compiled import CompiledTarget
from schemalint.targets.facts import Fact, Situation
from schemalint.targets.file import TargetFile

Lookup = Callable[[str], "Target"]  # a built-in target by its name


class Target:
    def __init__(
        self, name: str, file: TargetFile, built_in: Lookup, path: str | None = None
    ) -> None:
        parent = built_in(file.extends) if file.extends else None
        self.name, self.title, self.known_as, self.parent = name, file.title, file.known_as, parent
        self.path = path  # of a team's own file
        self.origin: tuple[Any, ...] = (built_in, (name,))  # the call that gives it, for pickle
        self.model: str | None = file.model or (parent.model if parent else None)
        self.api: str = file.api or (parent.api if parent else "")
        self.dialect: str = file.dialect or (parent.dialect if parent else "2020-12")
        self.skips_unused: bool = file.skips_unused or bool(parent and parent.skips_unused)
        self.own_facts, self.sources = file.facts, file.sources
        self.served = {built_in(served.facts): served.models for served in file.serves}
        layers = [parent.facts if parent else {}]
        layers += [
            {
                rule: [f for fact in facts for f in fact.for_models(ids)]
                for rule, facts in own.items()
            }
            for own, ids in ((family.own_facts, ids) for family, ids in self.served.items())
        ]
        self.facts: dict[str, list[Fact]] = {}
        for layer in (*layers, self.own_facts):
            self.facts |= {rule: self.facts.get(rule, []) + own for rule, own in layer.items()}
        self._variants: dict[Any, str] = (
            parent._variants if parent and file.variants is None else file.variants or {}
        )
        self.is_strict = "ordinary" in self._variants
        self._built_in = built_in
        # A team's facts follow a tool into the variants of the target that they extend.
        self._own_variants = {
            kind: Target(name, replace(file, extends=base, variants=None), built_in)
            for kind, base in (self._variants.items() if path else ())
            if kind != "ordinary"
        }
        for kind, variant in self._own_variants.items():
            variant.path, variant.origin = path, (Target.variant, (self, kind))
        conditions = (
            pattern
            for facts in self.facts.values()
            for fact in facts
            for pattern in (fact.models, fact.unless_models)
        )
        self._model_patterns = set(filter(None, conditions))
        self._compiled: dict[tuple[Any, ...], CompiledTarget] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return self.origin

    def __repr__(self) -> str:
        return f"<target {self.name}>"

    def variant(self, kind: str) -> "Target":
        """The same provider's target for strict or ordinary tools, or for a dialect."""
        name = self._variants.get(kind)
        return self._own_variants.get(kind) or (self._built_in(name) if name else self)

    def family(self) -> list[str]:
        """The names that findings can carry when tools are checked for this target."""
        return [self.name, *(self.variant(k).name for k in self._variants if k != "ordinary")]

    def compile(self, situation: Situation) -> CompiledTarget:
        """The facts that apply. Models that they treat alike share one result, so few are kept."""
        model = situation.model or self.model
        matching = frozenset(
            [p for p in self._model_patterns if re.search(p, model, re.IGNORECASE)] if model else ()
        )
        key = (situation.api, situation.strict, situation.output, matching)
        if key not in self._compiled:
            applying = {
                rule: [fact for fact in facts if fact.holds_in(situation, matching)]
                for rule, facts in self.facts.items()
            }
            self._compiled.setdefault(key, CompiledTarget(self, situation, applying))
        return self._compiled[key]
